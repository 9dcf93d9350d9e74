package diagnose

import (
	"cmp"
	"slices"

	"golang.org/x/mod/semver"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/messages"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
	"opencodex/proxy/subagent"
)

// Check says whether parent could hand work to child in a new thread. What Codex would do
// is worked out here. What we would do with each one's request is the request path's own plan.
func Check(v *state.View, parent, child string) api.Verdict {
	parent = cmp.Or(parent, v.Codex.DefaultModel)
	child = cmp.Or(child, v.Config.DelegationModel, v.Codex.Settings.SubagentModel, parent)
	verdict := api.Verdict{Parent: parent, Child: child, Surface: NoSurface}
	f := findings(slices.Concat(Install(v), Catalog(v), Wiring(v)))
	if !v.Live {
		f = append(f, ServiceDown(v))
	}
	for i := range f {
		f[i].Severity = api.Failure
	}

	parentRow := v.Catalog().Find(parent)
	if parentRow == nil {
		f.unknownModel(api.Failure, v, parent)
	} else {
		verdict.Parent = parentRow.Slug
		verdict.Surface = Surface(v, parentRow)
		verdict.Guidance = guidanceFor(v, parentRow)
	}
	childRow := v.Catalog().Find(child)
	if childRow == nil {
		f.unknownModel(api.Failure, v, child)
	}
	if parentRow != nil && childRow != nil {
		verdict.Child = childRow.Slug
		f.checkPair(v, parentRow, childRow)
		f.checkHealth(v, childRow.Slug)
		f.checkHealth(v, parentRow.Slug)
		f.checkChains(v)
		verdict.Health = ConditionOf(v, childRow.Slug)
	}
	verdict.Problems = append([]api.Problem{}, Sorted(f)...)
	verdict.OK = !slices.ContainsFunc(f, func(p api.Problem) bool { return p.Severity == api.Failure })
	return verdict
}

// turnOn returns the facts of an ordinary turn on a row, in a tree whose root is on parent.
func turnOn(v *state.View, row, parent *catalog.Row) route.Facts {
	return route.Facts{
		Model:    row.Slug,
		Purpose:  responses.Turn,
		HasLogin: v.Codex.Login != codex.NoLogin,
		Offer:    subagent.Offer{Surface: subagent.Surface(Surface(v, parent)), ListsModels: v.Codex.ListsModels},
		Effort:   row.DefaultEffort,
	}
}

func guidanceFor(v *state.View, parent *catalog.Row) string {
	facts := turnOn(v, parent, parent)
	facts.HasLogin = true // a missing login is a problem of its own
	return route.Make(&v.Snapshot.Settings, facts).Guidance
}

func (f *findings) checkPair(v *state.View, parent, child *catalog.Row) {
	surface := Surface(v, parent)
	if surface == NoSurface {
		f.add(api.Failure, messages.NoAgentTools, nil, parent.Slug)
		return
	}
	if Flag(v) && parent.Surface == string(subagent.V1) {
		f.flagOverrides(api.Warning, parent.Slug)
	}
	childTurn := turnOn(v, child, parent)
	childTurn.Child = true
	childTurn.EncryptedTask = encrypts(v, parent)
	f.checkRequest(v, childTurn, parent)
	f.checkEligibility(v, parent, child)
	f.checkSteering(v, child, surface)
	f.checkRequest(v, turnOn(v, parent, parent), parent)
}

// checkRequest reports what the plan for a request would do, where that is not what was asked.
func (f *findings) checkRequest(v *state.View, facts route.Facts, parent *catalog.Row) {
	plan := route.Make(&v.Snapshot.Settings, facts)
	asked, _ := v.Snapshot.Resolve(facts.Model) // the plan refuses what does not resolve
	switch {
	case plan.Refusal == nil && facts.EncryptedTask && !asked.HasNative():
		f.add(api.Warning, messages.NativeFallbackRuns, switchToV1(), facts.Model, parent.Slug)
	case plan.Refusal == nil, plan.Refusal.Code == route.LoginRequired:
	case plan.Refusal.Code == route.ModelNotFound:
		f.add(api.Failure, messages.UnknownModel, nil, facts.Model)
	case plan.Refusal.Code == subagent.UnreadableTaskCode:
		f.add(api.Failure, messages.UnreadableTask, switchToV1(), facts.Model, parent.Slug)
	default:
		f.add(api.Failure, messages.RequestRefused, nil, facts.Model, plan.Refusal.Message)
	}
	f.checkKeys(v, asked)
}

