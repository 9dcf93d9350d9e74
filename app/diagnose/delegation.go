package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"golang.org/x/mod/semver"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/state"
	"opencodex/proxy"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/subagent"
)

// NoSurface is the surface of a thread that gets no agent tools.
const NoSurface = "none"

// Flag reports whether Codex's multi_agent_v2 flag is on while we have it wired.
func Flag(v *state.View) bool { return v.Codex.Settings.V2Flag && !v.Config.NeedsV1() }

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
	excluded, guidance := []api.Exclusion{}, Guidance(v, settings)
	for _, slug := range settings.Roster {
		if row, why := v.Catalog().Eligible(slug, v.Codex.ListsModels); row == nil {
			excluded = append(excluded, api.Exclusion{Model: slug, Reason: string(why), Message: why.Explain()})
		} else if settings.Prompt == "" && !strings.Contains(guidance, `"`+row.Slug+`"`) {
			excluded = append(excluded, api.Exclusion{Model: slug, Reason: "over_budget", Message: "guidance has no room for it"})
		}
	}
	return excluded
}

// Suggestion returns a question that names the model closest to slug, or "".
func Suggestion(v *state.View, slug string) string {
	best, least := "", max(3, len(slug)/4)+1
	for _, row := range v.Catalog().Rows {
		distance := levenshtein.ComputeDistance(strings.ToLower(slug), strings.ToLower(row.Slug))
		if strings.EqualFold(row.ID, slug) {
			distance = 0
		}
		if distance < least {
			best, least = row.Slug, distance
		}
	}
	if best == "" {
		return ""
	}
	return ` Did you mean "` + best + `"?`
}

func (f *findings) unknown(severity api.Severity, v *state.View, role, slug string) {
	f.add(severity, api.UnknownModel, slug, command("List the models", "ocx models"), "The %s %q is not available.%s", role, slug, Suggestion(v, slug))
}

// Delegation returns the problems of the delegation settings.
func Delegation(v *state.View) []api.Problem {
	var f findings
	c, models := v.Config, v.Catalog()
	if worker := models.Find(c.InjectionModel); worker != nil {
		f.choice(v, worker)
	} else if c.InjectionModel != "" {
		f.unknown(api.Warning, v, "delegation model", c.InjectionModel)
	}
	for _, exclusion := range Excluded(v) {
		if exclusion.Reason == string(catalog.Missing) {
			f.unknown(api.Notice, v, "roster's model", exclusion.Model)
		} else if exclusion.Reason != string(catalog.Incompatible) || !c.NeedsV1() {
			f.add(api.Notice, api.NotEligible, exclusion.Model, nil, "Guidance leaves out the roster's model %q: %s.", exclusion.Model, exclusion.Message)
		}
	}
	for _, slug := range c.Fallback {
		if models.Find(slug) == nil {
			f.unknown(api.Notice, v, "fallback model", slug)
		}
	}
	f.nativeParents(v)
	if pins := OverriddenPins(v); pins != nil {
		f.flagOverrides(api.Notice, strings.Join(pins, ", "))
	}
	if c.SyncDefaults && v.OwnAgentDefaults() {
		f.userDefaults(v)
	}
	return f
}

// choice checks the delegation model itself.
func (f *findings) choice(v *state.View, worker *catalog.Row) {
	if parent := v.Catalog().Find(v.Codex.DefaultModel); lacksV2Pin(v, parent, worker) {
		f.unpinned(api.Warning, v, parent, worker)
	} else if _, why := v.Catalog().Eligible(worker.Slug, v.Codex.ListsModels); why != "" && (why != catalog.Incompatible || !v.Config.NeedsV1()) {
		f.add(api.Warning, api.NotEligible, worker.Slug, nil, "Guidance does not name the delegation model %q: %s.", worker.Slug, why.Explain())
	}
	f.offLadder(v, worker)
}

func clearEffort() *api.Fix {
	return putFix("Clear the effort", "ocx agent injection set --effort -", "/api/injection-model", `{"effort":null}`)
}

func (f *findings) offLadder(v *state.View, worker *catalog.Row) {
	level := v.Config.InjectionEffort
	if used := worker.SpawnEffort(level); used != level {
		fix := clearEffort()
		if used != "" {
			fix = putFix("Use "+string(used), "ocx agent injection set --effort "+string(used), "/api/injection-model", `{"effort":"`+string(used)+`"}`)
		}
		f.add(api.Warning, api.EffortOffLadder, worker.Slug, fix, "%q has no effort %q, so children are asked for %s.", worker.Slug, level, cmp.Or(used, "no effort"))
	}
}

