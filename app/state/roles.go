package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"opencodex/app/codex"
	"opencodex/proxy/effort"
)

// Role is one kind of sub-agent, as Codex has it while it is wired.
type Role struct {
	codex.Role
	// File is where the user keeps a role of their own. It is empty for ours.
	File   string
	Linked bool
}

// Role returns the role of that name. Codex's built-in ones, which set nothing, are not found.
func (v *View) Role(name string) (Role, bool) {
	i := slices.IndexFunc(v.Roles, func(r Role) bool { return r.Name == name })
	if i < 0 {
		return Role{}, false
	}
	return v.Roles[i], true
}

// chooseRoles settles the roles and so the team. The user's own win over ours. A model that is
// gone stays in its role, to be refused: without it the child would run on its parent's.
func (v *View) chooseRoles() {
	v.takeOwnRoles(v.Codex.OwnRoles)
	for _, name := range slices.Sorted(maps.Keys(v.Config.Roles)) {
		if _, taken := v.Role(name); !taken && v.Config.Roles[name].Check(name) == nil {
			v.putRole(Role{Role: v.roleForCodex(name)})
		}
	}
	for _, role := range v.Roles {
		if role.Model != "" {
			v.Snapshot.Team.RoleModels = append(v.Snapshot.Team.RoleModels, role.Model)
		}
	}
}

func (v *View) takeOwnRoles(roles []codex.OwnRole) {
	for _, own := range roles {
		if own.Fault == "" {
			v.putRole(Role{Role: own.Role, File: own.File, Linked: own.Linked})
		}
	}
}

// putRole keeps the roles in the order of their names, and leaves the old list as it was.
func (v *View) putRole(role Role) {
	roles := slices.DeleteFunc(slices.Clone(v.Roles), func(r Role) bool { return r.Name == role.Name })
	v.Roles = append(roles, role)
	slices.SortFunc(v.Roles, func(a, b Role) int { return cmp.Compare(a.Name, b.Name) })
}

func (v *View) roleForCodex(name string) codex.Role {
	wanted := v.Config.Roles[name]
	role := codex.Role{
		Name: name, Model: wanted.Model, Effort: string(wanted.Effort), Description: wanted.Description, Instructions: wanted.Instructions,
	}
	if strings.TrimSpace(role.Description) == "" {
		role.Description = usualDescription(name)
	}
	// A role with a model must name an effort, or the spawn fails when that model lacks the parent's.
	if row := v.Catalog().Find(wanted.Model); row != nil {
		role.Model = row.Slug
		level := row.SpawnEffort(cmp.Or(wanted.Effort, row.DefaultEffort, effort.Medium))
		role.Effort = string(cmp.Or(level, effort.None))
	}
	return role
}

// usualDescription tells a parent when to pick a role. Codex needs one, also in place of a built-in role's own.
func usualDescription(name string) string {
	switch name {
	case codex.DefaultRole:
		return "For work that fits no other role."
	case "explorer":
		return "Answers one narrow question about the code by reading it. Run several side by side for separate questions, " +
			"and rely on what they find."
	case "worker":
		return "Writes and fixes code. Name the files that are its to change, and tell it that others are at work in the same tree, " +
			"whose edits must stay."
	case "reviewer":
		return "Reads finished work, and reports its faults and risks without changing it."
	}
	return "For work that calls for a " + name + "."
}

// ourRoles returns those that we write to Codex's home.
func (v *View) ourRoles() (roles []codex.Role) {
	for _, role := range v.Roles {
		if role.File == "" {
			roles = append(roles, role.Role)
		}
	}
	return roles
}
