package chat

import (
	"bytes"

	"opencodex/proxy/rawjson"
)

const (
	openTag  = "<think>"
	closeTag = "</think>"
)

// thinkSplitter separates a leading <think> block from the answer, wherever the
// chunks are cut. Tags later in the answer are the model's own text.
type thinkSplitter struct {
	phase thinkPhase
	// held could be the start of a tag.
	held []byte
}

type thinkPhase uint8

const (
	undecided thinkPhase = iota
	thinking
	betweenParts
	answering
)

func (s *thinkSplitter) split(delta rawjson.Text) (reasoning, answer rawjson.Text) {
	if s.phase == answering {
		return nil, delta
	}
	text := append(s.held, delta.Bytes()...)
	s.held = nil
	if s.phase == undecided {
		trimmed := bytes.TrimLeft(text, " \t\r\n")
		if len(trimmed) < len(openTag) && bytes.HasPrefix([]byte(openTag), trimmed) {
			s.held = text
			return nil, nil
		}
		inside, opened := bytes.CutPrefix(trimmed, []byte(openTag))
		if !opened {
			s.phase = answering
			return nil, append(rawjson.Escape(text[:len(text)-len(delta.Bytes())]), delta...)
		}
		s.phase = thinking
		text = inside
	}
	if s.phase == thinking {
		thought, rest, closed := bytes.Cut(text, []byte(closeTag))
		if !closed {
			if i := bytes.LastIndexByte(text, '<'); i >= 0 && bytes.HasPrefix([]byte(closeTag), text[i:]) {
				thought = text[:i]
				s.held = bytes.Clone(text[i:])
			}
			return rawjson.Escape(thought), nil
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

// rest returns what was held back when the stream ended.
func (s *thinkSplitter) rest() (reasoning, answer rawjson.Text) {
	if s.phase == thinking {
		return rawjson.Escape(s.held), nil
	}
	return nil, rawjson.Escape(s.held)
}
