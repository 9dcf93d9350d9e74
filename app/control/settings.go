package control

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/rawjson"
)

// limitNoticeLasts is how long a tree that a limit holds back needs the user.
const limitNoticeLasts = time.Hour

// state answers from one View, so that no part of it is older than another.
func (a *API) state(r *http.Request) (api.State, error) {
	v, err := a.view()
	if err != nil {
		return api.State{}, err
	}
	s := api.State{
		Status:        a.statusOf(r, v),
		Settings:      settingsOf(v),
		Surface:       surfaceOf(v),
		CodexDefaults: codexDefaults(v),
		Available:     modelChoices(v),
		Excluded:      diagnose.Excluded(v),
		Providers:     a.providers(v),
		Roles:         a.roles(v).Roles,
		Teams:         teamsOf(v),
		Combos:        combosOf(v).Combos,
	}
	if v.Config.DelegationModel != "" {
		s.Verdict = diagnose.Check(a.withSpending(v), api.CheckQuery{Child: v.Config.DelegationModel})
	}
	trees := a.Activity.Agents().Trees
	s.RecentModels = recentModels(v, trees)
	for _, root := range trees {
		if root.Held() && time.Since(time.UnixMilli(root.UpdatedAt)) < limitNoticeLasts {
			root.Children = nil
			s.Limited = append(s.Limited, root)
		}
	}
	s.Money = a.money(v)
	if r.URL.Query().Get("models") == "true" {
		s.Models = a.models(v)
	}
	return s, nil
}

func settingsOf(v *state.View) setting.Values {
	values := v.Config.Values
	values.Proxy = withoutSecrets(values.Proxy)
	return values
}

// updateSettings takes any subset of config.json's keys.
func (a *API) updateSettings(r *http.Request) (changed api.Changed[setting.Values], err error) {
	fields, err := readFields(r)
	if err != nil {
		return changed, err
	}
	// What we showed with its password hidden must not replace the real address.
	if proxy := fields.Get("proxy"); proxy.Kind() == '"' && proxy.Text().String() == withoutSecrets(a.Store.View().Config.Proxy) {
		fields = fields.With("proxy", nil)
	}
	patch, err := config.NewPatch(fields)
	if err != nil {
		return changed, state.NewInvalid(err)
	}
	v, outcome, err := a.applyPatch(r, patch, nil)
	if err != nil {
		return changed, err
	}
	return api.Changed[setting.Values]{Outcome: outcome, Value: settingsOf(v)}, nil
}

// handleSettings serves the PUT of a route that is a view of the table of settings.
// Shown is what its GET gives, and answer what follows the outcome of a change.
func handleSettings[T, Out any](
	a *API, route api.SettingsRoute[T], shown func(*state.View) T, answer func(*state.View) Out,
) http.HandlerFunc {
	return handle(func(r *http.Request) (changed api.Changed[Out], err error) {
		fields, err := readFields(r)
		if err != nil {
			return changed, err
		}
		patch, err := patchOf(fields, route.Keys, shown(a.Store.View()))
		if err != nil {
			return changed, err
		}
		v, outcome, err := a.applyPatch(r, patch, nil)
		if err != nil {
			return changed, err
		}
		return api.Changed[Out]{Outcome: outcome, Value: answer(v)}, nil
	})
}

// patchOf turns a route's fields into the settings that they stand for.
func patchOf(fields rawjson.Object, keys map[string]string, shown any) (*config.Patch, error) {
	fields, err := withoutEchoes(fields, shown, func(name string) bool { return keys[name] != "" })
	if err != nil {
		return nil, err
	}
	patch := new(config.Patch)
	for _, field := range fields {
		row, known := setting.Find(keys[field.Name])
		if !known {
			return nil, refuse(http.StatusBadRequest, "%s is not a known field", field.Name)
		}
		if !field.Value.Present() && (row.Kind == setting.Switch || row.Kind == setting.Choice || row.Kind == setting.ModelList) {
			return nil, refuse(http.StatusBadRequest, "%s must be %s, not null", field.Name, row.Takes())
		}
		if err := patch.Set(row.Key, field.Name, field.Value); err != nil {
			return nil, state.NewInvalid(err)
		}
	}
	return patch, nil
}

