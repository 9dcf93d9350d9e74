package provider

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// MaxErrorBytes is as much of an error's body as is worth reading.
const MaxErrorBytes = 64 << 10

var markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?is)<(style|script).*?</(style|script)>|<[^>]*>`) })

// Failure reads an error: the body of an HTTP answer, or with a status of 0, an event
// of a stream. classify.go says which fault it is, and wait.go how long it lasts.
func Failure(status int, header http.Header, body []byte) *llm.Error {
	failure := &llm.Error{
		Status:     status,
		Message:    cmp.Or(cause(body), http.StatusText(status), "it reported an error with no message"),
		Final:      header.Get("x-should-retry") == "false",
		RetryAfter: retryAfter(header, strings.ToLower(string(body)), time.Now()),
	}
	said := evidence{codes: codesIn(bytes.TrimSpace(body), 0), words: strings.ToLower(failure.Message), wait: failure.RetryAfter}
	said.status = cmp.Or(status, impliedStatus(said.codes, said.words))
	failure.Fault = said.fault()
	if header.Get("x-should-retry") == "true" && failure.Fault == llm.Rejected {
		failure.Fault = llm.Unavailable
	}
	return failure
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
		// A validation error, whose message alone names no field. Its input is the user's own text.
		return string(fields.With("input", nil).Value())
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
