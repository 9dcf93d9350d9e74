package proxy

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/responses"
)

// limited is the fault of a request that the sink refused.
const limited llm.Fault = "tree_limit"

// failure is why a request got no whole answer.
type failure struct {
	*llm.Error
	// ours marks a refusal of our own, whose Fault is its code.
	ours bool
	from Destination
	// native is OpenAI's own report, which Codex gets unchanged where it can.
	native *nativeFailure
}

type nativeFailure struct {
	header http.Header
	// body is the HTTP answer, if there was one, and otherwise events end in the failure.
	body   []byte
	events []heldEvent
}

func refusal(status int, code, message string) *failure {
	return &failure{Error: &llm.Error{Fault: llm.Fault(code), Status: status, Message: message}, ours: true}
}

// survive is deferred by a request's other goroutines, where a panic would end
// the whole service.
func survive() {
	if cause := recover(); cause != nil {
		logPanic(cause)
	}
}

func logPanic(cause any) {
	slog.Error("a request failed inside opencodex", "panic", cause, "stack", string(debug.Stack()))
}

// status is what the failure amounts to in the log.
func (f *failure) status() int {
	if f.Status >= http.StatusBadRequest {
		return f.Status
	}
	return cmp.Or(map[llm.Fault]int{
		llm.Rejected: http.StatusBadRequest, llm.Overflow: http.StatusBadRequest, llm.Auth: http.StatusUnauthorized,
		llm.Quota: http.StatusPaymentRequired, llm.NotFound: http.StatusNotFound, llm.RateLimited: http.StatusTooManyRequests,
		llm.OutputLimit: http.StatusUnprocessableEntity, llm.Filtered: http.StatusUnprocessableEntity,
		llm.Stalled: http.StatusGatewayTimeout,
	}[f.Fault], http.StatusBadGateway)
}

// report ends the answer in the form that Codex handles best. A provider's
// status is never passed on: Codex takes a 401 for a logout, retries a 500
// thirty times, and hides the text of a 429.
func (x *exchange) report(f *failure) {
	x.record.Status, x.record.ErrorCode = f.status(), string(f.Fault)
	x.record.Usage = cmp.Or(f.Usage, x.record.Usage)
	x.answer.with(func(encoder *responses.Encoder) {
		message, begun := f.explain(), x.front.streaming()
		switch {
		case f.native != nil && f.native.events != nil:
			x.front.adopt(f.native.header)
			x.answer.release(f.native.events)
		case f.native != nil && !begun:
			x.front.adopt(f.native.header)
			x.front.reply(f.Status, f.native.body)
		case f.ours && f.Fault != limited && !begun:
			x.front.reply(f.Status, responses.ErrorBody(f.Status, string(f.Fault), message))
		case f.Fault == llm.OutputLimit && x.path != compactPath:
			encoder.Incomplete("max_output_tokens", f.Usage)
		case !x.request.Stream && x.socket == nil:
			status := f.status()
			if status == http.StatusUnauthorized {
				status = http.StatusBadGateway
			}
			x.front.reply(status, responses.ErrorBody(status, f.code(string(f.Fault), false), message))
		default:
			encoder.Fail(f.code("invalid_prompt", x.answer.isCommitted()), message)
		}
	})
}

// code tells Codex to compact, to try again, or with final, to stop. It tries
// again only where we could not, or where trying costs no provider anything.
func (f *failure) code(final string, committed bool) string {
	transient := f.Fault == llm.Unavailable || f.Fault == llm.Broken || f.Fault == llm.Stalled
	switch {
	case f.Fault == llm.Overflow:
		return "context_length_exceeded"
	case f.Fault == llm.RateLimited && committed:
		return "rate_limit_exceeded"
	case transient && !f.Final && (committed || f.from.Native() || f.Unreachable):
		return "server_error"
	}
	return final
}

// explain names the provider, the cause and the remedy.
func (f *failure) explain() string {
	if f.ours {
		return f.Message
	}
	name := f.from.ProviderName()
	text := fmt.Sprintf("opencodex: provider %q, model %q", name, f.from.ID)
	if f.Status != 0 {
		text += fmt.Sprintf(", HTTP %d", f.Status)
	}
	text += ": " + strings.TrimRight(f.Message, ". ") + ". "
	switch f.Fault {
	case llm.Auth:
		if f.from.Native() {
			return text + "Sign in with `codex login`, or pick a routed model."
		}
		return text + "Set its key with `ocx provider key " + name + "`, or in the window."
	case llm.NotFound:
		return text + "Check the model's name and the provider's URL with `ocx provider test " + name + "`."
	case llm.Quota:
		return text + "Add credit with the provider, or pick another model."
	case llm.RateLimited:
		if f.RetryAfter > 0 {
			return text + fmt.Sprintf("Pick another model, or try again in %.0fs.", max(f.RetryAfter, time.Second).Seconds())
		}
		return text + "Try again later, or run fewer agents at once with `ocx provider edit " + name + " --max-concurrency`."
	case llm.Overflow:
		return text + "The thread is too long for this model; compact it."
	case llm.Rejected, llm.Filtered, llm.OutputLimit:
		return text + "Change the request, or pick another model."
	default:
		return text + "Try again, or check it with `ocx doctor`."
	}
}
