package control

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/subagent"
)

const (
	newThreadsNote = "The change applies to new Codex threads; open ones keep their surface."
	maxThreadLimit = 10_000
)

func surfaceOf(v *state.View) api.Surface {
	s := api.Surface{
		Mode: api.Mode(v.Config.CurrentMode()), KeepNativeOnV1: v.Config.KeepNativeOnV1, OverriddenPins: diagnose.OverriddenPins(v),
		Enabled: diagnose.Flag(v) || v.Codex.Settings.V2Flag && !v.Codex.Wired,
	}
	if limit := v.Codex.Settings.ThreadLimit; limit > 0 {
		s.ThreadLimit = &limit
	}
	return s
}

func (a *API) updateSurface(r *http.Request, in api.SurfaceUpdate) (api.SurfaceResult, error) {
	v, out, err := a.update(diagnose.Delegation, func(change *state.Change) (err error) {
		c := change.Config
		if in.Mode.Present {
			if c.Mode, err = config.ParseMode(string(in.Mode.Value)); c.Mode == catalog.Base {
				c.Mode = ""
			}
		}
		in.KeepNativeOnV1.Apply(&c.KeepNativeOnV1)
		if in.Enabled.Present {
			change.Codex.V2Flag = &in.Enabled.Value
		}
		if in.Enabled.Value && c.NeedsV1() {
			err = cmp.Or(err, errors.New("enabled must be false while the mode is v1 or keepNativeChatGptOnV1 holds: the flag would override their v1 pins"))
		}
		if in.ThreadLimit.Present {
			change.Codex.ThreadLimit = &in.ThreadLimit.Value
		}
		if in.ThreadLimit.Present && !in.ThreadLimit.Null {
			err = cmp.Or(err, config.CheckRange("maxConcurrentThreadsPerSession", in.ThreadLimit.Value, 1, maxThreadLimit))
		}
		return cmp.Or(err, notNull("enabled", in.Enabled, trueOrFalse), notNull("keepNativeChatGptOnV1", in.KeepNativeOnV1, trueOrFalse))
	})
	if err != nil {
		return api.SurfaceResult{}, err
	}
	out.Warnings = slices.Insert(out.Warnings, 0, newThreadsNote)
	if !v.Codex.ListsModels {
		for _, stale := range staleServers(r, v) {
			out.Problems, out.Warnings = append(out.Problems, stale), append(out.Warnings, stale.Message)
		}
	}
	return api.SurfaceResult{Outcome: out, Surface: surfaceOf(v)}, nil
}

func delegationOf(v *state.View) api.Delegation {
	c := v.Config
	d := api.Delegation{
		Model: api.Nullable(c.InjectionModel), Effort: api.Nullable(c.InjectionEffort), Prompt: api.Nullable(c.InjectionPrompt),
		Guidance: config.On(c.Guidance), SyncDefaults: c.SyncDefaults && c.InjectionModel != "",
	}
	if own := v.Codex.Settings; v.OwnAgentDefaults() {
		d.Defaults = api.AgentDefaults{Model: api.Nullable(own.SubagentModel), Effort: api.Nullable(own.SubagentEffort), Owner: "user"}
	} else if v.Codex.Wired && v.Codex.SubagentModel != "" {
		d.Defaults = api.AgentDefaults{Model: api.Nullable(v.Codex.SubagentModel), Effort: api.Nullable(v.Codex.SubagentEffort), Owner: "opencodex"}
	}
	return d
}

func delegationChoices(v *state.View) api.DelegationChoices {
	choices := api.DelegationChoices{Delegation: delegationOf(v), Efforts: names(effort.Ladder())}
	for _, row := range v.Catalog().Rows {
		if v.Catalog().Listed(row) {
			choices.Available = append(choices.Available, api.ModelChoice{Provider: row.Provider, Model: row.ID, Slug: row.Slug})
		}
	}
	return choices
}

func (a *API) updateDelegation(_ *http.Request, in api.DelegationUpdate) (api.DelegationResult, error) {
	v, out, err := a.update(diagnose.Delegation, func(change *state.Change) error {
		c := change.Config
		err := cmp.Or(config.CheckEffort("effort", effort.Level(in.Effort.Value)),
			notNull("multiAgentGuidanceEnabled", in.Guidance, trueOrFalse), notNull("syncCodexSubagentDefaults", in.SyncDefaults, trueOrFalse))
		if in.Model.Value != "" {
			in.Model.Value = strings.TrimSpace(in.Model.Value)
			err = cmp.Or(err, config.CheckModel("model", in.Model.Value))
		}
		if in.Prompt.Value != "" && strings.TrimSpace(in.Prompt.Value) == "" {
			err = cmp.Or(err, errors.New("prompt must hold some text, or be null for the built-in guidance"))
		}
		in.Model.Apply(&c.InjectionModel)
		in.Effort.Apply((*string)(&c.InjectionEffort))
		in.Prompt.Apply(&c.InjectionPrompt)
		in.SyncDefaults.Apply(&c.SyncDefaults)
		if in.Guidance.Present {
			c.Guidance = config.Switch(in.Guidance.Value)
		}
		if c.InjectionModel == "" {
			if c.InjectionEffort, c.SyncDefaults = "", false; in.SyncDefaults.Value {
				err = cmp.Or(err, errors.New("syncCodexSubagentDefaults needs a model; set model too"))
			}
		}
		return err
	})
	if err != nil {
		return api.DelegationResult{}, err
	}
	if in.Effort.Value != "" && v.Config.InjectionModel == "" {
		out.Warnings = append(out.Warnings, "The effort was not kept: it belongs to the delegation model, and there is none.")
	}
	return api.DelegationResult{Outcome: out, Delegation: delegationOf(v)}, nil
}

