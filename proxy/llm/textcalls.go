package llm

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"opencodex/proxy/rawjson"
)

// callOpeners begin the markups that markup.go reads.
var callOpeners = []string{
	"<tool_call>", "<tool_calls>", "<function_calls>", "<function=", "<invoke name=", "<minimax:tool_call>", "<seed:tool_call>",
	"<｜DSML｜", "<｜｜DSML｜｜", "<|DSML|", "<｜tool▁call", "<|tool_call", "<|python_tag|>",
	"<|start|>assistant", "<|channel|>commentary", "[TOOL_CALLS]",
}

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
		var whole, partial bool
		if (char == '<' || char == '[') && !s.quoting {
			whole, partial = matchOpener(text[i:])
		}
		if partial || whole && s.prose.allowsCall() {
			s.capturing = whole
			s.held = append(s.held, text[i:]...)
			return text[:i]
		}
		s.prose.add(char)
		s.quoting = s.quoting || whole && s.prose.code.length == 0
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

// matchOpener reports whether text starts with an opener, or ends inside one.
func matchOpener(text rawjson.Text) (whole, partial bool) {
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
	for _, opener := range callOpeners {
		n := min(len(head), len(opener))
		if string(head[:n]) == opener[:n] {
			whole = whole || n == len(opener)
			partial = true
		}
	}
	return whole, partial && !whole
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

// prose follows as much of Markdown as tells whether the next character is quoted.
type prose struct {
	// run is the backticks or tildes just read, and code the run that opened a span or a fence.
	run, code marks
	// first and last are the line's outer characters that are not spaces, or 0.
	first, last rune
	indent      int
	afterSpace  bool
}

type marks struct {
	char   rune
	length int
	// delimits means that the run starts its line or, for code, that it opened on this line.
	delimits bool
}

const (
	fenceLength = 3
	codeIndent  = 4
)

func (p *prose) add(char rune) {
	if char != p.run.char && p.run.length > 0 {
		p.endRun()
	}
	if char == '`' || char == '~' {
		p.run = marks{char: char, length: p.run.length + 1, delimits: p.run.delimits || p.first == 0}
	}
	switch char {
	case '\n':
		p.endLine()
	case ' ', '\r':
		p.space(1)
	case '\t':
		p.space(codeIndent)
	default:
		if p.first == 0 {
			p.first = char
		}
		p.last = char
		p.afterSpace = false
	}
}

func (p *prose) space(width int) {
	p.afterSpace = true
	if p.first == 0 {
		p.indent += width
	}
}

func (p *prose) endLine() {
	code := p.code
	code.delimits = false
	if p.first == 0 && code.length < fenceLength {
		code = marks{} // a span ends with its paragraph
	}
	*p = prose{code: code}
}

func (p *prose) endRun() {
	run := p.run
	p.run = marks{}
	switch {
	case p.code.length == 0:
		if run.char == '`' || run.length >= fenceLength && run.delimits {
			p.code = marks{char: run.char, length: run.length, delimits: true}
		}
	case run.char != p.code.char:
	case p.code.length < fenceLength:
		if run.length == p.code.length {
			p.code = marks{}
		}
	case run.length >= p.code.length && (run.delimits || p.code.delimits):
		p.code = marks{}
	}
}

// allowsCall reports whether markup here would stand on its own: at the start of a
// line or the end of a sentence, and in no code or quotation.
func (p *prose) allowsCall() bool {
	switch {
	case p.code.length > 0, p.run.length > 0, p.first == '>', p.indent >= codeIndent:
		return false
	case p.last == 0, strings.ContainsRune(".!…。！", p.last):
		return true
	}
	return !p.afterSpace && (p.last == ':' || p.last == '：')
}
