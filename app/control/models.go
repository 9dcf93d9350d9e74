package control

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
)

func (a *API) models(v *state.View) []api.Model {
	if v.Live {
		a.Store.Discover(setting.Milliseconds(v.Config.ModelCacheTTLMs))
	}
	byProvider := map[string][]api.Model{}
	order := []string{}
	for _, row := range v.Catalog().Rows {
		if !row.Disabled && !v.Catalog().Listed(row) {
			continue // Codex itself hides it from this user
		}
		m := api.Model{
			Provider: row.Provider, ID: row.ID, Slug: row.Slug, DisplayName: row.DisplayName, Disabled: row.Disabled, Native: row.Native(),
			Custom:  customIndex(v.Config, row.Provider+"/"+row.ID) >= 0,
			Default: row.Slug == v.Codex.DefaultModel, Surface: diagnose.Surface(v, row),
			ContextWindow: row.Window, RealContextWindow: row.RealWindow, Efforts: names(row.Efforts), InputModalities: []string{"text"},
		}
		if !row.Native() {
			m.ContextCap = v.Config.ContextCaps[row.Provider]
			m.ContextCapped = row.Window < cmp.Or(row.RealWindow, catalog.UnknownWindow)
		}
		if row.Images {
			m.InputModalities = append(m.InputModalities, "image")
		}
		if byProvider[row.Provider] == nil {
			order = append(order, row.Provider)
		}
		byProvider[row.Provider] = append(byProvider[row.Provider], m)
	}
	var models []api.Model
	for _, name := range order {
		models = append(models, byProvider[name]...)
	}
	return models
}

func (a *API) setVisibility(_ *http.Request, in api.Visibility) (api.VisibilityResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) error {
		rows, err := visibilityTargets(change.Before, in)
		c := change.Config
		models := change.Before.Catalog()
		c.DisabledModels = slices.DeleteFunc(c.DisabledModels, func(slug string) bool { return rows[models.Find(slug)] })
		for _, row := range models.Rows {
			if rows[row] && !in.Enabled.Value {
				c.DisabledModels = append(c.DisabledModels, row.Slug)
			}
		}
		return err
	})
	if err != nil {
		return api.VisibilityResult{}, err
	}
	return api.VisibilityResult{
		Outcome:  out,
		Scope:    in.Scope,
		Provider: in.Provider,
		Enabled:  &in.Enabled.Value,
		Disabled: v.Config.DisabledModels,
	}, nil
}

func visibilityTargets(v *state.View, in api.Visibility) (map[*catalog.Row]bool, error) {
	switch {
	case in.Scope != "models" && in.Scope != "provider":
		return nil, fmt.Errorf("scope must be models or provider, not %q", in.Scope)
	case !in.Enabled.Present || in.Enabled.Null:
		return nil, errors.New("enabled must be true or false")
	case in.Provider != catalog.NativeProvider && in.Provider != catalog.ComboProvider && v.Snapshot.Provider(in.Provider) == nil:
		return nil, errors.New(noSuchProvider(v.Config, in.Provider).Message)
	case in.Scope == "models" && len(in.Targets) == 0:
		return nil, errors.New("targets must name at least one model")
	}
	rows := map[*catalog.Row]bool{}
	for _, row := range v.Catalog().Rows {
		if in.Scope == "provider" && row.Provider == in.Provider && (row.Visible || row.Disabled) {
			rows[row] = true
		}
	}
	for _, target := range in.Targets {
		slug := in.Provider + "/" + target.ID
		rows[v.Catalog().Find(slug)] = true
		if rows[nil] {
			return nil, fmt.Errorf("targets: there is no model %q.%s", slug, diagnose.Suggestion(v, slug))
		}
	}
	return rows, nil
}

// modelList returns the names of a list that must be given.
func modelList(list api.Field[[]string]) ([]string, error) {
	if !list.Present || list.Null {
		return nil, errors.New("models must be a list of model names")
	}
	return setting.CleanModels("models", list.Value)
}

func (a *API) setDisabled(_ *http.Request, in api.ModelList) (api.VisibilityResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) (err error) {
		change.Config.DisabledModels, err = modelList(in.Models)
		return err
	})
	if err != nil {
		return api.VisibilityResult{}, err
	}
	return api.VisibilityResult{Outcome: out, Disabled: v.Config.DisabledModels}, nil
}

func customIndex(c *config.Config, id string) int {
	return slices.IndexFunc(c.CustomModels, func(m config.CustomModel) bool { return m.ID == id || m.Provider+"/"+m.ModelID == id })
}

