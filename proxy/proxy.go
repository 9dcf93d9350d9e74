// Package proxy answers Codex's requests, from OpenAI or from another provider.
// It holds no settings of its own: each request reads one immutable Snapshot.
//
// The life of a request, in the order of this package's files:
//
//  1. proxy.go takes it from the package front, over HTTP or a WebSocket, as a Call.
//  2. exchange.go has the package route make a Plan, and has the sink admit it.
//  3. execute.go is the one loop. It asks the plan's candidates through the packages
//     native and routed, under the fault table and the cooldowns of the package retry.
//  4. report.go tells the caller of a failure, in the form that Codex handles best.
//
// errand.go takes the searches and the descriptions of the package lend through the same steps.
package proxy

import (
	"context"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/proxy/combo"
	"opencodex/proxy/front"
	"opencodex/proxy/lend"
	"opencodex/proxy/native"
	"opencodex/proxy/quota"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/retry"
	"opencodex/proxy/route"
	"opencodex/proxy/routed"
	"opencodex/proxy/upstream"
)

// Snapshot is the settings at one moment. It must not change once it is in use.
type Snapshot struct {
	route.Settings
	Upstream   upstream.Client
	WebSockets bool
	// NativeURL, if set, stands in for both of OpenAI's addresses.
	NativeURL string
}

// OpenAI returns the backend of the native route.
func (s *Snapshot) OpenAI() native.Backend {
	return native.Backend{Client: s.Upstream, StandIn: s.NativeURL}
}

// Proxy serves everything under /v1. The caller has already been admitted.
type Proxy struct {
	// OnLogin, if set, is told the headers of each request that carries a ChatGPT
	// login to the native route. It must not block.
	OnLogin func(http.Header)

	// OnOutcome, if set, is told how each model did, and why a request failed. It must not block.
	OnOutcome func(Outcome)

	// Plan is what OpenAI last said of the ChatGPT plan.
	Plan quota.Meter

	snapshot func() *Snapshot
	sink     record.Sink
	front    *front.Server
	// firstBackoff is the pause before a first retry.
	firstBackoff time.Duration

	// What one request leaves for the next.
	routed    routed.Shared
	rotations combo.Rotations
	cooldowns retry.Cooldowns
	overflows retry.Overflows
	limiters  retry.Limiters
	lender    *lend.Lender
}

// New returns a proxy that reads its settings from snapshot, and reports to sink.
func New(snapshot func() *Snapshot, sink record.Sink) *Proxy {
	p := &Proxy{snapshot: snapshot, sink: sink, front: front.NewServer(), firstBackoff: 500 * time.Millisecond}
	p.lender = lend.New(p.front, sink, p.runErrand)
	return p
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.Method + " " + r.URL.Path {
	case "POST /v1/responses", "POST /v1" + front.CompactPath:
		p.front.ServePost(w, r, p.snapshot().Upstream.StallTimeout, func(ctx context.Context, call *front.Call) {
			p.answer(ctx, call, nil)
		})
	case "GET /v1/responses":
		p.serveSocket(w, r)
	case "GET /v1/models":
		serveModels(w, r, p.snapshot().Catalog)
	case "POST " + lend.StandalonePath:
		p.lender.ServeStandalone(w, r, &p.snapshot().Settings, p.passThrough)
	default:
		p.passThrough(w, r)
	}
}

// serveSocket answers a thread's frames. They share one connection to OpenAI.
func (p *Proxy) serveSocket(w http.ResponseWriter, r *http.Request) {
	snapshot := p.snapshot()
	if !snapshot.WebSockets || !websocket.IsWebSocketUpgrade(r) {
		const message = "POST to /v1/responses; its WebSocket needs an upgrade request and the websockets setting"
		front.WriteError(w, http.StatusUpgradeRequired, "upgrade_required", message)
		return
	}
	toOpenAI := new(native.Socket)
	defer toOpenAI.Close()

	var handshake http.Header
	if startsNatively(snapshot, r.Header) {
		var refusal *native.Failure
		handshake, refusal = toOpenAI.DialAhead(r.Context(), snapshot.OpenAI(), r.Header)
		if refusal != nil {
			w.WriteHeader(refusal.Cause.Status)
			_, _ = w.Write(refusal.Body) // the caller may be gone
			return
		}
		p.Plan.Note(r.Header, quota.FromHeader(handshake))
	}
	p.front.ServeSocket(w, r, handshake, snapshot.Upstream.StallTimeout, func(ctx context.Context, call *front.Call) {
		p.answer(ctx, call, toOpenAI)
	})
}

// startsNatively reports whether a handshake announces a thread that OpenAI will serve.
func startsNatively(snapshot *Snapshot, header http.Header) bool {
	announced := &responses.Request{Model: native.HintedModel(header), Prewarm: true}
	plan := route.Make(&snapshot.Settings, route.FactsOf(announced, announced.Metadata(header), header))
	return announced.Model != "" && plan.StartsNatively()
}

// passThrough relays the paths that only OpenAI has, such as search and images.
func (p *Proxy) passThrough(w http.ResponseWriter, r *http.Request) {
	snapshot := p.snapshot()
	if snapshot.NativeDisabled || !route.HasLogin(r.Header) {
		native.RefusePath(w)
		return
	}
	snapshot.OpenAI().PassThrough(w, r)
}

// Lessons returns what the models have been found to need.
func (p *Proxy) Lessons() *routed.Lessons { return &p.routed.Lessons }

// Release frees the caches, for when the proxy is idle.
func (p *Proxy) Release() {
	p.routed.Release()
	p.front.Release()
}

// BeginDrain has each WebSocket close once its turn is over.
func (p *Proxy) BeginDrain() { p.front.BeginDrain() }

// Drain is BeginDrain that waits for all of them, or for ctx.
func (p *Proxy) Drain(ctx context.Context) { p.front.Drain(ctx) }
