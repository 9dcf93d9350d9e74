// Package tomledit changes single keys of a TOML document and keeps every other
// byte. Each edit has an exact inverse: setting a new key and deleting it gives
// the same bytes, whatever the line ends, the byte order mark or the last line.
//
// It is the only user of go-toml's unstable parser.
package tomledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

const byteOrderMark = "\ufeff"

// The limits keep the work small: the decoder's time grows with the square of the
// number of keys, and the index's size with the square of their depth.
const (
	maxEntries = 40_000
	maxDepth   = 32
)

// ErrTooComplex reports a document far beyond any real file of settings.
var ErrTooComplex = fmt.Errorf("more than the limit of %d keys and tables, or of %d levels of them", maxEntries, maxDepth)

// Key is the full path of a value or table, however the document spells it.
type Key []string

// Under reports whether k is table or lies inside it.
func (k Key) Under(table Key) bool {
	return len(k) >= len(table) && slices.Equal(k[:len(table)], table)
}

// String spells the key as TOML does.
func (k Key) String() string {
	parts := make([]string, len(k))
	for i, part := range k {
		parts[i] = part
		if part == "" || strings.Trim(part, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
			parts[i] = string(String(part))
		}
	}
	return strings.Join(parts, ".")
}

// Document is a TOML file being edited. The first edit that fails stops all
// later ones, and Result reports it.
type Document struct {
	mark     string // the byte order mark, which the parser does not accept
	original string
	text     string
	entries  []entry // in the order of the text
	touched  []Key
	err      error
}

// entry is a table header or a key-value pair, with its offsets in the text.
type entry struct {
	key        Key
	kind       unstable.Kind // Table or ArrayTable for a header, else the value's kind
	depth      int           // how much of key comes from the header or inline table around it
	inline     bool          // it is inside an inline table
	start, end int           // from the key or bracket to the end of the value or bracket
	value      int           // where the value starts
	decoded    string        // a scalar without its quotes and escapes
}

func (e entry) isHeader() bool { return e.kind == unstable.Table || e.kind == unstable.ArrayTable }

// Parse reads a document. Its error is ErrTooComplex or a *SyntaxError.
func Parse(data []byte) (*Document, error) {
	d := &Document{}
	text, marked := strings.CutPrefix(string(data), byteOrderMark)
	if marked {
		d.mark = byteOrderMark
	}
	d.original = text
	d.splice(0, 0, text)
	if errors.Is(d.err, ErrTooComplex) {
		return nil, ErrTooComplex
	}
	// The decoder finds all that the parser does, and repeated keys too.
	if _, err := decode(text); err != nil {
		return nil, err
	}
	return d, d.err
}

// Result returns the edited document, having checked that it parses and that no
// key but the edited ones changed its meaning.
func (d *Document) Result() ([]byte, error) {
	if d.err == nil && d.text != d.original {
		d.err = compare(d.original, d.text, d.touched)
	}
	if d.err != nil {
		return nil, d.err
	}
	return []byte(d.mark + d.text), nil
}

// Get returns the value of a key as the document spells it, or "" if it has none.
func (d *Document) Get(key Key) Value {
	if e, ok := d.find(key); ok && !e.isHeader() {
		return Value(d.text[e.value:e.end])
	}
	return ""
}

// LineOf returns the number of the line that a key is on, from 1, or 0 if it is on none.
func (d *Document) LineOf(key Key) int {
	if e, ok := d.find(key); ok {
		return d.lineNumber(e.start)
	}
	return 0
}

// IsTable reports whether key is a table, in any of the ways to write one.
func (d *Document) IsTable(key Key) bool {
	return slices.ContainsFunc(d.entries, func(e entry) bool {
		return e.key.Under(key) && (len(e.key) > len(key) || e.kind == unstable.Table || e.kind == unstable.InlineTable)
	})
}

// Members returns the names in a table, those of tables inside it too.
func (d *Document) Members(table Key) []string {
	var names []string
	for _, e := range d.entries {
		if len(e.key) > len(table) && e.key.Under(table) {
			names = append(names, e.key[len(table)])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasHeader reports whether a table has a [header] of its own.
func (d *Document) HasHeader(table Key) bool {
	e, ok := d.find(table)
	return ok && e.kind == unstable.Table
}

func (d *Document) find(key Key) (entry, bool) {
	return d.last(func(e entry) bool { return slices.Equal(e.key, key) })
}

func (d *Document) last(match func(entry) bool) (entry, bool) {
	for _, e := range slices.Backward(d.entries) {
		if match(e) {
			return e, true
		}
	}
	return entry{}, false
}

// splice replaces a range of the text and indexes the result.
func (d *Document) splice(from, to int, with string) {
	if d.err != nil {
		return
	}
	text := d.text[:from] + with + d.text[to:]
	entries, err := index(text)
	if err != nil {
		d.err = fmt.Errorf("the edit would not parse: %w", err)
		return
	}
	d.text = text
	d.entries = entries
}

func (d *Document) fail(message string) {
	if d.err == nil {
		d.err = errors.New(message)
	}
}
