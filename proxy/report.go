package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/native"
	"opencodex/proxy/responses"
	"opencodex/proxy/retry"
	"opencodex/proxy/route"
)

// finalCode is the code of a failed stream that Codex shows as it is, and does not retry.
const finalCode = "invalid_prompt"

const plainTasksAdvice = " Plain v2 tasks are on, and OpenAI may not accept them. " +
	"To do without them, run `ocx v2 mode v1` and start a new thread."

// failure is the fault that a request ended on, with the model that it came from.
type failure struct {
	from  route.Destination
	cause error
}

func (f *failure) Error() string { return explain(llm.AsError(f.cause), f.from) }

// report ends the answer with a *route.Refusal or a *failure, and notes that in the record.
func (x *exchange) report(err error) {
	if refusal, ours := errors.AsType[*route.Refusal](err); ours {
		x.reportRefusal(refusal)
		return
	}
	failed, _ := errors.AsType[*failure](err)
	fault := llm.AsError(failed.cause)
	x.record.Status = retry.Status(fault)
	x.record.ErrorCode = string(fault.Fault)
	message := failed.Error()
	if x.plan.PlainTasks && failed.from.Native() && fault.Fault == llm.Rejected {
		x.reportRefusal(&route.Refusal{Status: x.record.Status, Code: x.record.ErrorCode, Message: message + plainTasksAdvice, Plain: true})
		return
	}
	x.noteMessage(message)
	if original, ok := errors.AsType[*native.Failure](failed.cause); ok && x.passOn(original) {
		return
	}
	if fault.Fault == llm.OutputLimit && x.call.Path != front.CompactPath {
		x.call.Answer.EndIncomplete("max_output_tokens", x.record.Last().Usage)
		return
	}
	if fault.Fault == llm.Overflow && x.urgeCompaction() {
		return
	}
	code := codeForCodex(fault, failed.from, x.call.Answer.Committed())
	x.fail(code, message)
}

func (x *exchange) reportRefusal(refusal *route.Refusal) {
	x.record.Status = refusal.Status
	x.record.ErrorCode = refusal.Code
	x.noteMessage(refusal.Message)
	body := responses.ErrorBody(refusal.Status, refusal.Code, refusal.Message)
	if refusal.Plain || !x.call.Answer.Reply(refusal.Status, nil, body) {
		x.fail(finalCode, refusal.Message)
	}
}

// passOn gives Codex OpenAI's own report, and reports whether it still could.
func (x *exchange) passOn(original *native.Failure) bool {
	if original.Events == nil {
		return x.call.Answer.Reply(original.Cause.Status, original.Header, original.Body)
	}
	x.call.Answer.EndWith(original.Header, original.Events)
	return true
}

// fail ends the stream with an error. A provider's status is never passed on in its
// place: Codex takes a 401 for a logout, retries a 500 thirty times, and hides the text
// of a 429. Only a caller that wants no stream gets a status.
func (x *exchange) fail(code, message string) {
	if x.call.Streams {
		x.call.Answer.Fail(code, message)
		return
	}
	status := x.record.Status
	if status == http.StatusUnauthorized {
		status = http.StatusBadGateway
	}
	if code == finalCode {
		code = x.record.ErrorCode
	}
	x.call.Answer.Reply(status, nil, responses.ErrorBody(status, code, message))
}

// codeForCodex tells Codex to compact, to try again, or to stop. It tries again only
// where we could not, or where trying costs no provider anything.
func codeForCodex(fault *llm.Error, from route.Destination, committed bool) string {
	weCouldNotRetry := committed || from.Native()
	switch {
	case fault.Fault == llm.Overflow:
		return "context_length_exceeded"
	case fault.Fault == llm.RateLimited && committed:
		return "rate_limit_exceeded"
	case retry.For(fault.Fault).Transient && !fault.Final && (weCouldNotRetry || fault.Unreachable):
		return "server_error"
	}
	return finalCode
}

// explain names the provider, the cause and the remedy.
func explain(fault *llm.Error, from route.Destination) string {
	source := fmt.Sprintf("provider %q, model %q", from.ProviderName(), from.ID)
	if fault.Status != 0 {
		source += fmt.Sprintf(", HTTP %d", fault.Status)
	}
	advice := strings.ReplaceAll(retry.For(fault.Fault).Advice, "{provider}", from.ProviderName())
	switch {
	case fault.Fault == llm.Auth && from.Native():
		advice = "Sign in with `codex login`, or pick a routed model."
	case fault.Fault == llm.Auth && from.Provider.UsesCloudLogin():
		advice = "Sign in to the cloud again, and check that this account may use the model in this region."
	case fault.Fault == llm.RateLimited && fault.RetryAfter > 0:
		advice = fmt.Sprintf("Pick another model, or try again in %.0fs.", max(fault.RetryAfter, time.Second).Seconds())
	}
	return fmt.Sprintf("opencodex: %s: %s. %s", source, strings.TrimRight(fault.Message, ". "), advice)
}
