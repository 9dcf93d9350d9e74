package openai

import (
	"bytes"

	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Event is an event of a Responses stream, as far as the proxy reads one.
type Event struct {
	Type         rawjson.Text  `json:"type"`
	Delta        rawjson.Text  `json:"delta"`
	SummaryIndex rawjson.Count `json:"summary_index"`
	Item         rawjson.Value `json:"item"`
	Response     *Response     `json:"response"`
	Error        rawjson.Value `json:"error"`
	// Status belongs to a WebSocket's error frame.
	Status rawjson.Count `json:"status"`
}

// Response is the summary that the first and the last event carry.
type Response struct {
	ID         rawjson.Text    `json:"id"`
	Output     []rawjson.Value `json:"output"`
	Error      rawjson.Value   `json:"error"`
	Incomplete struct {
		Reason rawjson.Text `json:"reason"`
	} `json:"incomplete_details"`
	Tokens struct {
		Input        rawjson.Count `json:"input_tokens"`
		Output       rawjson.Count `json:"output_tokens"`
		InputDetails struct {
			Cached     rawjson.Count `json:"cached_tokens"`
			CacheWrite rawjson.Count `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning rawjson.Count `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
		provider.Billing
	} `json:"usage"`
}

// Usage returns the counts of r, which may be nil.
func (r *Response) Usage() llm.Usage {
	if r == nil {
		return llm.Usage{}
	}
	t := r.Tokens
	return llm.Usage{
		Input: int(t.Input), CachedInput: int(t.InputDetails.Cached), CacheWrite: int(t.InputDetails.CacheWrite),
		Output: int(t.Output), Reasoning: int(t.OutputDetails.Reasoning),
	}
}

// Failure returns the failure that the event reports, or nil. Data is its JSON.
func (e *Event) Failure(data []byte) *llm.Error {
	var failure *llm.Error
	switch {
	case e.Type.Is("error"), e.Error.Present():
		failure = provider.Failure(int(e.Status), nil, data)
	case e.Type.Is("response.failed") && e.Response != nil:
		failure = provider.Failure(0, nil, e.Response.Error)
	case e.Type.Is("response.incomplete") && e.Response != nil && e.Response.Incomplete.Reason.Is("content_filter"):
		failure = provider.Stopped(llm.Filtered, "content_filter", llm.Usage{})
	case e.Type.Is("response.incomplete"):
		failure = provider.Stopped(llm.OutputLimit, "max_output_tokens", llm.Usage{})
	case e.Type.Is("response.failed"):
		failure = provider.CutShort()
	default:
		return nil
	}
	failure.Usage = e.Response.Usage()
	return failure
}

type decoder struct {
	event Event // reused
	items int
	// streamed means that the text of the open item came as deltas.
	streamed bool
}

// Decoder returns a decoder of one answer.
func (Codec) Decoder(provider.Traits) llm.Decoder { return new(decoder) }

func (d *decoder) Decode(data []byte, events []llm.Event) ([]llm.Event, error) {
	d.event = Event{}
	e := &d.event
	if rawjson.DecodeLenient(data, e) != nil {
		if string(bytes.TrimSpace(data)) == "[DONE]" {
			return d.End(events)
		}
		return events, provider.Unreadable(data)
	}
	if failure := e.Failure(data); failure != nil {
		return events, failure
	}
	switch string(e.Type) {
	case "response.output_text.delta", "response.refusal.delta":
		d.streamed = true
		return append(events, llm.Event{Kind: llm.TextDelta, Text: e.Delta}), nil
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.streamed = true
		return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: e.Delta}), nil
	case "response.reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: rawjson.Text(`\n\n`)}), nil
		}
	case "response.output_item.done":
		return d.item(e.Item, events), nil
	case "response.completed":
		if d.items == 0 && e.Response != nil {
			for _, item := range e.Response.Output {
				events = d.item(item, events)
			}
		}
		return append(events, llm.Event{Kind: llm.Finished, Usage: e.Response.Usage()}), nil
	}
	return events, nil
}

func (d *decoder) item(raw rawjson.Value, events []llm.Event) []llm.Event {
	item := raw.Object()
	streamed := d.streamed
	d.items = d.items + 1
	d.streamed = false
	unstreamed := func(kind llm.EventKind, field string) {
		if streamed {
			return
		}
		for _, part := range item.Get(field).Elements() {
			events = append(events, llm.Event{Kind: kind, Text: part.Object().Get("text").Text()})
		}
	}
	switch string(item.Get("type").Text()) {
	case "message":
		unstreamed(llm.TextDelta, "content")
	case "reasoning":
		unstreamed(llm.ReasoningDelta, "summary")
		events = append(events, llm.Event{Kind: llm.ReasoningDone, Data: replayable(item)})
	case "function_call":
		events = append(events, llm.Event{
			Kind: llm.Called, CallID: item.Get("call_id").Text().String(),
			Name: item.Get("name").Text().String(), Data: item.Get("arguments").Text().Bytes(),
		})
	case "web_search_call":
		events = append(events, llm.Event{Kind: llm.Searched, Text: item.Get("action").Object().Get("query").Text()})
	}
	return events
}

// replayable returns a reasoning item as its issuer takes it back, or nil. An
// id without its blob would be looked up, and nothing was stored.
func replayable(item rawjson.Object) []byte {
	item = item.With("status", nil)
	if !item.Get("summary").Present() {
		item = item.With("summary", rawjson.Value("[]"))
	}
	switch {
	case len(item.Get("encrypted_content").Text()) > 0:
		return item.With("content", nil).Value()
	case len(item.Get("content").Elements()) > 0:
		return item.With("id", nil).With("encrypted_content", nil).Value()
	}
	return nil
}

func (d *decoder) End(events []llm.Event) ([]llm.Event, error) { return events, provider.CutShort() }

func (d *decoder) Usage() llm.Usage { return d.event.Response.Usage() }

func (d *decoder) Bill() cost.Bill {
	if d.event.Response == nil {
		return cost.Bill{}
	}
	return d.event.Response.Tokens.Bill()
}