type stateEdit = func(*state.Change) error

// applyPatch is how every plain setting changes. EditCodex, unless it is nil, changes
// Codex's own settings of the surface with them.
func (a *API) applyPatch(r *http.Request, patch *config.Patch, editCodex stateEdit) (*state.View, api.Outcome, error) {
	surface := editCodex != nil || patch.Has("multiAgentMode", "keepNativeChatGptOnV1", "plainV2Tasks")
	var related func(*state.View) []api.Problem
	if surface || patch.Has("injectionModel", "injectionEffort", "injectionPrompt", "multiAgentGuidanceEnabled",
		"syncCodexSubagentDefaults", "subagentModels", "subagentRoles", "subagentPolicy") {
		related = diagnose.Delegation
	}
	wasEnforced := false
	v, outcome, err := a.update(related, func(change *state.Change) error {
		old := *change.Config
		wasEnforced = old.Policy == setting.Enforce
		if err := change.Config.Apply(patch); err != nil {
			return err
		}
		if err := checkLenders(&old, change, patch); err != nil {
			return err
		}
		if err := checkStructures(&old, change, patch); err != nil || editCodex == nil {
			return err
		}
		return editCodex(change)
	})
	if err != nil {
		return nil, outcome, err
	}
	if surface {
		addSurfaceNotes(r, v, &outcome)
	}
	if wasEnforced && v.Config.Policy != setting.Enforce && !patch.Has("subagentPolicy") {
		outcome.Warnings = append(outcome.Warnings, "The policy is now suggest: enforce needs a delegation model.")
	}
	if patch.Get("injectionEffort").Present() && v.Config.DelegationModel == "" {
		outcome.Warnings = append(outcome.Warnings, "The effort was not kept: it belongs to the delegation model, and there is none.")
	}
	if patch.Get("subagentQuotaThreshold").Present() && v.Config.QuotaThreshold > 0 && !slices.ContainsFunc(v.Config.Fallback, v.Routed) {
		outcome.Warnings = append(outcome.Warnings, "The fallback has no routed model for sub-agents to move to; see `ocx agent fallback`.")
	}
	return v, outcome, nil
}

// checkStructures holds the providers, combos and models of a patch to the rules of their own routes.
func checkStructures(old *config.Config, change *state.Change, patch *config.Patch) error {
	next := change.Config
	for _, given := range patch.Get("providers").Object() {
		if p := next.Providers.Find(given.Name); p != nil {
			if err := checkPatchedProvider(old, change, p, given.Value.Object()); err != nil {
				return fmt.Errorf("providers.%s: %w", p.Name, err)
			}
		}
	}
	for id, combo := range next.Combos {
		untouched := reflect.DeepEqual(combo, old.Combos[id])
		if err := next.CheckCombo(id); err != nil && (!untouched || old.CheckCombo(id) == nil) {
			return fmt.Errorf("combos.%s: %w", id, err)
		}
	}
	for i, model := range next.CustomModels {
		if err := checkCustomModel(next, model); err != nil && patch.Has("customModels") {
			return fmt.Errorf("customModels[%d]: %v", i, err) //nolint:errorlint // a 400, whatever its own route answers
		}
	}
	return nil
}

func checkPatchedProvider(old *config.Config, change *state.Change, p *config.Provider, given rawjson.Object) error {
	if err := checkGivenCosts(p, given); err != nil {
		return err
	}
	key := given.Get("apiKey").Text().String()
	change.GivenKeys = append(change.GivenKeys, key)
	was := old.Providers.Find(p.Name)
	switch {
	case len(given.With("disabled", nil).With("modelCosts", nil)) == 0 && (was != nil || p.Name == catalog.NativeProvider):
		return nil // also one that cannot run may be disabled
	case was == nil || p.Name == catalog.NativeProvider:
		return checkNewProvider(change.Config, p)
	case key == was.APIKey && config.KeySource(key) == "keychain":
		key = ""
		given = given.With("apiKey", nil) // a reference that is copied from the file is not the key itself
	}
	if err := checkProvider(p, key); err != nil {
		return err
	}
	headers := given.Get("headers").Object()
	return checkMove(was.Completed(p.Name), p, given.Get("apiKey") != nil, func(header string) bool { return headers.Get(header) != nil })
}
