package control

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/effort"
)

// roles lists Codex's built-in roles, and then the others by name.
func (a *API) roles(v *state.View) (list api.Roles) {
	v = a.withSpending(v)
	others := slices.Collect(maps.Keys(v.Config.Roles))
	for _, own := range v.Codex.OwnRoles {
		others = append(others, own.Name)
	}
	others = slices.DeleteFunc(others, func(name string) bool { return slices.Contains(codex.BuiltInRoles(), name) })
	slices.Sort(others)
	for _, name := range slices.Concat(codex.BuiltInRoles(), slices.Compact(others)) {
		list.Roles = append(list.Roles, roleOf(v, name))
	}
	return list
}

func roleOf(v *state.View, name string) api.Role {
	role := api.Role{Name: name, Owner: api.BuiltInRole, Check: diagnose.CheckRole(v, name)}
	shown, isOurs := v.Config.Roles[name]
	if isOurs {
		role.Owner = api.OurRole
	}
	for _, own := range v.Codex.OwnRoles {
		if own.Name == name && (own.Fault == "" || !isOurs) {
			shown = setting.Role{Model: own.Model, Effort: effort.Level(own.Effort), Description: own.Description, Instructions: own.Instructions}
			role.Owner = api.UsersRole
			role.File = own.File
		}
	}
	role.Model = api.Nullable(shown.Model)
	role.Effort = api.Nullable(shown.Effort)
	role.Description = api.Nullable(shown.Description)
	role.Instructions = api.Nullable(shown.Instructions)
	return role
}

func (a *API) setRole(_ *http.Request, in api.RoleUpdate) (api.Changed[api.Roles], error) {
	return a.changeRoles(func(change *state.Change) error {
		c := change.Config
		role := c.Roles[in.Name]
		in.Model.Apply(&role.Model)
		in.Effort.Apply((*string)(&role.Effort))
		in.Description.Apply(&role.Description)
		in.Instructions.Apply(&role.Instructions)
		role.Model = strings.TrimSpace(role.Model)
		if c.Roles == nil {
			c.Roles = map[string]setting.Role{}
		}
		c.Roles[in.Name] = role
		return role.Check(in.Name)
	})
}

func (a *API) removeRole(r *http.Request) (api.Changed[api.Roles], error) {
	name := r.URL.Query().Get("name")
	return a.changeRoles(func(change *state.Change) error {
		if _, exists := change.Config.Roles[name]; exists {
			delete(change.Config.Roles, name)
			return nil
		}
		switch role := roleOf(change.Before, name); {
		case name == "":
			return errors.New("name must name the role")
		case role.Owner == api.UsersRole:
			return refuse(http.StatusConflict, "the role %q is your own, and opencodex leaves it alone; remove it in %s", name, role.File)
		}
		nearest := nearestKey(name, change.Config.Roles)
		return refuse(http.StatusNotFound, "nothing is set for a role %q; `ocx agent role list` shows them.%s", name, nearest)
	})
}

func (a *API) changeRoles(edit func(*state.Change) error) (api.Changed[api.Roles], error) {
	changed, err := changeTeam(a, a.roles, edit)
	changed.Warnings = slices.Insert(changed.Warnings, 0, "The change applies to new Codex threads.")
	return changed, err
}

// changeTeam makes a change of the roles or the teams, and answers with a part of the new state.
func changeTeam[Out any](a *API, answer func(*state.View) Out, edit func(*state.Change) error) (changed api.Changed[Out], err error) {
	v, outcome, err := a.update(diagnose.Delegation, edit)
	if err != nil {
		return changed, err
	}
	return api.Changed[Out]{Outcome: outcome, Value: answer(v)}, nil
}

func policyOf(v *state.View) api.Policy {
	policy := api.Policy{Policy: v.Config.Policy}
	for _, model := range v.Snapshot.TeamModels() {
		if !slices.Contains(policy.Team, model) {
			policy.Team = append(policy.Team, model)
		}
	}
	return policy
}

func (a *API) check(r *http.Request) (api.Verdict, error) {
	values := r.URL.Query()
	q := api.CheckQuery{
		Parent: values.Get("parent"), Child: values.Get("child"), Role: values.Get("role"),
		Profile: values.Get("profile"), Project: values.Get("project"),
	}
	v := a.Store.View()
	layers, err := v.Codex.Home.Layers(q.Profile, q.Project)
	err = cmp.Or(err, setting.CheckModel("parent", cmp.Or(q.Parent, "-")), setting.CheckModel("child", cmp.Or(q.Child, "-")))
	if err != nil {
		return api.Verdict{}, refuse(http.StatusBadRequest, "%v", err)
	}
	return diagnose.Check(a.withSpending(v).Under(layers), q), nil
}
