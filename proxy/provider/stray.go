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
	if reportsFailure(fields) {
		return Failure(0, nil, data)
	}
	if inner := fields.Get("base_resp").Object(); isSet(inner.Get("status_code")) { // MiniMax
		return Failure(0, nil, inner.With("message", inner.Get("status_msg")).Value())
	}
	if fields.Get("type") == nil && slices.ContainsFunc(fields, hasWords) {
		s.note = bytes.Clone(data)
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
