package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

const (
	// maxWait is the longest delay that is waited out and not reported.
	maxWait = 90 * time.Second
	// maxQueueing bounds the retries of a request while others are being served.
	maxQueueing = 10 * time.Minute
	maxShrinks  = 6
)

// attempt is the work on one routed destination, with its retries.
type attempt struct {
	*exchange
	target   provider.Target
	adapter  provider.Adapter
	key      string
	lane     *lane
	neutral  *llm.Request
	remedies []*provider.Remedy

	prompt   *llm.Prompt
	outbound provider.Request

	retries, shrinks int
	// progress is the lane's at the last retry.
	progress int
}

func (x *exchange) tryRouted(ctx context.Context, d Destination, hops hopRule) *failure {
	if x.socket == nil && x.request.PreviousResponseID != "" {
		return previousResponseNotFound()
	}
	x.answer.keepAlive()
	key, err := d.Provider.Key()
	if err == nil {
		a := &attempt{exchange: x, target: d.Provider.Target(d.ID), key: key, lane: x.proxy.memory.lane(d.Provider)}
		a.adapter, a.neutral = AdapterFor(a.target.Protocol), x.request.ToNeutral(subagent.HideCiphertext(x.input))
		x.bulky = append(x.bulky, func() { a.neutral, a.prompt = nil, nil })
		err = a.run(ctx, hops)
	}
	if err == nil {
		return nil
	}
	return &failure{Error: d.Provider.Scrubbed(asFault(err), key)}
}

func previousResponseNotFound() *failure {
	return refusal(http.StatusBadRequest, "previous_response_not_found", "opencodex keeps no conversations; send the whole input, without previous_response_id")
}

func asFault(err error) *llm.Error {
	if fault, ok := errors.AsType[*llm.Error](err); ok {
		return fault
	}
	return llm.Errorf(llm.Broken, "%v", err)
}

func (a *attempt) run(ctx context.Context, hops hopRule) error {
	a.remedies = a.proxy.memory.learned(a.target)
	known := len(a.remedies)
	for _, remedy := range a.remedies {
		a.target.Traits = a.target.Traits.With(remedy.Then)
	}
	if err := a.compose(); err != nil {
		return err
	}
	for {
		if wait := a.lane.cooling(); wait > 0 && hops(llm.RateLimited) {
			return &llm.Error{Fault: llm.RateLimited, Message: "it is limiting our requests", RetryAfter: wait}
		}
		err := a.queue(ctx)
		if err == nil && len(a.remedies) > known {
			a.proxy.memory.learn(a.target, a.remedies)
		}
		if err == nil || ctx.Err() != nil || a.answer.committed() {
			return err
		}
		if fault := asFault(err); !a.remedy(fault) && !a.shrink(fault) && !a.waitOut(ctx, fault, hops) {
			return err
		}
	}
}

// compose writes the request under the target's present traits.
func (a *attempt) compose() (err error) {
	rules := a.target.Rules()
	if a.purpose == responses.Compaction {
		rules.Origin = "" // signatures are bound to the tools, which a summary lacks
	}
	if a.prompt, err = a.proxy.preparer.Prepare(a.neutral, rules); err != nil {
		return err
	}
	ladder := a.target.Traits.Ladder()
	a.prompt.Effort = a.target.Traits.WireEffort(a.capped(a.effortFor(ladder), ladder))
	a.outbound, a.record.SentEffort = a.adapter.Request(a.target, a.prompt), effort.Level(clip(a.prompt.Effort))
	return nil
}

// remedy changes the request in answer to a refusal, if it knows how.
func (a *attempt) remedy(fault *llm.Error) bool {
	if fault.Fault != llm.Rejected && fault.Fault != llm.Overflow && fault.Fault != llm.NotFound {
		return false
	}
	before, refused := *a, []byte(nil)
	for _, remedy := range a.target.Remedies(fault) {
		if slices.Contains(a.remedies, remedy) {
			continue
		}
		if refused == nil {
			refused = a.outbound.Body.Bytes()
		}
		if a.target.Traits = a.target.Traits.With(remedy.Then); a.compose() == nil && !bytes.Equal(a.outbound.Body.Bytes(), refused) {
			a.remedies = append(a.remedies, remedy)
			return true
		}
		*a = before
	}
	return false
}

