// Package sse splits a server-sent event stream into events.
package sse

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
)

// MaxEventBytes bounds one event, so that an endless line cannot fill memory.
const MaxEventBytes = 32 << 20

// ErrTooLarge reports an event over MaxEventBytes.
var ErrTooLarge = fmt.Errorf("a stream event is over the limit of %d MiB", MaxEventBytes>>20)

// Event is one event. Its slices are valid until the next call of Next.
type Event struct {
	// Frame is the event as it was sent, with its closing blank line.
	Frame []byte
	// Name is the value of its event field, if it has one.
	Name []byte
	// Data is its data lines joined by newlines. It is empty for a comment.
	// Lines that are not shaped like a field count as data, because some services
	// answer with bare JSON, or put an error so in the middle of a stream.
	Data []byte
	// Unterminated means that the stream ended before the closing blank line,
	// so the event may have been cut.
	Unterminated bool
}

// Reader reads events. Lines end in LF or CRLF.
type Reader struct {
	src        io.Reader
	buf        []byte
	start, end int // the unread part of buf
	joined     []byte
	err        error
}

// NewReader returns a Reader of src. It calls src.Read only when it holds no
// whole event, so a Read is the moment to flush what earlier events produced.
func NewReader(src io.Reader) *Reader {
	return &Reader{src: src, buf: make([]byte, 8<<10)}
}

// Next returns the next event, or io.EOF after the last.
func (r *Reader) Next() (Event, error) {
	lineStart := 0
	searched := 0 // from r.start, which fill may move
	for {
		unread := r.buf[r.start:r.end]
		for {
			i := bytes.IndexByte(unread[searched:], '\n')
			if i < 0 {
				searched = len(unread)
				break
			}
			line := unread[lineStart : searched+i]
			searched += i + 1
			lineStart = searched
			if len(line) == 0 || len(line) == 1 && line[0] == '\r' {
				return r.take(searched, false), nil
			}
		}
		switch {
		case r.err == io.EOF && len(unread) > 0: //nolint:errorlint // a reader's EOF is never wrapped
			return r.take(len(unread), true), nil
		case r.err != nil:
			return Event{}, r.err
		}
		r.fill()
	}
}

func (r *Reader) fill() {
	if r.start > 0 {
		r.start, r.end = 0, copy(r.buf, r.buf[r.start:r.end])
	}
	if r.end == len(r.buf) {
		if r.end >= MaxEventBytes {
			r.err = ErrTooLarge
			return
		}
		r.buf = append(make([]byte, 0, 2*r.end), r.buf...)[:2*r.end]
	}
	n, err := r.src.Read(r.buf[r.end:])
	r.end = r.end + n
	r.err = err
}

func (r *Reader) take(n int, unterminated bool) Event {
	ev := Event{Frame: r.buf[r.start : r.start+n], Unterminated: unterminated}
	r.start += n
	lines := 0
	for line := range bytes.Lines(ev.Frame) {
		data, ok := ev.read(line)
		if !ok {
			continue
		}
		lines++
		if lines == 1 {
			ev.Data = data
			continue
		}
		if lines == 2 {
			r.joined = append(r.joined[:0], ev.Data...)
		}
		r.joined = append(append(r.joined, '\n'), data...)
		ev.Data = r.joined
	}
	return ev
}

// read takes one line, and returns the data in it, if it has any.
func (ev *Event) read(line []byte) ([]byte, bool) {
	line = bytes.TrimPrefix(bytes.TrimRight(line, "\r\n"), []byte("\ufeff"))
	name, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch {
	case string(name) == "data":
		return value, true
	case string(name) == "event":
		ev.Name = value
		return nil, false
	case bytes.EqualFold(name, []byte("error")): // no field of the standard, but llama.cpp and others write it
		ev.Name = name
		return value, true
	}
	return line, bytes.ContainsFunc(name, isForeignToFields)
}

func isForeignToFields(c rune) bool {
	return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' && c != '_' && c != '.'
}
