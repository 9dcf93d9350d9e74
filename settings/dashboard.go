package settings

import (
	"cmp"
	"slices"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

type dashboardPage struct {
	*screen
	money moneyCells
}

func (p *dashboardPage) load() { p.money.load(p.screen) }

func (p *dashboardPage) title() string { return p.T("Dashboard") }

func (p *dashboardPage) view() ui.Node {
	// What the check beside the selector reports need not be said twice.
	delegation := p.delegationSection()
	general := slices.DeleteFunc(slices.Clone(p.state.Status.Problems), p.isOnScreen)
	return p.scrollingPage("dashboard",
		heading(p.title(), ""),
		ui.Columns(14, ui.Grow(p.modeCell()), ui.Grow(p.healthCell())),
		p.problems("status", general), p.limitBanners(p.state.Limited),
		delegation, p.money.view(p.screen), p.rosterSection(), p.fallbackSection(),
		p.limitsSection(), p.budgetsSection(), p.advancedSection(),
	)
}

// cell is a small card with a title, and perhaps a control beside that.
func cell(title string, control ui.Node, parts ...ui.Node) ui.Node {
	top := ui.Box{H: 24, Child: ui.Row(8, ui.Grow(ui.Label(title).Bold()), control)}
	return panel(ui.Pad(cardPadX, 12, ui.Column(8, append([]ui.Node{top}, parts...)...)))
}

func (p *dashboardPage) modeCell() ui.Node {
	return cell(p.T("Sub-agent mode"), p.kit.HelpButton("help", p.showHelp), p.modeSwitch(),
		ui.Note(p.Sentences(p.modeSummary(p.state.Surface.Mode), p.T("A change applies to new threads."))))
}

func (p *dashboardPage) healthCell() ui.Node {
	status := p.state.Status
	codex := p.state.Status.Codex
	line := func(name string, color ui.Color, value string) ui.Node {
		state := ui.Row(7, ui.If(color != ui.Clear, ui.Dot(color)), ui.Shrink(ui.Label(value)))
		return ui.Row(7, ui.Label(name).Color(ui.Muted), ui.Grow(ui.Right(state)))
	}
	color := ui.Good
	wiring := p.T("Connected")
	switch {
	case codex.Path == "":
		color = ui.Bad
		wiring = p.T("Not found")
	case !codex.Routing:
		color = ui.Faint
		wiring = p.T("Routing is off")
	case !codex.Wired:
		color = ui.Caution
		wiring = p.T("Not connected")
	}
	return cell(p.T("Status"), nil,
		line(p.T("Service"), ui.Good, p.T("Running on port %d", status.Port)),
		line("Codex "+codex.Version, color, wiring),
		line(p.T("Default model"), ui.Clear, cmp.Or(codex.DefaultModel, "—")))
}

func (p *dashboardPage) delegationSection() ui.Node {
	d := p.state.Settings
	selector := p.workerSelector(func(slug string) { p.save(api.SetSetting("injectionModel", slug)) })
	setDefaults := func(on bool) { p.save(api.SetSetting("syncCodexSubagentDefaults", on)) }
	setGuidance := func(on bool) { p.save(api.SetSetting("multiAgentGuidanceEnabled", on)) }
	chosen := d.DelegationModel != ""
	defaults := p.kit.Checkbox("delegation/defaults", p.T("Use as native Codex defaults"), d.SyncDefaults, ui.EnabledIf(chosen, setDefaults))
	check := p.kit.Button("check", ui.Quiet, ui.NoGlyph, p.T("Check a pair…"), p.showCheck)
	return section(p.T("Sub-agent delegation"), p.T("The model that Codex should hand work to."), check,
		ui.Column(10, selector, ui.If(chosen, p.verdict("verdict", p.state.Verdict))),
		ui.Column(2, ui.Left(defaults), ui.Row(0, ui.Box{W: 26}, ui.Grow(p.defaultsNote()))),
		settingRow(p.T("Guidance"), p.T("Tell a v2 parent which models to prefer. On v1, encourage delegation at max and ultra effort."),
			p.kit.Switch("delegation/guidance", d.Guidance, setGuidance)),
	)
}

func (p *dashboardPage) defaultsNote() ui.Node {
	switch defaults := p.state.CodexDefaults; {
	case p.state.Settings.DelegationModel == "":
		return ui.Note(p.T("Choose a model first."))
	case defaults.Owner == "user":
		own := joined(string(defaults.Model), string(defaults.Effort))
		return ui.Paragraph(p.T("Your own values in config.toml win: %s.", own)).Small().Color(ui.Caution)
	}
	return ui.Note(p.T("Codex then uses this model and effort for any sub-agent that names none, on v1 and v2."))
}

// modelChain is an ordered list of models, with a note under any that needs one.
func (p *dashboardPage) modelChain(id, empty string, slugs []string, notes map[string]string, set func([]string)) []ui.Node {
	if len(slugs) == 0 {
		return []ui.Node{ui.Paragraph(empty).Color(ui.Muted)}
	}
	rows := make([]ui.Node, len(slugs))
	for i, slug := range slugs {
		content := ui.Column(0, ui.Label(slug), ui.If(notes[slug] != "", ui.Paragraph(notes[slug]).Small().Color(ui.Caution)))
		rows[i] = orderedRow(p.kit, id+"/"+slug, slugs, i, content, set)
	}
	return rows
}

func (p *dashboardPage) rosterSection() ui.Node {
	chosen := p.state.Settings.Roster
	notes := map[string]string{}
	for _, exclusion := range p.state.Excluded {
		notes[exclusion.Model] = p.Exclusion(exclusion)
	}
	set := func(models []string) {
		// A second click before the first is saved then starts from its result.
		p.state.Settings.Roster = models
		p.save(api.SetSetting("subagentModels", models))
	}
	add := func(slug string) { set(slices.Concat(chosen, []string{slug})) }
	return section(p.T("Roster"), p.T("Up to five models that guidance offers to a v2 parent, in this order."),
		p.addModelButton("roster/add", chosen, ui.EnabledIf(len(chosen) < setting.MaxRoster, add)),
		p.modelChain("roster", p.T("No models. The parent hears only of the delegation model."), chosen, notes, set)...)
}

func (p *dashboardPage) fallbackSection() ui.Node {
	chain := p.state.Settings.Fallback
	set := func(models []string) {
		p.state.Settings.Fallback = models
		p.saveSetting("subagentModelFallback", models)
	}
	rows := p.modelChain("fallback", p.T("No models. A sub-agent that runs out of quota fails."), chain, nil, set)
	if len(chain) > 0 {
		setSeconds := func(n int) { p.saveSetting("subagentModelFallbackPollMs", orCleared(n*1000)) }
		seconds := p.number("fallback/seconds", "", p.state.Settings.FallbackCooldownMs/1000, setSeconds)
		rows = append(rows, settingRow(p.T("Seconds before a model is tried again"), "", seconds))
	}
	return section(p.T("Fallback"), p.T("Where a sub-agent moves when its model is out of quota, in this order."),
		p.addModelButton("fallback/add", chain, func(slug string) { set(slices.Concat(chain, []string{slug})) }), rows...)
}

func (p *dashboardPage) limitsSection() ui.Node {
	threads := 0
	if limit := p.state.Surface.ThreadLimit; limit != nil {
		threads = *limit
	}
	setThreads := func(n int) { p.save(api.SurfaceRoute.Put(api.Patch{api.ThreadLimitField: orCleared(n)})) }
	rows := []ui.Node{settingRow(p.T("Thread limit"), p.T("Codex’s own limit on sub-agents at once. The parent is not counted."),
		p.number("limit/threads", p.T("Automatic"), threads, setThreads))}
	rows = append(rows, p.settingRows(setting.InLimits)...)
	return section(p.T("Limits"), p.T("A tree is a thread with all its sub-agents."), nil, rows...)
}

func (p *dashboardPage) advancedSection() ui.Node {
	inUse := p.T("The built-in text is in use.")
	if p.state.Settings.Prompt != "" {
		inUse = p.T("Your own text is in use.")
	}
	prompt := settingRow(p.T("Guidance text"), inUse, p.kit.Button("prompt", ui.Plain, ui.NoGlyph, p.T("Edit…"), p.editPrompt))
	return section(p.T("Advanced"), "", nil, append(p.settingRows(setting.InAdvanced), prompt)...)
}
