package retry

import (
	"context"
	"sync"
	"time"

	"opencodex/proxy/route"
)

// Limiters holds the queue in front of each provider. It is safe for concurrent
// use, and the zero value is ready.
type Limiters struct {
	mu     sync.Mutex // guards byName
	byName map[string]*Limiter
}

// For returns the queue of a destination's provider, which starts afresh when its
// limit, address or key changes.
func (l *Limiters) For(d route.Destination) *Limiter {
	slots := 0
	if !d.Native() {
		slots = d.Provider.Config.MaxConcurrency
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil {
		l.byName = map[string]*Limiter{}
	}
	limiter := l.byName[d.ProviderName()]
	if limiter == nil || cap(limiter.slots) != slots || limiter.account != accountOf(d) {
		limiter = &Limiter{account: accountOf(d), slots: make(chan struct{}, slots)}
		l.byName[d.ProviderName()] = limiter
	}
	return limiter
}

// Limiter is the queue in front of one provider.
type Limiter struct {
	account account
	// slots has no capacity if any number may run at once.
	slots chan struct{}

	mu sync.Mutex // guards the rest
	// nextTurn spaces out those who waited, so that they do not return as one burst.
	nextTurn time.Time
	served   int
}

// Enter waits until wait reports no more delay, and for a slot. Those who had to wait go
// on one at a time, spacing apart. Leave must follow, unless ctx ended.
func (l *Limiter) Enter(ctx context.Context, wait func() time.Duration, spacing time.Duration) error {
	for {
		// No slot is held meanwhile: the provider's other models may not have to wait.
		for delay := wait(); delay > 0; delay = wait() {
			if err := Pause(ctx, l.takeTurn(delay, spacing)); err != nil {
				return err
			}
		}
		if cap(l.slots) == 0 {
			return nil
		}
		select {
		case l.slots <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		if wait() == 0 {
			return nil
		}
		l.Leave(false)
	}
}

func (l *Limiter) takeTurn(delay, spacing time.Duration) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.nextTurn = l.nextTurn.Add(spacing)
	if earliest := time.Now().Add(delay); l.nextTurn.Before(earliest) {
		l.nextTurn = earliest
	}
	return time.Until(l.nextTurn)
}

// Leave gives the slot back.
func (l *Limiter) Leave(served bool) {
	if cap(l.slots) > 0 {
		<-l.slots
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if served {
		l.served++
	}
}

// ServedCount counts the answers that the provider has given.
func (l *Limiter) ServedCount() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.served
}

// Pause waits, unless ctx ends first.
func Pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
