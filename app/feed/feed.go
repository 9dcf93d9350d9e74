package feed

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"opencodex/app/api"
)

// restartTimeout is how long a crashed service has to come back before Codex is unwired.
const restartTimeout = 4 * time.Second

// Feed follows the service across restarts, without polling. Set its fields, and then Run it.
type Feed struct {
	Client *api.Client
	// WithModels loads the list of every model too, which only the window shows.
	WithModels bool
	// OnSnapshot gets each snapshot, in order.
	OnSnapshot func(Snapshot)
	// OnEvent gets each event as it comes.
	OnEvent func(api.Event)
	// OnMoney gets each change of cost and quota, with the alerts that the user has not had yet.
	OnMoney func(money api.Money, news []api.Alert)
	// OnGone is called when the service has been down for some seconds. Unasked means
	// that it was seen running, and did not say that it was stopping.
	OnGone func(unasked bool)

	// loading keeps an older snapshot from overtaking a newer one.
	loading sync.Mutex
	// gone outranks the answers of a service that is still stopping.
	gone atomic.Bool
	// holding means that a tree is held back, which any activity may end.
	holding atomic.Bool
	purse   purse
}

// Run follows the service until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	// A burst of events leads to one more load, not to one each.
	stale := make(chan struct{}, 1)
	markStale := func() {
		select {
		case stale <- struct{}{}:
		default:
		}
	}
	var loader sync.WaitGroup
	loader.Go(func() {
		for range stale {
			f.Refresh(ctx)
		}
	})
	var meantToRun atomic.Bool
	abandoned := time.AfterFunc(time.Hour, func() { f.OnGone(meantToRun.Load()) })
	abandoned.Stop()
	err := f.Client.Watch(ctx, func(event api.Event) {
		meantToRun.Store(event.Type != api.Stopping)
		if event.Type == api.Stopping {
			return
		}
		abandoned.Stop()
		f.gone.Store(false)
		if event.Type != api.ActivityChanged || f.holding.Load() {
			markStale()
		}
		f.OnEvent(event)
		if event.Money != nil {
			f.noteMoney(ctx, *event.Money)
		}
	}, func() {
		f.gone.Store(true)
		abandoned.Reset(restartTimeout)
		markStale()
	})
	abandoned.Stop()
	close(stale)
	loader.Wait()
	if ctx.Err() == nil {
		f.OnSnapshot(Snapshot{Phase: Unreadable, Err: err})
	}
}

// Refresh loads a snapshot now, and returns once OnSnapshot has had it.
func (f *Feed) Refresh(ctx context.Context) {
	f.loading.Lock()
	defer f.loading.Unlock()
	snapshot := Snapshot{Phase: Down}
	if !f.gone.Load() {
		snapshot = load(ctx, f.Client, f.WithModels)
	}
	if ctx.Err() == nil {
		f.holding.Store(len(snapshot.Limited) > 0)
		f.OnSnapshot(snapshot)
	}
}
