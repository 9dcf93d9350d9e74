package diagnose

import (
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
)

// refusesLinkedRoles is the first Codex that was seen to do so. 0.146 follows the link.
const refusesLinkedRoles = "v0.177.0"

// checkTeam finds the problems of the roles, the policy and plain tasks that hold for any parent.
func (f *findings) checkTeam(v *state.View) {
	names := slices.Collect(maps.Keys(v.Config.Roles))
	for _, own := range v.Codex.OwnRoles {
		names = append(names, own.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		f.checkDefinition(api.Warning, v, name)
	}
	for _, role := range v.Roles {
		f.checkRoleModel(v, role)
		if row := v.Catalog().Find(role.Model); row != nil {
			f.checkRoleEffort(api.Warning, v, role.Name, row, effort.Level(role.Effort))
		}
	}
	if v.Config.EnforcesNothing() {
		f.add(api.Warning, messages.PolicyLacksModel, nil, "subagentPolicy")
	}
	if v.Config.PlainTasks && !v.Config.NeedsV1() && !v.Config.NativeDisabled() {
		f.checkPlainTasks(v, slices.DeleteFunc(slices.Clone(v.Catalog().Rows), func(row *catalog.Row) bool { return !row.PlainTasks }))
	}
}

// checkDefinition reports a role that is written down and not in force, and whether there is one.
func (f *findings) checkDefinition(severity api.Severity, v *state.View, name string) (found bool) {
	before := len(*f)
	own := v.Codex.OwnRoles
	for _, layer := range v.Codex.Layers {
		own = slices.Concat(own, layer.Roles)
	}
	for _, role := range own {
		if role.Name == name && role.Fault != "" {
			f.add(severity, messages.RoleBroken, nil, name, role.File, role.Fault)
		}
	}
	inForce, _ := v.Role(name)
	if inForce.Linked && semver.Compare("v"+v.Codex.Version, refusesLinkedRoles) >= 0 {
		f.add(severity, messages.RoleLinked, nil, name, inForce.File)
	}
	if ours, set := v.Config.Roles[name]; set {
		if err := ours.Check(name); err != nil {
			f.add(severity, messages.RoleBroken, nil, name, "config.json", err.Error())
		} else if inForce.File != "" {
			f.add(api.Warning, messages.OwnRoleWins, nil, name, inForce.File)
		}
	}
	return len(*f) > before
}

func (f *findings) checkRoleModel(v *state.View, role state.Role) {
	if role.Model == "" || v.Catalog().Find(role.Model) != nil {
		return
	}
	_, err := v.Snapshot.Resolve(role.Model)
	switch nearest := nearestModel(v, role.Model); {
	case nearest != "":
		f.add(api.Warning, messages.RoleModelMistyped, listModels(), role.Name, role.Model, nearest)
	case err != nil:
		f.add(api.Warning, messages.RoleModelGone, listModels(), role.Name, err.Error())
	default:
		f.add(api.Warning, messages.RoleModelUnlisted, listModels(), role.Name, role.Model)
	}
}

// checkRoleEffort checks the effort that a role's child has on a row. Ours was fitted to its own model.
func (f *findings) checkRoleEffort(severity api.Severity, v *state.View, name string, row *catalog.Row, level effort.Level) {
	inForce, _ := v.Role(name)
	wanted := v.Config.Roles[name].Effort
	switch {
	case level != "" && !slices.Contains(row.RoleEfforts(), level) && (level.OnLadder() || !row.Native()):
		f.add(severity, messages.RoleEffortFails, nil, name, string(level), row.Slug)
	case inForce.File != "" || wanted == "" || string(wanted) == inForce.Effort:
	case len(row.Efforts) == 0:
		f.add(api.Notice, messages.RoleEffortDropped, nil, name, string(wanted), row.Slug)
	default:
		f.add(api.Warning, messages.RoleEffortLowered, nil, name, string(wanted), row.Slug, inForce.Effort)
	}
}

// checkPlainTasks says that they are untried, or that OpenAI has refused a request with them.
func (f *findings) checkPlainTasks(v *state.View, rows []*catalog.Row) {
	var slugs []string
	for _, row := range rows {
		slugs = append(slugs, row.Slug)
		if ConditionOf(v, row.Slug).Code == string(llm.Rejected) {
			f.add(api.Failure, messages.PlainTasksRefused, switchToV1(), row.Slug)
		}
	}
	if slugs == nil {
		f.add(api.Warning, messages.PlainTasksNoModel, switchToV1(), "plainV2Tasks")
		return
	}
	f.add(api.Notice, messages.PlainTasksUntried, nil, strings.Join(slugs, ", "))
}
