package proxy

import (
	"errors"
	"maps"
	"net/http"
	"strings"
	"time"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

const (
	compactPath = "/responses/compact"
	// bodyTimeout bounds the upload of one request.
	bodyTimeout = 2 * time.Minute
	// flushBytes is as much output as is gathered while more is ready to be read.
	flushBytes = 32 << 10
)

// front is the caller's end of one request. It is not safe for concurrent use.
type front interface {
	responses.Stream
	// relay passes on an upstream's event. Frame is nil if it came as no SSE.
	relay(frame, data []byte)
	// adopt takes an upstream's headers, unless the answer has begun.
	adopt(header http.Header)
	// reply is a whole answer in place of a stream.
	reply(status int, body []byte)
	// flush sends what has been gathered. A caller that is gone or does not read
	// has its request cancelled.
	flush()
	// streaming reports whether it is too late for reply.
	streaming() bool
}

func (p *Proxy) serveResponses(w http.ResponseWriter, r *http.Request) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout)) // only a test's recorder has no deadlines
	memory := new(lease)
	defer memory.end()
	sent, req, err := p.bodies.read(r, memory)
	if errors.Is(err, errTooLarge) {
		WriteError(w, http.StatusRequestEntityTooLarge, "request_too_large", err.Error())
		return
	}
	if err != nil {
		WriteError(w, http.StatusBadRequest, "invalid_request", err.Error())
		return
	}
	_ = control.SetReadDeadline(time.Time{})
	snapshot := p.snapshot()
	out := &httpFront{w: w, control: control, patience: snapshot.StallTimeout}
	x := &exchange{proxy: p, snapshot: snapshot, header: r.Header, request: req, frame: req, front: out, lease: memory}
	x.path, x.query, x.sent = strings.TrimPrefix(r.URL.Path, "/v1"), r.URL.RawQuery, sent
	if x.path == compactPath {
		x.request = req.AsCompaction()
	}
	if !x.request.Stream {
		x.front = &wholeFront{httpFront: out, request: req, compacts: x.path == compactPath}
	}
	x.run(r.Context())
	out.write() // returning flushes it, together with the end of the body
}

// httpFront writes server-sent events.
type httpFront struct {
	w       http.ResponseWriter
	control *http.ResponseController
	// patience is how long the caller may refuse to read.
	patience time.Duration
	deadline time.Time
	begun    bool
	pending  []byte
}

func (f *httpFront) Send(eventType string, data []byte) {
	f.pending = append(append(append(f.pending, "event: "...), eventType...), "\ndata: "...)
	f.pending = append(f.pending, data...)
	f.relay([]byte("\n\n"), nil)
}

func (f *httpFront) relay(frame, _ []byte) {
	if !f.begun {
		f.begun = true
		f.w.Header().Set("Content-Type", "text/event-stream")
		f.w.Header().Set("Cache-Control", "no-cache")
	}
	if f.pending = append(f.pending, frame...); len(f.pending) >= flushBytes {
		f.write()
	}
}

func (f *httpFront) adopt(header http.Header) {
	if !f.begun {
		maps.Copy(f.w.Header(), header)
	}
}

func (f *httpFront) reply(status int, body []byte) {
	if f.w.Header().Get("Content-Type") == "" {
		f.w.Header().Set("Content-Type", "application/json")
	}
	f.w.WriteHeader(status)
	f.begun, f.pending = true, body
}

func (f *httpFront) write() {
	if len(f.pending) == 0 {
		return
	}
	// Moving the deadline costs more than a delta does, so it moves once a second.
	if deadline := time.Now().Add(f.patience); deadline.Sub(f.deadline) > time.Second {
		f.deadline = deadline
		_ = f.control.SetWriteDeadline(deadline)
	}
	_, _ = f.w.Write(f.pending) // the server cancels the request if this fails
	f.pending = f.pending[:0]
}

func (f *httpFront) flush() {
	if f.begun {
		f.write()
		_ = f.control.Flush() // likewise
	}
}

func (f *httpFront) streaming() bool { return f.begun }

// wholeFront answers a caller that wants no stream with the final response.
type wholeFront struct {
	*httpFront
	request  *responses.Request
	compacts bool
}

func (f *wholeFront) Send(eventType string, data []byte) {
	if eventType != "response.completed" && eventType != "response.incomplete" && eventType != "response.failed" {
		return
	}
	response := rawjson.Value(data).Object().Get("response").Object()
	if f.compacts {
		response = f.request.Compacted(response)
	}
	f.reply(http.StatusOK, response.Value())
}
