package proxy

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/native"
	"opencodex/proxy/record"
	"opencodex/proxy/retry"
	"opencodex/proxy/route"
	"opencodex/proxy/routed"
)

// maxQueueing bounds the retries of a request while others are being served.
const maxQueueing = 10 * time.Minute

// sender asks one candidate. The packages native and routed each have one.
type sender interface {
	// Send makes one attempt, and returns what that used and how it failed.
	Send(ctx context.Context) (record.Spent, error)
	// Adapt changes the request in answer to a refusal, and reports whether it could.
	Adapt(refusal error) bool
	// Cause returns the failure to report, given the last.
	Cause(last error) error
}

// trial is the work on one candidate, over one attempt or several.
type trial struct {
	route.Candidate
	sender  sender
	limiter *retry.Limiter
	// waiting are the candidates that have not been tried.
	waiting route.Candidates
	retries int
	// served is the limiter's count at the last retry.
	served int
}

// execute runs the plan. After each failed attempt, the fault's rule picks a step: send a
// changed request, hop to the next candidate, ask again after a pause, turn to a last resort,
// or give up. Once the caller has seen any output, only the last is left.
func (x *exchange) execute(ctx context.Context) error {
	ready := x.proxy.cooldowns.Ready(x.plan.Candidates, time.Now())
	// The last resorts are those that are cooling down, and those that we left for a passing fault.
	lastResorts := slices.DeleteFunc(slices.Clone(x.plan.Candidates), func(c route.Candidate) bool {
		return slices.Contains(ready, c) || c.UntilSpent
	})
	t := x.nextTrial(ready)
	var first *failure
	for {
		if !t.Native() && !x.call.WebSocket && x.call.Body.Request.PreviousResponseID != "" {
			return &route.Refusal{Status: http.StatusBadRequest, Code: front.PreviousResponseNotFound, Message: front.NoConversationsKept}
		}
		err := x.attempt(ctx, t)
		if err == nil {
			x.noteServed(t)
			return x.loans.FinishSearches(ctx, x.call.Answer)
		}
		if ctx.Err() != nil {
			return err
		}

		uncommitted := !x.call.Answer.Committed()
		if uncommitted && retry.For(llm.AsError(err).Fault).Adapts && t.sender.Adapt(err) {
			continue
		}
		err = t.sender.Cause(err)
		cause := llm.AsError(err)
		first = cmp.Or(first, &failure{from: t.Destination, cause: err})
		delay := retry.Delay(cause, t.retries, x.proxy.firstBackoff)
		x.coolDown(t, cause, delay)
		switch {
		case uncommitted && len(t.waiting) > 0 && t.givesWay(cause):
			if !t.Native() && retry.Worthwhile(cause, 0) {
				lastResorts = append(lastResorts, t.Candidate)
			}
			x.noteModel(t.Destination, err)
			t = x.nextTrial(t.waiting)
		case uncommitted && x.deservesRetry(t, cause):
			t.retries++
			// For a rate limit coolDown has set the wait, which the next attempt spends in the provider's queue.
			if cause.Fault != llm.RateLimited {
				if interrupted := retry.Pause(ctx, delay); interrupted != nil {
					return err
				}
			}
		case uncommitted && len(lastResorts) > 0 && t.givesWay(cause) && codeForCodex(cause, t.Destination, false) == finalCode:
			// This one cannot serve, and Codex would not ask again. The other may, after its wait.
			x.noteModel(t.Destination, err)
			spent := t.retries
			t = x.nextTrial(lastResorts[:1])
			if retry.For(cause.Fault).Transient {
				t.retries = spent // an outage is waited out once, not once for each candidate
			}
			lastResorts = lastResorts[1:]
		default:
			x.noteModel(t.Destination, err)
			if cause.Fault == llm.NotFound && first.from != t.Destination {
				return first // a mistyped fallback must not hide why it was needed
			}
			return &failure{from: t.Destination, cause: err}
		}
	}
}

// noteServed tells all that remember failures that the trial has succeeded.
func (x *exchange) noteServed(t *trial) {
	x.proxy.cooldowns.NoteServed(t.Destination)
	if !x.facts.Purpose.IsErrand() { // an errand has none of its thread's history
		x.proxy.overflows.NoteServed(x.record.ThreadID)
	}
	x.noteModel(t.Destination, nil)
}

