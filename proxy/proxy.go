// Package proxy is the data side of the service: it answers Codex's requests,
// over HTTP and WebSocket, from the native route or from a provider.
//
// It holds no settings of its own. Each request reads one immutable Snapshot,
// and is reported to a record.Sink.
package proxy

import (
	"context"
	"net/http"
	"sync"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/provider/anthropic"
	"opencodex/proxy/provider/chat"
	"opencodex/proxy/provider/google"
	"opencodex/proxy/provider/openai"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
)

// Proxy serves everything under /v1. The caller has already been admitted.
type Proxy struct {
	snapshot func() *Snapshot
	sink     record.Sink
	// OnLogin, if set, is told the headers of each request that carries a ChatGPT
	// login to the native route. It must not block.
	OnLogin func(http.Header)

	preparer llm.Preparer
	memory   memory
	bodies   *bodyReader
	// keepAlive is the longest silence on a routed stream, give or take as much again.
	keepAlive time.Duration
	// backoff is the first pause before a retry.
	backoff time.Duration

	sockets   sync.WaitGroup
	draining  chan struct{}
	drainOnce sync.Once
}

// New returns a proxy that reads its settings from snapshot.
func New(snapshot func() *Snapshot, sink record.Sink) *Proxy {
	return &Proxy{snapshot: snapshot, sink: sink, bodies: newBodyReader(), keepAlive: 10 * time.Second, backoff: 500 * time.Millisecond, draining: make(chan struct{})}
}

// AdapterFor returns the adapter of a protocol.
func AdapterFor(protocol provider.Protocol) provider.Adapter {
	switch protocol {
	case provider.Anthropic:
		return anthropic.Adapter{}
	case provider.Google:
		return google.Adapter{}
	case provider.Responses, provider.Azure:
		return openai.Adapter{Azure: protocol == provider.Azure}
	default:
		return chat.Adapter{}
	}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/responses", "POST /v1" + compactPath:
		p.serveResponses(w, r)
	case "GET /v1/responses":
		p.serveSocket(w, r)
	case "GET /v1/models":
		serveModels(w, r, p.snapshot().Catalog)
	default:
		p.snapshot().passThrough(w, r)
	}
}

// Release frees the caches, for when the proxy is idle.
func (p *Proxy) Release() {
	p.preparer.Release()
	p.bodies.release()
}

// Drain closes each WebSocket once its turn is over, and waits for all of them
// or for ctx. The HTTP server must already have been shut down.
func (p *Proxy) Drain(ctx context.Context) {
	p.BeginDrain()
	done := make(chan struct{})
	go func() {
		p.sockets.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// BeginDrain is Drain without the wait.
func (p *Proxy) BeginDrain() { p.drainOnce.Do(func() { close(p.draining) }) }

// WriteError answers in the error format of /v1.
func WriteError(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(responses.ErrorBody(status, code, message)) // the caller may be gone
}
