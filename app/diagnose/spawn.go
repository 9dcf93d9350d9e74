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
	"opencodex/proxy/route"
	"opencodex/proxy/subagent"
)

// spawn is a child as Codex sets it up.
type spawn struct {
	parent *catalog.Row
	// role is empty unless one applies that sets something.
	role  state.Role
	model string
	// effort is empty if it is the parent's, or the model's own.
	effort effort.Level
	// usualEffort is what the child has then.
	usualEffort effort.Level
}

// checkSpawn follows a spawn through Codex and then through us. Named and roleName may be empty.
//
// For the model and the effort apart, the role wins over the spawn, that over the [agents]
// defaults, and those over the parent. Codex checks the others before it applies the role.
func (f *findings) checkSpawn(v *state.View, parent *catalog.Row, named, roleName string) api.Placement {
	if Surface(v, parent) == NoSurface {
		f.add(api.Failure, messages.NoAgentTools, nil, parent.Slug)
		return api.Placement{}
	}
	s := spawn{parent: parent, model: parent.Slug}
	s.effort = cmp.Or(effort.Level(v.Codex.Settings.SubagentEffort), v.Codex.SubagentEffort)
	s.usualEffort = cmp.Or(effort.Level(v.Codex.Settings.Effort), parent.DefaultEffort)
	var ofCodex findings
	row := parent
	if asked := cmp.Or(named, defaultChild(v)); asked != "" {
		s.model = asked
		row = v.Catalog().Find(asked)
		if row == nil && named == "" && asked == v.Codex.SubagentModel {
			return f.checkInRole(v, s, roleName) // a worker that is gone keeps a row, for us to refuse
		}
		if row == nil {
			f.unknownModel(api.Failure, v, asked)
			return api.Placement{}
		}
		s.model = row.Slug
		s.usualEffort = row.DefaultEffort
		ofCodex.checkEligibility(v, parent, row)
	}
	ofCodex.checkDefaultEffort(v, row)
	if roleName == "" {
		ofCodex.checkSteering(v, row, Surface(v, parent))
	}
	if role, _ := v.Role(cmp.Or(roleName, codex.DefaultRole)); named != "" && role.Model != "" && role.Model != s.model {
		ofCodex.add(api.Warning, messages.RoleOverrides, nil, role.Name, s.model, role.Model)
	}
	placement := f.checkInRole(v, s, roleName)
	*f = append(*f, ofCodex...) // an unreadable task comes first, as its fix mends most of these too
	return placement
}

// checkInRole applies the role, which for a spawn that names none is the default one.
func (f *findings) checkInRole(v *state.View, s spawn, name string) api.Placement {
	name = cmp.Or(name, codex.DefaultRole)
	role, defined := v.Role(name)
	if !defined && !slices.Contains(codex.BuiltInRoles(), name) {
		if !f.checkDefinition(api.Failure, v, name) {
			f.add(api.Failure, messages.RoleUnknown, nil, name)
		}
		return api.Placement{}
	}
	severity := api.Warning
	if role.Linked {
		severity = api.Failure
	}
	f.checkDefinition(severity, v, name)
	s.role = role
	s.model = cmp.Or(role.Model, s.model)
	s.effort = cmp.Or(effort.Level(role.Effort), s.effort)
	if row := v.Catalog().Find(s.model); row != nil && (role.Model != "" || role.Effort != "") {
		f.checkRoleEffort(api.Failure, v, name, row, cmp.Or(s.effort, s.usualEffort))
	}
	return f.checkFirstRequest(v, s)
}

