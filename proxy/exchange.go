package proxy

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"opencodex/proxy/front"
	"opencodex/proxy/lend"
	"opencodex/proxy/llm"
	"opencodex/proxy/native"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
	"opencodex/proxy/subagent"
)

// exchange is one request and its answer.
type exchange struct {
	proxy    *Proxy
	snapshot *Snapshot
	call     *front.Call
	// toOpenAI is the thread's socket, or nil over HTTP.
	toOpenAI *native.Socket

	facts  route.Facts
	plan   route.Plan
	loans  lend.Loans
	record *record.Record
}

// answer is the one path behind both fronts: plan, admit, execute, report. It ends
// the answer exactly once, unless the caller leaves first.
func (p *Proxy) answer(ctx context.Context, call *front.Call, toOpenAI *native.Socket) {
	x := &exchange{proxy: p, snapshot: p.snapshot(), call: call, toOpenAI: toOpenAI}
	meta := call.Body.Request.Metadata(call.Header)
	x.facts = route.FactsOf(call.Body.Request, meta, call.Header)
	if x.facts.Helper {
		x.facts.ThreadModel = p.modelOfServedThread(meta)
	}
	if x.facts.Child && x.snapshot.QuotaThreshold > 0 {
		x.facts.PlanUsedPercent = p.Plan.Used(call.Header, time.Now())
	}
	x.plan = route.Make(&x.snapshot.Settings, x.facts)
	x.loans = p.lender.LoansFor(&x.snapshot.Settings, call, meta, x.facts)
	x.record = x.newRecord(meta)
	call.Body.Input = subagent.Inject(subagent.RevealPlain(call.Body.Request.Input), x.plan.Guidance)

	if x.facts.Purpose == responses.Prewarm {
		x.run(ctx, x.prewarm)
		return
	}
	if searches := x.dueSearches(); len(searches) > 0 {
		call.Answer.CompleteWithSearches(searches)
		return
	}
	x.run(ctx, x.admitAndExecute)
	x.finishRecord()
	p.sink.End(x.record)
}

// dueSearches returns the tool searches that Codex is to run first. No model is asked, so nothing is recorded.
func (x *exchange) dueSearches() []llm.ToolCall {
	// An encrypted task is known by being last in the input.
	if x.facts.Purpose != responses.Turn || x.plan.Refusal != nil || x.plan.StartsNatively() || x.facts.EncryptedTask {
		return nil
	}
	return x.call.Body.Request.DueSearches()
}

// modelOfServedThread returns the model of the thread that a side request works for.
func (p *Proxy) modelOfServedThread(meta responses.Metadata) string {
	for _, thread := range []string{meta.ParentThreadID, meta.ThreadID, meta.SessionID} {
		if model := p.sink.ModelOf(thread); model != "" {
			return model
		}
	}
	return ""
}

// run does the work and reports how it went. A panic in it costs only this request.
func (x *exchange) run(ctx context.Context, work func(context.Context) error) {
	defer func() {
		if cause := recover(); cause != nil {
			front.LogPanic(cause)
			const message = "opencodex failed on this request; its log has the details"
			x.report(&route.Refusal{Status: http.StatusInternalServerError, Code: "internal_error", Message: message})
		}
	}()
	err := work(ctx)
	switch {
	case err == nil:
		x.record.Status = http.StatusOK
	case ctx.Err() != nil:
		x.record.Status = record.StatusAbandoned
		x.record.ErrorCode = record.CodeAbandoned
	default:
		x.report(err)
	}
}

func (x *exchange) admitAndExecute(ctx context.Context) error {
	if x.facts.Child {
		ctx, x.record.Interrupt = context.WithCancelCause(ctx)
		defer x.record.Interrupt(nil)
	}
	if err := x.proxy.sink.Begin(x.record); err != nil {
		if refusal := refusalOfStopped(err); refusal != nil {
			return refusal
		}
		return &route.Refusal{Status: http.StatusForbidden, Code: "tree_limit", Message: err.Error(), Plain: true}
	}
	if x.plan.Refusal != nil {
		return x.plan.Refusal
	}
	err := x.execute(ctx)
	if refusal := refusalOfStopped(context.Cause(ctx)); refusal != nil && err != nil {
		return refusal
	}
	return err
}

// refusalOfStopped returns the final error for an agent that the user has stopped, or nil for any other cause.
func refusalOfStopped(cause error) *route.Refusal {
	notice, stopped := errors.AsType[record.Stopped](cause)
	if !stopped {
		return nil
	}
	return &route.Refusal{Status: http.StatusForbidden, Code: record.CodeStopped, Message: notice.Error(), Plain: true}
}

// prewarm answers a frame that asks for no output. It is passed on only where that
// does some good, and is not recorded. Its failure is left for the real turn to meet.
func (x *exchange) prewarm(ctx context.Context) error {
	if x.plan.Refusal != nil && x.plan.Refusal.Code == route.ModelNotFound {
		return x.plan.Refusal
	}
	if x.plan.StartsNatively() && x.toOpenAI != nil {
		candidate := x.plan.Candidates[0]
		_, err := x.senderFor(candidate, false).Send(ctx)
		if err == nil {
			return nil
		}
		// Codex must hear that its login was refused, in order to renew it.
		if x.call.Answer.Committed() || llm.AsError(err).Fault == llm.Auth {
			return &failure{from: candidate.Destination, cause: err}
		}
	}
	x.call.Answer.CompleteEmpty()
	return nil
}

func (x *exchange) newRecord(meta responses.Metadata) *record.Record {
	r := &record.Record{
		ID:              llm.NewID("req"),
		Started:         time.Now(),
		WebSocket:       x.call.WebSocket,
		Purpose:         string(x.facts.Purpose),
		RootID:          record.Clip(meta.SessionID),
		ThreadID:        record.Clip(meta.ThreadID),
		ParentID:        record.Clip(meta.ParentThreadID),
		AgentName:       record.Clip(meta.AgentName),
		Child:           x.facts.Child,
		Surface:         string(x.facts.Offer.Surface),
		Model:           x.facts.Model,
		RequestedEffort: record.Clip(x.facts.Effort),
		Preferred:       x.snapshot.Delegation.Model,
		OffTeam:         x.plan.OffTeam,
		MovedTo:         x.plan.MovedTo,
	}
	if !x.facts.Child {
		r.Project = record.Clip(x.call.Body.Request.Project(meta))
	}
	if x.facts.Helper {
		r.Purpose = string(responses.Helper) // its compaction too belongs in no tree
	}
	if row := x.snapshot.Catalog.Find(r.Preferred); row != nil {
		r.Preferred = row.Slug
	}
	return r
}

func (x *exchange) finishRecord() {
	result := x.call.Answer.Result()
	x.record.Duration = time.Since(x.record.Started)
	x.record.Interrupt = nil // the log must not keep the request alive
	x.record.FirstOutput = result.FirstOutput
	x.record.CallsTools = slices.ContainsFunc(result.Output, (*responses.Item).IsCall) || len(x.call.Answer.HeldCalls()) > 0
}
