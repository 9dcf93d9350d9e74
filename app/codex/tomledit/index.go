package tomledit

import (
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// index lists the headers and pairs of a text. It does not look inside arrays.
func index(text string) ([]entry, error) {
	var (
		parser unstable.Parser
		table  Key
	)
	x := indexer{text: text}
	parser.Reset([]byte(text))
	for !x.full && parser.NextExpression() {
		if node := parser.Expression(); node.Kind == unstable.KeyValue {
			x.addPair(node, table, false)
		} else {
			table = x.addHeader(node)
		}
	}
	if x.full {
		return nil, ErrTooComplex
	}
	return x.entries, parser.Error()
}

type indexer struct {
	text    string
	entries []entry
	full    bool // a limit has been passed
}

func (x *indexer) add(e entry) {
	x.entries = append(x.entries, e)
	x.full = x.full || len(x.entries) > maxEntries || len(e.key) > maxDepth
}

func (x *indexer) addHeader(header *unstable.Node) Key {
	// The parser gives no range for a header, only for the parts of its key.
	key, start, end := keyOf(header, nil)
	start = len(strings.TrimRight(x.text[:start], " \t")) - 1
	end += strings.IndexByte(x.text[end:], ']') + 1
	if header.Kind == unstable.ArrayTable {
		start = start - 1
		end = end + 1
	}
	x.add(entry{key: key, kind: header.Kind, depth: len(key), start: start, end: end})
	return key
}

func (x *indexer) addPair(pair *unstable.Node, table Key, inline bool) {
	key, start, keyEnd := keyOf(pair, table)
	value := pair.Value()
	x.add(entry{
		key: key, kind: value.Kind, depth: len(table), inline: inline, decoded: string(value.Data),
		start: start, end: int(pair.Raw.Offset + pair.Raw.Length),
		value: len(x.text) - len(strings.TrimLeft(x.text[keyEnd:], " \t=")),
	})
	if value.Kind == unstable.InlineTable {
		for members := value.Children(); !x.full && members.Next(); {
			x.addPair(members.Node(), key, true)
		}
	}
}

func keyOf(node *unstable.Node, table Key) (key Key, start, end int) {
	key = slices.Clip(table)
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		if len(key) == len(table) {
			start = int(part.Raw.Offset)
		}
		key = append(key, string(part.Data))
		end = int(part.Raw.Offset + part.Raw.Length)
	}
	return key, start, end
}
