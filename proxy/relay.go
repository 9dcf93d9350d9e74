package proxy

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/provider/openai"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// maxHeldEvents bounds the events that may open a stream before any output.
const maxHeldEvents = 64

// relay passes one answer of the native route on unchanged. It reads each event
// only to see how the answer ends.
type relay struct {
	*exchange
	// holds keeps back the opening events, because another destination is waiting.
	holds bool
	// renamed means that the caller asked for the model by another name.
	renamed bool
	header  http.Header
	held    []heldEvent
	id      rawjson.Text
	items   responses.Items
	// heard counts the bytes of the upstream's events.
	heard int
}

func (r *relay) setHeader(upstream http.Header) {
	if r.header = endToEnd(upstream); r.renamed {
		r.header.Del("Openai-Model") // Codex would warn that the account was flagged
	}
}

// stream relays events from next up to the last. It calls whole just before it
// passes that one on.
func (r *relay) stream(next func() (frame, data []byte, err error), whole func()) *failure {
	var event openai.Event
	for {
		frame, data, err := next()
		if err == io.EOF { //nolint:errorlint // never wrapped
			err = provider.CutShort()
		}
		if err != nil {
			return &failure{Error: asFault(err)}
		}
		if r.heard += len(data); r.heard > maxStreamBytes {
			return &failure{Error: asFault(errTooMuch)}
		}
		if event = (openai.Event{}); len(data) > 0 && rawjson.DecodeLenient(data, &event) != nil {
			return &failure{Error: provider.Unreadable(data)}
		}
		if fault := event.Failure(data); fault != nil {
			whole()
			return r.failed(fault, &event, frame, data)
		}
		switch string(event.Type) {
		case "response.created":
			if event.Response != nil {
				r.id = bytes.Clone(event.Response.ID)
			}
		case "response.output_item.done":
			r.items = append(r.items, responses.ParseItem(bytes.Clone(event.Item)))
		case "response.completed":
			whole()
			r.record.Usage, r.answer.output = event.Response.Usage(), r.items
			if event.Response != nil {
				r.answer.id = event.Response.ID.String()
			}
			r.pass(&event, frame, data)
			return nil
		}
		r.pass(&event, frame, data)
	}
}

func (r *relay) pass(event *openai.Event, frame, data []byte) {
	opening := !event.Type.HasPrefix("response.") || event.Type.Is("response.created") || event.Type.Is("response.in_progress") ||
		event.Type.Is("response.queued") || event.Type.Is("response.metadata")
	if opening && r.renamed && bytes.Contains(bytes.ToLower(data), []byte(`openai-model"`)) {
		return // as in setHeader
	}
	if opening && r.holds && len(r.held) < maxHeldEvents {
		r.held = append(r.held, heldEvent{bytes.Clone(frame), bytes.Clone(data)})
		return
	}
	r.answer.with(func(encoder *responses.Encoder) {
		if r.id != nil {
			encoder.Continue(r.id)
		}
		if !r.answer.relayed {
			r.front.adopt(r.header)
			r.answer.release(r.held)
			r.holds, r.held = false, nil
		}
		if !opening && r.answer.firstOutput == 0 {
			r.answer.firstOutput = time.Since(r.answer.started)
		}
		r.front.relay(frame, data)
	})
}

func (r *relay) failed(fault *llm.Error, event *openai.Event, frame, data []byte) *failure {
	fault.Message = string(withoutLogin(r.exchange.header, []byte(fault.Message)))
	// Codex ignores an error event that has no status, and would wait for more.
	if !event.Type.HasPrefix("response.") && (event.Status == 0 || r.socket == nil) {
		return &failure{Error: fault}
	}
	events := append(r.held, heldEvent{withoutLogin(r.exchange.header, frame), withoutLogin(r.exchange.header, data)})
	return &failure{Error: fault, native: &nativeFailure{header: r.header, events: events}}
}

// withoutLogin returns a copy of an error's text in which the login is not echoed.
func withoutLogin(caller http.Header, text []byte) []byte {
	const minLoginBytes = 8
	if _, login, _ := strings.Cut(caller.Get("Authorization"), " "); len(login) >= minLoginBytes {
		return bytes.ReplaceAll(text, []byte(login), []byte("[hidden]"))
	}
	return bytes.Clone(text)
}
