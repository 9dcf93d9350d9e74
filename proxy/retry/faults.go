// Package retry decides what follows a failed attempt, and remembers failures
// from one request to the next.
//
// faults.go has the one table of what each fault leads to. The loop in the package proxy
// adds what depends on the candidate, in givesWay and deservesRetry. Cooldowns is the one
// store of who has failed lately, and Limiters holds each provider's queue.
package retry

import (
	"math/rand/v2"
	"net/http"
	"time"

	"opencodex/proxy/llm"
)

// Rule is what one kind of fault leads to.
type Rule struct {
	// Retries is how often the same candidate is asked again, when no other is waiting.
	Retries int
	// Adapts means that a changed request may pass where this one did not.
	Adapts bool
	// Hops means that another candidate may well serve the same request.
	Hops bool
	// Cools means that the fault is the model's, so that other requests should avoid it too.
	Cools bool
	// Transient means that Codex may repeat the request, where we could not.
	Transient bool
	// Status stands in the log for a failure that came with no HTTP status.
	Status int
	// Advice is what the user can do. {provider} stands for the provider's name.
	Advice string
}

const (
	changeRequest = "Change the request, or pick another model."
	tryAgain      = "Try again, or check it with `ocx doctor`."
)

var rules = map[llm.Fault]Rule{
	llm.Rejected:    {Adapts: true, Status: http.StatusBadRequest, Advice: changeRequest},
	llm.Overflow:    {Adapts: true, Status: http.StatusBadRequest, Advice: "The thread is too long for this model; compact it."},
	llm.OutputLimit: {Status: http.StatusUnprocessableEntity, Advice: changeRequest},
	llm.Filtered:    {Status: http.StatusUnprocessableEntity, Advice: changeRequest},
	llm.Auth: {
		Hops: true, Cools: true, Status: http.StatusUnauthorized,
		Advice: "Set its key with `ocx provider key {provider}`, or in the window.",
	},
	llm.SmallWindow: {
		Hops: true, Status: http.StatusBadRequest,
		Advice: "Load it with a window of 32768 or more; for Ollama, start the server with OLLAMA_CONTEXT_LENGTH=32768.",
	},
	llm.NoLogin: {Hops: true, Status: http.StatusUnauthorized, Advice: "Or give it a key with `ocx provider key {provider}`."},
	llm.Locked:  {Hops: true, Status: http.StatusLocked, Advice: "Unlock the keychain, and try again."},
	llm.NotFound: {
		Adapts: true, Hops: true, Cools: true, Status: http.StatusNotFound,
		Advice: "Check the model's name and the provider's URL with `ocx provider test {provider}`.",
	},
	llm.Quota: {
		Hops: true, Cools: true, Status: http.StatusPaymentRequired,
		Advice: "Add credit with the provider, wait for your plan to reset, or pick another model.",
	},
	llm.RateLimited: {
		Retries: 5, Hops: true, Cools: true, Status: http.StatusTooManyRequests,
		Advice: "Try again later, or run fewer agents at once with `ocx provider edit {provider} --max-concurrency`.",
	},
	llm.Unavailable: {Retries: 3, Adapts: true, Hops: true, Cools: true, Transient: true, Status: http.StatusBadGateway, Advice: tryAgain},
	llm.Broken:      {Retries: 2, Hops: true, Cools: true, Transient: true, Status: http.StatusBadGateway, Advice: tryAgain},
	llm.Stalled:     {Hops: true, Cools: true, Transient: true, Status: http.StatusGatewayTimeout, Advice: tryAgain},
	llm.Empty:       {Retries: 1, Hops: true, Transient: true, Status: http.StatusBadGateway, Advice: tryAgain},
}

// For returns the rule of a fault.
func For(fault llm.Fault) Rule { return rules[fault] }

// Status returns what a failure amounts to in the log.
func Status(failure *llm.Error) int {
	if failure.Status >= http.StatusBadRequest {
		return failure.Status
	}
	return For(failure.Fault).Status
}

// MaxWait is the longest delay that is waited out and not reported.
const MaxWait = 90 * time.Second

// Delay returns the pause before a candidate is asked again: what the provider asked
// for, or else a backoff that doubles with each of the retries so far.
func Delay(failure *llm.Error, retries int, firstBackoff time.Duration) time.Duration {
	if failure.RetryAfter > 0 {
		return failure.RetryAfter
	}
	backoff := firstBackoff << retries
	jitter := rand.N(backoff/4 + 1)
	return backoff + jitter
}

// Worthwhile reports whether a candidate should be asked once more, after so many retries.
func Worthwhile(failure *llm.Error, retries int) bool {
	limit := For(failure.Fault).Retries
	if failure.Unreachable {
		limit = 1 // Codex goes on trying, and shows why
	}
	return retries < limit && !failure.Final && failure.RetryAfter <= MaxWait
}
