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

// execute runs the plan. After each failed attempt, the fault's rule picks one of four steps:
// send a changed request, hop to the next candidate, ask again after a pause, or give up.
// Once the caller has seen any output, only the last is left.
func (x *exchange) execute(ctx context.Context) error {
	t := x.nextTrial(x.proxy.cooldowns.Ready(x.plan.Candidates, time.Now()))
	for {
		if !t.Native() && !x.call.WebSocket && x.call.Body.Request.PreviousResponseID != "" {
			return &route.Refusal{Status: http.StatusBadRequest, Code: front.PreviousResponseNotFound, Message: front.NoConversationsKept}
		}
		err := x.attempt(ctx, t)
		if err == nil {
			x.proxy.cooldowns.Served(t.Destination)
			return nil
		}
		if ctx.Err() != nil {
			return err
		}

		fault := llm.AsError(err)
		uncommitted := !x.call.Answer.Committed()
		if uncommitted && retry.For(fault.Fault).Adapts && t.sender.Adapt(err) {
			continue
		}
		delay := retry.Delay(fault, t.retries, x.proxy.firstBackoff)
		x.coolDown(t, fault, delay)
		switch {
		case uncommitted && len(t.waiting) > 0 && t.givesWay(fault):
			t = x.nextTrial(t.waiting)
		case uncommitted && x.deservesRetry(t, fault):
			t.retries++
			// A rate limit is waited out in the provider's queue, together with everyone else.
			if fault.Fault != llm.RateLimited && retry.Pause(ctx, delay) != nil {
				return err
			}
		default:
			return &failure{from: t.Destination, cause: err}
		}
	}
}

// nextTrial takes the first of the candidates, or in a round-robin combo the one whose turn it is.
func (x *exchange) nextTrial(candidates route.Candidates) *trial {
	chosen := 0
	if id := candidates[0].Combo; id != "" {
		var targets []int
		for _, c := range candidates {
			if c.Combo == id {
				targets = append(targets, c.Target)
			}
		}
		target := x.proxy.rotations.Pick(id, x.snapshot.Combos[id], targets)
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
			Purpose:     x.facts.Purpose,
			Efforts:     x.plan.Efforts(c),
			Client:      x.snapshot.Upstream,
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
	}
}

// attempt waits for its turn with the provider, asks once, and adds that to the record.
func (x *exchange) attempt(ctx context.Context, t *trial) (err error) {
	cooldown := func() time.Duration { return x.proxy.cooldowns.Wait(t.Destination, time.Now()) }
	if err := t.limiter.Enter(ctx, cooldown, x.proxy.firstBackoff/5); err != nil {
		return err
	}
	defer func() { t.limiter.Leave(err == nil) }()

	attempt := record.Attempt{Provider: t.ProviderName(), Model: record.Clip(t.Slug), Status: http.StatusOK}
	attempt.Spent, err = t.sender.Send(ctx)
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
func (t *trial) givesWay(fault *llm.Error) bool {
	switch {
	case t.UntilSpent:
		return fault.Fault == llm.Quota
	case t.Native() && t.Combo == "" && fault.Fault == llm.Auth:
		return false // Codex renews its login when it hears of this
	}
	return retry.For(fault.Fault).Hops
}

// coolDown lets other requests know of a fault that is the model's.
func (x *exchange) coolDown(t *trial, fault *llm.Error, delay time.Duration) {
	now := time.Now()
	if fault.Fault == llm.RateLimited && !t.Native() && !fault.Final && delay <= retry.MaxWait {
		x.proxy.cooldowns.Limit(t.Destination, delay, now)
	}
	if t.Cooldown > 0 && retry.For(fault.Fault).Cools && t.givesWay(fault) {
		x.proxy.cooldowns.Skip(t.Destination, cmp.Or(fault.RetryAfter, t.Cooldown), now)
	}
}

// deservesRetry reports whether the same candidate should be asked again.
func (x *exchange) deservesRetry(t *trial, fault *llm.Error) bool {
	if t.Native() {
		return false // Codex knows how to retry OpenAI's failures
	}
	// A fan-out over the provider's limit is a queue, not an outage: while others get through, the count starts over.
	served := t.limiter.Served()
	if fault.Fault == llm.RateLimited && served > t.served && time.Since(x.record.Started) < maxQueueing {
		t.served = served
		t.retries = min(t.retries, 1)
	}
	return retry.Worthwhile(fault, t.retries)
}
