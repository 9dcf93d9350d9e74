package state

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"opencodex/proxy/catalog"
	"opencodex/proxy/route"
)

// routedModels returns the providers' models and then the combos, except that
// those in modelPickerOrder come first. It also notes which combos can run.
func (v *View) routedModels() []catalog.Routed {
	var models []catalog.Routed
	for _, p := range v.Snapshot.Providers {
		offered := v.described[p.Name].models
		models = slices.Grow(models, len(offered)+len(v.Config.Combos))
		for _, model := range offered {
			models = append(models, v.withSettings(model))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(v.Config.Combos)) {
		model, err := v.describeCombo(id)
		if err != nil {
			v.omitCombo(id, err)
			continue
		}
		v.Snapshot.Combos[id] = v.Config.Combos[id]
		models = append(models, model)
	}
	if order := v.Config.ModelPickerOrder; len(order) > 0 {
		place := func(m catalog.Routed) uint {
			i := slices.IndexFunc(order, func(slug string) bool { return slug == m.Slug() || slug == m.Provider+"/"+m.ID })
			return uint(i) // -1, for a model that is absent, sorts last
		}
		slices.SortStableFunc(models, func(a, b catalog.Routed) int { return cmp.Compare(place(a), place(b)) })
	}
	return models
}

// omitCombo leaves a combo out, and keeps its name from falling to anyone else.
func (v *View) omitCombo(id string, cause error) {
	config := v.Config.Combos[id]
	v.OmittedCombos[id] = cause
	v.Snapshot.BrokenCombos[catalog.ComboProvider+"/"+id] = cause
	// An alias that was never confirmed as a native model's has never taken its place.
	if config.Alias != "" && (config.NativeAlias || !route.IsNativeName(config.Alias) && !v.isNative(config.Alias)) {
		v.Snapshot.BrokenCombos[config.Alias] = cause
	}
}

func (v *View) isNative(slug string) bool {
	return slices.ContainsFunc(v.Codex.Natives, func(r catalog.Row) bool { return r.Slug == slug })
}

// describeCombo promises what all of the targets that can be used can do.
func (v *View) describeCombo(id string) (catalog.Routed, error) {
	if err := v.Config.CheckCombo(id); err != nil {
		return catalog.Routed{}, err
	}
	config := v.Config.Combos[id]
	var members []catalog.Routed
	for _, target := range config.Targets {
		if p := v.Snapshot.Provider(target.Provider); p != nil && p.Usable() {
			members = append(members, v.withSettings(describe(p, target.Model)))
		} else if target.Provider == catalog.NativeProvider && !v.Config.NativeDisabled() {
			members = append(members, v.describeNative(target.Model))
		}
	}
	if len(members) == 0 {
		return catalog.Routed{}, errors.New("the provider of every target is disabled or unsupported")
	}
	model := catalog.Combine(members)
	model.ID = id
	model.Alias = config.Alias
	model.DisplayName = config.DisplayName
	model.DefaultEffort = config.DefaultEffort
	model.Images = model.Images && config.ImageInput != "disabled"
	if config.Alias != "" && !config.NativeAlias && v.isNative(config.Alias) {
		return model, fmt.Errorf("its alias %q is a native model; confirm that with nativeAlias", config.Alias)
	}
	return model, nil
}

func (v *View) describeNative(id string) catalog.Routed {
	for _, row := range v.Codex.Natives {
		if row.Slug == id {
			return catalog.Routed{Window: row.Window, Efforts: row.RealEfforts, Images: row.Images}
		}
	}
	return catalog.Routed{Images: true}
}
