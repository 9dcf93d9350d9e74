package settings

import (
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/settings/ui"
)

type startPage struct{ *screen }

func (p *startPage) title() string { return p.T("Get started") }

// view leads from nothing to a delegation that works.
func (p *startPage) view() ui.Node {
	_, troubled := feed.Worst(p.state.Verdict.Problems)
	chosen := p.state.Settings.DelegationModel != ""
	ready := chosen && p.state.Verdict.OK && !troubled && p.state.Status.Codex.Wired
	// The worker is to be used on v1 too, where only Codex's own default can name it.
	selector := p.workerSelector(func(slug string) {
		p.save(api.AllSettings.Put(api.Patch{"injectionModel": slug, "syncCodexSubagentDefaults": slug != ""}))
	})
	check := ui.If(chosen, p.verdict("verdict", p.state.Verdict))
	blockers := slices.DeleteFunc(slices.Clone(p.state.Status.Problems), p.isOnScreen)
	look := ui.Quiet
	if ready {
		look = ui.Primary
	}
	label := p.T("Skip")
	if ready {
		label = p.T("Done")
	}
	finish := p.kit.Button("start/finish", look, ui.NoGlyph, label, func() { p.openPage("dashboard") })
	checkNote := p.T("Once you have chosen, opencodex checks that Codex can delegate to it.")
	if chosen {
		checkNote = ""
	}
	return p.scrollingPage(
		"start",
		heading(p.T("Welcome to opencodex"), p.T("Let Codex hand work to any model, in three steps."), finish),
		step(1, p.state.Status.Providers > 0, p.T("Add a provider"), p.T("Such as Anthropic, Gemini or Ollama. OpenAI’s models need none."),
			p.addProviderButton(p.state.Status.Providers == 0), p.startProviders()),
		step(
			2,
			chosen,
			p.T("Choose a worker model"),
			p.T("It becomes Codex’s default for sub-agents. Your main model stays the same."),
			nil,
			selector,
		),
		step(3, ready, p.T("See that it works"), checkNote, nil,
			ui.Column(10, p.problems("status", blockers), check, ui.If(ready, p.trial()))),
	)
}

func step(number int, done bool, title, note string, action, body ui.Node) ui.Node {
	mark := ui.Box{W: 26, H: 26, Radius: 13, Fill: ui.AccentTint, Child: ui.Center(ui.Label(strconv.Itoa(number)).Bold().Color(ui.Link))}
	if done {
		mark.Fill = ui.GoodTint
		mark.Child = ui.Icon(ui.Tick, ui.Good, 16)
	}
	top := ui.Row(16, ui.Grow(ui.Column(0, ui.Box{H: 26, Child: ui.Label(title).Size(14).Bold()}, ui.Note(note))), action)
	return panel(ui.Pad(cardPadX, 12, ui.TopRow(12, mark, ui.Grow(ui.Column(8, top, body)))))
}

func (p *startPage) startProviders() ui.Node {
	var rows []ui.Node
	for _, provider := range p.state.Providers {
		if !provider.Native {
			rows = append(rows, ui.Row(12, ui.Width(130, ui.Label(provider.Name)), ui.Grow(p.providerStatus(provider)),
				p.kit.Button("provider/"+provider.Name+"/edit", ui.Quiet, ui.NoGlyph, p.T("Edit…"), func() { p.editProvider(provider) })))
		}
	}
	return ui.Column(0, rows...)
}

func (p *startPage) trial() ui.Node {
	prompt := p.T("Use a sub-agent to summarize this project.")
	return ui.Column(6, ui.Note(p.T("Say this in a new Codex thread, and watch it on the Agents page:")),
		ui.Row(8, ui.Grow(quote(prompt)), p.kit.Button("start/copy", ui.Plain, ui.NoGlyph, p.T("Copy"), func() { p.copy(prompt) })))
}
