package tomledit

import (
	"slices"
	"strings"
)

// Comment returns the comment that ends the line of a key or header, from its #.
func (d *Document) Comment(key Key) string {
	if e, ok := d.find(key); ok && !e.inline {
		return strings.TrimSpace(d.rest(e.end))
	}
	return ""
}

// Annotate puts a one-line comment, which starts with #, right after a value or
// header, ahead of any comment that is there. Inline tables have no room for one.
func (d *Document) Annotate(key Key, comment string) {
	if e, ok := d.find(key); ok && !e.inline {
		d.splice(e.end, e.end, " "+comment)
	}
}

// Unannotate removes what Annotate put there, if it is still there.
func (d *Document) Unannotate(key Key, comment string) {
	e, ok := d.find(key)
	if !ok || e.inline {
		return
	}
	after, found := strings.CutPrefix(d.text[d.skip(e.end, " \t"):], comment)
	if !found {
		return
	}
	end := len(d.text) - len(after)
	keep := ""
	if more := strings.TrimLeft(d.rest(end), " \t"); more != "" && more[0] != '#' {
		keep = " #" // somebody wrote on, and that must remain a comment
	}
	d.splice(e.end, end, keep)
}

// Above returns the line above a key or header, if that is a comment.
func (d *Document) Above(key Key) string {
	if from, to := d.commentAbove(key); from < to {
		return strings.TrimSpace(d.text[from:to])
	}
	return ""
}

// DeleteAbove removes the line that Above returns.
func (d *Document) DeleteAbove(key Key) {
	if from, to := d.commentAbove(key); from < to {
		d.removeLines(from, to)
	}
}

func (d *Document) commentAbove(key Key) (from, to int) {
	e, ok := d.find(key)
	if !ok || e.inline {
		return 0, 0
	}
	to = d.lineStart(e.start)
	from = d.lineStart(max(to-1, 0))
	inValue := slices.ContainsFunc(d.entries, func(other entry) bool { return other.start < to && from < other.end })
	if inValue || d.text[d.skip(from, " \t")] != '#' {
		return 0, 0
	}
	return from, to
}

// insertLine adds a line at the start of another, or at the end of the text. A
// text without a last line end stays without one.
func (d *Document) insertLine(at int, line string) {
	if at > 0 && d.text[at-1] != '\n' {
		d.splice(at, at, d.lineEnd()+line)
	} else {
		d.splice(at, at, line+d.lineEnd())
	}
}

// removeLines is the inverse of insertLine.
func (d *Document) removeLines(from, to int) {
	if d.text[to-1] != '\n' {
		from = len(strings.TrimSuffix(strings.TrimSuffix(d.text[:from], "\n"), "\r"))
	}
	d.splice(from, to, "")
}

// lineEnd returns the kind of line end that the file came with.
func (d *Document) lineEnd() string {
	if first, _, _ := strings.Cut(d.original, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func (d *Document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

func (d *Document) lineNumber(at int) int { return strings.Count(d.text[:at], "\n") + 1 }

func (d *Document) nextLine(at int) int {
	_, after, _ := strings.Cut(d.text[at:], "\n")
	return len(d.text) - len(after)
}

// rest returns the text from an offset up to the line end.
func (d *Document) rest(at int) string { return strings.TrimRight(d.text[at:d.nextLine(at)], "\r\n") }

func (d *Document) skip(at int, set string) int {
	return len(d.text) - len(strings.TrimLeft(d.text[at:], set))
}
