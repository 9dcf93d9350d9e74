package combo

import (
	"reflect"
	"slices"
	"sync"
)

// Rotations remembers whose turn it is in each round-robin combo, and which target
// each thread is on. It is safe for concurrent use, and the zero value is ready.
type Rotations struct {
	mu    sync.Mutex // guards the rest, and what they hold
	byID  map[string]*rotation
	seats seats
}

// rotation is a smooth weighted round-robin.
type rotation struct {
	config Config
	scores []int
	// current has had streak turns in a row.
	current, streak int
}

// Pick chooses among the ready targets of a combo, given by their places in it, of
// which there must be one. In a round-robin a thread keeps its target while that is
// ready, because its prompt cache is there. A request with no thread takes a turn.
func (r *Rotations) Pick(id string, config Config, thread string, ready []int) int {
	if config.Strategy != RoundRobin {
		return ready[0]
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if thread == "" {
		return r.takeTurn(id, config, ready)
	}
	sitter := sitter{combo: id, thread: thread}
	held := r.seats.get(sitter)
	var chosen int
	if i := slices.IndexFunc(ready, func(target int) bool { return seatAt(config.Targets[target]) == held }); i >= 0 {
		chosen = ready[i]
	} else {
		chosen = r.takeTurn(id, config, ready)
	}
	r.seats.put(sitter, seatAt(config.Targets[chosen]))
	return chosen
}

// takeTurn counts at the pick and not at the success, so that a fan-out is spread
// too. It starts afresh when the combo's settings change.
func (r *Rotations) takeTurn(id string, config Config, ready []int) int {
	if r.byID == nil {
		r.byID = map[string]*rotation{}
	}
	if known := r.byID[id]; known == nil || !reflect.DeepEqual(known.config, config) {
		r.byID[id] = &rotation{config: config, scores: make([]int, len(config.Targets))}
	}
	return r.byID[id].pick(ready)
}

func (r *rotation) pick(ready []int) int {
	if r.streak > 0 && r.streak < r.config.StickyLimit && slices.Contains(ready, r.current) {
		r.streak++
		return r.current
	}
	best := ready[0]
	total := 0
	for _, i := range ready {
		weight := max(1, r.config.Targets[i].Weight)
		r.scores[i] += weight
		total += weight
		if r.scores[i] > r.scores[best] {
			best = i
		}
	}
	r.scores[best] -= total
	r.current = best
	r.streak = 1
	return best
}
