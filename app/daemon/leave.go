package daemon

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/setting"
	"opencodex/app/wiring"
)

// stop is the API's way to end the service. If Codex would be left pointing at
// nothing, the service stays up and the caller hears why.
func (d *daemon) stop(how wiring.Leaving) error {
	if how == wiring.HandOver {
		if err := d.checkSuccessor(); err != nil {
			return err
		}
	}
	d.leaving.Lock()
	defer d.leaving.Unlock()
	if err := d.release(how, true); err != nil {
		return err
	}
	// So that whoever asked finds the state directory at rest.
	if d.load.idle() {
		_ = d.activity.Close() // a log that cannot be written does not fail a stop
	}
	d.end(nil)
	return nil
}

// withdraw ends the service whatever becomes of Codex, as after a signal.
func (d *daemon) withdraw(how wiring.Leaving) error {
	d.leaving.Lock()
	defer d.leaving.Unlock()
	return d.release(how, false)
}

func (d *daemon) leavingFor(cause error) wiring.Leaving {
	switch {
	case errors.Is(cause, ErrUpgraded):
		return wiring.HandOver
	case errors.Is(cause, context.Canceled), !d.store.View().Routing():
		return wiring.Restore
	}
	return wiring.Hold
}

// checkSuccessor reports what would keep another service from starting now.
func (d *daemon) checkSuccessor() error {
	if _, err := config.Load(d.Dir.Config()); err != nil {
		return err
	}
	return d.Dir.CheckWritable()
}

// release settles Codex's wiring, and gives up the port and the lock, so that a successor
// can start while our streams still run. With mayStay, a failure changes nothing.
func (d *daemon) release(how wiring.Leaving, mayStay bool) error {
	if d.withdrawn {
		return nil
	}
	if unlockState, err := d.Dir.LockState(context.Background()); err == nil {
		defer unlockState()
	}
	err := d.store.Close(func() error {
		_, err := wiring.Leave(d.Codex, d.runtime.URL(), how)
		return err
	})
	if err != nil && mayStay && d.codexPointsHere() {
		return err
	}
	_ = d.store.Close(nil) // with nothing to leave, it cannot fail
	d.withdrawn = true
	d.stopping.Store(true)
	d.activity.Flush() // the successor goes on from the trees as they are
	d.closeListeners()
	d.server.SetKeepAlivesEnabled(false)
	d.proxy.BeginDrain()
	d.unlock()
	if how == wiring.Restore {
		d.events.Publish(api.Event{Type: api.Stopping})
	}
	d.events.Close()
	if mayStay {
		return nil
	}
	return err
}

// codexPointsHere looks at the bare text, because the file may be what could not be parsed.
func (d *daemon) codexPointsHere() bool {
	text, _ := os.ReadFile(d.Codex.ConfigPath()) // Codex gets nothing from it either
	return bytes.Contains(text, []byte(d.runtime.URL()))
}

func (d *daemon) closeListeners() {
	for _, listener := range d.listeners {
		_ = listener.Close() // it is not used again
	}
}

func (d *daemon) drain() {
	ctx, cancel := context.WithTimeout(context.Background(), setting.Milliseconds(d.store.View().Config.ShutdownTimeoutMs))
	defer cancel()
	go func() {
		select {
		case <-d.Hurry:
			cancel()
		case <-ctx.Done():
		}
	}()
	notice := time.AfterFunc(time.Second, func() {
		slog.Info("waiting for running streams to finish (interrupt again to cut them)")
	})
	defer notice.Stop()
	_ = d.server.Shutdown(ctx) // what is left is cut below
	d.proxy.Drain(ctx)
	_ = d.server.Close() // its listeners are closed already
}
