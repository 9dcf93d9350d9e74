package combo

// seatsKept is how many of the latest threads are sure to be remembered.
const seatsKept = 2048

// sitter is one thread's use of one combo.
type sitter struct{ combo, thread string }

// seat names a target, so that it outlasts a change to the combo's order or weights.
type seat struct{ provider, model string }

func seatAt(t Target) seat { return seat{t.Provider, t.Model} }

// seats holds two generations. When the newer is full, the threads that were not
// heard from while it filled are forgotten. The zero value is ready.
type seats struct{ newer, older map[sitter]seat }

func (s *seats) get(who sitter) seat {
	if held, ok := s.newer[who]; ok {
		return held
	}
	return s.older[who]
}

func (s *seats) put(who sitter, where seat) {
	if s.newer == nil || len(s.newer) > seatsKept {
		s.older = s.newer
		s.newer = map[sitter]seat{}
	}
	s.newer[who] = where
}
