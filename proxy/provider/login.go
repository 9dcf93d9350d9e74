package provider

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"opencodex/proxy/llm"
)

const (
	// renewalTimeout leaves time to touch a security key.
	renewalTimeout = time.Minute
	// expiryMargin lets a request arrive before its credentials end.
	expiryMargin = 2 * time.Minute
)

// refusals is part of each login's version.
var refusals atomic.Int64

// RenewLogins has the next request fetch its credentials afresh. A cloud has refused
// some, and the user may have signed in again in a way that no file shows.
func RenewLogins() { refusals.Add(1) }

// Logins keeps each login's credentials while they last. Agents that need them at once
// share one renewal, and a failure is not kept. The zero value is ready.
type Logins[T any] struct {
	renewals singleflight.Group
	held     sync.Map // of heldLogin[T], by name
}

type heldLogin[T any] struct {
	credentials T
	version     string
	until       time.Time
}

// Renewal fetches a login's credentials, and says when they end.
type Renewal[T any] func(context.Context) (T, time.Time, error)

// Get returns the credentials of a login. Those of another version, such as an earlier state of its file, are not used.
func (l *Logins[T]) Get(ctx context.Context, name, version string, renew Renewal[T]) (T, error) {
	version += strconv.FormatInt(refusals.Load(), 10)
	stored, _ := l.held.Load(name)
	if held, ok := stored.(heldLogin[T]); ok && held.version == version && time.Now().Before(held.until) {
		return held.credentials, nil
	}
	done := l.renewals.DoChan(name+"\n"+version, func() (any, error) {
		// Others wait for it too, so it outlives the request that began it.
		shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewalTimeout)
		defer cancel()
		credentials, expires, err := renew(shared)
		if err == nil {
			// By the wall clock, because the monotonic one stops while a laptop sleeps.
			l.held.Store(name, heldLogin[T]{credentials, version, expires.Add(-expiryMargin).Round(0)})
		}
		return credentials, err
	})
	select {
	case result := <-done:
		credentials, _ := result.Val.(T)
		return credentials, result.Err
	case <-ctx.Done():
		var none T
		return none, llm.Errorf(llm.Unavailable, "its credentials did not come in time")
	}
}
