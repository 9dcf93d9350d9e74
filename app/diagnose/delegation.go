package diagnose

import (
	"cmp"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/state"
	"opencodex/internal/suggest"
	"opencodex/proxy/catalog"
	"opencodex/proxy/subagent"
)

// NoSurface is the surface of a thread that gets no agent tools.
const NoSurface = "none"

// Flag reports whether Codex's multi_agent_v2 flag is on while we have it wired. We can turn it off only in config.toml.
func Flag(v *state.View) bool {
	return v.Codex.Settings.V2Flag && (!v.Config.NeedsV1() || v.Codex.FlagLayer != "")
}

// Surface returns what a new thread on the row gets, by Codex's own rules.
func Surface(v *state.View, row *catalog.Row) string {
	switch {
	case Flag(v) && row.Surface != string(subagent.V3):
		return string(subagent.V2)
	case v.Codex.Settings.AgentsDisabled && !Flag(v), row.Surface == "disabled":
		return NoSurface
	}
	return cmp.Or(row.Surface, string(subagent.V1))
}

// OverriddenPins returns the models whose own v1 pin the flag beats.
func OverriddenPins(v *state.View) (slugs []string) {
	for _, row := range v.Catalog().Rows {
		if Flag(v) && row.Visible && row.Surface == string(subagent.V1) {
			slugs = append(slugs, row.Slug)
		}
	}
	return slugs
}

// Guidance returns what a v2 turn gets under the settings.
func Guidance(v *state.View, settings subagent.Settings) string {
	return subagent.Guidance(settings, v.Catalog(), subagent.Offer{Surface: subagent.V2, ListsModels: v.Codex.ListsModels}, "")
}

// Excluded returns the models of the roster that guidance leaves out.
func Excluded(v *state.View) []api.Exclusion {
	settings := v.Snapshot.Delegation
	settings.Enabled = true
	guidance := Guidance(v, settings)
	excluded := []api.Exclusion{}
	for _, slug := range settings.Roster {
		row, why := v.Catalog().Eligible(slug, v.Codex.ListsModels)
		if row != nil && settings.Prompt == "" && !strings.Contains(guidance, `"`+row.Slug+`"`) {
			why = "over_budget"
		}
		if why != "" {
			words := messages.Wordings()[messages.LeftOut(string(why))]
			excluded = append(excluded, api.Exclusion{Model: slug, Reason: string(why), Message: words.Detail})
		}
	}
	return excluded
}

// nearestModel returns the slug that a mistyped one most likely stands for, or "".
func nearestModel(v *state.View, slug string) string {
	var slugs []string
	for _, row := range v.Catalog().Rows {
		if strings.EqualFold(row.ID, slug) {
			return row.Slug
		}
		slugs = append(slugs, row.Slug)
	}
	return suggest.Nearest(slug, slugs)
}

// Suggestion returns a question that names the model closest to slug, or "".
func Suggestion(v *state.View, slug string) string {
	if nearest := nearestModel(v, slug); nearest != "" {
		return ` Did you mean "` + nearest + `"?`
	}
	return ""
}

func listModels() *api.Fix { return messages.NewFix(messages.ListModels, "ocx models") }

func (f *findings) unknownModel(severity api.Severity, v *state.View, slug string) {
	if nearest := nearestModel(v, slug); nearest != "" {
		f.add(severity, messages.MistypedModel, listModels(), slug, nearest)
		return
	}
	f.add(severity, messages.UnknownModel, listModels(), slug)
}

// Delegation returns the problems of the delegation settings.
func Delegation(v *state.View) []api.Problem {
	var f findings
	f.checkDelegationModel(v)
	for _, exclusion := range Excluded(v) {
		if exclusion.Reason == string(catalog.Missing) {
			f.unknownModel(api.Notice, v, exclusion.Model)
		} else if isNews(v, catalog.Exclusion(exclusion.Reason)) {
			f.add(api.Notice, messages.LeftOut(exclusion.Reason), nil, exclusion.Model)
		}
	}
	f.checkChains(v)
	f.checkNativeParents(v)
	f.checkTeam(v)
	if pins := OverriddenPins(v); pins != nil {
		f.flagOverrides(api.Notice, v, strings.Join(pins, ", "))
	}
	if v.Config.SyncDefaults && v.OwnAgentDefaults() {
		f.userDefaults(v)
	}
	return f
}

// isNews is false for a model that is no v2 child only because the user chose v1.
func isNews(v *state.View, why catalog.Exclusion) bool {
	return why != "" && (why != catalog.Incompatible || !v.Config.NeedsV1())
}

