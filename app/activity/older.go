package activity

import (
	"database/sql"
	"time"

	"opencodex/app/api"
)

// failureCounts is how long a sub-agent's failure is news.
const failureCounts = time.Hour

// FailedAgents counts the sub-agents whose work has lately ended in a failure.
func (s *Store) FailedAgents() (n int) {
	since := time.Now().Add(-failureCounts).UnixMilli()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.forest.threads {
		if a.outcome == api.Failed && a.working == 0 && a.updated >= since && !a.isRoot() {
			n++
		}
	}
	return n
}

// OlderAgents returns the stored trees that come after so many of the most recent.
// They stay out of memory, which is for the trees that may still be at work.
func (s *Store) OlderAgents(offset int) (api.Agents, error) {
	var older forest
	var more bool
	err := s.query(func(tx *sql.Tx) error {
		older = newForest()
		roots, err := storedRoots(tx, offset, recentTrees+1)
		if err != nil {
			return err
		}
		more = len(roots) > recentTrees
		for _, root := range roots[:min(len(roots), recentTrees)] {
			row, agents, err := readTree(tx, root)
			if err != nil {
				return err
			}
			older.merge(older.plant(root, row.updated), row, agents)
		}
		return nil
	})
	agents := older.view(time.Now())
	agents.More = more
	return agents, err
}

// hasOlderTrees reports whether the database has more than the recent ones.
func hasOlderTrees(tx *sql.Tx) (bool, error) {
	roots, err := storedRoots(tx, recentTrees, 1)
	return len(roots) > 0, err
}
