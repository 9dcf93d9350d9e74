package proxy

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

// exchange is one request and its answer: the one path behind both fronts.
type exchange struct {
	proxy    *Proxy
	snapshot *Snapshot
	header   http.Header
	front    front
	// frame is the request as it came, and request the same with its whole history.
	frame, request *responses.Request

	// Over HTTP, path and query follow /v1, and sent is the body, still compressed.
	path, query string
	sent        []byte
	// lease holds what the request points into. A frame's holds nothing.
	lease *lease
	// socket is nil over HTTP.
	socket *socket

	meta    responses.Metadata
	purpose responses.Purpose
	offer   subagent.Offer
	// input is the history with its guidance.
	input responses.Items
	// sealed means that only OpenAI can read the task.
	sealed bool
	// comboEffort stands in for an effort that the request lacks.
	comboEffort effort.Level

	answer *answer
	record *record.Record
	// bulky drops the other references to the request's body.
	bulky []func()
}

// run answers the request exactly once, unless the caller leaves first.
func (x *exchange) run(ctx context.Context) {
	x.meta = x.request.Metadata(x.header)
	x.purpose, x.offer = x.request.Purpose(x.meta), subagent.Detect(x.request, x.meta)
	x.answer, x.record = newAnswer(x.front, x.request, x.proxy.keepAlive), x.newRecord()
	defer x.finish()
	if x.purpose != responses.Prewarm {
		if err := x.proxy.sink.Begin(x.record); err != nil {
			x.report(refusal(http.StatusForbidden, string(limited), err.Error()))
			return
		}
	}
	switch f := x.dispatch(ctx); {
	case f == nil:
		x.record.Status = http.StatusOK
	case ctx.Err() != nil:
		x.record.Status, x.record.ErrorCode = record.StatusAbandoned, "abandoned"
	default:
		x.report(f)
	}
}

// finish must be deferred directly, so that a panic costs only this request.
func (x *exchange) finish() {
	if cause := recover(); cause != nil {
		logPanic(cause)
		x.report(refusal(http.StatusInternalServerError, "internal_error", "opencodex failed on this request; its log has the details"))
	}
	x.answer.stop()
	if x.purpose != responses.Prewarm {
		x.record.Duration, x.record.FirstOutput = time.Since(x.record.Started), x.answer.firstOutput
		x.record.CallsTools = slices.ContainsFunc(x.answer.output, (*responses.Item).IsCall)
		x.proxy.sink.End(x.record)
	}
}

// beforeWait sends what is ready. Once the answer has begun nothing can be
// retried, so the history is let go: an answer takes far longer than its upload.
func (x *exchange) beforeWait() {
	if x.answer.flush(); x.bulky == nil || x.socket != nil || !x.request.Stream || !x.answer.committed() {
		return
	}
	for _, drop := range x.bulky {
		drop()
	}
	*x.request = responses.Request{Model: x.request.Model, Stream: x.request.Stream}
	x.bulky, x.input, x.sent = nil, nil, nil
	x.lease.end()
}

func (x *exchange) newRecord() *record.Record {
	r := &record.Record{
		ID: llm.NewID("req"), Started: time.Now(), WebSocket: x.socket != nil, Purpose: string(x.purpose),
		RootID: clip(x.meta.SessionID), ThreadID: clip(x.meta.ThreadID), ParentID: clip(x.meta.ParentThreadID),
		AgentName: clip(x.meta.AgentName), Child: x.meta.IsChild(), Surface: string(x.offer.Surface),
		Model: x.request.Model, RequestedEffort: effort.Level(clip(string(x.chosenEffort()))), Preferred: x.snapshot.Delegation.Model,
	}
	if row := x.snapshot.Catalog.Find(r.Preferred); row != nil {
		r.Preferred = row.Slug
	}
	return r
}

func clip(s string) string {
	const maxBytes = 512
	if len(s) <= maxBytes {
		return s
	}
	return strings.ToValidUTF8(strings.Clone(s[:maxBytes]), "")
}

// chosenEffort is the user's choice, which the body may state lower.
func (x *exchange) chosenEffort() effort.Level {
	return cmp.Or(x.meta.Effort, x.request.EffectiveEffort())
}

func (x *exchange) dispatch(ctx context.Context) *failure {
	route, err := x.snapshot.Resolve(x.request.Model)
	if err == nil && x.needsStandIn(route) {
		route, err = x.snapshot.Resolve(x.snapshot.HelperModel)
	}
	if err != nil {
		return refusal(http.StatusNotFound, "model_not_found", err.Error())
	}
	x.sealed, x.input = subagent.Unreadable(x.request.Input), subagent.RevealPlain(x.request.Input)
	switch x.purpose {
	case responses.Prewarm:
		return x.prewarm(ctx, route)
	case responses.Turn:
		x.input = subagent.Inject(x.input, subagent.Guidance(x.snapshot.Delegation, x.snapshot.Catalog, x.offer, x.chosenEffort()))
	case responses.Compaction, responses.Helper:
	}
	routes := []Route{route}
	if x.meta.IsChild() {
		routes = x.snapshot.ChildRoutes(x.request.Model, route)
	}
	if routes = slices.DeleteFunc(routes, func(r Route) bool { return x.sealed && !r.ReadsEncrypted() }); len(routes) == 0 {
		return refusal(http.StatusBadRequest, subagent.UnreadableTaskCode, unreadableTaskMessage)
	}
	return x.tryChain(ctx, routes)
}

const unreadableTaskMessage = "This sub-agent's task was encrypted by OpenAI for its native v2 parent, and no other provider can read it. " +
	"Spawn a native child, put a native target in the combo, run `ocx v2 mode v1` and start a new thread, or send the task as a plain-text agent_message."

// needsStandIn reports whether a caller with no login asks for one of the native
// models that Codex uses for reviews and titles, whatever its thread runs on.
func (x *exchange) needsStandIn(route Route) bool {
	return route.Combo == "" && route.Destinations[0].Native() && !x.hasLogin() && x.snapshot.HelperModel != "" &&
		(x.purpose == responses.Helper || x.request.Model == "codex-auto-review")
}

func (x *exchange) hasLogin() bool { return x.header.Get("Authorization") != "" }

// prewarm is passed on only where it does some good.
func (x *exchange) prewarm(ctx context.Context, route Route) *failure {
	if d := route.Destinations[0]; route.Combo == "" && d.Native() && x.socket != nil {
		if f := x.tryNative(ctx, d, neverHops); f == nil || x.front.streaming() || f.Fault == llm.Auth && x.hasLogin() {
			return f
		}
	}
	x.answer.complete()
	return nil
}

// capped returns level under the user's caps, or "" if the model has no level
// that low. Ladder is nil if it is unknown.
func (x *exchange) capped(level effort.Level, ladder []effort.Level) effort.Level {
	limit := x.snapshot.EffortLimit(x.offer.Surface, x.meta.IsChild())
	if level = level.Wire(); x.purpose == responses.Compaction || limit == "" || !level.OnLadder() {
		return level
	}
	if ladder != nil {
		limit = limit.Floor(ladder)
	}
	if level.Above(limit) {
		return limit
	}
	return level
}

// effortFor returns the request's effort, or the combo's if the model is known
// to take it.
func (x *exchange) effortFor(ladder []effort.Level) effort.Level {
	if level := x.request.EffectiveEffort(); level != "" || !slices.Contains(ladder, x.comboEffort.Wire()) {
		return level
	}
	return x.comboEffort
}
