package fake

import (
	"bytes"
	"cmp"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// event is one server-sent event, or one WebSocket frame.
type event struct {
	name    string
	data    []byte
	comment bool
}

// stream is a whole answer, with the places where a fault can strike.
type stream struct {
	events     []event
	opening    int // how many events come before any output
	firstPiece int // how many events it takes to deliver some output
	overloaded event
	lineEnd    string // the default is a line feed
	// output holds the finished items of a Responses answer.
	output []jsontext.Value
	id     string
}

func (s *stream) add(name string, data []byte) {
	s.events = append(s.events, event{name: name, data: data})
}

func (s *stream) opened() { s.opening = len(s.events) }

// piece adds an event that carries output.
func (s *stream) piece(name string, data []byte) {
	s.add(name, data)
	s.firstPiece = cmp.Or(s.firstPiece, len(s.events))
}

// sink is where a stream goes: an HTTP body or a WebSocket.
type sink interface {
	send(event) error
	// endless writes the start of an event, and then more of it until that fails.
	endless()
	cut()
}

// play sends the stream, up to and including the reply's fault.
func (s *Server) play(to sink, out *stream, r *Request, reply Reply) {
	events := out.events
	if reply.Fault != "" {
		events = events[:out.opening]
		if reply.Late {
			events = out.events[:max(out.opening, out.firstPiece)]
		}
	}
	for _, e := range events {
		if to.send(e) != nil {
			return
		}
	}
	switch reply.Fault {
	case Cut:
		to.cut()
	case Stall:
		_ = to.send(event{comment: true})
		select {
		case <-r.Done:
		case <-s.stopped:
		}
	case Garbage:
		_ = to.send(event{data: []byte(`{"type":<html>502 Bad Gateway</html>`)})
	case EndlessLine:
		to.endless()
	case Overloaded:
		_ = to.send(out.overloaded)
	case EarlyEnd:
	}
}

// eventWriter writes server-sent events.
type eventWriter struct {
	w      http.ResponseWriter
	stream *stream
	split  []int
	writes int
}

func (e *eventWriter) send(ev event) error {
	end := cmp.Or(e.stream.lineEnd, "\n")
	text := "data: "
	if ev.comment {
		text = ": "
	} else if ev.name != "" {
		text = "event: " + ev.name + end + text
	}
	for rest := []byte(text + string(ev.data) + end + end); len(rest) > 0; e.writes++ {
		size := len(rest)
		if len(e.split) > 0 {
			size = min(size, max(1, e.split[e.writes%len(e.split)]))
			// Without a pause the reader would find the writes joined again.
			time.Sleep(20 * time.Microsecond)
		}
		if _, err := e.w.Write(rest[:size]); err != nil {
			return err
		}
		if err := http.NewResponseController(e.w).Flush(); err != nil {
			return err
		}
		rest = rest[size:]
	}
	return nil
}

func (e *eventWriter) endless() {
	_, err := e.w.Write([]byte(`data: {"text":"`))
	for more := filler(); err == nil; {
		_, err = e.w.Write(more)
	}
}

func (e *eventWriter) cut() {
	_ = http.NewResponseController(e.w).Flush()
	panic(http.ErrAbortHandler)
}

func filler() []byte { return bytes.Repeat([]byte("a"), 64<<10) }
