package state

import (
	"errors"
	"os"
	"slices"
	"time"

	"opencodex/app/codex"
	"opencodex/app/wiring"
	"opencodex/internal/filestamp"
	"opencodex/proxy/catalog"
)

// rebuild makes a new view, and makes Codex's files agree with it. The caller holds the lock.
func (s *Store) rebuild() {
	if s.closed {
		return
	}
	old := s.View()
	v := s.build(s.inspector.Facts())
	if v.Live && v.Routing() && v.Codex.Rejection == "" {
		s.wire(v)
	} else {
		s.unwire(v)
	}

	v.PickerChanged = time.Now()
	if old != nil && old.Codex.Wired == v.Codex.Wired && samePicker(old.Catalog(), v.Catalog()) {
		v.PickerChanged = old.PickerChanged
	}
	v.CatalogChanged = time.Now()
	if old != nil && !v.Changed {
		v.CatalogChanged = old.CatalogChanged
	}
	s.publish(v)
	if v.Live {
		s.discover(neverAsked)
	}
}

func (s *Store) publish(v *View) {
	s.view.Store(v)
	if s.options.OnChange != nil {
		s.options.OnChange(v)
	}
}

func samePicker(a, b *catalog.Catalog) bool {
	return slices.EqualFunc(a.Rows, b.Rows, func(a, b *catalog.Row) bool { return a.Slug == b.Slug && a.Visible == b.Visible })
}

// unwire takes away wiring that nobody serves.
func (s *Store) unwire(v *View) {
	c := &v.Codex
	how := s.options.Leaving
	if !v.Routing() {
		how = wiring.Restore
	}
	if c.Settings.Wired || c.SettingsErr != nil || how == wiring.Restore {
		v.Changed, c.WireErr = wiring.Leave(c.Home, s.options.BaseURL, how)
	}
	if v.Changed {
		now, _ := c.Home.Read() // it was read a moment ago
		c.Settings.Held = now.Held
	}
}

// wire points Codex at us.
func (s *Store) wire(v *View) {
	c := &v.Codex
	c.WireErr = wiring.Rival(c.Settings, s.options.BaseURL)
	if c.WireErr != nil {
		return
	}
	if s.options.SecretURL {
		_ = os.Chmod(c.Home.ConfigPath(), 0o600) // a file that we create is private anyway
	}
	wanted := v.wiring(s.options.BaseURL)
	if v.writesCatalog() {
		wanted.Slugs = v.Catalog().WrittenSlugs()
		wanted.KeepCatalog = s.hasWritten(v.Catalog())
		if !wanted.KeepCatalog {
			wanted.Catalog = v.Catalog().Document().Bytes()
		}
	}
	v.Changed, c.WireErr = c.Home.Wire(wanted)
	v.catalogFile = filestamp.Of(c.Home.CatalogPath())
	stillWired := c.Settings.Wired && c.Settings.BaseURL == s.options.BaseURL && !errors.Is(c.WireErr, codex.ErrForeign)
	c.Wired = c.WireErr == nil || stillWired
	c.Settings.Held = c.Settings.Held && !c.Wired
	if c.Wired {
		v.memory.Keep(s.options.Dir, s.memory)
		s.memory = v.memory
	}
}

// hasWritten reports whether the last sync wrote the same catalog, and nobody has touched the file since.
func (s *Store) hasWritten(models *catalog.Catalog) bool {
	last := s.View()
	if last == nil || !last.writesCatalog() || last.catalogFile.Size == 0 {
		return false
	}
	return last.catalogUntouched() && last.Catalog().SameDocument(models)
}

// wiring returns all that the view wants of config.toml, but for the catalog.
func (v *View) wiring(baseURL string) codex.Wiring {
	w := codex.Wiring{
		BaseURL:        baseURL,
		WebSockets:     v.Snapshot.WebSockets,
		Routed:         v.Routed,
		SuppressV2Flag: v.Config.NeedsV1(),
		Roles:          v.ourRoles(),
		SubagentModel:  v.Codex.SubagentModel,
		SubagentEffort: string(v.Codex.SubagentEffort),
	}
	switch {
	case v.ownProvider():
		w.Provider = codex.ProviderSelected
	case v.memory.OwnProviderUsed:
		w.Provider = codex.ProviderKept
	}
	if v.routedOnly() {
		w.DefaultModel = v.Codex.DefaultModel
	}
	return w
}
