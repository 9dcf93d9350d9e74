package settings

import (
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/settings/ui"
)

type startPage struct {
	*screen
	general *generalPage
	trial   trial
}

// startStep is one step of the page.
type startStep struct {
	done         bool
	title, note  string
	action, body ui.Node
}

func (p *startPage) title() string { return p.T("Get started") }

// view leads from nothing to a delegation that was seen to work.
func (p *startPage) view() ui.Node {
	steps := []startStep{p.providerStep()}
	if p.state.Status.Codex.Login == "none" {
		steps = append(steps, p.mainModelStep())
	}
	proof := p.proofStep()
	steps = append(steps, p.workerStep(), p.loginStep(), proof)
	look := ui.Quiet
	label := p.T("Skip")
	if proof.done {
		look = ui.Primary
		label = p.T("Done")
	}
	finish := p.kit.Button("start/finish", look, ui.NoGlyph, label, func() { p.openPage("dashboard") })
	parts := []ui.Node{heading(p.T("Welcome to opencodex"), p.T("Let Codex hand work to any model."), finish)}
	for i, step := range steps {
		parts = append(parts, step.view(i+1))
	}
	return p.scrollingPage("start", parts...)
}

func (p *startPage) providerStep() startStep {
	sound := func(provider api.Provider) bool {
		usable := !provider.Native && !provider.Disabled && provider.Unsupported == "" && provider.ModelCount > 0
		return usable && provider.Health.State != api.Failing && (provider.HasAPIKey || !provider.NeedsKey)
	}
	return startStep{
		done:   slices.ContainsFunc(p.state.Providers, sound),
		title:  p.T("Add a provider"),
		note:   p.T("Such as Anthropic, Gemini or Ollama. OpenAI’s models need none."),
		action: p.addProviderButton(p.state.Status.Providers == 0),
		body:   p.startProviders(),
	}
}

func (p *startPage) mainModelStep() startStep {
	codex := p.state.Status.Codex
	var native []string
	for _, model := range p.state.Available {
		if model.Provider == api.NativeProvider {
			native = append(native, model.Slug)
		}
	}
	choose := func(slug string) { p.save(api.UpdateCodex(api.CodexUpdate{DefaultModel: api.Set(slug)})) }
	current := codex.DefaultModel
	if slices.Contains(native, current) {
		current = ""
	}
	picker := p.modelPicker("", current, native, ui.EnabledIf(len(native) < len(p.state.Available), choose))
	picker.ShowValue = true
	note := p.T("Codex is not signed in to OpenAI, so your own threads need a model too.")
	if current != "" && !codex.DefaultModelChosen {
		note = p.Sentences(note, p.T("Until you choose, they run on the first one."))
	}
	return startStep{
		done:  current != "" && codex.DefaultModelChosen,
		title: p.T("Choose the main model"),
		note:  note,
		body:  p.kit.Select("start/main", p.T("Choose…"), picker),
	}
}

func (p *startPage) workerStep() startStep {
	// The worker is to be used on v1 too, where only Codex's own default can name it.
	choose := func(slug string) {
		p.trial = trial{}
		p.save(api.AllSettings.Put(api.Patch{"injectionModel": slug, "syncCodexSubagentDefaults": slug != ""}))
	}
	return startStep{
		done:  p.state.Settings.DelegationModel != "",
		title: p.T("Choose a worker model"),
		note:  p.T("It becomes Codex’s default for sub-agents."),
		body:  p.workerSelector(choose),
	}
}

func (p *startPage) loginStep() startStep {
	return startStep{
		done:   p.general.startsAtLogin,
		title:  p.T("Start at login"),
		note:   p.T("Starts the service and the tray icon, so that Codex always has your models."),
		action: p.kit.Switch("login", p.general.startsAtLogin, p.general.setLogin),
	}
}

func (p *startPage) proofStep() startStep {
	step := startStep{title: p.T("See that it works")}
	worker := p.state.Settings.DelegationModel
	if worker == "" {
		step.note = p.T("Once you have chosen, opencodex checks that Codex can delegate to it.")
		step.body = p.problems("status", slices.DeleteFunc(slices.Clone(p.state.Status.Problems), p.isOnScreen))
		return step
	}
	verdict := p.state.Verdict
	_, troubled := feed.Worst(verdict.Problems)
	allowed := verdict.OK && !troubled && p.state.Status.Codex.Wired
	trialFailed := p.trial.loaded && !p.trial.value.OK
	step.done = allowed && verdict.Health.State == api.Working && !trialFailed
	if provider, model := p.trialTarget(worker); provider != "" {
		look := ui.Plain
		if allowed && !step.done {
			look = ui.Primary
		}
		step.action = p.trial.button(p.screen, look, provider, model)
	}
	check := p.problems("verdict", verdict.Problems)
	if allowed {
		step.note = p.T("%[1]s can hand work to %[2]s on %[3]s.", verdict.Parent, verdict.Child, verdict.Surface)
	}
	blockers := p.problems("status", slices.DeleteFunc(slices.Clone(p.state.Status.Problems), p.isOnScreen))
	step.body = ui.Column(10, blockers, check, p.trial.view(p.screen), ui.If(allowed, p.firstPrompt()))
	return step
}

func (s startStep) view(number int) ui.Node {
	mark := ui.Box{W: 26, H: 26, Radius: 13, Fill: ui.AccentTint, Child: ui.Center(ui.Label(strconv.Itoa(number)).Bold().Color(ui.Link))}
	if s.done {
		mark.Fill = ui.GoodTint
		mark.Child = ui.Icon(ui.Tick, ui.Good, 16)
	}
	top := ui.Row(16, ui.Grow(ui.Column(0, ui.Box{H: 26, Child: ui.Label(s.title).Size(14).Bold()}, ui.Note(s.note))), s.action)
	return panel(ui.Pad(cardPadX, 12, ui.TopRow(12, mark, ui.Grow(ui.Column(8, top, s.body)))))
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

func (p *startPage) firstPrompt() ui.Node {
	prompt := p.T("Use a sub-agent to summarize this project.")
	return ui.Column(6, ui.Note(p.T("Say this in a new Codex thread, and watch it on the Agents page:")),
		ui.Row(8, ui.Grow(quote(prompt)), p.kit.Button("start/copy", ui.Plain, ui.NoGlyph, p.T("Copy"), func() { p.copy(prompt) })))
}
