package activity

import (
	"database/sql"
	"errors"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

// withDisk runs use with the database to itself. If the file proves damaged, it
// is set aside and use runs once more.
func (s *Store) withDisk(use func() error) error {
	s.diskMu.Lock()
	defer s.diskMu.Unlock()
	err := use()
	if isDamage(err) {
		err = s.disk.setAside(err)
		if err == nil {
			err = use()
		}
	}
	if errors.Is(err, errNewerSchema) {
		s.mu.Lock()
		s.problem = err
		s.mu.Unlock()
	}
	return err
}

// flush writes whatever the database lacks. What fails is kept for next time.
func (s *Store) flush() error {
	err := s.withDisk(s.write)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.problem = err
	return err
}

// batch is what one transaction writes. The counts of its rows are increases,
// so that two processes can add to one tree.
type batch struct {
	records []*record.Record
	trees   map[*tree]treeRow
	agents  map[*agent]agentRow
}

func (s *Store) write() error {
	s.mu.Lock()
	s.cancelWrite()
	due := len(s.queue) > 0
	for _, t := range s.forest.trees {
		due = due || t.dirty
	}
	s.mu.Unlock()
	if !due {
		return nil
	}
	var b batch
	err := s.disk.update(func(tx *sql.Tx) error {
		// A tree's past is read first, so that it is not written over.
		if err := s.restoreIn(tx); err != nil {
			return err
		}
		b = s.takeBatch()
		if err := s.disk.prune(tx, len(b.records), time.Now()); err != nil {
			return err
		}
		if err := writeLog(tx, b.records); err != nil {
			return err
		}
		if err := writeUsage(tx, sumByDay(b.records, s.rolesOf(b.records))); err != nil {
			return err
		}
		return writeTrees(tx, b)
	})
	s.settle(b, err == nil)
	return err
}

func (s *Store) takeBatch() batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := batch{records: s.queue, trees: map[*tree]treeRow{}, agents: map[*agent]agentRow{}}
	s.queue = nil
	for _, t := range s.forest.trees {
		if !t.dirty || !t.restored {
			continue
		}
		row := t.treeRow
		row.total = t.total.minus(t.stored)
		b.trees[t] = row
		t.dirty = false
		for _, a := range t.agents {
			if a.dirty {
				row := a.agentRow
				row.spent = a.spent.minus(a.stored)
				if a.working > 0 && a.outcome != api.AgentStopped {
					row.outcome = api.Running // so that a successor counts it against the limit
				}
				b.agents[a] = row
				a.dirty = false
			}
		}
	}
	return b
}

// settle notes that a batch is stored, or puts it back.
func (s *Store) settle(b batch, written bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !written {
		s.queue = append(b.records, s.queue[:min(len(s.queue), maxQueued-len(b.records))]...)
		for t := range b.trees {
			t.dirty = true
		}
		for a := range b.agents {
			a.dirty = true
		}
		return
	}
	for t, row := range b.trees {
		t.stored = t.stored.plus(row.total)
	}
	s.today.noteStored(b.records)
	for a, row := range b.agents {
		a.stored = a.stored.plus(row.spent)
	}
	s.forest.trim(time.Now(), false)
}

// restore merges the database into the trees in memory.
func (s *Store) restore() error { return s.disk.read(s.restoreIn) }

func (s *Store) restoreIn(tx *sql.Tx) error {
	foreign, err := s.disk.changedElsewhere(tx)
	if err != nil {
		return err
	}
	if err := s.restoreToday(tx, foreign); err != nil {
		return err
	}
	var behind []*tree
	s.mu.Lock()
	for _, t := range s.forest.trees {
		t.stale = t.stale || foreign
		if t.stale || !t.restored {
			behind = append(behind, t)
		}
	}
	s.mu.Unlock()
	for _, t := range behind {
		row, agents, err := readTree(tx, t.root)
		if err != nil {
			return err
		}
		s.mu.Lock()
		if s.forest.trees[t.root] == t {
			s.forest.merge(t, row, agents)
		}
		s.mu.Unlock()
	}
	return nil
}

// load brings one stored tree into memory.
func (s *Store) load(root string) error {
	return s.disk.read(func(tx *sql.Tx) error {
		_, err := s.loadIn(tx, root)
		return err
	})
}

// loadIn returns how many agents the tree has in memory.
func (s *Store) loadIn(tx *sql.Tx, root string) (int, error) {
	size := func() int {
		if a := s.forest.threads[root]; a != nil {
			return len(a.tree.agents)
		}
		return 0
	}
	s.mu.Lock()
	n := size()
	s.mu.Unlock()
	if n > 0 {
		return n, nil
	}
	row, agents, err := readTree(tx, root)
	if err != nil || row.root == "" {
		return 0, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if size() == 0 {
		s.forest.merge(s.forest.plant(root, row.updated), row, agents)
	}
	return size(), nil
}

// loadRecent brings the most recent stored trees into memory, and reports whether there are more.
func (s *Store) loadRecent() (more bool, err error) {
	err = s.disk.read(func(tx *sql.Tx) error {
		if err := s.restoreIn(tx); err != nil {
			return err
		}
		roots, err := storedRoots(tx, 0, recentTrees)
		for agents := 0; err == nil && len(roots) > 0 && agents < recentAgents; roots = roots[1:] {
			var n int
			n, err = s.loadIn(tx, roots[0])
			agents += n
		}
		if err != nil {
			return err
		}
		more, err = hasOlderTrees(tx)
		return err
	})
	return more, err
}

// query reads the database once it holds all that End was given. If that cannot
// be written, what is already there can still be read.
func (s *Store) query(read func(*sql.Tx) error) error {
	_ = s.flush() // Problem reports a failure.
	return s.withDisk(func() error { return s.disk.read(read) })
}
