package activity

import (
	"cmp"

	"opencodex/proxy/record"
)

// defaultRole is Codex's name for the role of a child that was given none.
const defaultRole = "default"

// RoleFinder returns the roles of some threads, as far as Codex knows them.
type RoleFinder func(threads []string) map[string]string

// SetRoleFinder says how to learn a child's role, which no request names.
func (s *Store) SetRoleFinder(find RoleFinder) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.findRoles = find
}

// rolesOf returns the role of each child among the records. It asks only about those
// that it has not met, and may wait for Codex's files.
func (s *Store) rolesOf(records []*record.Record) map[string]string {
	roles := map[string]string{}
	var unmet []string
	s.mu.Lock()
	find := s.findRoles
	for _, r := range records {
		if _, listed := roles[r.ThreadID]; listed || !r.Child {
			continue
		}
		roles[r.ThreadID] = ""
		if a := s.forest.threads[r.ThreadID]; a != nil && a.role != "" {
			roles[r.ThreadID] = a.role
		} else {
			unmet = append(unmet, r.ThreadID)
		}
	}
	s.mu.Unlock()
	if find == nil || len(unmet) == 0 {
		return roles
	}
	found := find(unmet)
	s.mu.Lock()
	defer s.mu.Unlock()
	for thread, role := range found {
		roles[thread] = record.Clip(cmp.Or(role, defaultRole))
		if a := s.forest.threads[thread]; a != nil {
			a.role = roles[thread]
		}
	}
	return roles
}
