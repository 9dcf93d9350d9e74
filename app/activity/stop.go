package activity

import (
	"errors"
	"fmt"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

// ErrStoppedAbove is wrapped by the error for continuing an agent whose ancestor is stopped.
var ErrStoppedAbove = errors.New("an agent above it is stopped")

// Stop ends the open requests of an agent and of its descendants, and refuses their
// later ones. A root itself goes on. It takes an id in any form, and returns it whole.
func (s *Store) Stop(id string) (thread string, err error) {
	return s.steer(id, func(target *agent, now time.Time) error {
		target.stopped = true
		target.touch(now)
		for _, a := range target.tree.agents {
			if a.isRoot() || !a.isUnder(target) || a != target && !a.underWay(now) {
				continue
			}
			a.outcome = api.AgentStopped
			a.retryUntil = time.Time{}
			a.touch(now)
			for _, interrupt := range a.interrupts {
				interrupt(target.stopNotice())
			}
		}
		return nil
	})
}

// Continue undoes the stops of an agent and of its descendants. On a root it lifts the
// tree's limits for good, unless a stop was all that held the tree.
func (s *Store) Continue(id string) (thread string, lifted bool, err error) {
	thread, err = s.steer(id, func(target *agent, now time.Time) error {
		t := target.tree
		if above := target.above().stopper(); above != nil {
			return fmt.Errorf("%w; run `ocx agent continue %s`", ErrStoppedAbove, api.ShortID(above.thread))
		}
		wasStopped := target.resume(now)
		if !target.isRoot() && !wasStopped {
			return fmt.Errorf("%w: %q is neither stopped nor the root of a tree; to lift its tree's limits, run `ocx agent continue %s`",
				ErrNoSuchAgent, id, api.ShortID(t.root))
		}
		lifted = target.isRoot() && (!wasStopped || t.limitReached != "")
		if lifted {
			t.lifted = true
			t.limitReached = ""
			t.dirty = true
		}
		return nil
	})
	return thread, lifted, err
}

// steer changes one agent under the lock, and stores the change at once.
func (s *Store) steer(id string, change func(*agent, time.Time) error) (string, error) {
	found, err := s.locate(id)
	if err != nil {
		return "", err
	}
	// Whether or not the disk answers, a tree in memory can be steered.
	_ = s.withDisk(func() error { return errors.Join(s.load(found.root), s.restore()) })
	s.mu.Lock()
	err = noSuchAgent(id)
	if a := s.forest.threads[found.thread]; a != nil {
		err = change(a, time.Now())
	}
	events := s.changed()
	s.mu.Unlock()
	_ = s.flush() // Problem reports a failure.
	s.send(events)
	return found.thread, err
}

// resume reports whether the agent or a descendant was stopped.
func (a *agent) resume(now time.Time) (wasStopped bool) {
	for _, member := range a.tree.agents {
		if !member.isUnder(a) || !member.stopped && member.outcome != api.AgentStopped {
			continue
		}
		wasStopped = true
		member.stopped = false
		if member.outcome == api.AgentStopped {
			member.outcome = api.Done
			member.errorCode = ""
		}
		member.touch(now)
	}
	return wasStopped
}

// above returns the agent's parent, the root if that is unknown, and nil for the root.
func (a *agent) above() *agent {
	if a.isRoot() {
		return nil
	}
	if parent := a.tree.agents[a.parent]; parent != nil {
		return parent
	}
	return a.tree.agents[a.tree.root]
}

// nearest returns the first agent that matches, from a, which may be nil, up to its root.
func (a *agent) nearest(matches func(*agent) bool) *agent {
	for range maxDepth {
		if a == nil || matches(a) {
			return a
		}
		a = a.above()
	}
	// Parents that form a cycle still hang from the root.
	if a != nil && matches(a.tree.agents[a.tree.root]) {
		return a.tree.agents[a.tree.root]
	}
	return nil
}

// isUnder reports whether a is top or one of its descendants.
func (a *agent) isUnder(top *agent) bool {
	return a.nearest(func(other *agent) bool { return other == top }) != nil
}

// stopper returns the nearest stopped agent from a upwards, or nil.
func (a *agent) stopper() *agent {
	return a.nearest(func(other *agent) bool { return other.stopped })
}

// stopNotice is what the parent of a stopped agent reads.
func (a *agent) stopNotice() record.Stopped {
	return record.Stopped("The user stopped this sub-agent through opencodex. Do not start its work again unless they ask. " +
		"To undo that, they can run: ocx agent continue " + api.ShortID(a.thread))
}

// refuseIfStopped returns the error for a request of a stopped agent, and otherwise nil.
func (a *agent) refuseIfStopped(r *record.Record, now time.Time) error {
	stopper := a.stopper()
	if stopper == nil || a.isRoot() {
		return nil
	}
	a.describe(r)
	a.touch(now)
	a.refused = append(a.refused, r.ID)
	a.outcome = api.AgentStopped
	return stopper.stopNotice()
}

// allowInterrupt keeps the means to end an admitted request.
func (a *agent) allowInterrupt(r *record.Record) {
	if r.Interrupt == nil {
		return
	}
	if a.interrupts == nil {
		a.interrupts = map[string]func(error){}
	}
	a.interrupts[r.ID] = r.Interrupt
}
