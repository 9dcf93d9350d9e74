package control

import (
	"errors"
	"net/http"
	"slices"

	"opencodex/app/api"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

const (
	newThreadsNote = "The change applies to new Codex threads; open ones keep their surface."
	maxThreadLimit = 10_000
)

func surfaceOf(v *state.View) api.Surface {
	s := api.Surface{
		Mode: v.Config.Mode, KeepNativeOnV1: v.Config.KeepNativeOnV1, PlainTasks: v.Config.PlainTasks, OverriddenPins: diagnose.OverriddenPins(v),
		Enabled: diagnose.Flag(v) || v.Codex.Settings.V2Flag && !v.Codex.Wired,
	}
	for _, row := range v.Catalog().Rows {
		if row.OffersPlainTasks() && v.Catalog().Listed(row) {
			s.PlainTaskModels = append(s.PlainTaskModels, row.Slug)
		}
	}
	if limit := v.Codex.Settings.ThreadLimit; limit > 0 {
		s.ThreadLimit = &limit
	}
	return s
}

// updateSurface changes our settings and two of Codex's own together.
func (a *API) updateSurface(r *http.Request) (changed api.Changed[api.Surface], err error) {
	fields, err := readFields(r)
	if err != nil {
		return changed, err
	}
	var own codexSurface
	if err := decodeFields(fields.Only(api.FlagField, api.ThreadLimitField), &own); err != nil {
		return changed, err
	}
	ours := fields.With(api.FlagField, nil).With(api.ThreadLimitField, nil)
	patch, err := patchOf(ours, api.SurfaceRoute.Keys, surfaceOf(a.Store.View()))
	if err != nil {
		return changed, err
	}
	v, outcome, err := a.applyPatch(r, patch, func(change *state.Change) error { return own.apply(change, len(fields) > 1) })
	if err != nil {
		return changed, err
	}
	return api.Changed[api.Surface]{Outcome: outcome, Value: surfaceOf(v)}, nil
}

// codexSurface is the part of PUT /api/v2 that goes to config.toml.
type codexSurface struct {
	Flag        api.Field[bool] `json:"enabled"`
	ThreadLimit api.Field[int]  `json:"maxConcurrentThreadsPerSession"`
}

// apply ignores a value that GET gives too, if it may be an echo of that. In mode v1 GET says
// that the flag is off, and writing that down would turn the user's own off for good.
func (in codexSurface) apply(change *state.Change, mayEcho bool) error {
	if err := notNull(api.FlagField, in.Flag, trueOrFalse); err != nil {
		return err
	}
	if in.Flag.Value && change.Config.NeedsV1() {
		return errors.New("enabled must be false while the mode is v1 or keepNativeChatGptOnV1 holds: the flag would override their v1 pins")
	}
	if in.Flag.Present && (!mayEcho || in.Flag.Value != surfaceOf(change.Before).Enabled) {
		change.Codex.V2Flag = &in.Flag.Value
	}
	if in.ThreadLimit.Present && (!mayEcho || in.ThreadLimit.Value != change.Before.Codex.Settings.ThreadLimit) {
		change.Codex.ThreadLimit = &in.ThreadLimit.Value
	}
	if in.ThreadLimit.Present && !in.ThreadLimit.Null {
		return setting.CheckRange(api.ThreadLimitField, in.ThreadLimit.Value, 1, maxThreadLimit)
	}
	return nil
}

// addSurfaceNotes says when a change of surface reaches Codex.
func addSurfaceNotes(r *http.Request, v *state.View, outcome *api.Outcome) {
	outcome.Warnings = slices.Insert(outcome.Warnings, 0, newThreadsNote)
	if v.Codex.ListsModels {
		return
	}
	for _, stale := range staleServers(r, v) {
		outcome.Problems = append(outcome.Problems, stale)
		outcome.Warnings = append(outcome.Warnings, stale.Sentence())
	}
}

func delegationOf(v *state.View) api.Delegation {
	c := v.Config
	return api.Delegation{
		Model:        api.Nullable(c.DelegationModel),
		Effort:       api.Nullable(c.DelegationEffort),
		Prompt:       api.Nullable(c.Prompt),
		Guidance:     c.Guidance,
		SyncDefaults: c.SyncDefaults && c.DelegationModel != "",
		Defaults:     codexDefaults(v),
	}
}

func codexDefaults(v *state.View) api.AgentDefaults {
	switch own := v.Codex.Settings; {
	case v.OwnAgentDefaults():
		return api.AgentDefaults{Model: api.Nullable(own.SubagentModel), Effort: api.Nullable(own.SubagentEffort), Owner: "user"}
	case v.Codex.Wired && v.Codex.SubagentModel != "":
		return api.AgentDefaults{Model: api.Nullable(v.Codex.SubagentModel), Effort: api.Nullable(v.Codex.SubagentEffort), Owner: "opencodex"}
	}
	return api.AgentDefaults{}
}

func delegationChoices(v *state.View) api.DelegationChoices {
	return api.DelegationChoices{Delegation: delegationOf(v), Efforts: setting.Efforts(), Available: modelChoices(v)}
}

func modelChoices(v *state.View) (choices []api.ModelChoice) {
	for _, row := range v.Catalog().Rows {
		if v.Catalog().Listed(row) {
			choices = append(choices, api.ModelChoice{
				Provider: row.Provider, Model: row.ID, Slug: row.Slug,
				Searches: v.Snapshot.CanLend(responses.Search, row.Slug), Sees: v.Snapshot.CanLend(responses.Vision, row.Slug),
			})
		}
	}
	return choices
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

func rosterResult(v *state.View) api.RosterResult { return api.RosterResult{Applied: v.Config.Roster} }

func fallbackOf(v *state.View) api.Fallback {
	return api.Fallback{Models: v.Config.Fallback, PollMs: v.Config.FallbackCooldownMs}
}

func fallbackChoices(v *state.View) api.Fallback {
	fallback := fallbackOf(v)
	fallback.Available = available(v, fallback.Models)
	return fallback
}

func effortCapsOf(v *state.View) api.EffortCaps {
	return api.EffortCaps{Parent: api.Nullable(v.Config.EffortCap), Child: api.Nullable(v.Config.ChildEffortCap), Efforts: setting.Efforts()}
}

func treeLimitsOf(v *state.View) setting.TreeLimits { return v.Config.TreeLimits }