func (f *findings) checkDelegationModel(v *state.View) {
	slug := v.Config.DelegationModel
	if slug == "" {
		return
	}
	worker := v.Catalog().Find(slug)
	if worker == nil {
		f.workerMissing(v, slug)
		return
	}
	parent := v.Catalog().Find(v.Codex.DefaultModel)
	_, why := v.Catalog().Eligible(worker.Slug, v.Codex.ListsModels)
	if lacksV2Pin(v, parent, worker) {
		f.unpinned(api.Warning, v, parent, worker)
	} else if isNews(v, why) {
		f.add(api.Warning, messages.LeftOut(string(why)), nil, worker.Slug)
	}
	f.checkDelegationEffort(v, worker)
	if parent != nil && parent != worker {
		f.checkSteered(v, worker, Surface(v, parent))
	}
}

func (f *findings) workerMissing(v *state.View, slug string) {
	if _, err := v.Snapshot.Resolve(slug); err != nil && v.Codex.SubagentModel != "" {
		f.add(api.Warning, messages.WorkerGone, listModels(), slug, err.Error())
		return
	}
	f.unknownModel(api.Warning, v, slug)
}

func (f *findings) checkDelegationEffort(v *state.View, worker *catalog.Row) {
	level := v.Config.DelegationEffort
	switch used := string(worker.SpawnEffort(level)); used {
	case string(level):
	case "":
		f.add(api.Warning, messages.EffortDropped, clearEffort(), worker.Slug, string(level))
	default:
		fix := messages.NewFix(messages.UseEffort, "ocx agent injection set --effort "+used, used)
		call := api.DelegationRoute.Put(api.Patch{"effort": used})
		f.add(api.Warning, messages.EffortLowered, messages.WithCall(fix, call), worker.Slug, string(level), used)
	}
}

// checkNativeParents warns of a routed worker that some native parent cannot reach.
func (f *findings) checkNativeParents(v *state.View) {
	var parent *catalog.Row
	for _, row := range v.Catalog().Ranked() {
		if encrypts(v, row) && (parent == nil || row.Slug == v.Codex.DefaultModel) {
			parent = row
		}
	}
	if parent == nil {
		return
	}
	severity := api.Notice
	if parent.Slug == v.Codex.DefaultModel {
		severity = api.Warning
	}
	for _, slug := range append([]string{v.Config.DelegationModel}, v.Config.Roster...) {
		if isWhollyRouted(v, slug) {
			f.unreadable(severity, v, spawn{parent: parent, model: slug})
			break
		}
	}
	for _, role := range v.Roles {
		if isWhollyRouted(v, role.Model) {
			f.unreadable(severity, v, spawn{parent: parent, role: role, model: role.Model})
		}
	}
}

func isWhollyRouted(v *state.View, slug string) bool {
	candidates, err := v.Snapshot.Resolve(slug)
	if err != nil {
		return strings.Contains(slug, "/")
	}
	return slug != "" && !candidates.HasNative()
}

// encrypts reports whether OpenAI may encrypt the tasks of a parent on the row.
func encrypts(v *state.View, row *catalog.Row) bool {
	if surface := Surface(v, row); surface != string(subagent.V2) && surface != string(subagent.V3) {
		return false
	}
	if row.ToolsInCode() || v.Codex.Settings.ToolsInCode && row.RunsCode() {
		return false
	}
	if row.Provider != catalog.ComboProvider {
		return row.Native()
	}
	candidates, _ := v.Snapshot.Resolve(row.Slug) // what cannot be served encrypts nothing
	return candidates.HasNative()
}

func switchToV1() *api.Fix {
	fix := messages.NewFix(messages.SwitchMode, "ocx v2 mode v1", "v1")
	return messages.WithCall(fix, api.SurfaceRoute.Put(api.Patch{"multiAgentMode": "v1"}))
}

func clearEffort() *api.Fix {
	fix := messages.NewFix(messages.ClearEffort, "ocx agent injection set --effort -")
	return messages.WithCall(fix, api.DelegationRoute.Put(api.Patch{"effort": nil}))
}

func (f *findings) flagOverrides(severity api.Severity, v *state.View, models string) {
	if v.Codex.FlagLayer != "" {
		f.add(severity, messages.LayerFlag, nil, models, v.Codex.FlagLayer)
		return
	}
	fix := messages.NewFix(messages.TurnFlagOff, "ocx v2 off")
	f.add(severity, messages.FlagOverridesPin, messages.WithCall(fix, api.SurfaceRoute.Put(api.Patch{api.FlagField: false})), models)
}

func (f *findings) userDefaults(v *state.View) {
	own := strings.TrimSpace(v.Codex.Settings.SubagentModel + " " + v.Codex.Settings.SubagentEffort)
	f.add(api.Warning, messages.UserDefaultsWin, nil, own, defaultsFile(v))
}

// defaultsFile returns the file that has the user's own [agents] defaults.
func defaultsFile(v *state.View) string {
	return cmp.Or(v.Codex.DefaultsLayer, v.Codex.Home.ConfigPath())
}
