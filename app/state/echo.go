package state

import "opencodex/internal/filestamp"

// IsCurrent reports whether config.json and the catalog are as the view has them. The
// store writes both, so most news of a change to them is the echo of its own.
func (s *Store) IsCurrent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.View()
	if v.ConfigErr != nil || !v.Codex.Wired || v.Codex.WireErr != nil {
		return false
	}
	return filestamp.Of(s.options.Codex.CatalogPath()) == v.catalogFile && v.Config.IsStoredAt(s.options.Dir.Config())
}
