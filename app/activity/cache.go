package activity

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/proxy/record"
)

const (
	// cacheLife is the least time for which providers keep a prompt, and minCachedTokens the most that any needs to keep one.
	cacheLife       = 5 * time.Minute
	minCachedTokens = 4096
	// missesToTell is how many misses in a row are no accident.
	missesToTell = 3
	// maxMissing is how many such threads are reported, for at most missingLasts after their last turn.
	maxMissing   = 5
	missingLasts = 24 * time.Hour
)

// cacheWatch follows whether a thread's turns read the turn before from a cache. It is not stored.
type cacheWatch struct {
	lastInput   int
	lastStarted time.Time
	misses      int
}

// note counts a miss only where a hit was to be had, and would have been worth something.
func (w *cacheWatch) note(r *record.Record) {
	last := r.Last()
	if r.Purpose != purposeTurn || r.Status != http.StatusOK || last.Estimated {
		return
	}
	free := last.Cost == cost.Sum{PricedTokens: last.Usage.Total()}
	couldHit := w.lastInput >= minCachedTokens && last.Usage.Input >= w.lastInput && r.Started.Sub(w.lastStarted) < cacheLife
	switch {
	case free || 2*last.Usage.CachedInput >= max(w.lastInput, 1):
		w.misses = 0
	case couldHit:
		w.misses++
	}
	w.lastInput = last.Usage.Input
	w.lastStarted = r.Started
}

// missing returns how many turns in a row have missed, once that is worth telling.
func (w *cacheWatch) missing() int {
	if w.misses < missesToTell {
		return 0
	}
	return w.misses
}

// missingCache returns the recent threads that keep missing the cache, the worst first.
func (s *Store) missingCache(now time.Time) (threads []api.CacheMisses) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.forest.threads {
		if a.cache.missing() > 0 && now.Sub(a.cache.lastStarted) < missingLasts {
			threads = append(threads, api.CacheMisses{ThreadID: a.thread, Model: a.servedModel, Misses: a.cache.missing()})
		}
	}
	slices.SortFunc(threads, func(a, b api.CacheMisses) int {
		return cmp.Or(cmp.Compare(b.Misses, a.Misses), cmp.Compare(a.ThreadID, b.ThreadID))
	})
	return threads[:min(len(threads), maxMissing)]
}
