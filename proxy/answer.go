package proxy

import (
	"sync"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/responses"
)

// answer is the one way to the caller. It lets the keep-alive timer write
// between the events of the request's own goroutine.
type answer struct {
	started  time.Time
	interval time.Duration

	mu      sync.Mutex // guards front and the rest
	front   front
	encoder *responses.Encoder
	timer   *time.Timer
	// lastSent is the encoder's count of events when the timer last fired.
	lastSent int
	// relayed means that an upstream's own events have gone out.
	relayed, stopped bool
	firstOutput      time.Duration

	// id and output are those of an answer that was completed.
	id     string
	output responses.Items
}

// heldEvent is an upstream's event that waits for the first real output.
type heldEvent struct{ frame, data []byte }

func newAnswer(f front, req *responses.Request, keepAlive time.Duration) *answer {
	return &answer{started: time.Now(), interval: keepAlive, front: f, encoder: responses.NewEncoder(f, req)}
}

func (a *answer) with(use func(*responses.Encoder)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	use(a.encoder)
}

// keepAlive starts the events that stop Codex from giving up on a silence.
func (a *answer) keepAlive() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil {
		a.timer = time.AfterFunc(a.interval, a.tick)
	}
}

func (a *answer) tick() {
	defer survive()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped || a.relayed {
		return
	}
	if a.encoder.Sent() == a.lastSent {
		a.encoder.KeepAlive()
		a.front.flush()
	}
	a.lastSent = a.encoder.Sent()
	a.timer.Reset(a.interval)
}

// stop ends the timer. After it the front is the caller's again.
func (a *answer) stop() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped = true; a.timer != nil {
		a.timer.Stop()
	}
}

// write encodes a provider's events.
func (a *answer) write(events []llm.Event) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range events {
		if err := a.encoder.Write(events[i]); err != nil {
			return err
		}
	}
	if a.firstOutput == 0 && a.encoder.Committed() {
		a.firstOutput = time.Since(a.started)
	}
	if a.encoder.Ended() {
		a.id, a.output = a.encoder.Result()
	}
	return nil
}

// complete ends an answer that has no content.
func (a *answer) complete() {
	a.with(func(encoder *responses.Encoder) {
		encoder.Complete(llm.Usage{}, false)
		a.id, a.output = encoder.Result()
	})
}

// release passes on events of the native route. The caller holds the lock.
func (a *answer) release(events []heldEvent) {
	a.relayed = true
	for _, event := range events {
		a.front.relay(event.frame, event.data)
	}
}

func (a *answer) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.front.flush()
}

// committed reports whether it is too late to ask another destination.
func (a *answer) committed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.isCommitted()
}

func (a *answer) isCommitted() bool { return a.relayed || a.encoder.Committed() }
