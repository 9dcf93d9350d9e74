package state

import "testing"

func TestOwnWritesNeedNoSecondSync(t *testing.T) {
	s := newScratch(t, `{}`)
	for edit, path := range map[string]string{
		`{"multiAgentMode":"v1"}`: s.options.Dir.Config(),
		`{broken`:                 s.options.Dir.Config(),
		`{"models":[]}`:           s.options.Codex.CatalogPath(),
	} {
		s.write(s.options.Dir.Config(), `{}`)
		_, _, err := s.Update(func(c *Change) error {
			c.Config.Mode = "v2"
			return nil
		})
		must(t, err)
		if !s.IsCurrent() {
			t.Error("the store took its own change for another's")
		}
		s.write(path, edit)
		if s.IsCurrent() {
			t.Errorf("the store missed %s in %s", edit, path)
		}
	}
}
