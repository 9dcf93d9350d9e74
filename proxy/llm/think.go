package llm

import (
	"bytes"

	"opencodex/proxy/rawjson"
)

// thinkTags are what models put around their reasoning.
var thinkTags = []struct{ open, close string }{
	{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<thought>", "</thought>"}, {"<reasoning>", "</reasoning>"},
	{"<seed:think>", "</seed:think>"}, {"<mm:think>", "</mm:think>"}, {"[THINK]", "[/THINK]"}, {"◁think▷", "◁/think▷"},
	{"<|begin_of_thought|>", "<|end_of_thought|>"}, {"<|channel>thought", "<channel|>"},
	{endOfThought, ""}, // the template opened it, and the model had nothing to think
}

// ThinkSplitter separates a leading block of reasoning in tags from the answer,
// wherever the chunks are cut. Tags later in the answer are the model's own text.
// The zero value is ready.
type ThinkSplitter struct {
	phase    thinkPhase
	closeTag []byte
	// blank is the white space before anything else, and held could be the start of a tag.
	blank, held []byte
}

type thinkPhase uint8

const (
	undecided thinkPhase = iota
	thinking
	betweenParts
	answering
)

// Split returns the parts of a delta that are known to be one or the other.
func (s *ThinkSplitter) Split(delta rawjson.Text) (reasoning, answer rawjson.Text) {
	if s.phase == answering || len(delta) == 0 {
		return nil, delta
	}
	before := s.held
	text := append(s.held, delta.Bytes()...)
	s.held = nil
	if s.phase == undecided {
		blankBefore := len(s.blank)
		text = s.open(text)
		if s.phase == answering {
			// The delta stays as it came, because it may end inside a character.
			return nil, append(rawjson.Escape(append(s.blank[:blankBefore], before...)), delta...)
		}
	}
	if s.phase == thinking {
		thought, rest, closed := bytes.Cut(text, s.closeTag)
		if !closed {
			return rawjson.Escape(s.holdStartOfTag(text)), nil
		}
		s.phase = betweenParts
		reasoning = rawjson.Escape(thought)
		text = rest
	}
	text = bytes.TrimLeft(text, "\r\n")
	if len(text) > 0 {
		s.phase = answering
	}
	return reasoning, rawjson.Escape(text)
}

// open decides, if it can, whether the answer begins with a tag, and returns what follows that.
func (s *ThinkSplitter) open(text []byte) []byte {
	trimmed := bytes.TrimLeft(text, " \t\r\n")
	s.blank = append(s.blank, text[:len(text)-len(trimmed)]...)
	for _, tag := range thinkTags {
		if inside, opened := bytes.CutPrefix(trimmed, []byte(tag.open)); opened {
			s.phase = thinking
			s.closeTag = []byte(tag.close)
			return inside
		}
		if bytes.HasPrefix([]byte(tag.open), trimmed) {
			s.held = trimmed
			return nil
		}
	}
	s.phase = answering
	return nil
}

func (s *ThinkSplitter) holdStartOfTag(text []byte) (thought []byte) {
	i := bytes.LastIndexByte(text, s.closeTag[0])
	for i >= 0 && len(text)-i < len(s.closeTag) {
		if bytes.HasPrefix(s.closeTag, text[i:]) {
			s.held = bytes.Clone(text[i:])
			return text[:i]
		}
		i = bytes.LastIndexByte(text[:i], s.closeTag[0])
	}
	return text
}

// Rest returns what was held back when the text ended.
func (s *ThinkSplitter) Rest() (reasoning, answer rawjson.Text) {
	held := s.held
	blank := s.blank
	s.held = nil
	s.blank = nil
	switch s.phase {
	case thinking:
		return rawjson.Escape(held), nil
	case undecided:
		return nil, rawjson.Escape(append(blank, held...))
	default:
		return nil, nil
	}
}

// Say appends the events of a delta.
func (s *ThinkSplitter) Say(delta rawjson.Text, events []Event) []Event {
	reasoning, answer := s.Split(delta)
	return appendParts(events, reasoning, answer)
}

// Flush appends the events of what was held back.
func (s *ThinkSplitter) Flush(events []Event) []Event {
	reasoning, answer := s.Rest()
	return appendParts(events, reasoning, answer)
}

func appendParts(events []Event, reasoning, answer rawjson.Text) []Event {
	if len(reasoning) > 0 {
		events = append(events, Event{Kind: ReasoningDelta, Text: reasoning})
	}
	if len(answer) > 0 {
		events = append(events, Event{Kind: TextDelta, Text: answer})
	}
	return events
}
