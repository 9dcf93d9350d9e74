package settings

import (
	"errors"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

// The widths of a role's two choices.
const (
	roleModelWidth  = 236
	roleEffortWidth = 150
)

func (p *teamPage) rolesSection() ui.Node {
	shared := sharedProblems(p.state.Roles)
	rows := []ui.Node{p.problems("roles", shared)}
	for _, role := range p.state.Roles {
		rows = append(rows, p.roleRow(role, shared))
	}
	note := p.T("A role’s model wins over any that the parent names.")
	if parent := p.state.Status.Codex.DefaultModel; parent != "" {
		note = p.Sentences(note, p.T("Checked with %s as the parent.", parent))
	}
	add := p.kit.Button("role/add", ui.Plain, ui.Plus, p.T("Add role"), func() { p.editRole("") })
	return section(p.T("Roles"), note, add, rows...)
}

// sharedProblems returns one problem for each cause that several roles have, which is then said once.
func sharedProblems(roles []api.Role) (shared []api.Problem) {
	var seen []api.Problem
	for _, role := range roles {
		for _, problem := range role.Check.Problems {
			first := slices.IndexFunc(seen, hasCauseOf(problem))
			if first >= 0 && problem.Severity != api.Notice && !slices.ContainsFunc(shared, hasCauseOf(problem)) {
				shared = append(shared, seen[first])
			}
		}
		seen = append(seen, role.Check.Problems...)
	}
	return shared
}

// hasCauseOf matches the same problem, and those of its kind that the same click mends.
func hasCauseOf(a api.Problem) func(api.Problem) bool {
	return func(b api.Problem) bool {
		sameClick := a.Fix != nil && b.Fix != nil && a.Fix.Path != "" && a.Fix.Command == b.Fix.Command
		return a.Message == b.Message || a.Code == b.Code && sameClick
	}
}

func (p *teamPage) roleRow(role api.Role, shared []api.Problem) ui.Node {
	id := "role/" + role.Name
	own := slices.DeleteFunc(slices.Clone(role.Check.Problems), func(problem api.Problem) bool {
		return problem.Severity == api.Notice || slices.ContainsFunc(shared, hasCauseOf(problem))
	})
	isUsers := role.Owner == api.UsersRole
	title := ui.Row(8, ui.Shrink(ui.Label(role.Name).Bold()), ui.If(isUsers, ui.Badge(p.T("Your file"), ui.Muted, ui.Well)))
	ours, isSet := p.state.Settings.Roles[role.Name]
	remove := func() {
		p.confirmRemoval(removal{
			name: role.Name, consequence: p.T("Its model, effort and texts are forgotten."), takes: noModel,
			change: api.RemoveRole(role.Name), undo: setWholeRole(role.Name, ours),
		})
	}
	buttons := ui.Row(0,
		p.kit.IconButton(id+"/edit", ui.Pencil, ui.EnabledIf(!isUsers, func() { p.editRole(role.Name) })),
		p.kit.IconButton(id+"/remove", ui.Bin, ui.EnabledIf(isSet, remove)))
	save := func(update api.RoleUpdate) {
		update.Name = role.Name
		p.save(api.SetRole(update))
	}
	choices := p.roleChoices(id, string(role.Model), string(role.Effort), ui.EnabledIf(!isUsers, save))
	return ui.Column(6,
		ui.Row(8, ui.Grow(title), choices, buttons),
		p.roleOutlook(role), ui.Note(role.File), p.problems(id, own))
}

// roleChoices are a role's model and effort. A nil change disables them.
func (p *teamPage) roleChoices(id, model, level string, change func(api.RoleUpdate)) ui.Node {
	setModel := func(slug string) { change(api.RoleUpdate{Model: api.Set(slug)}) }
	setEffort := func(level string) { change(api.RoleUpdate{Effort: api.Set(level)}) }
	none := p.T("Automatic")
	picker := p.modelPicker(none, model, nil, ui.EnabledIf(change != nil, setModel))
	picker.ShowValue = true
	return ui.Row(8,
		ui.Width(roleModelWidth, p.kit.Select(id+"/model", none, picker)),
		ui.Width(roleEffortWidth, p.effortSelect(id+"/effort", none, level, ui.EnabledIf(change != nil, setEffort))))
}

// roleOutlook says where the role's work goes. It says that this works only once a request has shown it.
func (p *teamPage) roleOutlook(role api.Role) ui.Node {
	check := role.Check
	color := ui.Faint
	text := p.T("Not tried yet")
	switch {
	case !check.OK:
		color = ui.Bad
		text = p.T("Will fail")
	case check.Health.State == api.Working:
		color = ui.Good
		text = p.T("Works")
	}
	if !check.OK && len(check.Problems) > 0 {
		headline, _ := p.Problem(check.Problems[0])
		text = joined(text, headline)
	}
	if check.OK && check.RunsOn != "" {
		text = joined(text, p.T("runs on %s", check.RunsOn), check.Effort)
	}
	if role.Name == "default" {
		text = joined(text, p.T("for a sub-agent with no role"))
	}
	return ui.Row(7, ui.Dot(color), ui.Grow(ui.Note(text)))
}

// editRole opens the form of a role, or of a new one if it has no name.
func (p *teamPage) editRole(saved string) {
	name := saved
	draft := p.state.Settings.Roles[saved]
	d := &dialog{title: p.T("Edit %s", saved), width: 620, action: p.T("Save")}
	if saved == "" {
		d.title = p.T("New role")
	}
	choose := func(update api.RoleUpdate) {
		update.Model.Apply(&draft.Model)
		update.Effort.Apply((*string)(&draft.Effort))
	}
	prose := func(id string, lines int, text *string) ui.Node {
		return p.kit.Bound("form/"+id, ui.FieldStyle{Lines: lines, Placeholder: p.T("Optional")}, text)
	}
	d.body = func() ui.Node {
		var nameField ui.Node
		if saved == "" {
			nameField = p.formField("name", p.T("Name"), "reviewer", &name)
		}
		return ui.Column(14, nameField,
			labelled(joined(p.T("Model"), p.T("Effort")), p.roleChoices("form", draft.Model, string(draft.Effort), choose), ""),
			labelled(p.T("Description"), prose("description", 2, &draft.Description), p.T("Tells the parent when to pick this role.")),
			labelled(p.T("Instructions"), prose("instructions", 5, &draft.Instructions),
				p.T("The sub-agent gets these in place of your developer_instructions.")))
	}
	d.prepare = func() (api.Call, error) { return p.roleCall(name, draft, saved == "") }
	p.show(d)
	p.kit.Focus("form/name")
}

func (p *teamPage) roleCall(typed string, role setting.Role, isNew bool) (api.Call, error) {
	name := strings.ToLower(strings.TrimSpace(typed))
	taken := slices.ContainsFunc(p.state.Roles, func(r api.Role) bool { return r.Name == name && r.Owner != api.BuiltInRole })
	switch {
	case name == "":
		return api.Call{}, errors.New(p.T("Give it a name."))
	case isNew && taken:
		return api.Call{}, errors.New(p.T("There is already a role called %s.", name))
	}
	return setWholeRole(name, role), nil
}

func setWholeRole(name string, role setting.Role) api.Call {
	return api.SetRole(api.RoleUpdate{
		Name: name, Model: api.Set(role.Model), Effort: api.Set(string(role.Effort)),
		Description: api.Set(role.Description), Instructions: api.Set(role.Instructions),
	})
}
