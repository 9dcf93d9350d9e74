package front

import (
	"maps"
	"net/http"
	"strings"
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
	pending  []byte
}

func (f *httpWriter) Send(eventType string, data []byte) {
	f.pending = append(f.pending, "event: "...)
	f.pending = append(f.pending, eventType...)
	f.pending = append(f.pending, "\ndata: "...)
	f.pending = append(f.pending, data...)
	f.relay(Event{Frame: []byte("\n\n")})
}

func (f *httpWriter) relay(event Event) {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", "text/event-stream")
		f.w.Header().Set("Cache-Control", "no-cache")
	}
	f.pending = append(f.pending, event.Frame...)
	if len(f.pending) >= flushBytes {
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
	f.pending = body
}

func (f *httpWriter) write() {
	if len(f.pending) == 0 {
		return
	}
	// Moving the deadline costs more than a delta does, so it moves once a second.
	if deadline := time.Now().Add(f.timeout); deadline.Sub(f.deadline) > time.Second {
		f.deadline = deadline
		_ = f.control.SetWriteDeadline(deadline)
	}
	_, _ = f.w.Write(f.pending) // the server cancels the request if this fails
	f.pending = f.pending[:0]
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
