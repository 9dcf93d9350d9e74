package chat

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

type call struct {
	id, name string
	// arguments stay escaped, because a fragment may end inside a character.
	arguments rawjson.Text
	extra     rawjson.Value
}

type decoder struct {
	acceptEOF bool
	reader    rawjson.Reader
	chunk     chunk // reused
	think     llm.ThinkSplitter
	strays    provider.Strays
	// pieces counts the chunks that held output, and answered means that any held text or a call.
	pieces   int
	answered bool
	// reasoningIn is the field of the reasoning that is open, or nil.
	reasoningIn *string
	details     details
	calls       []*call
	byIndex     map[int]*call
	finish      string
	usage       llm.Usage
	bill        cost.Bill
}

// Decoder returns a decoder of one answer.
func (Codec) Decoder(t provider.Traits) llm.Decoder {
	return &decoder{acceptEOF: t.AcceptEOF, byIndex: map[int]*call{}}
}

func (d *decoder) Decode(data []byte, events []llm.Event) ([]llm.Event, error) {
	if provider.IsDone(data) {
		d.acceptEOF = true // the terminator stands in for a finish reason
		return d.End(events)
	}
	d.chunk = chunk{Choices: d.chunk.Choices[:0]}
	if d.reader.Decode(data, &d.chunk) != nil {
		return events, provider.Unreadable(data)
	}
	if provider.IsError(d.chunk.Error) {
		return events, provider.Failure(0, nil, data)
	}
	if d.chunk.Usage.Present() {
		d.count(d.chunk.Usage)
	}
	if len(d.chunk.Choices) == 0 {
		return events, d.strays.Judge(data)
	}
	c := &d.chunk.Choices[0]
	if provider.IsError(c.Error) {
		return events, provider.Failure(0, nil, c.Error)
	}
	if len(c.FinishReason) > 0 {
		d.finish = strings.ToLower(c.FinishReason.String())
	}
	m := &c.Delta
	if c.Message.Present() && m.Content == nil && m.ToolCalls == nil && !d.answered {
		m = new(message)
		if d.reader.Decode(c.Message, m) != nil {
			return events, provider.Unreadable(data)
		}
		d.acceptEOF = d.acceptEOF || d.chunk.Object.Is("chat.completion")
	}
	before := len(events)
	events = d.delta(m, events)
	answers := len(m.Content.Text()) > 0 || len(m.ToolCalls) > 0 || m.FunctionCall != nil
	if answers || len(events) > before || len(m.Details) > 0 {
		d.pieces++
		d.answered = d.answered || answers
		d.strays.Forget()
		return events, nil
	}
	return events, provider.PlainFailure(data) // some hosts put an empty choice beside their error
}

func (d *decoder) count(reported rawjson.Value) {
	var u usage
	_ = rawjson.DecodeLenient(reported, &u) // counts in an odd shape are no reason to lose the answer
	if u.Prompt+u.Completion+u.Total == 0 {
		return
	}
	d.bill = u.Bill()
	d.usage = llm.Usage{
		Input:       int(u.Prompt),
		CachedInput: int(cmp.Or(u.PromptDetails.Cached, u.CacheHit, u.Cached)),
		CacheWrite:  int(u.PromptDetails.CacheWrite),
		// xAI leaves reasoning out of completion_tokens, but not out of the total.
		Output:    int(max(u.Completion, u.Total-u.Prompt)),
		Reasoning: int(u.CompletionDetails.Reasoning),
	}
}

func (d *decoder) delta(m *message, events []llm.Event) []llm.Event {
	for _, fragment := range m.Details {
		d.details.add(fragment)
	}
	switch {
	case len(m.ReasoningContent) > 0:
		events = d.reason("", m.ReasoningContent, events)
	case len(m.Reasoning) > 0:
		events = d.reason(inReasoning, m.Reasoning, events)
	default:
		for _, fragment := range m.Details {
			events = d.reason(inReasoning, fragment.Object().Get("text").Text(), events)
		}
	}
	for _, part := range m.Content.Elements() {
		fields := part.Object()
		for _, thought := range fields.Get("thinking").Elements() {
			events = d.reason(inParts, thought.Object().Get("text").Text(), events)
		}
		events = d.say(fields.Get("text").Text(), events)
	}
	if text := m.Content.Text(); len(text) > 0 {
		reasoning, answer := d.think.Split(text)
		events = d.say(answer, d.reason(inTags, reasoning, events))
	}
	for i := range m.ToolCalls {
		d.addFragment(&m.ToolCalls[i])
	}
	if f := m.FunctionCall; f != nil && len(m.ToolCalls) == 0 && (len(f.Name) > 0 || len(f.Arguments.Text()) > 0) {
		d.addFragment(&callFragment{Function: *f})
	}
	return d.say(m.Refusal, events)
}

