package tomledit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// Set gives a key a value: in place if it has one, and else beside the other
// keys of its table, in their form. A missing table gets a header at the end.
func (d *Document) Set(key Key, value Value) {
	if value == "" || Leading(string(value)) != value {
		d.fail(fmt.Sprintf("the new value of %s is not a TOML value", key))
		return
	}
	if blocker, ok := d.last(func(e entry) bool {
		return len(e.key) < len(key) && key.Under(e.key) && e.kind != unstable.Table && e.kind != unstable.InlineTable
	}); ok {
		d.fail(fmt.Sprintf("line %d: %s is not a table", d.lineNumber(blocker.start), blocker.key))
		return
	}
	if d.IsTable(key) {
		d.fail(fmt.Sprintf("%s is a table, where a single value belongs", key))
		return
	}
	d.touched = append(d.touched, key)
	switch e, ok := d.find(key); {
	case !ok:
		d.add(key, value)
	case e.isHeader():
		d.fail(fmt.Sprintf("%s is a list of tables, where a single value belongs", key))
	default:
		d.splice(e.value, e.end, string(value))
	}
}

func (d *Document) add(key Key, value Value) {
	pair := func(depth int) string { return key[depth:].String() + " = " + string(value) }
	if holder, ok := d.last(func(e entry) bool { return e.kind == unstable.InlineTable && key.Under(e.key) }); ok {
		if member, ok := d.last(func(e entry) bool { return e.inline && e.depth == len(holder.key) && e.key.Under(holder.key) }); ok {
			d.splice(member.end, member.end, ", "+pair(len(holder.key)))
		} else {
			d.splice(holder.value+1, holder.value+1, pair(len(holder.key)))
		}
		return
	}
	table := key[:len(key)-1]
	sibling, ok := d.last(func(e entry) bool { return !e.inline && e.key.Under(table) && e.depth <= len(table) })
	switch {
	case ok:
		d.insertLine(d.nextLine(sibling.end), pair(sibling.depth))
	case len(table) == 0:
		d.insertLine(d.top(), pair(0))
	default:
		lines := "[" + table.String() + "]" + d.lineEnd() + pair(len(table))
		if d.text != "" {
			lines = d.lineEnd() + lines
		}
		d.insertLine(len(d.text), lines)
	}
}

// top is where a first root key goes. Editors want their #:schema line first.
func (d *Document) top() int {
	if strings.HasPrefix(d.text, "#:") {
		return d.nextLine(0)
	}
	return 0
}

// Delete removes a key, or a table with all that it holds. A comment on a
// removed line stays, on a line of its own.
func (d *Document) Delete(key Key) {
	d.touched = append(d.touched, key)
	for d.err == nil {
		e, ok := d.last(func(e entry) bool { return e.key.Under(key) })
		if !ok {
			return
		}
		d.remove(e)
	}
}

// DeleteHeader removes a table's header, unless there are keys below it.
func (d *Document) DeleteHeader(table Key) {
	e, _ := d.last(func(e entry) bool { return e.key.Under(table) && e.depth == len(table) })
	if e.kind == unstable.Table {
		if len(d.Members(table)) == 0 {
			d.touched = append(d.touched, table)
		}
		d.remove(e)
	}
}

func (d *Document) remove(e entry) {
	if e.inline {
		d.removeMember(e)
		return
	}
	if comment := strings.IndexByte(d.rest(e.end), '#'); comment >= 0 {
		d.splice(e.start, e.end+comment, "")
		return
	}
	from := d.lineStart(e.start)
	if above := d.lineStart(max(from-1, 0)); e.isHeader() && d.rest(above) == "" {
		from = above // the blank line that sets a table off
	}
	d.removeLines(from, d.nextLine(e.end))
}

// removeMember takes a pair and one comma out of an inline table.
func (d *Document) removeMember(e entry) {
	before, ok := d.last(func(other entry) bool {
		return other.inline && other.end <= e.start && other.depth == e.depth && other.key.Under(e.key[:e.depth])
	})
	if ok && !strings.Contains(d.text[before.end:e.start], "#") {
		d.splice(before.end, e.end, "")
		return
	}
	// TOML 1.1 lets line ends and comments stand before the comma.
	at := d.skip(e.end, " \t\r\n")
	for d.text[at] == '#' {
		at = d.skip(d.nextLine(at), " \t\r\n")
	}
	if d.text[at] == ',' {
		d.splice(e.start, d.skip(at+1, " \t"), strings.TrimLeft(d.text[e.end:at], " \t"))
	} else {
		d.splice(e.start, e.end, "")
	}
}

// Line is a root key's line that was cut out of a document, comment and all.
type Line struct {
	Text   string `json:"text"`
	Number int    `json:"number"` // from 1
}

// Cut removes the line of a root key, for Paste to put back.
func (d *Document) Cut(name string) Line {
	line := d.Line(name)
	if e, ok := d.find(Key{name}); ok && line.Text != "" {
		d.touched = append(d.touched, e.key)
		d.removeLines(d.lineStart(e.start), d.nextLine(e.end))
	}
	return line
}

// Line returns what Cut would, and leaves it in place.
func (d *Document) Line(name string) Line {
	e, ok := d.find(Key{name})
	if !ok || e.isHeader() {
		return Line{}
	}
	from := d.lineStart(e.start)
	return Line{Text: d.text[from:e.end] + d.rest(e.end), Number: d.lineNumber(from)}
}

// Value returns the value on the line, or "" if it is not one key and its value.
func (l Line) Value() Value {
	entries, err := index(l.Text)
	if err != nil || len(entries) != 1 || entries[0].isHeader() {
		return ""
	}
	return Value(l.Text[entries[0].value:entries[0].end])
}

// Paste puts back a line that Cut removed: where it was, or as little higher as
// it takes to be among the root keys.
func (d *Document) Paste(line Line) {
	entries, err := index(line.Text)
	if err != nil || line.Value() == "" {
		d.fail("the line to put back is not a key and its value")
		return
	}
	at := 0
	for n := 1; n < line.Number && at < len(d.text); n++ {
		at = d.nextLine(at)
	}
	for _, e := range d.entries {
		if e.start < at && (e.isHeader() || at < e.end) {
			at = d.lineStart(e.start)
			break
		}
	}
	d.touched = append(d.touched, slices.Clone(entries[0].key))
	d.insertLine(at, line.Text)
}
