package activity

import (
	"time"

	"opencodex/app/api"
)

// changed returns the event to send once mu is released, unless it has to wait
// for the end of the gap.
func (s *Store) changed() []api.Event {
	if s.inGap || s.closed {
		s.unannounced = true
		return nil
	}
	s.inGap = true
	s.unannounced = false
	s.wakeAfter(eventGap)
	return []api.Event{{Type: api.ActivityChanged, RunningAgents: s.forest.running(time.Now())}}
}

func (s *Store) wakeAfter(d time.Duration) {
	if s.eventTimer == nil {
		s.eventTimer = time.AfterFunc(d, s.wake)
		return
	}
	s.eventTimer.Reset(d)
}

func (s *Store) wake() {
	s.mu.Lock()
	var events []api.Event
	due := s.unannounced || !s.inGap
	s.inGap = false
	if due {
		events = s.changed()
	} else if expiry := s.forest.nextExpiry(time.Now()); !expiry.IsZero() && !s.closed {
		s.wakeAfter(time.Until(expiry))
	}
	s.mu.Unlock()
	s.send(events)
}

func (s *Store) send(events []api.Event) {
	for _, event := range events {
		s.notify(event)
	}
}