// shrink makes a summary possible when the history is already too long.
func (a *attempt) shrink(fault *llm.Error) bool {
	if fault.Fault != llm.Overflow || a.purpose != responses.Compaction || a.shrinks == maxShrinks {
		return false
	}
	a.shrinks++
	a.neutral = a.neutral.Shrunk()
	return a.neutral != nil && a.compose() == nil
}

// waitOut pauses and reports whether the fault is worth another try.
func (a *attempt) waitOut(ctx context.Context, fault *llm.Error, hops hopRule) bool {
	limit := map[llm.Fault]int{llm.RateLimited: 5, llm.Unavailable: 3, llm.Broken: 2, llm.Empty: 1}[fault.Fault]
	if fault.Unreachable {
		limit = 1 // Codex goes on trying, and shows why
	}
	// A fan-out over the provider's limit is a queue, not an outage.
	if progress := a.lane.progress(); fault.Fault == llm.RateLimited && progress > a.progress && time.Since(a.record.Started) < maxQueueing {
		a.progress, a.retries = progress, min(a.retries, 1)
	}
	backoff := a.proxy.backoff << a.retries
	delay := cmp.Or(fault.RetryAfter, backoff+rand.N(backoff/4+1)) // jitter
	if fault.Final || delay > maxWait {
		return false
	}
	if fault.Fault == llm.RateLimited {
		a.lane.cool(delay)
	}
	a.retries++
	return a.retries <= limit && !hops(fault.Fault) && (fault.Fault == llm.RateLimited || pause(ctx, delay) == nil)
}

func (a *attempt) queue(ctx context.Context) (err error) {
	if err := a.lane.enter(ctx, a.proxy.backoff/5); err != nil {
		return err
	}
	defer func() { a.lane.leave(err == nil) }()
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"text/event-stream"}}
	maps.Copy(header, a.outbound.Header)
	a.target.Provider.Authorize(header, a.adapter, a.key)
	u, fault := a.post(ctx, a.outbound.URL, header, a.outbound.Body)
	if fault != nil {
		return fault
	}
	defer u.close()
	if u.StatusCode != http.StatusOK {
		return provider.Refusal(u.Response)
	}
	if strings.HasPrefix(u.Header.Get("Content-Type"), "text/html") {
		return llm.Errorf(llm.NotFound, "it answered with a web page, so its base URL is probably wrong")
	}
	a.answer.with(func(encoder *responses.Encoder) { encoder.Attempt(a.target.Issuer(), a.prompt.Toolbox) })
	return a.translate(u)
}

// translate passes the provider's stream through the decoder to the caller.
func (a *attempt) translate(u *upstream) error {
	decoder := a.adapter.Decoder(a.target.Traits)
	var events []llm.Event
	estimate := llm.Usage{Input: a.prompt.EstimateTokens()}
	for written := 0; ; {
		event, err := u.next()
		switch {
		case err == io.EOF: //nolint:errorlint // never wrapped
			events, err = decoder.End(events[:0])
		case err != nil:
		case len(event.Data) == 0:
			continue
		default:
			if events, err = decoder.Decode(event.Data, events[:0]); err != nil && event.Unterminated && asFault(err).Fault == llm.Broken {
				err = provider.CutShort()
			}
		}
		if err != nil {
			return err
		}
		for i := range events {
			written += len(events[i].Text) + len(events[i].Data)
		}
		if n := len(events) - 1; n >= 0 && events[n].Kind == llm.Finished {
			u.whole, estimate.Output = true, max(1, written/llm.BytesPerToken)
			return a.finish(events, &events[n].Usage, estimate)
		}
		if err := a.answer.write(events); err != nil {
			return err
		}
	}
}

func (a *attempt) finish(events []llm.Event, usage *llm.Usage, estimate llm.Usage) error {
	if a.record.Estimated = usage.Input <= 0; a.record.Estimated {
		*usage = estimate
	}
	a.record.Usage = *usage
	return a.answer.write(events)
}
