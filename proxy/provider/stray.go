package provider

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// IsDone reports whether data is Chat's terminator, which gateways add to any protocol.
func IsDone(data []byte) bool { return string(bytes.TrimSpace(data)) == "[DONE]" }

// IsKeepAlive reports whether words are what gateways call an event that says nothing.
func IsKeepAlive(words []byte) bool {
	return slices.Contains([]string{"ping", "keepalive", "keep-alive", "heartbeat"}, strings.ToLower(strings.Trim(string(words), ":[] \n")))
}

// IsError reports whether the value of an "error" member says that there is one.
// Some gateways put an empty one in every event.
func IsError(v rawjson.Value) bool {
	if v.Kind() == '{' {
		return slices.ContainsFunc(v.Object(), func(m rawjson.Member) bool { return isSet(m.Value) })
	}
	return isSet(v)
}

func isSet(v rawjson.Value) bool {
	switch string(v) {
	case "", "null", "false", "0", `""`, "[]", "{}":
		return false
	}
	return true
}

// Strays judges the events of one stream that are no part of its protocol. Gateways
// write both errors and harmless notes so, each in a shape of its own.
type Strays struct {
	// note is the last one that had words in it, but no sure sign of an error.
	note []byte
}

// Judge returns the failure that such an event plainly reports, or nil.
func (s *Strays) Judge(data []byte) error {
	fields := rawjson.Value(data).Object()
	if err := failureIn(fields, data); err != nil {
		return err
	}
	if !IsKeepAlive(fields.Get("type").Text()) && holdsNote(fields, 0) {
		s.note = bytes.Clone(data)
	}
	return nil
}

// holdsNote looks inside envelopes too, where even an error may be about something else.
func holdsNote(fields rawjson.Object, depth int) bool {
	const maxDepth = 2
	inside := func(m rawjson.Member) bool { return depth < maxDepth && holdsNote(m.Value.Object(), depth+1) }
	return slices.ContainsFunc(fields, hasWords) || reportsFailure(fields) || slices.ContainsFunc(fields, inside)
}

// PlainFailure returns the failure that an event's own members report, or nil.
func PlainFailure(data []byte) error { return failureIn(rawjson.Value(data).Object(), data) }

func failureIn(fields rawjson.Object, data []byte) error {
	if reportsFailure(fields) {
		return Failure(0, nil, data)
	}
	if inner := fields.Get("base_resp").Object(); isSet(inner.Get("status_code")) { // MiniMax
		return Failure(0, nil, inner.With("message", inner.Get("status_msg")).Value())
	}
	return nil
}

// Forget is for when the answer goes on, which shows that a note was harmless.
func (s *Strays) Forget() { s.note = nil }

// Suspect reports whether a note was the last that the stream said.
func (s *Strays) Suspect() bool { return s.note != nil }

// CutShort is the error for a stream that ended early, in the words of its last note if it has one.
func (s *Strays) CutShort() *llm.Error {
	if s.Suspect() {
		return Failure(0, nil, s.note)
	}
	return CutShort()
}

func reportsFailure(fields rawjson.Object) bool {
	for _, m := range fields {
		name := strings.ToLower(m.Name)
		word := strings.ToLower(strings.Trim(string(m.Value), `"`))
		switch name {
		case "type", "object", "event", "status", "code", "status_code", "statuscode":
			status, _ := strconv.Atoi(word)
			if m.Value.Kind() != '{' && (status >= 400 && status < 600 || soundsLikeFailure(word)) {
				return true
			}
		case "success", "ok":
			if word == "false" {
				return true
			}
		default:
			if (strings.HasPrefix(name, "err") || strings.HasSuffix(name, "exception")) && IsError(m.Value) {
				return true
			}
		}
	}
	return false
}

func soundsLikeFailure(word string) bool {
	return strings.Contains(word, "error") || strings.Contains(word, "exception") || strings.HasPrefix(word, "fail")
}

func hasWords(m rawjson.Member) bool {
	return slices.Contains([]string{"message", "msg", "detail", "reason", "description", "title"}, strings.ToLower(m.Name)) && isSet(m.Value)
}
