package activity

import (
	"net/http"
	"time"

	"opencodex/proxy/record"
)

// An errand is a search or a description that another model makes for an agent. The agent
// pays for it, but its model, its state and its error stay those of its own requests.

// The purposes of errands.
const (
	purposeSearch = "search"
	purposeVision = "vision"
)

func isErrand(r *record.Record) bool { return r.Purpose == purposeSearch || r.Purpose == purposeVision }

// admitErrand refuses quietly: the agent's own next request meets the same limit, and tells the user. It needs mu.
func (s *Store) admitErrand(a *agent, now time.Time) error {
	if stopper := a.stopper(); stopper != nil && !a.isRoot() {
		return stopper.stopNotice()
	}
	if refused := s.check(a, now); refused != nil {
		return refused
	}
	return nil
}

// spendingOf returns what one request adds to its agent.
func spendingOf(r *record.Record) spending {
	spent := spending{requests: 1, tokens: r.Usage(), cost: r.Cost()}
	switch {
	case r.Status != http.StatusOK:
	case r.Purpose == purposeSearch:
		spent.searches = 1
	case r.Purpose == purposeVision:
		spent.descriptions = 1
	}
	return spent
}