func (a *API) preview(_ *http.Request, in api.PreviewRequest) (api.Preview, error) {
	v := a.Store.View()
	settings := v.Snapshot.Delegation
	settings.Prompt = in.Prompt
	guidance := diagnose.Guidance(v, settings)
	return api.Preview{Guidance: guidance, Length: subagent.Length(guidance), Budget: subagent.Budget}, nil
}

// available returns the slugs that can be chosen, and those that already are.
func available(v *state.View, chosen []string) (slugs []string) {
	for _, row := range v.Catalog().Rows {
		if v.Catalog().Listed(row) {
			slugs = append(slugs, row.Slug)
		}
	}
	for _, slug := range chosen {
		if !slices.Contains(slugs, slug) {
			slugs = append(slugs, slug)
		}
	}
	return slugs
}

func rosterOf(v *state.View) api.Roster {
	return api.Roster{Chosen: v.Config.Roster, Available: available(v, v.Config.Roster), Excluded: diagnose.Excluded(v)}
}

// modelList trims the names, and refuses a bad or a repeated one.
func modelList(list api.Field[[]string]) ([]string, error) {
	if !list.Present || list.Null {
		return nil, errors.New("models must be a list of model names")
	}
	slugs, seen := make([]string, len(list.Value)), map[string]bool{}
	for i, name := range list.Value {
		slugs[i] = strings.TrimSpace(name)
		err := config.CheckModel(fmt.Sprintf("models[%d]", i), slugs[i])
		if seen[slugs[i]] {
			err = fmt.Errorf("models names %q twice", name)
		}
		if seen[slugs[i]] = true; err != nil {
			return nil, &api.Error{Status: http.StatusBadRequest, Message: err.Error(), Index: &i, Value: &name}
		}
	}
	return slugs, nil
}

func (a *API) setRoster(_ *http.Request, in api.ModelList) (api.RosterResult, error) {
	v, out, err := a.update(diagnose.Delegation, func(change *state.Change) (err error) {
		if change.Config.Roster, err = modelList(in.Models); len(in.Models.Value) > api.MaxRoster {
			return fmt.Errorf("models must name at most %d models, not %d", api.MaxRoster, len(in.Models.Value))
		}
		return err
	})
	if err != nil {
		return api.RosterResult{}, err
	}
	return api.RosterResult{Outcome: out, Applied: v.Config.Roster}, nil
}

func fallbackChoices(v *state.View) api.Fallback {
	return api.Fallback{Models: v.Config.Fallback, PollMs: v.Config.PollMs(), Available: available(v, v.Config.Fallback)}
}

func (a *API) updateFallback(_ *http.Request, in api.FallbackUpdate) (api.FallbackResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) (err error) {
		if in.Models.Present {
			change.Config.Fallback, err = modelList(in.Models)
		}
		if in.PollMs.Apply(&change.Config.FallbackPollMs); in.PollMs.Present && !in.PollMs.Null {
			err = cmp.Or(err, config.CheckPollMs("pollMs", in.PollMs.Value))
		}
		return err
	})
	if err != nil {
		return api.FallbackResult{}, err
	}
	return api.FallbackResult{Outcome: out, Fallback: api.Fallback{Models: v.Config.Fallback, PollMs: v.Config.PollMs()}}, nil
}

func effortCapsOf(v *state.View) api.EffortCaps {
	return api.EffortCaps{Parent: api.Nullable(v.Config.EffortCap), Child: api.Nullable(v.Config.ChildEffortCap), Efforts: names(effort.Ladder())}
}

func (a *API) updateEffortCaps(_ *http.Request, in api.EffortCapsUpdate) (api.EffortCapsResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) error {
		in.Parent.Apply((*string)(&change.Config.EffortCap))
		in.Child.Apply((*string)(&change.Config.ChildEffortCap))
		return nil
	})
	if err != nil {
		return api.EffortCapsResult{}, err
	}
	if v.Config.CurrentMode() == catalog.V1 && in.Parent.Value+in.Child.Value != "" {
		out.Warnings = append(out.Warnings, "Effort caps have no effect while the mode is v1.")
	}
	return api.EffortCapsResult{Outcome: out, EffortCaps: effortCapsOf(v)}, nil
}

// TreeLimits returns the limits on each agent tree.
func TreeLimits(v *state.View) api.TreeLimits {
	return api.TreeLimits{MaxAgents: v.Config.TreeLimits.MaxAgents, MaxTokens: v.Config.TreeLimits.MaxTokens}
}

func (a *API) updateTreeLimits(_ *http.Request, in api.TreeLimitsUpdate) (api.TreeLimitsResult, error) {
	v, out, err := a.update(nil, func(change *state.Change) error {
		in.MaxAgents.Apply(&change.Config.TreeLimits.MaxAgents)
		in.MaxTokens.Apply(&change.Config.TreeLimits.MaxTokens)
		return nil
	})
	if err != nil {
		return api.TreeLimitsResult{}, err
	}
	return api.TreeLimitsResult{Outcome: out, TreeLimits: TreeLimits(v)}, nil
}

func (a *API) check(r *http.Request) (api.Verdict, error) {
	parent, child := r.URL.Query().Get("parent"), r.URL.Query().Get("child")
	if err := cmp.Or(config.CheckModel("parent", cmp.Or(parent, "-")), config.CheckModel("child", cmp.Or(child, "-"))); err != nil {
		return api.Verdict{}, refuse(http.StatusBadRequest, "%v", err)
	}
	return diagnose.Check(a.Store.View(), parent, child), nil
}
