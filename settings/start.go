package settings

import (
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

// startView leads from nothing to a delegation that works.
func (w *Window) startView() ui.Node {
	_, troubled := state.Worst(w.s.Verdict.Problems)
	chosen := w.s.Delegation.Model != ""
	ready := chosen && w.s.Verdict.OK && !troubled && w.s.Status.Codex.Wired
	// The worker is to be used on v1 too, where only Codex's own default can name it.
	selector := w.workerSelector(func(slug string) {
		w.delegate(api.DelegationUpdate{Model: api.Set(slug), SyncDefaults: api.Set(slug != "")})
	})
	check := ui.If(chosen, w.verdict("verdict", w.s.Verdict))
	blockers := slices.DeleteFunc(slices.Clone(w.s.Status.Problems), w.isOnScreen)
	finish := w.kit.Button("start/finish", ui.Choose(ready, ui.Primary, ui.Quiet), ui.NoGlyph, ui.Choose(ready, w.T("Done"), w.T("Skip")), func() { w.open("dashboard") })
	return w.scrollingPage(
		heading(w.T("Welcome to opencodex"), w.T("Let Codex hand work to any model, in three steps."), finish),
		step(1, w.s.Status.Providers > 0, w.T("Add a provider"), w.T("Such as Anthropic, Gemini or Ollama. OpenAI’s models need none."),
			w.addProviderButton(w.s.Status.Providers == 0), w.startProviders()),
		step(2, chosen, w.T("Choose a worker model"), w.T("It becomes Codex’s default for sub-agents. Your main model stays the same."), nil, selector),
		step(3, ready, w.T("See that it works"), ui.Choose(chosen, "", w.T("Once you have chosen, opencodex checks that Codex can delegate to it.")), nil,
			ui.Column(10, w.problems("status", blockers), check, ui.If(ready, w.trial()))),
	)
}

func step(number int, done bool, title, note string, action, body ui.Node) ui.Node {
	mark := ui.Box{W: 26, H: 26, Radius: 13, Fill: ui.AccentTint, Child: ui.Center(ui.Label(strconv.Itoa(number)).Bold().Color(ui.Link))}
	if done {
		mark.Fill, mark.Child = ui.GoodTint, ui.Icon(ui.Tick, ui.Good, 16)
	}
	top := ui.Row(16, ui.Grow(ui.Column(0, ui.Box{H: 26, Child: ui.Label(title).Size(14).Bold()}, ui.Note(note))), action)
	return panel(ui.Pad(cardPadX, 12, ui.TopRow(12, mark, ui.Grow(ui.Column(8, top, body)))))
}

func (w *Window) startProviders() ui.Node {
	var rows []ui.Node
	for _, p := range w.s.Providers {
		if !p.Native {
			rows = append(rows, ui.Row(12, ui.Width(130, ui.Label(p.Name)), ui.Grow(w.providerStatus(p)),
				w.kit.Button("provider/"+p.Name+"/edit", ui.Quiet, ui.NoGlyph, w.T("Edit…"), func() { w.editProvider(p) })))
		}
	}
	return ui.Column(0, rows...)
}

func (w *Window) trial() ui.Node {
	prompt := w.T("Use a sub-agent to summarize this project.")
	return ui.Column(6, ui.Note(w.T("Say this in a new Codex thread, and watch it on the Agents page:")),
		ui.Row(8, ui.Grow(quote(prompt)), w.kit.Button("start/copy", ui.Plain, ui.NoGlyph, w.T("Copy"), func() { w.copy(prompt) })))
}
