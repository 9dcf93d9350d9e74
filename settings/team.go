package settings

import (
	"errors"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

// teamPage shows who does what. Its roles are in roles.go.
type teamPage struct{ *screen }

func (p *teamPage) title() string { return p.T("Team") }

func (p *teamPage) view() ui.Node {
	return p.scrollingPage("team",
		heading(p.title(), p.T("Who does what, on which model, and whether it will work.")),
		p.suggestion(), p.rolesSection(), p.policySection(), p.lendingSection(), p.savedSection(), p.plainTasksSection())
}

func (p *teamPage) suggestion() ui.Node {
	team := p.state.Suggested
	if team == nil {
		return nil
	}
	use := p.kit.Button("team/suggested", ui.Primary, ui.NoGlyph, p.T("Use this team"), func() { p.save(api.UseSuggestedTeam()) })
	return banner(api.Notice, p.T("A first team, from your providers"), p.outline(*team), use)
}

// outline is a team in two lines: its roles, and then the rest.
func (p *teamPage) outline(team api.Team) string {
	if team.Error != "" {
		return team.Error
	}
	var roles []string
	for _, role := range team.Roles {
		roles = append(roles, strings.TrimSpace(role.Name+": "+string(role.Model)+" "+string(role.Effort)))
	}
	rest := []string{p.T("Mode %s", team.Mode.Label()), p.policyName(team.Policy)}
	if team.Model != "" {
		rest = append(rest, p.T("Delegation model")+": "+string(team.Model))
	}
	return strings.TrimSpace(joined(roles...) + "\n" + joined(rest...))
}

func (p *teamPage) policyName(policy setting.Policy) string {
	if policy == setting.Enforce {
		return p.T("Enforce")
	}
	return p.T("Suggest")
}

func (p *teamPage) policySection() ui.Node {
	d := p.state.Settings
	explanation := p.T("A parent may pick any model. A sub-agent outside the team is marked on the Agents page.")
	switch {
	case d.DelegationModel == "":
		explanation = p.T("To enforce the team, choose a delegation model first.")
	case d.Policy == setting.Enforce:
		explanation = p.T("A sub-agent that asks for a model outside the team runs on the delegation model, at no more than its effort.")
	}
	var options []ui.Option
	for _, policy := range []setting.Policy{setting.Suggest, setting.Enforce} {
		options = append(options, ui.Option{Value: string(policy), Label: p.policyName(policy)})
	}
	setPolicy := func(policy string) { p.saveSetting("subagentPolicy", policy) }
	policy := p.kit.Segments("team/policy", false, options, string(d.Policy), setPolicy)
	selector := p.workerSelector(func(slug string) { p.save(api.SetSetting("injectionModel", slug)) })
	unsaid := slices.DeleteFunc(slices.Clone(p.state.Verdict.Problems), func(problem api.Problem) bool {
		return problem.Severity == api.Notice || slices.ContainsFunc(p.shownProblems, hasCauseOf(problem))
	})
	return section(p.T("Sub-agent delegation"), p.T("The team is this model, the roster, the roles’ models, and their fallback."), nil,
		ui.Column(10, selector, p.problems("verdict", unsaid)),
		settingRow(p.T("Policy"), explanation, policy))
}

func (p *teamPage) savedSection() ui.Node {
	rows := []ui.Node{ui.If(len(p.state.Teams.Teams) == 0, ui.Paragraph(p.T("No team is saved yet.")).Color(ui.Muted))}
	for _, team := range p.state.Teams.Teams {
		rows = append(rows, p.savedRow(team))
	}
	return section(p.T("Saved teams"), p.T("Each holds the mode, delegation, roles, policy, caps and limits. The tray switches between them."),
		p.kit.Button("team/save", ui.Plain, ui.Plus, p.T("Save as…"), p.askForName), rows...)
}

func (p *teamPage) savedRow(team api.Team) ui.Node {
	id := "team/saved/" + team.Name
	use := ui.EnabledIf(!team.Active && team.Error == "", func() { p.save(api.UseTeam(team.Name)) })
	remove := func() {
		p.confirmRemoval(removal{
			name: team.Name, consequence: p.T("Your present settings stay as they are."), takes: noModel, change: api.RemoveTeam(team.Name),
		})
	}
	title := ui.Row(8, ui.Shrink(ui.Label(team.Name).Bold()), ui.If(team.Active, ui.Badge(p.T("In use"), ui.Good, ui.GoodTint)))
	return ui.Row(12, ui.Grow(ui.Column(2, title, ui.Note(p.outline(team)))),
		ui.Row(6, p.kit.Button(id+"/use", ui.Plain, ui.NoGlyph, p.T("Use"), use), p.kit.IconButton(id+"/remove", ui.Bin, remove)))
}

func (p *teamPage) askForName() {
	typed := ""
	name := func() string { return strings.TrimSpace(typed) }
	d := &dialog{title: p.T("Save the present settings as a team"), width: 440, action: p.T("Save"), success: p.T("Saved.")}
	d.body = func() ui.Node {
		taken := slices.ContainsFunc(p.state.Teams.Teams, func(team api.Team) bool { return team.Name == name() })
		return ui.Column(10, p.formField("name", p.T("Name"), "cheap", &typed),
			ui.If(taken, banner(api.Warning, p.T("This replaces the saved team %s.", name()), "", nil)))
	}
	d.prepare = func() (api.Call, error) {
		if name() == "" {
			return api.Call{}, errors.New(p.T("Give it a name."))
		}
		return api.SaveTeam(name()), nil
	}
	p.show(d)
	p.kit.Focus("form/name")
}

func (p *teamPage) plainTasksSection() ui.Node {
	note := p.T("None of your OpenAI models offers this.")
	if models := p.state.Surface.PlainTaskModels; len(models) > 0 {
		note = p.T("Lets %s delegate to any provider on v2.", strings.Join(models, ", "))
	}
	note = p.Sentences(note, p.T("It has not been tried on OpenAI’s backend. Mode v1 is the recommended way."))
	toggle := p.kit.Switch("team/plain", p.state.Settings.PlainTasks, func(on bool) { p.save(api.SetSetting("plainV2Tasks", on)) })
	return section(p.T("Advanced"), "", nil, ui.Column(10,
		settingRow(p.T("Plain v2 tasks"), note, toggle), p.statusProblems(messages.PlainTasksRefused.Code())))
}
