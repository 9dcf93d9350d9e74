package native

import (
	"bytes"
	"io"
	"net/http"

	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/provider/openai"
	"opencodex/proxy/quota"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/upstream"
)

// maxHeldEvents bounds the events that may open a stream before any output.
const maxHeldEvents = 64

// eventSource is OpenAI's stream, over either transport.
type eventSource interface {
	// next returns an event that is valid until the next call, or io.EOF.
	next() (front.Event, error)
	// markWhole is called on the last event, just before it is passed on.
	markWhole()
}

type httpEvents struct{ response *upstream.Response }

func (h httpEvents) next() (front.Event, error) {
	event, err := h.response.Next()
	if event.Unterminated {
		event.Frame = append(bytes.Clone(event.Frame), "\n\n"...)
	}
	return front.Event{Frame: event.Frame, Data: event.Data}, err
}

func (h httpEvents) markWhole() { h.response.Whole = true }

// relay passes one answer on unchanged. It reads each event only to see how the answer ends.
type relay struct {
	call *front.Call
	plan *quota.Meter
	// holding keeps the opening events in held, until there is output.
	holding bool
	held    []front.Event
	// renamed means that the caller asked for the model by another name.
	renamed bool
	header  http.Header
	begun   bool

	// What the stream has said so far. heard counts its bytes.
	id    rawjson.Text
	items responses.Items
	usage llm.Usage
	heard int
}

func (r *relay) setHeader(header http.Header) {
	r.plan.Note(r.call.Header, quota.FromHeader(header))
	r.header = endToEnd(header)
	if r.renamed {
		r.header.Del("Openai-Model") // Codex would warn that the account was flagged
	}
}

// passWhole relays an answer that is no stream.
func (r *relay) passWhole(response *upstream.Response) error {
	status := response.StatusCode
	if status >= http.StatusBadRequest {
		body, _ := io.ReadAll(io.LimitReader(response, provider.MaxErrorBytes)) // the status says enough
		body = withoutLogin(r.call.Header, body)
		return &Failure{Cause: provider.Failure(status, response.Header, body), Header: r.header, Body: body}
	}
	if status != http.StatusOK {
		return provider.Refusal(response.Response)
	}
	// A body that ends with its connection may be cut without any error.
	var summary openai.Response
	body, err := io.ReadAll(response)
	if err != nil || rawjson.DecodeLenient(body, &summary) != nil {
		return response.OrStalled(provider.CutShort())
	}
	r.usage = summary.Usage()
	r.call.Answer.Reply(http.StatusOK, r.header, body)
	return nil
}

// passStream relays events up to the last.
func (r *relay) passStream(source eventSource) error {
	var reader rawjson.Reader
	var event openai.Event
	for {
		raw, err := source.next()
		if err == io.EOF { //nolint:errorlint // never wrapped
			return provider.CutShort()
		}
		if err != nil {
			return err
		}
		r.heard += len(raw.Data)
		if r.heard > upstream.MaxAnswerBytes {
			return upstream.ErrTooLong
		}
		event = openai.Event{}
		if len(raw.Data) > 0 && reader.Decode(raw.Data, &event) != nil {
			return provider.Unreadable(raw.Data)
		}
		r.note(&event, raw.Data)
		if failure := event.Failure(raw.Data); failure != nil {
			source.markWhole()
			return r.failure(failure, &event, raw)
		}
		if event.Type.Is("response.completed") {
			source.markWhole()
			r.pass(&event, raw)
			r.call.Answer.EndRelay(r.id.String(), r.items)
			return nil
		}
		r.pass(&event, raw)
	}
}

// note keeps what the log, the plan's meter and the thread's next turn need of an event.
func (r *relay) note(event *openai.Event, data []byte) {
	switch string(event.Type) {
	case quota.EventType:
		r.plan.Note(r.call.Header, quota.FromEvent(data))
	case "error":
		r.plan.Note(r.call.Header, quota.FromError(data))
	}
	if event.Response != nil {
		r.usage = event.Response.Usage()
	}
	if event.Response != nil && (r.id == nil || event.Type.Is("response.completed")) {
		r.id = bytes.Clone(event.Response.ID)
	}
	if event.Type.Is("response.output_item.done") {
		r.items = append(r.items, responses.ParseItem(bytes.Clone(event.Item)))
	}
}

func (r *relay) pass(event *openai.Event, raw front.Event) {
	opening := isOpening(event.Type)
	if opening && r.renamed && bytes.Contains(bytes.ToLower(raw.Data), []byte(`openai-model"`)) {
		return // as in setHeader
	}
	if opening && r.holding && len(r.held) < maxHeldEvents {
		r.held = append(r.held, front.Event{Frame: bytes.Clone(raw.Frame), Data: bytes.Clone(raw.Data)})
		return
	}
	if !r.begun {
		r.begin()
	}
	r.call.Answer.Relay(raw, r.id, !opening)
}

func (r *relay) begin() {
	r.call.Answer.BeginRelay(r.header)
	for _, held := range r.held {
		r.call.Answer.Relay(held, r.id, false)
	}
	r.begun = true
	r.holding = false
	r.held = nil
}

// isOpening reports whether an event says nothing of the answer itself.
func isOpening(eventType rawjson.Text) bool {
	switch string(eventType) {
	case "response.created", "response.in_progress", "response.queued", "response.metadata":
		return true
	}
	return !eventType.HasPrefix("response.")
}

func (r *relay) failure(cause *llm.Error, event *openai.Event, raw front.Event) error {
	caller := r.call.Header
	cause.Message = string(withoutLogin(caller, []byte(cause.Message)))
	// Codex ignores an error event that has no status, and would wait for more.
	if !event.Type.HasPrefix("response.") && (event.Status == 0 || !r.call.WebSocket) {
		return cause
	}
	last := front.Event{Frame: withoutLogin(caller, raw.Frame), Data: withoutLogin(caller, raw.Data)}
	return &Failure{Cause: cause, Header: r.header, Events: append(r.held, last)}
}
