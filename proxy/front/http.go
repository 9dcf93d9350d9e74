package front

import (
	"bytes"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

const (
	// bodyTimeout bounds the upload of one request.
	bodyTimeout = 2 * time.Minute
	// flushBytes is as much output as is gathered while more is ready to be read.
	flushBytes = 32 << 10
)

// ServePost has handle answer a POST. WriteTimeout is how long the caller may refuse to read.
func (s *Server) ServePost(w http.ResponseWriter, r *http.Request, writeTimeout time.Duration, handle Handler) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // only a test's recorder has no deadlines
	body := s.bodies.newBody()
	defer body.release()
	if err := s.bodies.readHTTP(r, body); err != nil {
		status, code := refusalOf(err)
		WriteError(w, status, code, err.Error())
		return
	}
	_ = control.SetReadDeadline(time.Time{})

	path := strings.TrimPrefix(r.URL.Path, "/v1")
	if path == CompactPath {
		body.Request = body.Frame.AsCompaction()
	}
	stream := &httpWriter{w: w, control: control, timeout: writeTimeout}
	var out writer = stream
	if !body.Request.Stream {
		out = &wholeWriter{httpWriter: stream, request: body.Frame, compacts: path == CompactPath}
	}
	answer := newAnswer(out, body.Request, s.KeepAlive)
	handle(r.Context(), &Call{Header: r.Header, Path: path, Query: r.URL.RawQuery, Streams: body.Request.Stream, Body: body, Answer: answer})
	answer.stop()
	stream.write() // returning flushes it, together with the end of the body
}

// httpWriter writes server-sent events.
type httpWriter struct {
	w       http.ResponseWriter
	control *http.ResponseController
	// timeout is how long the caller may refuse to read.
	timeout  time.Duration
	deadline time.Time
	begun    bool
	// pending is nil between writes, so that a stream that waits holds no buffer.
	pending *bytes.Buffer
}

// outputBuffers are shared by all streams.
var outputBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func (f *httpWriter) buffer() *bytes.Buffer {
	if f.pending == nil {
		f.pending = outputBuffers.Get().(*bytes.Buffer)
	}
	return f.pending
}

func (f *httpWriter) Send(eventType string, data []byte) {
	buffer := f.buffer()
	buffer.WriteString("event: ")
	buffer.WriteString(eventType)
	buffer.WriteString("\ndata: ")
	buffer.Write(data)
	f.relay(Event{Frame: []byte("\n\n")})
}

func (f *httpWriter) relay(event Event) {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", "text/event-stream")
		f.w.Header().Set("Cache-Control", "no-cache")
	}
	f.buffer().Write(event.Frame)
	if f.pending.Len() >= flushBytes {
		f.write()
	}
}

func (f *httpWriter) adopt(header http.Header) {
	if !f.begun {
		maps.Copy(f.w.Header(), header)
	}
}

func (f *httpWriter) reply(status int, body []byte) {
	if f.w.Header().Get("Content-Type") == "" {
		f.w.Header().Set("Content-Type", "application/json")
	}
	f.w.WriteHeader(status)
	f.begun = true
	f.buffer().Write(body)
}

func (f *httpWriter) write() {
	if f.pending == nil {
		return
	}
	// Moving the deadline costs more than a delta does, so it moves once a second.
	if deadline := time.Now().Add(f.timeout); deadline.Sub(f.deadline) > time.Second {
		f.deadline = deadline
		_ = f.control.SetWriteDeadline(deadline)
	}
	_, _ = f.w.Write(f.pending.Bytes()) // the server cancels the request if this fails
	if f.pending.Cap() <= 4*flushBytes {
		f.pending.Reset()
		outputBuffers.Put(f.pending)
	}
	f.pending = nil
}

func (f *httpWriter) flush() {
	if f.begun {
		f.write()
		_ = f.control.Flush() // likewise
	}
}

func (f *httpWriter) streaming() bool { return f.begun }

// wholeWriter answers a caller that wants no stream with the final response.
type wholeWriter struct {
	*httpWriter
	request  *responses.Request
	compacts bool
}

func (f *wholeWriter) Send(eventType string, data []byte) {
	if eventType != "response.completed" && eventType != "response.incomplete" && eventType != "response.failed" {
		return
	}
	response := rawjson.Value(data).Object().Get("response").Object()
	if f.compacts {
		response = f.request.Compacted(response)
	}
	f.reply(http.StatusOK, response.Value())
}