// checkKeys fails a combo only if none of its targets has its key.
func (f *findings) checkKeys(v *state.View, candidates route.Candidates) {
	var missing findings
	for _, c := range candidates {
		if c.Native() && v.Codex.Login == codex.NoLogin {
			missing.add(api.Failure, messages.NoLogin, messages.NewFix(messages.SignIn, "codex login"), catalog.NativeProvider, c.ID)
		}
		if !c.Native() && keyFailure(c.Provider) != nil {
			missing.missingKey(api.Failure, c.Provider, keyFailure(c.Provider))
		}
	}
	for _, problem := range missing {
		if len(missing) < len(candidates) {
			problem.Severity = api.Warning
		}
		if !slices.ContainsFunc(*f, problem.SameAs) {
			*f = append(*f, problem)
		}
	}
}

func (f *findings) checkEligibility(v *state.View, parent, child *catalog.Row) {
	surface := Surface(v, parent)
	_, why := v.Catalog().Eligible(child.Slug, v.Codex.ListsModels)
	var fix *api.Fix
	if why == catalog.Hidden {
		fix = messages.NewFix(messages.ShowModel, "ocx models enable "+child.Slug)
	}
	switch {
	case !v.Catalog().Written(child), child.Surface == "disabled" && surface != string(subagent.V1):
		f.add(api.Failure, messages.CannotBeSpawned, fix, child.Slug)
	case lacksV2Pin(v, parent, child):
		f.unpinned(api.Failure, v, parent, child)
	case why != "" && surface == string(subagent.V2):
		f.add(api.Warning, messages.LeftOut(string(why)), fix, child.Slug)
	}
}

// lacksV2Pin reports whether the child is out of the parent's reach in a Codex
// before 0.147, whose v2 parents can name only models that are pinned to v2.
func lacksV2Pin(v *state.View, parent, child *catalog.Row) bool {
	version := "v" + v.Codex.Version
	if v.Codex.ListsModels || !semver.IsValid(version) || semver.Compare(version, "v0.147.0") >= 0 {
		return false
	}
	return parent != nil && parent != child && Surface(v, parent) == string(subagent.V2) && child.Surface != string(subagent.V2)
}

func (f *findings) unpinned(severity api.Severity, v *state.View, parent, child *catalog.Row) {
	f.add(severity, messages.LacksV2Pin, messages.NewFix(messages.UpdateCodex, installCodex), child.Slug, v.Codex.Version, parent.Slug)
}

// checkSteering checks what would make a parent pick the child, and at which effort.
func (f *findings) checkSteering(v *state.View, child *catalog.Row, surface string) {
	own := v.Codex.Settings
	if level := effort.Level(own.SubagentEffort); level != "" && !slices.Contains(child.Efforts, level) {
		f.add(api.Failure, messages.OwnEffortFails, nil, child.Slug, string(level), v.Codex.Home.ConfigPath())
	}
	if level := v.Codex.SubagentEffort; level != "" && !slices.Contains(child.Efforts, level) {
		f.add(api.Failure, messages.DefaultEffortFails, clearEffort(), child.Slug, string(level))
	}
	if v.OwnAgentDefaults() && (v.Config.SyncDefaults || v.Catalog().Find(own.SubagentModel) != child) {
		f.userDefaults(v)
	}
	if v.Catalog().Find(v.Config.DelegationModel) != child {
		return
	}
	f.checkDelegationEffort(v, child)
	f.checkSteered(v, child, surface)
}

// checkSteered warns of a delegation model that no parent on the surface is told of.
func (f *findings) checkSteered(v *state.View, child *catalog.Row, surface string) {
	guided := surface == string(subagent.V2) && v.Config.Guidance
	if !guided && !v.Config.SyncDefaults && !v.OwnAgentDefaults() {
		fix := messages.NewFix(messages.SyncDefaults, "ocx agent injection set --sync-defaults on")
		call := api.DelegationRoute.Put(api.Patch{"syncCodexSubagentDefaults": true})
		f.add(api.Warning, messages.NotSteered, messages.WithCall(fix, call), child.Slug)
	}
}
