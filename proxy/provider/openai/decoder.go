package openai

import (
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

type decoder struct {
	reader rawjson.Reader
	event  Event // reused
	think  llm.ThinkSplitter
	strays provider.Strays
	pieces int
	// textStreamed and reasoningStreamed mean that the open item of that kind came as
	// deltas. Both can be open: llama.cpp closes its reasoning after the message's deltas.
	textStreamed, reasoningStreamed bool
	// finished counts the items of each type that are done.
	finished map[string]int
	// callsBegun and callsWhole differ while a call is being written.
	callsBegun, callsWhole int
}

// Decoder returns a decoder of one answer.
func (Codec) Decoder(provider.Traits) llm.Decoder { return &decoder{finished: map[string]int{}} }

func (d *decoder) Decode(data []byte, events []llm.Event) ([]llm.Event, error) {
	if provider.IsDone(data) {
		return d.End(events)
	}
	d.event = Event{}
	e := &d.event
	if d.reader.Decode(data, e) != nil {
		return events, provider.Unreadable(data)
	}
	e.normalize(data)
	if failure := e.Failure(data); failure != nil {
		return events, failure
	}
	if len(e.Delta) > 0 || e.Item != nil {
		d.pieces++
	}
	switch string(e.Type) {
	case "response.output_text.delta", "response.refusal.delta":
		d.textStreamed = d.textStreamed || len(e.Delta) > 0
		return d.think.Say(e.Delta, events), nil
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta", "response.reasoning.delta":
		d.reasoningStreamed = true
		return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: e.Delta}), nil
	case "response.reasoning_summary_part.added":
		if e.SummaryIndex > 0 {
			return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: rawjson.Text(`\n\n`)}), nil
		}
	case "response.output_item.added":
		if e.Item.Object().Get("type").Text().Is("function_call") {
			d.callsBegun++
		}
	case "response.output_item.done":
		return d.item(e.Item.Object(), events), nil
	case "response.completed":
		return d.complete(events)
	}
	if !e.Type.HasPrefix("response.") {
		return events, d.strays.Judge(data)
	}
	return events, nil
}

// normalize makes the last event of a response that came in one piece, and gives
// a last event the type that its status calls for.
func (e *Event) normalize(data []byte) {
	if e.Type == nil || e.Type.Is("response") {
		whole := new(Response)
		if rawjson.DecodeLenient(data, whole) == nil && whole.Output != nil {
			*e = Event{Type: rawjson.Text("response.completed"), Response: whole}
			if whole.Status.Is("in_progress") || whole.Status.Is("queued") {
				e.Type = rawjson.Text("response.in_progress")
			}
		}
	}
	if e.Response == nil || !e.Type.Is("response.completed") && !e.Type.Is("response.done") {
		return
	}
	switch r := e.Response; {
	case r.Status.Is("incomplete"), len(r.Status) == 0 && len(r.Incomplete.Reason) > 0:
		e.Type = rawjson.Text("response.incomplete")
	case r.Status.Is("failed"), r.Status.Is("cancelled"), provider.IsError(r.Error):
		e.Type = rawjson.Text("response.failed")
	case r.Status.Is("completed"), len(r.Status) == 0:
		e.Type = rawjson.Text("response.completed")
	}
}

// complete takes from the response's summary the items that never came as done.
func (d *decoder) complete(events []llm.Event) ([]llm.Event, error) {
	if d.event.Response != nil {
		seen := map[string]int{}
		anyDone := len(d.finished) > 0
		for _, raw := range d.event.Response.Output {
			item := raw.Object()
			kind := item.Get("type").Text().String()
			seen[kind]++
			if seen[kind] > d.finished[kind] && (!anyDone || kind != "reasoning") {
				events = d.item(item, events)
			}
		}
	}
	if d.callsWhole < max(d.callsBegun, d.finished["function_call"]) {
		return events, llm.HalfACall()
	}
	return append(d.think.Flush(events), llm.Event{Kind: llm.Finished, Usage: d.Usage()}), nil
}

func (d *decoder) item(item rawjson.Object, events []llm.Event) []llm.Event {
	kind := item.Get("type").Text().String()
	d.finished[kind]++
	switch kind {
	case "message":
		return d.message(item, events)
	case "reasoning":
		return d.reasoning(item, events)
	case "function_call":
		if item.Get("status").Text().Is("incomplete") {
			return events
		}
		d.callsWhole++
		arguments := item.Get("arguments")
		if arguments.Kind() == '"' {
			arguments = arguments.Text().Bytes()
		}
		name := item.Get("name").Text().String()
		return append(events, llm.Event{Kind: llm.Called, CallID: item.Get("call_id").Text().String(), Name: name, Data: arguments})
	case "web_search_call":
		action := item.Get("action").Object()
		queries := action.Get("queries").Elements()
		if len(queries) == 0 {
			queries = []rawjson.Value{action.Get("query")}
		}
		for _, query := range queries {
			events = append(events, llm.Event{Kind: llm.Searched, Text: query.Text()})
		}
	}
	return events
}

func (d *decoder) message(item rawjson.Object, events []llm.Event) []llm.Event {
	if !d.textStreamed {
		for _, part := range item.Get("content").Elements() {
			fields := part.Object()
			events = d.think.Say(fields.Get("text").Text(), events)
			events = d.think.Say(fields.Get("refusal").Text(), events)
		}
	}
	d.textStreamed = false
	events = d.think.Flush(events)
	if llm.ParsePhase(item.Get("phase").Text()) == llm.Commentary {
		events = append(events, llm.Event{Kind: llm.Commented})
	}
	return events
}

func (d *decoder) reasoning(item rawjson.Object, events []llm.Event) []llm.Event {
	if !d.reasoningStreamed {
		parts := item.Get("summary").Elements()
		if len(parts) == 0 {
			parts = item.Get("content").Elements()
		}
		for _, part := range parts {
			events = append(events, llm.Event{Kind: llm.ReasoningDelta, Text: part.Object().Get("text").Text()})
		}
	}
	d.reasoningStreamed = false
	sealed := len(item.Get("encrypted_content").Text()) > 0
	return append(events, llm.Event{Kind: llm.ReasoningDone, Data: replayable(item), Sealed: sealed})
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

func (d *decoder) End(events []llm.Event) ([]llm.Event, error) { return events, d.strays.CutShort() }

func (d *decoder) Progress() llm.Progress { return llm.Progress{Pieces: d.pieces} }

func (d *decoder) Usage() llm.Usage { return d.event.Response.Usage() }

func (d *decoder) Bill() cost.Bill {
	if d.event.Response == nil {
		return cost.Bill{}
	}
	return d.event.Response.Tokens.Bill()
}
