package llm

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"opencodex/proxy/rawjson"
)

// callOpeners begin the markups that markup.go reads.
var callOpeners = []string{
	"<tool_call>", "<tool_calls>", "<function_calls>", "<function=", "<invoke name=", "<minimax:tool_call>", "<seed:tool_call>",
	"<｜DSML｜", "<｜｜DSML｜｜", "<|DSML|", "<｜tool▁call", "<|tool_call", "<|python_tag|>",
	"<|start|>assistant", "<|channel|>commentary", "[TOOL_CALLS]",
}

// endOfThought stands alone when the server's template has opened the reasoning, and the server does not parse it.
const endOfThought = "</think>"

var thoughtEnders = []string{endOfThought}

// CallScanner watches an answer's text for a tool call that the server failed to
// parse. It holds back everything from the first markup that is not quoted, and
// Toolbox.CallsIn judges that once the answer is whole. The zero value is ready.
type CallScanner struct {
	prose prose
	// held is markup if capturing, and otherwise could be the start of an opener.
	held      rawjson.Text
	capturing bool
	joined    rawjson.Text
	// quoting means that markup was quoted outside code, where nothing marks the quotation's end.
	quoting bool
	// pastThought means that endOfThought is text like any other from here on.
	pastThought bool
}

// Pass returns the text that can be shown now. It is valid until the next call.
func (s *CallScanner) Pass(delta rawjson.Text) rawjson.Text {
	if s.capturing {
		s.held = append(s.held, delta...)
		return nil
	}
	text := delta
	if len(s.held) > 0 {
		s.joined = append(append(s.joined[:0], s.held...), delta...)
		s.held = s.held[:0]
		text = s.joined
	}
	for i := 0; i < len(text); {
		char, size := firstChar(text[i:])
		var call, thought match
		if (char == '<' || char == '[') && !s.quoting {
			call = matchAny(text[i:], callOpeners)
		}
		if char == '<' && !s.pastThought && s.prose.allowsEndOfThought() {
			thought = matchAny(text[i:], thoughtEnders)
		}
		s.capturing = call == whole && s.prose.allowsCall() || thought == whole
		if s.capturing || call == partial || thought == partial {
			s.held = append(s.held, text[i:]...)
			return text[:i]
		}
		s.prose.add(char)
		s.quoting = s.quoting || call == whole && s.prose.code.length == 0
		i += size
	}
	return text
}

// Rest returns what was held back, and forgets it.
func (s *CallScanner) Rest() rawjson.Text {
	rest := s.held
	s.held = nil
	s.capturing = false
	return rest
}

// AfterThought is for when the answer is whole. If what was held back begins with the end of
// reasoning, it returns the text to pass again. Ended means that the text shown so far was that
// reasoning; otherwise the tag is the answer's own, and stays.
func (s *CallScanner) AfterThought(shown rawjson.Text) (again rawjson.Text, ended bool) {
	rest, found := bytes.CutPrefix(s.held.Bytes(), []byte(endOfThought))
	if !found {
		return nil, false
	}
	answer := rawjson.Escape(bytes.TrimLeft(rest, "\r\n"))
	if answer.Blank() || continuesSentence(rest) || bytes.Contains(shown.Bytes(), []byte("<think>")) {
		s.pastThought = true
		return s.Rest(), false
	}
	*s = CallScanner{pastThought: true}
	return answer, true
}

// continuesSentence reports whether the text after a tag reads as the rest of a sentence about it.
func continuesSentence(rest []byte) bool {
	word, spaced := bytes.CutPrefix(rest, []byte(" "))
	first, _ := utf8.DecodeRune(word)
	return spaced && unicode.IsLower(first) || strings.ContainsRune(".,;)，。", first)
}

// NoteReasoning says that the server parses reasoning itself, so that its end tag is text.
func (s *CallScanner) NoteReasoning() { s.pastThought = true }

type match uint8

const (
	noMatch match = iota
	partial       // the text ends inside a tag
	whole
)

// matchAny compares the start of text with the tags.
func matchAny(text rawjson.Text, tags []string) match {
	const longest = 24
	var buffer [longest + utf8.UTFMax]byte
	head := buffer[:0]
	for len(text) > 0 && len(head) < longest {
		char, size := firstChar(text)
		if text[0] == '\\' {
			head = utf8.AppendRune(head, char)
		} else {
			head = append(head, text[:size]...)
		}
		text = text[size:]
	}
	best := noMatch
	for _, tag := range tags {
		n := min(len(head), len(tag))
		switch {
		case string(head[:n]) != tag[:n]:
		case n == len(tag):
			return whole
		default:
			best = partial
		}
	}
	return best
}

// firstChar decodes one character of escaped text, without allocating.
func firstChar(text rawjson.Text) (char rune, size int) {
	if text[0] != '\\' {
		return utf8.DecodeRune(text)
	}
	switch text[1] {
	case 'u':
		code, _ := strconv.ParseUint(string(text[2:6]), 16, 16) // the JSON was valid
		return rune(code), 6
	case 'n':
		return '\n', 2
	case 'r':
		return '\r', 2
	case 't':
		return '\t', 2
	}
	return rune(text[1]), 2
}
