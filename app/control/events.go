package control

import (
	"fmt"
	"net/http"
	"sync"

	"opencodex/app/api"
	"opencodex/proxy/rawjson"
)

// Hub hands events to everyone who listens. The zero value is ready.
type Hub struct {
	mu        sync.Mutex // guards the rest
	listeners map[chan api.Event]struct{}
	closed    bool
}

// Publish never blocks. A listener that has fallen behind is dropped, and reads
// the whole state again when it comes back.
func (h *Hub) Publish(event api.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for listener := range h.listeners {
		select {
		case listener <- event:
		default:
			delete(h.listeners, listener)
			close(listener)
		}
	}
}

// Close ends every stream, now and to come.
func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for listener := range h.listeners {
		close(listener)
	}
	h.listeners = nil
	h.closed = true
}

func (h *Hub) listen() (events chan api.Event, leave func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	events = make(chan api.Event, 64)
	if h.closed {
		close(events)
		return events, func() {}
	}
	if h.listeners == nil {
		h.listeners = map[chan api.Event]struct{}{}
	}
	h.listeners[events] = struct{}{}
	events <- api.Event{Type: api.StateChanged}
	return events, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.listeners, events)
	}
}

func (a *API) serveEvents(w http.ResponseWriter, r *http.Request) {
	events, leave := a.Events.listen()
	defer leave()
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		select {
		case event, open := <-events:
			if !open {
				return
			}
			event.RunningAgents = a.Activity.RunningAgents()
			event.FailedAgents = a.Activity.FailedAgents()
			event.Money = new(a.money(a.Store.View()))
			_, _ = fmt.Fprintf(w, "data: %s\n\n", rawjson.Encode(event)) // the flush reports it
			if err := http.NewResponseController(w).Flush(); err != nil {
				return
			}
		case <-r.Context().Done():
			return
		}
	}
}
