package daemon

import (
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"opencodex/proxy/record"
)

const (
	// restAfter is how long after the last request the memory goes back to the system.
	restAfter = 20 * time.Second
	// upkeepEvery is the most often that work in the background is considered.
	upkeepEvery = 30 * time.Second
)

// load watches the requests go by, so that upkeep happens only while Codex is in
// use, and an idle service holds little memory and has no timer running.
type load struct {
	record.Sink
	upkeep func()

	mu         sync.Mutex // guards the rest
	running    int
	rest       *time.Timer
	lastUpkeep time.Time
	cores      cores
}

func newLoad(sink record.Sink, release, upkeep func()) *load {
	l := &load{Sink: sink, upkeep: upkeep}
	l.rest = time.AfterFunc(restAfter, func() {
		release()
		l.resetCores()
		debug.FreeOSMemory()
		debug.FreeOSMemory() // pools are emptied by the second collection
	})
	return l
}

func (l *load) resetCores() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cores.reset()
}

func (l *load) Begin(r *record.Record) error {
	l.mu.Lock()
	l.running++
	l.cores.suit(l.running)
	l.rest.Stop()
	if r.Started.Sub(l.lastUpkeep) > upkeepEvery {
		l.lastUpkeep = r.Started
		go l.upkeep()
	}
	l.mu.Unlock()
	return l.Sink.Begin(r)
}

func (l *load) End(r *record.Record) {
	l.Sink.End(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.running--
	if l.running == 0 {
		l.rest.Reset(restAfter)
	}
}

// around restarts the wait for rest when a connection ends, as one can hold much memory
// and make no request: a refused body, or a WebSocket that was idle for long.
func (l *load) around(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer l.restIn(restAfter)
		next.ServeHTTP(w, r)
	})
}

// settle frees what the start or a sync needed, once its providers have had time to answer.
func (l *load) settle() { l.restIn(time.Second) }

func (l *load) restIn(wait time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running == 0 {
		l.rest.Reset(wait)
	}
}

func (l *load) stop() { l.rest.Stop() }

func (l *load) idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.running == 0
}
