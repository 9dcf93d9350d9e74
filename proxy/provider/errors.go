package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// MaxErrorBytes is as much of an error's body as is worth reading.
const MaxErrorBytes = 64 << 10

var (
	delayInText = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:try again in|retry in|retry after|retrydelay": ?") ?((?:[0-9.]+(?:ms|s|m|h))+|[0-9]+)`)
	})
	markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)<(style|script).*?</(style|script)>|<[^>]*>`) })
)

// Failure classifies an error: the body of an HTTP answer, or with a status of
// 0, an event of a stream. This is the one place where wording is read, because
// services give the same status to faults that need different handling.
func Failure(status int, header http.Header, body []byte) *llm.Error {
	text := strings.ToLower(string(body))
	failure := &llm.Error{Status: status, Message: cause(body), Final: header.Get("x-should-retry") == "false"}
	failure.Message = cmp.Or(failure.Message, http.StatusText(status), "it reported an error with no message")
	failure.Fault = classify(cmp.Or(status, statusInside(body, text)), text)
	if header.Get("x-should-retry") == "true" && failure.Fault == llm.Rejected {
		failure.Fault = llm.Unavailable
	}
	failure.RetryAfter = retryAfter(header, text)
	return failure
}

func classify(status int, text string) llm.Fault {
	switch {
	case status == http.StatusPaymentRequired, containsAny(text, "insufficient_quota", "usage_limit_reached", "credit balance is too low",
		"insufficient balance", "insufficient credits", "exceeded_current_quota", "billing_hard_limit", "spending limit"),
		status == http.StatusTooManyRequests && containsAny(text, "perday", "per day", "monthly"):
		return llm.Quota
	case status == http.StatusTooManyRequests, containsAny(text, "rate_limit_exceeded"):
		return llm.RateLimited
	case status == http.StatusRequestEntityTooLarge,
		containsAny(text, "context_length_exceeded", "prompt is too long", "exceeds the context window",
			"exceeds the maximum number of tokens", "maximum context length", "maximum prompt length", "reduce the length of the messages",
			"exceeded model token limit", "range of input length should be", "exceeds the available context size",
			"greater than the context length", "exceed context limit", "model_context_window_exceeded"):
		return llm.Overflow
	case status == http.StatusUnauthorized, status == http.StatusForbidden, containsAny(text, "api_key_invalid", "incorrect api key"):
		return llm.Auth
	case status == http.StatusNotFound, containsAny(text, "model_not_found"):
		return llm.NotFound
	case containsAny(text, "tool_use_failed"):
		return llm.Unavailable // one bad generation
	case containsAny(text, "must be at the beginning", "roles must alternate"):
		return llm.Rejected // a chat template's refusal, sent as a 500
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status >= 500:
		return llm.Unavailable
	}
	return llm.Rejected
}

// statusInside returns the status that an error in a stream would have had.
func statusInside(body []byte, text string) int {
	fields := rawjson.Value(body).Object()
	if inner := fields.Get("error").Object(); inner != nil {
		fields = inner
	}
	for _, name := range []string{"code", "status"} {
		if status, _ := strconv.Atoi(strings.Trim(string(fields.Get(name)), `"`)); status >= 400 && status < 600 {
			return status
		}
	}
	switch {
	case containsAny(text, "rate_limit", "rate limit"):
		return http.StatusTooManyRequests
	case containsAny(text, "authentication_error", "permission_error"):
		return http.StatusUnauthorized
	case containsAny(text, "invalid_request", "invalid_prompt", "invalid_encrypted_content"):
		return http.StatusBadRequest
	}
	return http.StatusBadGateway
}

func cause(body []byte) string {
	trimmed := strings.TrimSpace(string(body))
	message := innerMessage(rawjson.Value(trimmed), 0)
	if message == "" && strings.HasPrefix(trimmed, "<") {
		message = markup().ReplaceAllString(trimmed, " ")
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(cmp.Or(message, trimmed), "")), " ")
}

func innerMessage(v rawjson.Value, depth int) string {
	const maxDepth = 6
	if elements := v.Elements(); len(elements) > 0 && depth < maxDepth {
		return innerMessage(elements[0], depth+1)
	}
	fields := v.Object()
	if fields == nil || depth == maxDepth {
		return v.Text().String()
	}
	if fields.Get("loc") != nil {
		return string(v) // a validation error, whose message alone names no field
	}
	var message string
	for _, name := range []string{"error", "message", "detail", "msg"} {
		message = cmp.Or(message, innerMessage(fields.Get(name), depth+1))
	}
	if raw := fields.Get("metadata").Object().Get("raw").Text(); raw != nil {
		message += ": " + cmp.Or(innerMessage(raw.Bytes(), depth+1), raw.String())
	}
	if parameter := fields.Get("param").Text().String(); message != "" && !strings.Contains(message, parameter) {
		message += " (" + parameter + ")"
	}
	return message
}

func retryAfter(header http.Header, text string) time.Duration {
	if delay, err := time.ParseDuration(header.Get("retry-after-ms") + "ms"); err == nil {
		return max(0, delay)
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(when))
	}
	candidates := []string{header.Get("Retry-After") + "s"}
	if match := delayInText().FindStringSubmatch(text); match != nil {
		candidates = append(candidates, match[1], match[1]+"s")
	}
	for _, candidate := range candidates {
		if delay, err := time.ParseDuration(candidate); err == nil {
			return max(0, delay)
		}
	}
	return 0
}

// Unreadable is the error for an event that is not the protocol's JSON, which
// may be an error wrapped in an array.
func Unreadable(data []byte) *llm.Error {
	if elements := rawjson.Value(data).Elements(); len(elements) > 0 && elements[0].Object().Get("error").Present() {
		return Failure(0, nil, elements[0])
	}
	return llm.Errorf(llm.Broken, "its stream holds something that is not an event of its protocol")
}

// CutShort is the error for a stream that ends before its answer does.
func CutShort() *llm.Error {
	return llm.Errorf(llm.Broken, "its stream ended before the answer was complete")
}

// Stopped is the error for an answer that ended for a reason other than success.
func Stopped(fault llm.Fault, reason string, usage llm.Usage) *llm.Error {
	return &llm.Error{Fault: fault, Message: "the answer was stopped: " + reason, Usage: usage}
}
