// Package front is the caller's end of a request. HTTP and WebSocket are two ways
// in, and both hand the proxy the same Call: a Body to read and an Answer to write.
//
// http.go and socket.go are the two ways. body.go owns a request's memory, under
// the one budget of budget.go. answer.go knows whether the answer has begun.
package front

import (
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"opencodex/proxy/responses"
)

// CompactPath is the call that asks for a summary alone, after /v1.
const CompactPath = "/responses/compact"

// Call is one request and the way back to its caller.
type Call struct {
	Header http.Header
	// Path and Query follow /v1. They are empty on a WebSocket.
	Path, Query string
	WebSocket   bool
	// Streams is false for a caller that wants the whole answer at once.
	Streams bool

	Body   *Body
	Answer *Answer
}

// BeforeWait sends what is ready. Once the answer has begun nothing can be retried,
// so it lets the body go: an answer takes far longer than its upload. A WebSocket
// keeps its body, which is the thread's history.
func (c *Call) BeforeWait() {
	c.Answer.Flush()
	if c.Body.Request != nil && c.Streams && !c.WebSocket && c.Answer.Committed() {
		c.Answer.settle()
		c.Body.release()
	}
}

// Handler answers one call. Its context ends when the caller leaves.
type Handler func(context.Context, *Call)

// Server takes calls over HTTP and WebSocket.
type Server struct {
	// KeepAlive is the longest silence on a routed stream, give or take as much again.
	KeepAlive time.Duration

	bodies    *bodyReader
	sockets   sync.WaitGroup
	draining  chan struct{}
	drainOnce sync.Once
}

// NewServer returns a server that holds nothing yet.
func NewServer() *Server {
	return &Server{KeepAlive: 10 * time.Second, bodies: newBodyReader(), draining: make(chan struct{})}
}

// Release frees the spare buffers, for when the server is idle.
func (s *Server) Release() { s.bodies.spares.clear() }

// BeginDrain has each WebSocket close once its turn is over.
func (s *Server) BeginDrain() { s.drainOnce.Do(func() { close(s.draining) }) }

// Drain is BeginDrain that waits for all of them, or for ctx. The HTTP server must
// already have been shut down.
func (s *Server) Drain(ctx context.Context) {
	s.BeginDrain()
	done := make(chan struct{})
	go func() {
		s.sockets.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// WriteError answers in the error format of /v1.
func WriteError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(responses.ErrorBody(status, code, message)) // the caller may be gone
}

// recoverAndLog is deferred by a request's other goroutines, where a panic would
// end the whole service.
func recoverAndLog() {
	if cause := recover(); cause != nil {
		LogPanic(cause)
	}
}

// LogPanic records a panic that cost one request.
func LogPanic(cause any) {
	slog.Error("a request failed inside opencodex", "panic", cause, "stack", string(debug.Stack()))
}
