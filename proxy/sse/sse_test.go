package sse

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
)

// pieces gives its data in reads of the sizes, which repeat.
type pieces struct {
	data, sizes []byte
	reads       int
}

func (p *pieces) Read(into []byte) (int, error) {
	if len(p.data) == 0 {
		return 0, io.EOF
	}
	size := len(p.data)
	if len(p.sizes) > 0 {
		size = min(size, 1+int(p.sizes[p.reads%len(p.sizes)]))
	}
	n := copy(into, p.data[:size])
	p.data = p.data[n:]
	p.reads = p.reads + 1
	return n, nil
}

func readAll(src io.Reader) (events []Event, err error) {
	for r := NewReader(src); ; {
		event, err := r.Next()
		if err != nil {
			return events, err
		}
		events = append(events, Event{bytes.Clone(event.Frame), bytes.Clone(event.Name), append([]byte{}, event.Data...), event.Unterminated})
	}
}

func TestData(t *testing.T) {
	for stream, want := range map[string][]string{
		"event: a\ndata: 1\n\ndata:2\r\n\r\n": {"1", "2"},
		"\ufeffdata: 1\ndata:  2\n\n":         {"1\n 2"},
		": comment\nid: 7\nretry: 1\n\n":      {""},
		"data: 1\n\n{\"error\":\n\"x\"}":      {"1", "{\"error\":\n\"x\"}"},
	} {
		events, _ := readAll(strings.NewReader(stream))
		var got []string
		for _, event := range events {
			got = append(got, string(event.Data))
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %q, want %q", stream, got, want)
		}
	}
}

func TestABrokenStreamGivesNoHalfEvent(t *testing.T) {
	events, err := readAll(io.MultiReader(strings.NewReader("data: 1\n\ndata: 2\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if len(events) != 1 || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %d events and %v", len(events), err)
	}
}

func TestLimitOfAnEvent(t *testing.T) {
	largest := "data:" + strings.Repeat("a", MaxEventBytes-len("data:\n\n")) + "\n\n"
	if events, err := readAll(strings.NewReader(largest)); len(events) != 1 || !errors.Is(err, io.EOF) {
		t.Errorf("at the limit: %d events and %v", len(events), err)
	}
	if events, err := readAll(strings.NewReader("a" + largest)); len(events) != 0 || !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: %d events and %v", len(events), err)
	}
}

// FuzzReader checks that the events hold every byte once, end at the first blank
// line, and do not depend on how the stream was cut into reads.
func FuzzReader(f *testing.F) {
	for _, stream := range []string{
		"event: a\ndata: {}\n\n: ping\r\n\r\ndata: [DONE]", "\ufeffdata\ndata:\ndata: a\r\r\n\n\n\r", `{"error":1}`,
		"data: " + strings.Repeat("a", 8185) + "\n\ndata: b\n\n",
	} {
		f.Add([]byte(stream), []byte{0, 6, 255})
	}
	f.Fuzz(func(t *testing.T, stream, sizes []byte) {
		whole, _ := readAll(&pieces{data: stream})
		cut, err := readAll(iotest.DataErrReader(&pieces{data: stream, sizes: sizes}))
		if !errors.Is(err, io.EOF) || !reflect.DeepEqual(whole, cut) {
			t.Fatalf("in one read: %+v\nin pieces: %+v, %v", whole, cut, err)
		}
		var joined []byte
		for i, event := range whole {
			joined = append(joined, event.Frame...)
			lines := strings.ReplaceAll("\n"+string(event.Frame), "\r\n", "\n")
			blank := strings.Index(lines, "\n\n")
			if event.Unterminated && (blank >= 0 || i != len(whole)-1) || !event.Unterminated && blank != len(lines)-2 {
				t.Fatalf("the frame %q is wrongly cut (unterminated: %v)", event.Frame, event.Unterminated)
			}
		}
		if !bytes.Equal(joined, stream) {
			t.Fatalf("the frames join to %q", joined)
		}
	})
}