// nativeParents warns of a routed worker that some native parent cannot reach.
func (f *findings) nativeParents(v *state.View) {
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
	for _, slug := range append([]string{v.Config.InjectionModel}, v.Config.Roster...) {
		route, err := v.Snapshot.Resolve(slug)
		if slug != "" && (err == nil && !route.ReadsEncrypted() || err != nil && strings.Contains(slug, "/")) {
			f.unreadable(severity, parent.Slug, slug)
			return
		}
	}
}

// encrypts reports whether OpenAI may encrypt the tasks of a parent on the row.
func encrypts(v *state.View, row *catalog.Row) bool {
	if surface := Surface(v, row); surface != string(subagent.V2) && surface != string(subagent.V3) {
		return false
	}
	if row.Provider != catalog.ComboProvider {
		return row.Native()
	}
	route, err := v.Snapshot.Resolve(row.Slug)
	return err == nil && route.ReadsEncrypted()
}

func switchToV1() *api.Fix {
	return putFix("Switch to v1", "ocx v2 mode v1", "/api/v2", `{"multiAgentMode":"v1"}`)
}

func (f *findings) unreadable(severity api.Severity, parent, child string) {
	f.add(severity, api.UnreadableTask, child, switchToV1(),
		"A native v2 parent such as %s cannot delegate to %s: OpenAI encrypts the task, and no other provider can read it. Mode v1 can: run `ocx v2 mode v1`.", parent, child)
}

func (f *findings) flagOverrides(severity api.Severity, models string) {
	f.add(severity, api.FlagOverridesPin, models, putFix("Turn the flag off", "ocx v2 off", "/api/v2", `{"enabled":false}`),
		"Codex's multi_agent_v2 flag is on, and overrides the v1 pin of %s.", models)
}

func (f *findings) userDefaults(v *state.View) {
	own := strings.TrimSpace(v.Codex.Settings.SubagentModel + " " + v.Codex.Settings.SubagentEffort)
	f.add(api.Warning, api.UserDefaultsWin, own, nil,
		"Your own [agents] defaults in %s (%s) apply to every spawn that does not name its own, and opencodex leaves them alone. Remove them to use the delegation model.",
		v.Codex.Home.ConfigPath(), own)
}

// Check says whether parent could hand work to child in a new thread. It asks
// the request path's own functions.
func Check(v *state.View, parent, child string) api.Verdict {
	own := v.Codex.Settings
	parent = cmp.Or(parent, v.Codex.DefaultModel)
	child = cmp.Or(child, v.Config.InjectionModel, own.SubagentModel, parent)
	verdict := api.Verdict{Parent: parent, Child: child, Surface: NoSurface}
	f := findings(slices.Concat(Install(v), Catalog(v), Wiring(v)))
	for i := range f {
		f[i].Severity = api.Failure
	}
	parentRow, childRow := v.Catalog().Find(parent), v.Catalog().Find(child)
	if parentRow == nil {
		f.unknown(api.Failure, v, "parent", parent)
	} else {
		verdict.Parent, verdict.Surface = parentRow.Slug, Surface(v, parentRow)
		offer := subagent.Offer{Surface: subagent.Surface(verdict.Surface), ListsModels: v.Codex.ListsModels}
		verdict.Guidance = subagent.Guidance(v.Snapshot.Delegation, v.Catalog(), offer, parentRow.DefaultEffort)
	}
	if childRow == nil {
		f.unknown(api.Failure, v, "child", child)
	}
	if parentRow != nil && childRow != nil {
		verdict.Child = childRow.Slug
		f.pair(v, parentRow, childRow, verdict.Surface)
	}
	verdict.Problems = append([]api.Problem{}, Sorted(f)...)
	verdict.OK = !slices.ContainsFunc(f, func(p api.Problem) bool { return p.Severity == api.Failure })
	return verdict
}

func (f *findings) pair(v *state.View, parent, child *catalog.Row, surface string) {
	if surface == NoSurface {
		f.add(api.Failure, api.NoSurface, parent.Slug, nil, "%s gets no agent tools: its row or `[agents] enabled = false` turns them off.", parent.Slug)
		return
	}
	if Flag(v) && parent.Surface == string(subagent.V1) {
		f.flagOverrides(api.Warning, parent.Slug)
	}
	route, _ := v.Snapshot.Resolve(child.Slug) // a row always resolves, unless the native route is off
	if encrypts(v, parent) && !route.ReadsEncrypted() && route.Destinations != nil {
		if slices.ContainsFunc(v.Snapshot.ChildRoutes(child.Slug, route), proxy.Route.ReadsEncrypted) {
			f.add(api.Warning, api.UnreadableTask, child.Slug, switchToV1(),
				"%s cannot read the task that OpenAI encrypts for %s, so the child runs on its native fallback instead.", child.Slug, parent.Slug)
		} else {
			f.unreadable(api.Failure, parent.Slug, child.Slug)
		}
	}
	f.eligibility(v, parent, child)
	f.steering(v, child, surface)
	if f.keys(v, parent); child != parent {
		f.keys(v, child)
	}
}