// nextTrial takes the first of the candidates, or in a round-robin combo the thread's own.
func (x *exchange) nextTrial(candidates route.Candidates) *trial {
	chosen := 0
	if id := candidates[0].Combo; id != "" {
		var targets []int
		for _, c := range candidates {
			if c.Combo == id {
				targets = append(targets, c.Target)
			}
		}
		target := x.proxy.rotations.Pick(id, x.snapshot.Combos[id], x.record.ThreadID, targets)
		chosen = slices.IndexFunc(candidates, func(c route.Candidate) bool { return c.Combo == id && c.Target == target })
	}
	t := &trial{Candidate: candidates[chosen], waiting: slices.Concat(candidates[:chosen], candidates[chosen+1:])}
	t.limiter = x.proxy.limiters.For(t.Destination)
	t.sender = x.senderFor(t.Candidate, len(t.waiting) > 0)
	return t
}

func (x *exchange) senderFor(c route.Candidate, othersWait bool) sender {
	if !c.Native() {
		x.call.Answer.KeepAlive() // OpenAI sends its own
		return x.proxy.routed.NewSender(routed.Job{
			Call:        x.call,
			Destination: c.Destination,
			Catalog:     x.snapshot.Catalog,
			Purpose:     x.facts.Purpose,
			HasImage:    x.facts.HasImage,
			ExtendsTurn: route.SummaryExtendsTurn(&x.snapshot.Settings, x.facts),
			Efforts:     x.plan.Efforts(c),
			Client:      x.snapshot.Upstream,
			Loans:       &x.loans,
		})
	}
	if x.proxy.OnLogin != nil && native.IsChatGPT(x.call.Header) {
		x.proxy.OnLogin(x.call.Header)
	}
	return &native.Sender{
		Backend:     x.snapshot.OpenAI(),
		Call:        x.call,
		Socket:      x.toOpenAI,
		Model:       c.ID,
		Facts:       x.facts,
		Ladder:      x.snapshot.Catalog.NativeEfforts(c.ID),
		Efforts:     x.plan.Efforts(c),
		HoldOpening: othersWait,
		Plan:        &x.proxy.Plan,
	}
}

// attempt waits for its turn with the provider, asks once, and adds that to the record.
func (x *exchange) attempt(ctx context.Context, t *trial) (err error) {
	if borrower, isRouted := t.sender.(*routed.Sender); isRouted {
		borrower.BorrowSight(ctx) // before the queue, where the vision model may need a place too
	}
	cooldown := func() time.Duration { return x.proxy.cooldowns.Wait(t.Destination, time.Now()) }
	if err := t.limiter.Enter(ctx, cooldown, x.proxy.firstBackoff/5); err != nil {
		return err
	}
	defer func() { t.limiter.Leave(err == nil) }()

	attempt := record.Attempt{Provider: t.ProviderName(), Model: record.Clip(t.Slug), Status: http.StatusOK}
	attempt.Spent, err = t.sender.Send(ctx)
	attempt.Cost = x.snapshot.Rate(t.Destination, native.IsChatGPT(x.call.Header)).Of(attempt.Usage, attempt.Bill)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		attempt.Status = record.StatusAbandoned
		attempt.ErrorCode = record.CodeAbandoned
	default:
		attempt.Status = retry.Status(llm.AsError(err))
		attempt.ErrorCode = string(llm.AsError(err).Fault)
	}
	x.record.Add(attempt)
	return err
}

// givesWay reports whether a fault is one to leave the candidate for.
func (t *trial) givesWay(cause *llm.Error) bool {
	switch {
	case t.UntilSpent:
		return cause.Fault == llm.Quota
	case t.Native() && t.Combo == "" && cause.Fault == llm.Auth:
		return false // Codex renews its login when it hears of this
	}
	return retry.For(cause.Fault).Hops
}

// coolDown lets other requests know of a fault that is the model's.
func (x *exchange) coolDown(t *trial, cause *llm.Error, delay time.Duration) {
	now := time.Now()
	if cause.Fault == llm.RateLimited && !t.Native() && !cause.Final && delay <= retry.MaxWait {
		x.proxy.cooldowns.HoldOff(t.Destination, delay, now)
	}
	if t.Cooldown > 0 && retry.For(cause.Fault).Cools && t.givesWay(cause) {
		x.proxy.cooldowns.Avoid(t.Destination, cmp.Or(cause.RetryAfter, t.Cooldown), now)
	}
}

// deservesRetry reports whether the same candidate should be asked again.
func (x *exchange) deservesRetry(t *trial, cause *llm.Error) bool {
	if t.Native() {
		return false // Codex knows how to retry OpenAI's failures
	}
	// A fan-out over the provider's limit is a queue, not an outage: while others get through, the count starts over.
	served := t.limiter.ServedCount()
	if cause.Fault == llm.RateLimited && served > t.served && time.Since(x.record.Started) < maxQueueing {
		t.served = served
		t.retries = min(t.retries, 1)
	}
	return retry.Worthwhile(cause, t.retries)
}