// checkFirstRequest reports what the plan would do with the child, where that is not what was asked.
func (f *findings) checkFirstRequest(v *state.View, s spawn) api.Placement {
	facts := turnOn(v, s.model, s.parent)
	facts.Child = true
	facts.EncryptedTask = encrypts(v, s.parent)
	facts.SealedTask = facts.EncryptedTask
	withFreshPlan := route.Make(&v.Snapshot.Settings, facts)
	facts.PlanUsedPercent = v.Spending.PlanUsedPercent
	plan := route.Make(&v.Snapshot.Settings, facts)
	switch {
	case plan.Refusal == nil:
	case plan.Refusal.Code == subagent.UnreadableTaskCode:
		f.unreadable(api.Failure, v, s)
		f.checkServed(v, s.model)
		return api.Placement{}
	case s.role.Model != "":
		f.add(api.Failure, messages.RoleModelGone, listModels(), s.role.Name, plan.Refusal.Message)
		return api.Placement{}
	default:
		f.refused(s.model, plan.Refusal)
		return api.Placement{}
	}

	model := cmp.Or(plan.MovedTo, s.model)
	asked, _ := v.Snapshot.Resolve(s.model) // a name that leads nowhere has been moved
	switch {
	case facts.EncryptedTask && asked != nil && !asked.HasNative():
		model = plan.Candidates[0].Slug
		f.add(api.Warning, messages.NativeFallbackRuns, switchToV1(), s.model, s.parent.Slug)
	case plan.MovedTo != "":
		f.add(api.Notice, messages.MovedToTeam, nil, s.model, plan.MovedTo)
	case s.role.Model != "":
		f.checkRoleModel(v, s.role)
	}
	first := plan.Candidates[0]
	if !first.Native() && withFreshPlan.Refusal == nil && withFreshPlan.Candidates[0].Native() {
		f.add(api.Notice, messages.MovedOffPlan, nil, model, first.Slug)
		model = first.Slug
	}
	if first.Combo == "" {
		model = first.Slug
	}
	f.checkServed(v, model)
	f.checkAbilities(v, model)
	return api.Placement{RunsOn: model, Effort: string(sentEffort(v, &plan, s.effort)), Health: ConditionOf(v, model)}
}

// sentEffort returns what the plan's first candidate is asked for.
func sentEffort(v *state.View, plan *route.Plan, level effort.Level) effort.Level {
	first := plan.Candidates[0]
	var ladder []effort.Level
	if row := v.Catalog().Find(first.Slug); row != nil {
		ladder = row.RealEfforts
	}
	if ladder != nil && len(ladder) == 0 {
		return ""
	}
	rules := plan.Efforts(first)
	return rules.Capped(rules.Wanted(level, ladder), ladder).Clamp(ladder)
}

// unreadable reports a child that cannot read its parent's task, by its role if that chose its model.
func (f *findings) unreadable(severity api.Severity, v *state.View, s spawn) {
	switch {
	case Flag(v) && v.Codex.FlagLayer != "":
		f.add(severity, messages.LayerUnreadable, nil, s.model, s.parent.Slug, v.Codex.FlagLayer)
	case s.role.Model != "":
		f.add(severity, messages.RoleUnreadableTask, switchToV1(), s.role.Name, s.model, s.parent.Slug)
	default:
		f.add(severity, messages.UnreadableTask, switchToV1(), s.model, s.parent.Slug)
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

// checkDefaultEffort checks the effort of the [agents] defaults against the model that it is tried on.
func (f *findings) checkDefaultEffort(v *state.View, child *catalog.Row) {
	if level := effort.Level(v.Codex.Settings.SubagentEffort); level != "" && !slices.Contains(child.Efforts, level) {
		f.add(api.Failure, messages.OwnEffortFails, nil, child.Slug, string(level), defaultsFile(v))
	}
	if level := v.Codex.SubagentEffort; level != "" && !slices.Contains(child.Efforts, level) {
		f.add(api.Failure, messages.DefaultEffortFails, clearEffort(), child.Slug, string(level))
	}
}

// checkSteering checks what would make a parent pick the child, and at which effort.
func (f *findings) checkSteering(v *state.View, child *catalog.Row, surface string) {
	if v.OwnAgentDefaults() && (v.Config.SyncDefaults || v.Catalog().Find(v.Codex.Settings.SubagentModel) != child) {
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
	usual, _ := v.Role(codex.DefaultRole)
	forced := v.Snapshot.Team.Enforced || usual.Model == child.Slug
	if !guided && !forced && !v.Config.SyncDefaults && !v.OwnAgentDefaults() {
		fix := messages.NewFix(messages.SyncDefaults, "ocx agent injection set --sync-defaults on")
		call := api.DelegationRoute.Put(api.Patch{"syncCodexSubagentDefaults": true})
		f.add(api.Warning, messages.NotSteered, messages.WithCall(fix, call), child.Slug)
	}
}
