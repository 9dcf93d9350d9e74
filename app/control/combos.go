package control

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/rawjson"
)

func comboOf(id string, c combo.Config) api.Combo {
	listed := api.Combo{
		ID: id, Model: c.Slug(id), Strategy: cmp.Or(c.Strategy, combo.Failover),
		StickyLimit: max(1, c.StickyLimit), ImageInput: cmp.Or(c.ImageInput, "auto"),
		DefaultEffort: api.Nullable(c.DefaultEffort), DisplayName: api.Nullable(c.DisplayName),
		Alias: api.Nullable(c.Alias), NativeAlias: c.NativeAlias,
	}
	for _, target := range c.Targets {
		target.Weight = max(1, target.Weight)
		target.Unknown = nil
		listed.Targets = append(listed.Targets, target)
	}
	return listed
}

func combosOf(v *state.View) (list api.Combos) {
	for _, id := range slices.Sorted(maps.Keys(v.Config.Combos)) {
		list.Combos = append(list.Combos, comboOf(id, v.Config.Combos[id]))
	}
	return list
}

func noSuchCombo(c *config.Config, id string) *api.Error {
	return refuse(http.StatusNotFound, "there is no combo %q; see `ocx combo list`.%s", id, nearestKey(id, c.Combos))
}

// comboBody refuses what the settings' own type would let pass unseen: a zero,
// which there means the default, and an unknown field.
type comboBody api.ComboUpdate

func (b *comboBody) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*api.ComboUpdate)(b), json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	for _, m := range rawjson.Value(b.Combo.Unknown).Object() {
		if m.Name != "id" && m.Name != "model" { // a listed combo may be sent back
			return refuse(http.StatusBadRequest, "combo.%s is not a known field", m.Name)
		}
	}
	fields := rawjson.Value(data).Object().Get("combo").Object()
	if string(fields.Get("stickyLimit")) == "0" {
		b.Combo.StickyLimit = -1
	}
	for i, target := range fields.Get("targets").Elements() {
		if unknown := rawjson.Value(b.Combo.Targets[i].Unknown).Object(); len(unknown) > 0 {
			return refuse(http.StatusBadRequest, "combo.targets.%d.%s is not a known field", i, unknown[0].Name)
		}
		if string(target.Object().Get("weight")) == "0" {
			b.Combo.Targets[i].Weight = -1
		}
	}
	return nil
}

func (a *API) setCombo(_ *http.Request, in comboBody) (api.ComboResult, error) {
	var notes []string
	v, out, err := a.update(nil, func(change *state.Change) (err error) {
		c := change.Config
		oldID := cmp.Or(in.RenameFrom, in.ID)
		old, existed := c.Combos[oldID]
		if _, taken := c.Combos[in.ID]; in.RenameFrom != "" && !existed {
			return noSuchCombo(c, in.RenameFrom)
		} else if taken && oldID != in.ID {
			return fmt.Errorf("id %q already belongs to another combo", in.ID)
		}
		notes, err = spellTargets(change.Before, in.Combo.Targets)
		if err != nil {
			return err
		}
		if c.Combos == nil {
			c.Combos = map[string]combo.Config{}
		}
		in.Combo.Unknown = old.Unknown
		delete(c.Combos, oldID)
		c.Combos[in.ID] = in.Combo
		if existed {
			followCombo(change, old.Slug(oldID), in.ID)
		}
		if oldID != in.ID {
			followCombo(change, combo.Config{}.Slug(oldID), in.ID) // that name works beside an alias
		}
		return c.CheckCombo(in.ID)
	})
	if err != nil {
		return api.ComboResult{}, err
	}
	out.Warnings = append(notes, out.Warnings...)
	listed := comboOf(in.ID, v.Config.Combos[in.ID])
	return api.ComboResult{Outcome: out, ID: in.ID, Model: listed.Model, Combo: &listed}, nil
}

// spellTargets gives each target its provider's own id, and notes unknown ones.
func spellTargets(v *state.View, targets []combo.Target) (notes []string, err error) {
	enabled := false
	for i, target := range targets {
		slug := target.Provider + "/" + target.Model
		if row := v.Catalog().Find(slug); row != nil && row.Provider == target.Provider {
			targets[i].Model = row.ID
		} else if len(slug) < 512 {
			notes = append(notes, fmt.Sprintf("The target %q is not in the catalog.%s", slug, diagnose.Suggestion(v, slug)))
		}
		p := v.Config.Providers.Find(target.Provider)
		enabled = enabled || p == nil || !p.Disabled
	}
	if !enabled && len(targets) > 0 {
		return nil, errors.New("targets must have at least one provider that is enabled")
	}
	return notes, nil
}

func (a *API) removeCombo(r *http.Request) (api.ComboResult, error) {
	id := r.URL.Query().Get("id")
	_, out, err := a.update(nil, func(change *state.Change) error {
		old, existed := change.Config.Combos[id]
		if id == "" {
			return errors.New("id must name the combo")
		} else if !existed {
			return noSuchCombo(change.Config, id)
		}
		// Without its combo, an alias could not be told from a native model.
		if slug := catalog.ComboProvider + "/" + id; old.Alias != "" && !old.NativeAlias && change.Before.Codex.Settings.Model == old.Alias {
			change.Codex.Model = &slug
		}
		delete(change.Config.Combos, id)
		return nil
	})
	return api.ComboResult{Outcome: out, ID: id}, err
}