func (f *findings) eligibility(v *state.View, parent, child *catalog.Row) {
	surface := Surface(v, parent)
	_, why := v.Catalog().Eligible(child.Slug, v.Codex.ListsModels)
	var fix *api.Fix
	if why == catalog.Hidden {
		fix = command("Show it", "ocx models enable "+child.Slug)
	}
	switch {
	case child.Disabled && !child.Native(), child.Surface == "disabled" && surface != string(subagent.V1):
		f.add(api.Failure, api.NotEligible, child.Slug, fix, "Codex will not spawn %s: %s.", child.Slug, why.Explain())
	case lacksV2Pin(v, parent, child):
		f.unpinned(api.Failure, v, parent, child)
	case why != "" && surface == string(subagent.V2):
		f.add(api.Warning, api.NotEligible, child.Slug, fix, "Guidance does not name %s: %s.", child.Slug, why.Explain())
	}
}

// lacksV2Pin reports whether the child is out of the parent's reach in a Codex
// before 0.147, whose v2 parents can name only models that are pinned to v2.
func lacksV2Pin(v *state.View, parent, child *catalog.Row) bool {
	version := "v" + v.Codex.Version
	return !v.Codex.ListsModels && semver.IsValid(version) && semver.Compare(version, "v0.147.0") < 0 &&
		parent != nil && parent != child && Surface(v, parent) == string(subagent.V2) && child.Surface != string(subagent.V2)
}

func (f *findings) unpinned(severity api.Severity, v *state.View, parent, child *catalog.Row) {
	f.add(severity, api.NotEligible, child.Slug, command("Update Codex", "npm install -g @openai/codex"),
		"In Codex %s, a v2 parent such as %s can spawn only models that are pinned to v2, and %s is not. Update Codex, or set the mode to v1 or v2.",
		v.Codex.Version, parent.Slug, child.Slug)
}

// steering checks what would make a parent pick the child, and at which effort.
func (f *findings) steering(v *state.View, child *catalog.Row, surface string) {
	own := v.Codex.Settings
	if level := effort.Level(own.SubagentEffort); level != "" && !slices.Contains(child.Efforts, level) {
		f.add(api.Failure, api.EffortOffLadder, child.Slug, nil,
			"Your own default_subagent_reasoning_effort, %q, is not an effort of %s, so a spawn that names no effort fails. Change it in %s.", level, child.Slug, v.Codex.Home.ConfigPath())
	}
	if level := v.Codex.SubagentEffort; level != "" && !slices.Contains(child.Efforts, level) {
		f.add(api.Failure, api.EffortOffLadder, child.Slug, clearEffort(),
			"The delegation effort, %q, is also Codex's default for every child. It is not an effort of %s, so a spawn that names no effort fails.", level, child.Slug)
	}
	if v.OwnAgentDefaults() && (v.Config.SyncDefaults || v.Catalog().Find(own.SubagentModel) != child) {
		f.userDefaults(v)
	}
	if v.Catalog().Find(v.Config.InjectionModel) != child {
		return
	}
	f.offLadder(v, child)
	if !v.Config.SyncDefaults && !v.OwnAgentDefaults() && (surface != string(subagent.V2) || !v.Snapshot.Delegation.Enabled) {
		fix := putFix("Use as native Codex defaults", "ocx agent injection set --sync-defaults on", "/api/injection-model", `{"syncCodexSubagentDefaults":true}`)
		f.add(api.Warning, api.NotSteered, child.Slug, fix, "Nothing tells this parent to use %s, so its children inherit its own model unless you name one.", child.Slug)
	}
}

// keys fails a combo only if none of its targets has its key.
func (f *findings) keys(v *state.View, row *catalog.Row) {
	route, err := v.Snapshot.Resolve(row.Slug)
	if err != nil {
		f.add(api.Failure, api.UnknownModel, row.Slug, nil, "%s cannot be served: %v.", row.Slug, strings.TrimRight(err.Error(), "."))
	}
	var missing findings
	usable := false
	for _, d := range route.Destinations {
		switch {
		case d.ID == "":
		case d.Native() && v.Codex.Login == codex.NoLogin:
			missing.add(api.Failure, api.MissingKey, "openai", command("Sign in", "codex login"), "Native models such as %s need an OpenAI login, and Codex has none.", d.ID)
		case d.Native() || !missing.missingKey(api.Failure, d.Provider):
			usable = true
		}
	}
	for _, problem := range missing {
		if usable {
			problem.Severity = api.Warning
		}
		if !slices.ContainsFunc(*f, func(p api.Problem) bool { return p.Code == problem.Code && p.Subject == problem.Subject }) {
			*f = append(*f, problem)
		}
	}
}
