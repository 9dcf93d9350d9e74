package activity

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opencodex/app/api"
)

// ErrNoSuchAgent is wrapped by the error for an id that names no agent.
var ErrNoSuchAgent = errors.New("no such agent")

func noSuchAgent(id string) error {
	return fmt.Errorf("%w: threadId must be an id that `ocx agent tree` shows, not %q", ErrNoSuchAgent, id)
}

// place is where an agent is.
type place struct{ thread, root string }

// locate finds an agent by its whole id, its short id, or a prefix that no other id has.
func (s *Store) locate(id string) (place, error) {
	if id == "" {
		return place{}, noSuchAgent(id)
	}
	roots := map[string]string{}
	s.mu.Lock()
	for thread, a := range s.forest.threads {
		if strings.HasPrefix(thread, id) || api.ShortID(thread) == id {
			roots[thread] = a.tree.root
		}
	}
	s.mu.Unlock()
	if roots[id] == "" {
		read := func(tx *sql.Tx) error { return readPlaces(tx, id, roots) }
		_ = s.withDisk(func() error { return s.disk.read(read) }) // without the disk there is still what memory holds
	}
	threads := slices.Sorted(maps.Keys(roots))
	switch {
	case roots[id] != "":
		return place{id, roots[id]}, nil
	case len(threads) == 1:
		return place{threads[0], roots[threads[0]]}, nil
	case len(threads) == 0:
		return place{}, noSuchAgent(id)
	}
	return place{}, fmt.Errorf("%w: %q fits more than one agent, such as %s and %s; give more of the id, or the short one that ends it",
		ErrBadQuery, id, threads[0], threads[1])
}

// readPlaces adds the roots of a few stored agents that an id may stand for.
func readPlaces(tx *sql.Tx, id string, roots map[string]string) error {
	var found place
	fields := []any{&found.thread, &found.root}
	collect := func() { roots[found.thread] = found.root }
	const byPrefix = `SELECT thread, root FROM agents WHERE thread >= ?1 AND thread < ?1 || char(0x10FFFF) ORDER BY thread LIMIT 3`
	if err := each(tx, fields, collect, byPrefix, id); err != nil || len([]rune(id)) != api.ShortIDLength {
		return err
	}
	return each(tx, fields, collect, `SELECT thread, root FROM agents WHERE substr(thread, -length(?1)) = ?1 LIMIT 3`, id)
}

// WholeID returns the id that a short one or a prefix stands for. One that fits no agent stays as it is.
func (s *Store) WholeID(id string) (string, error) {
	found, err := s.locate(id)
	if errors.Is(err, ErrNoSuchAgent) {
		return id, nil
	}
	return found.thread, err
}