func (a *API) addModel(_ *http.Request, in api.CustomModel) (api.Outcome, error) {
	_, out, err := a.update(nil, func(change *state.Change) error {
		c := change.Config
		id := in.Provider + "/" + in.ModelID
		if customIndex(c, id) < 0 {
			c.CustomModels = append(c.CustomModels, config.CustomModel{ID: id, Provider: in.Provider, ModelID: in.ModelID})
		}
		model := &c.CustomModels[customIndex(c, id)]
		model.DisplayName = in.DisplayName
		model.ContextWindow = in.ContextWindow
		return checkCustomModel(c, *model)
	})
	return out, err
}

func checkCustomModel(c *config.Config, model config.CustomModel) error {
	if c.Providers.Routed().Find(model.Provider) == nil {
		return noSuchProvider(c, model.Provider)
	}
	return cmp.Or(
		setting.CheckModel("modelId", model.ModelID),
		setting.CheckModel("displayName", cmp.Or(model.DisplayName, "-")),
		setting.CheckRange("contextWindow", model.ContextWindow, 0, setting.MaxTokens),
	)
}

func (a *API) removeModel(r *http.Request) (api.Outcome, error) {
	_, out, err := a.update(nil, func(change *state.Change) error {
		id := r.URL.Query().Get("id")
		if row := change.Before.Catalog().Find(id); row != nil {
			id = row.Provider + "/" + row.ID
		}
		i := customIndex(change.Config, id)
		if i < 0 {
			return refuse(http.StatusNotFound, "no model %q was added by hand; see `ocx models list-custom`", id)
		}
		change.Config.CustomModels = slices.Delete(change.Config.CustomModels, i, i+1)
		return nil
	})
	return out, err
}

func contextCapsOf(v *state.View) api.ContextCaps {
	caps := maps.Clone(v.Config.ContextCaps)
	maps.DeleteFunc(caps, func(name string, _ int) bool { return v.Snapshot.Provider(name) == nil })
	return api.ContextCaps{Cap: setting.DefaultContextCap, Value: v.Config.ContextCap, Caps: caps}
}

func (a *API) updateContextCaps(r *http.Request) (changed api.Changed[api.ContextCaps], err error) {
	fields, err := readFields(r)
	if err != nil {
		return changed, err
	}
	fields, err = withoutEchoes(fields, contextCapsOf(a.Store.View()), func(name string) bool { return name == "value" })
	if err != nil {
		return changed, err
	}
	var in api.ContextCapsUpdate
	if err := decodeFields(fields, &in); err != nil {
		return changed, err
	}
	v, out, err := a.update(nil, func(change *state.Change) error {
		c := change.Config
		if err := checkContextCaps(c, in); err != nil {
			return err
		}
		if c.ContextCaps == nil {
			c.ContextCaps = map[string]int{}
		}
		if in.Value.Present {
			c.ContextCap = cmp.Or(int(in.Value.Value), setting.DefaultContextCap)
			for name := range c.ContextCaps {
				c.ContextCaps[name] = c.ContextCap
			}
		}
		for _, p := range c.Providers.Routed() {
			// Beside a value, setAll asks only that the entries follow it, as they always do.
			switch all := in.SetAll.Present && !in.Value.Present; {
			case all && in.SetAll.Value, p.Name == in.Provider.Value && in.Enabled.Value:
				c.ContextCaps[p.Name] = c.ContextCap
			case all, p.Name == in.Provider.Value:
				delete(c.ContextCaps, p.Name)
			}
		}
		return nil
	})
	if err != nil {
		return changed, err
	}
	return api.Changed[api.ContextCaps]{Outcome: out, Value: contextCapsOf(v)}, nil
}

func checkContextCaps(c *config.Config, in api.ContextCapsUpdate) error {
	switch {
	case in.Value.Present && !in.Value.Null && (in.Value.Value < 1 || in.Value.Value > setting.MaxTokens):
		return fmt.Errorf("value must be a number of tokens from 1 to %d", setting.MaxTokens)
	case in.Provider.Present != in.Enabled.Present, in.Provider.Present && in.SetAll.Present:
		return errors.New("provider and enabled go together, and not with setAll")
	case in.Provider.Value == catalog.NativeProvider:
		return errors.New("provider must be a routed one: native models always keep their real windows")
	case in.Provider.Present && c.Providers.Find(in.Provider.Value) == nil:
		return noSuchProvider(c, in.Provider.Value)
	}
	return cmp.Or(notNull("enabled", in.Enabled, trueOrFalse), notNull("setAll", in.SetAll, trueOrFalse))
}
