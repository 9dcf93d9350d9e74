package google

import (
	"bytes"
	"cmp"
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

type decoder struct {
	reader rawjson.Reader
	chunk  chunk // reused
	state  state
	strays provider.Strays
	pieces int
	spoke  bool
	finish string
	usage  llm.Usage
}

// Decoder returns a decoder of one answer.
func (Codec) Decoder(provider.Traits) llm.Decoder { return new(decoder) }

func (d *decoder) Decode(data []byte, events []llm.Event) ([]llm.Event, error) {
	if provider.IsDone(data) {
		return d.End(events)
	}
	list := rawjson.Value(data).Elements()
	if list == nil {
		return d.decodeChunk(data, events)
	}
	// A gateway that drops alt=sse answers with all the chunks in one list.
	for _, element := range list {
		var err error
		events, err = d.decodeChunk(element, events)
		if err != nil {
			return events, err
		}
	}
	return events, nil
}

func (d *decoder) decodeChunk(data []byte, events []llm.Event) ([]llm.Event, error) {
	d.chunk = chunk{Candidates: d.chunk.Candidates[:0]}
	c := &d.chunk
	if d.reader.Decode(data, c) != nil {
		return events, provider.Unreadable(data)
	}
	if provider.IsError(c.Error) {
		return events, provider.Failure(0, nil, data)
	}
	if u := c.Usage; u.Prompt > 0 {
		d.usage = llm.Usage{Input: int(u.Prompt), CachedInput: int(u.Cached), Output: int(u.Candidates + u.Thoughts), Reasoning: int(u.Thoughts)}
	}
	if len(c.Feedback.BlockReason) > 0 {
		return events, provider.Stopped(llm.Filtered, c.Feedback.BlockReason.String(), d.usage)
	}
	if len(c.Candidates) == 0 {
		return events, d.strays.Judge(data)
	}
	if reason := c.Candidates[0].FinishReason; len(reason) > 0 {
		d.finish = reason.String()
	}
	for i := range c.Candidates[0].Content.Parts {
		events = d.part(&c.Candidates[0].Content.Parts[i], events)
	}
	return events, nil
}

func (d *decoder) part(p *part, events []llm.Event) []llm.Event {
	if len(p.Text) > 0 || len(p.Signature) > 0 || p.Call != nil || p.ToolCall != nil {
		d.pieces++
	}
	switch {
	case p.Call != nil:
		d.state.Calls = append(d.state.Calls, p.Signature.String())
		d.state.IDs = d.state.IDs || p.Call.ID != ""
		d.state.Tools = append(d.state.Tools, p.Call.Name)
		return append(events, llm.Event{Kind: llm.Called, CallID: p.Call.ID, Name: p.Call.Name, Data: p.Call.Args})
	case p.ToolCall.Present(), p.ToolResponse.Present():
		d.state.Parts = append(d.state.Parts, bytes.Clone(rawjson.Encode(p)))
		for _, query := range p.ToolCall.Object().Get("args").Object().Get("queries").Elements() {
			events = append(events, llm.Event{Kind: llm.Searched, Text: query.Text()})
		}
		return events
	case len(p.Signature) > 0:
		d.state.Text = p.Signature.String()
	}
	if p.Thought {
		return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: p.Text})
	}
	d.spoke = d.spoke || !p.Text.Blank()
	return append(events, llm.Event{Kind: llm.TextDelta, Text: p.Text})
}

// End finishes every answer, because the stream has no terminator and its usage
// may come last.
func (d *decoder) End(events []llm.Event) ([]llm.Event, error) {
	switch d.finish {
	case "STOP":
	case "":
		return events, d.strays.CutShort()
	case "MAX_TOKENS", "CONTINUATION":
		return events, provider.Stopped(llm.OutputLimit, d.finish, d.usage)
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION",
		"ESCALATION", "PUP_LIMITED_DISABLED", "LANGUAGE":
		return events, provider.Stopped(llm.Filtered, d.finish, d.usage)
	default:
		return events, provider.Stopped(llm.Unavailable, d.finish, d.usage)
	}
	s := d.state
	if !d.spoke && len(s.Calls) > 0 {
		s.Calls[0] = cmp.Or(s.Calls[0], s.Text)
		s.Text = "" // no text part will be there to carry it
	}
	signed := s.Text != "" || slices.ContainsFunc(s.Calls, func(signature string) bool { return signature != "" })
	if (d.spoke || len(s.Calls) > 0) && (signed || s.IDs || len(s.Parts) > 0) {
		events = append(events, llm.Event{Kind: llm.ReasoningDone, Data: rawjson.Encode(s)})
	}
	return append(events, llm.Event{Kind: llm.Finished, Usage: d.usage}), nil
}

func (d *decoder) Progress() llm.Progress {
	return llm.Progress{Pieces: d.pieces, Concluded: d.finish != ""}
}

func (d *decoder) Usage() llm.Usage { return d.usage }
