package state

import "opencodex/internal/filestamp"

// IsCurrent reports whether config.json and the catalog are as the view has them. The
// store writes both, so most news of a change to them is the echo of its own.
func (s *Store) IsCurrent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	v := s.View()
	return v.ConfigErr == nil && v.catalogUntouched() && v.Config.IsStoredAt(s.options.Dir.Config())
}

// catalogUntouched reports whether this sync wired Codex whole, and its catalog is still as it was left.
func (v *View) catalogUntouched() bool {
	return v.Codex.Wired && v.Codex.WireErr == nil && filestamp.Of(v.Codex.Home.CatalogPath()) == v.catalogFile
}
