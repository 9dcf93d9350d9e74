package anthropic

import (
	"bytes"
	"cmp"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// maxMockSignature tells Anthropic's signatures, of hundreds of bytes, from the ids that other hosts put there.
const maxMockSignature = 64

// block is a content block that has started and not stopped.
type block struct {
	start rawjson.Object
	// body is the thinking, or the JSON of a tool's input.
	body, signature rawjson.Text
}

type decoder struct {
	reader     rawjson.Reader
	event      event // reused
	open       map[rawjson.Count]*block
	think      llm.ThinkSplitter
	strays     provider.Strays
	pieces     int
	stopReason string
	usage      usage
}

// Decoder returns a decoder of one answer.
func (Codec) Decoder(provider.Traits) llm.Decoder { return &decoder{open: map[rawjson.Count]*block{}} }

func (d *decoder) Decode(data []byte, events []llm.Event) ([]llm.Event, error) {
	if provider.IsDone(data) {
		return d.End(events)
	}
	d.event = event{}
	e := &d.event
	if d.reader.Decode(data, e) != nil {
		return events, provider.Unreadable(data)
	}
	if provider.IsError(e.Error) {
		return events, provider.Failure(0, nil, data)
	}
	switch string(e.Type) {
	case "message_start":
		var first usage
		_ = rawjson.DecodeLenient(e.Message.Object().Get("usage"), &first) // it may have none
		d.usage.update(first)
	case "content_block_start":
		return d.start(e.Block, events), nil
	case "content_block_delta":
		return d.delta(events), nil
	case "content_block_stop":
		return d.stop(events), nil
	case "message":
		return d.whole(events)
	case "message_delta":
		d.usage.update(e.Usage)
		d.stopReason = cmp.Or(e.Delta.StopReason.String(), d.stopReason)
	case "message_stop":
		if !d.strays.Suspect() {
			d.stopReason = cmp.Or(d.stopReason, "end_turn")
		}
		return d.End(events)
	default:
		return events, d.strays.Judge(data)
	}
	return events, nil
}

func (d *decoder) whole(events []llm.Event) ([]llm.Event, error) {
	for _, content := range d.event.Content.Elements() {
		events = d.stop(d.start(content, events))
	}
	d.usage.update(d.event.Usage)
	d.stopReason = cmp.Or(d.event.StopReason.String(), "end_turn")
	return d.End(events)
}

func (d *decoder) start(content rawjson.Value, events []llm.Event) []llm.Event {
	start := rawjson.Value(bytes.Clone(content)).Object()
	d.open[d.event.Index] = &block{start: start}
	d.pieces++
	d.event.Delta.Text = start.Get("text").Text()
	d.event.Delta.Thinking = start.Get("thinking").Text()
	d.event.Delta.Signature = start.Get("signature").Text()
	return d.delta(events)
}

func (d *decoder) stop(events []llm.Event) []llm.Event {
	b := d.open[d.event.Index]
	if b == nil {
		return events
	}
	delete(d.open, d.event.Index)
	return b.finish(d.think.Flush(events))
}

func (d *decoder) delta(events []llm.Event) []llm.Event {
	delta := &d.event.Delta
	if len(delta.Text)+len(delta.Thinking)+len(delta.JSON)+len(delta.Signature) > 0 {
		d.pieces++
		d.strays.Forget()
	}
	if len(delta.Text) > 0 {
		return d.think.Say(delta.Text, events)
	}
	if b := d.open[d.event.Index]; b != nil {
		b.body = append(append(b.body, delta.Thinking...), delta.JSON...)
		b.signature = append(b.signature, delta.Signature...)
	}
	if len(delta.Thinking) > 0 {
		return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: delta.Thinking})
	}
	return events
}

// finish keeps every block that Codex has no item for exactly as it came, since
// the service refuses one that was changed.
func (b *block) finish(events []llm.Event) []llm.Event {
	input := b.start.Get("input")
	if len(b.body) > 0 {
		input = b.body.Bytes()
	}
	whole := b.start
	sealed := true
	switch string(b.start.Get("type").Text()) {
	case "text", "":
		return events
	case "tool_use":
		id := b.start.Get("id").Text().String()
		name := b.start.Get("name").Text().String()
		return append(events, llm.Event{Kind: llm.Called, CallID: id, Name: name, Data: input})
	case "thinking":
		whole = whole.With("thinking", rawjson.Encode(b.body)).With("signature", rawjson.Encode(b.signature))
		sealed = len(b.signature) > maxMockSignature
	case "server_tool_use":
		if input.IsObject() {
			whole = whole.With("input", input)
		}
		events = append(events, llm.Event{Kind: llm.Searched, Text: input.Object().Get("query").Text()})
	}
	return append(events, llm.Event{Kind: llm.ReasoningDone, Data: whole.Value(), Sealed: sealed})
}

func (d *decoder) End(events []llm.Event) ([]llm.Event, error) {
	usage := d.usage.neutral()
	switch d.stopReason {
	case "end_turn", "stop_sequence", "tool_use", "pause_turn":
	case "":
		return events, d.strays.CutShort()
	case "max_tokens":
		return events, provider.Stopped(llm.OutputLimit, d.stopReason, usage)
	case "refusal":
		return events, provider.Stopped(llm.Filtered, d.stopReason, usage)
	case "model_context_window_exceeded":
		return events, provider.Stopped(llm.Overflow, d.stopReason, usage)
	default: // as for schema_enforcement_failed, where Anthropic's advice is to ask again
		return events, provider.Stopped(llm.Unavailable, d.stopReason, usage)
	}
	for _, b := range d.open {
		if !b.start.Get("type").Text().Is("text") {
			return events, provider.CutShort()
		}
	}
	return append(d.think.Flush(events), llm.Event{Kind: llm.Finished, Usage: usage, Paused: d.stopReason == "pause_turn"}), nil
}

func (d *decoder) Progress() llm.Progress {
	return llm.Progress{Pieces: d.pieces, Concluded: d.stopReason != "" && len(d.open) == 0}
}

func (d *decoder) Usage() llm.Usage { return d.usage.neutral() }
