package llm

import (
	"strings"
	"unicode"
)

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

// allowsEndOfThought is more lenient, because reasoning may stop after any word. A space or
// another mark in front shows a mention, and so does a word of a script that has no spaces.
func (p *prose) allowsEndOfThought() bool {
	if p.code.length > 0 || p.run.length > 0 || p.afterSpace {
		return false
	}
	return p.last == 0 || strings.ContainsRune(".!?…)。！？）", p.last) || unicode.In(p.last, unicode.Latin, unicode.Cyrillic, unicode.Digit)
}
