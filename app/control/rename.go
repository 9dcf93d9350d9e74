package control

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"opencodex/app/config"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
)

// renameProvider carries the new name into every setting that has the old.
func renameProvider(change *state.Change, p *config.Provider, name string) error {
	c := change.Config
	old := p.Name
	switch {
	case old == catalog.NativeProvider:
		return errors.New("openai is the native route, and keeps its name")
	case c.Providers.Find(name) != nil:
		return refuse(http.StatusConflict, "a provider %q already exists; choose another name", name)
	}
	p.Config = p.Completed(old) // a preset's name no longer fills these in
	keyless := p.Config
	keyless.APIKey = ""
	if err := checkNewProvider(c, &config.Provider{Name: name, Config: keyless}); err != nil {
		return err
	}
	preset := provider.New(old, p.Config, nil, nil).Preset()
	if preset.ID != "" && preset.ID != provider.New(name, p.Config, nil, nil).Preset().ID {
		return fmt.Errorf("only its name says that %s is %s, whose ways opencodex knows, so it cannot be renamed", old, preset.Name)
	}
	c.RenameProvider(old, name)
	if id, isItsModel := strings.CutPrefix(change.Before.Codex.Settings.Model, old+"/"); isItsModel {
		change.Codex.Model = new(name + "/" + id)
		change.Codex.ModelRouted = true
	}
	return nil
}

// followCombo has every setting that knew a combo by an old name use its present one.
func followCombo(change *state.Change, old, id string) {
	now := change.Config.Combos[id]
	slug := now.Slug(id)
	if slug == old {
		return
	}
	change.Config.RenameModel(old, slug)
	if change.Before.Codex.Settings.Model == old {
		change.Codex.Model = &slug
		change.Codex.ModelRouted = !now.NativeAlias
	}
}
