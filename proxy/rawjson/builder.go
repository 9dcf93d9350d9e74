package rawjson

import (
	"bytes"
	"io"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// Below borrowFrom bytes a copy is cheaper than one more piece.
	borrowFrom = 512
	maxChunk   = 32 << 10
)

// Builder assembles a document from literal syntax and from slices of other
// documents. Large slices are borrowed, not copied. It does not validate: the
// caller's literals must make JSON. The zero value is ready to use.
type Builder struct {
	pieces [][]byte
	tail   []byte // the piece being written
	size   int    // of pieces
	// chunks are those that Recycle can hand on.
	chunks []*chunk
}

type chunk [maxChunk]byte

var spareChunks = sync.Pool{New: func() any { return new(chunk) }}

// Recycle empties b, and gives its memory to later documents. Nothing that it returned may be in use.
func (b *Builder) Recycle() {
	for _, c := range b.chunks {
		spareChunks.Put(c)
	}
	*b = Builder{}
}

// Raw appends JSON syntax.
func (b *Builder) Raw(syntax string) *Builder {
	b.reserve(len(syntax))
	b.tail = append(b.tail, syntax...)
	return b
}

// Next appends a comma, unless an array or an object has just been opened.
func (b *Builder) Next() *Builder {
	last := b.tail
	if len(last) == 0 {
		last = b.pieces[len(b.pieces)-1]
	}
	if c := last[len(last)-1]; c == '[' || c == '{' {
		return b
	}
	return b.Raw(",")
}

// Key begins the next member of an object.
func (b *Builder) Key(name string) *Builder { return b.Next().String(name).Raw(":") }

// Value appends a whole value.
func (b *Builder) Value(v Value) *Builder { return b.Inside(Text(v)) }

// Inside appends to a string whose quotes the caller writes.
func (b *Builder) Inside(t Text) *Builder {
	if len(t) < borrowFrom {
		b.reserve(len(t))
		b.tail = append(b.tail, t...)
		return b
	}
	b.cut()
	b.addPiece(t)
	return b
}

// Text appends t as a string.
func (b *Builder) Text(t Text) *Builder { return b.Raw(`"`).Inside(t).Raw(`"`) }

// String appends s as a string.
func (b *Builder) String(s string) *Builder {
	b.reserve(len(s) + 2)
	b.tail, _ = jsontext.AppendQuote(b.tail, s) // the error only reports a replacement
	return b
}

// Int appends n.
func (b *Builder) Int(n int) *Builder { return b.Raw(strconv.Itoa(n)) }

// Members appends o's members to the open object.
func (b *Builder) Members(o Object) *Builder {
	for _, m := range o {
		b.Key(m.Name).Value(m.Value)
	}
	return b
}

// Object appends o.
func (b *Builder) Object(o Object) *Builder { return b.Raw("{").Members(o).Raw("}") }

// Contains reports whether one of the appended pieces holds these bytes.
func (b *Builder) Contains(text []byte) bool {
	holds := func(piece []byte) bool { return bytes.Contains(piece, text) }
	return holds(b.tail) || slices.ContainsFunc(b.pieces, holds)
}

// Len returns the size of the document.
func (b *Builder) Len() int { return b.size + len(b.tail) }

// Bytes returns the document in one slice.
func (b *Builder) Bytes() []byte {
	if len(b.pieces) == 0 {
		return slices.Clip(b.tail)
	}
	b.cut()
	return bytes.Join(b.pieces, nil)
}

// Reader returns a new reader of the document.
func (b *Builder) Reader() io.Reader {
	b.cut()
	pieces := net.Buffers(slices.Clone(b.pieces))
	return &pieces
}

func (b *Builder) reserve(n int) {
	if cap(b.tail)-len(b.tail) < n {
		b.startChunk(n)
	}
}

// startChunk takes the place of growing the old one, which would copy it.
func (b *Builder) startChunk(n int) {
	b.cut()
	size := max(n, min(256+b.size, maxChunk))
	if size != maxChunk {
		b.tail = make([]byte, 0, size)
		return
	}
	c := spareChunks.Get().(*chunk)
	b.chunks = append(b.chunks, c)
	b.tail = c[:0]
}

func (b *Builder) cut() {
	if len(b.tail) > 0 {
		b.addPiece(slices.Clip(b.tail))
		b.tail = b.tail[len(b.tail):]
	}
}

func (b *Builder) addPiece(piece []byte) {
	if len(b.pieces) == cap(b.pieces) {
		b.pieces = slices.Grow(b.pieces, len(b.pieces)+8) // append grows a long list in small steps
	}
	b.pieces = append(b.pieces, piece)
	b.size += len(piece)
}