func (d *decoder) reason(field string, text rawjson.Text, events []llm.Event) []llm.Event {
	if len(text) == 0 {
		return events
	}
	if d.reasoningIn == nil {
		d.reasoningIn = new(field)
	}
	return append(events, llm.Event{Kind: llm.ReasoningDelta, Text: text})
}

func (d *decoder) say(text rawjson.Text, events []llm.Event) []llm.Event {
	if len(text) == 0 {
		return events
	}
	if d.reasoningIn != nil {
		events = d.endReasoning(state{}, events)
	}
	return append(events, llm.Event{Kind: llm.TextDelta, Text: text})
}

func (d *decoder) endReasoning(s state, events []llm.Event) []llm.Event {
	if d.reasoningIn != nil {
		s.Field = *d.reasoningIn
		d.reasoningIn = nil
	}
	done := llm.Event{Kind: llm.ReasoningDone}
	if s.Field != "" || len(s.Details) > 0 || len(s.Extras) > 0 {
		done.Data = rawjson.Encode(s)
	}
	return append(events, done)
}

// addFragment copes with hosts that give no index, or the same index to every call.
func (d *decoder) addFragment(f *callFragment) {
	index := -1
	id := f.ID.String()
	name := f.Function.Name.String()
	if f.Index != nil {
		index = int(*f.Index)
	}
	c := d.byIndex[index]
	if c == nil && f.Index == nil && len(d.calls) > 0 {
		c = d.calls[len(d.calls)-1]
	}
	fragment := f.Function.Arguments.Text()
	if f.Function.Arguments.Kind() == '{' {
		fragment = rawjson.Escape(f.Function.Arguments)
	}
	if c == nil || id != "" && c.id != "" && id != c.id || name != "" && c.name != "" && c.isWholeBefore(fragment) {
		c = new(call)
		d.calls = append(d.calls, c)
	}
	d.byIndex[index] = c
	c.id = cmp.Or(c.id, id)
	c.name = cmp.Or(c.name, name)
	c.arguments = append(c.arguments, fragment...)
	if f.Extra.Present() {
		c.extra = bytes.Clone(f.Extra)
	}
}

// isWholeBefore reports whether next begins the arguments of another call.
func (c *call) isWholeBefore(next rawjson.Text) bool {
	return next.HasPrefix("{") && !c.arguments.Is("{}") && bytes.HasSuffix(c.arguments, []byte("}")) &&
		rawjson.Value(c.arguments.Bytes()).IsObject()
}

func (d *decoder) End(events []llm.Event) ([]llm.Event, error) {
	if err := d.verdict(); err != nil {
		return events, err
	}
	reasoning, answer := d.think.Rest()
	events = d.say(answer, d.reason(inTags, reasoning, events))
	s := state{Details: d.details.values()}
	if slices.ContainsFunc(d.calls, func(c *call) bool { return c.extra != nil }) {
		for _, c := range d.calls {
			s.Extras = append(s.Extras, c.extra)
			s.Tools = append(s.Tools, c.name)
		}
	}
	if d.reasoningIn != nil || len(s.Details) > 0 || len(s.Extras) > 0 {
		events = d.endReasoning(s, events)
	}
	for _, c := range d.calls {
		events = append(events, llm.Event{Kind: llm.Called, CallID: c.id, Name: c.name, Data: c.arguments.Bytes()})
	}
	return append(events, llm.Event{Kind: llm.Finished, Usage: d.usage}), nil
}

func (d *decoder) verdict() error {
	switch d.finish {
	case "stop", "tool_calls", "tool_call", "tool_use", "function_call", "end_turn", "end", "eos", "eos_token", "stop_sequence",
		"complete", "completed", "normal":
	case "":
		cut := func(c *call) bool { return len(c.arguments) == 0 || llm.Unfinished(c.arguments.Bytes()) }
		if !d.acceptEOF || d.strays.Suspect() || slices.ContainsFunc(d.calls, cut) {
			return d.strays.CutShort()
		}
	case "length", "max_tokens":
		return provider.Stopped(llm.OutputLimit, d.finish, d.usage)
	case "model_length", "model_context_window_exceeded":
		return provider.Stopped(llm.Overflow, d.finish, d.usage)
	case "content_filter", "sensitive":
		return provider.Stopped(llm.Filtered, d.finish, d.usage)
	default:
		return provider.Stopped(llm.Unavailable, d.finish, d.usage)
	}
	if slices.ContainsFunc(d.calls, func(c *call) bool { return c.name == "" }) {
		return provider.Stopped(llm.Broken, "a tool call has no name", d.usage)
	}
	return nil
}

func (d *decoder) Progress() llm.Progress {
	return llm.Progress{Pieces: d.pieces, Concluded: d.finish != ""}
}

func (d *decoder) Usage() llm.Usage { return d.usage }

func (d *decoder) Bill() cost.Bill { return d.bill }
