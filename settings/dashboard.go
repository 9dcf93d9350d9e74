package settings

import (
	"context"
	"slices"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

func (w *Window) dashboardView() ui.Node {
	// What the check beside the selector reports need not be said twice.
	delegation := w.delegationSection()
	general := slices.DeleteFunc(slices.Clone(w.s.Status.Problems), w.isOnScreen)
	return w.scrollingPage(
		heading(w.T("Dashboard"), ""),
		ui.Columns(14, ui.Grow(w.modeCell()), ui.Grow(w.healthCell())),
		w.problems("status", general), w.limitBanners(w.s.Limited),
		delegation, w.rosterSection(), w.fallbackSection(), w.limitsSection(), w.advancedSection(),
	)
}

func (w *Window) modeSwitch() ui.Node {
	var options []ui.Option
	for _, mode := range []api.Mode{api.V1, api.Base, api.V2} {
		options = append(options, ui.Option{Value: string(mode), Label: mode.Label()})
	}
	return w.kit.Segments("mode", true, options, string(w.s.Surface.Mode), func(mode string) {
		w.save(state.ChangeSurface(api.SurfaceUpdate{Mode: api.Set(api.Mode(mode))}))
	})
}

func (w *Window) modeSummary(mode api.Mode) string {
	switch mode {
	case api.V1:
		return w.T("Every model gets the v1 tools, which work across providers.")
	case api.V2:
		return w.T("Every model gets the newer v2 tools.")
	default:
		return w.T("Each model keeps the tools that Codex gives it.")
	}
}

// cell is a small card with a title, and perhaps a control beside that.
func cell(title string, control ui.Node, parts ...ui.Node) ui.Node {
	top := ui.Box{H: 24, Child: ui.Row(8, ui.Grow(ui.Label(title).Bold()), control)}
	return panel(ui.Pad(cardPadX, 12, ui.Column(8, append([]ui.Node{top}, parts...)...)))
}

func (w *Window) modeCell() ui.Node {
	return cell(w.T("Sub-agent mode"), w.kit.HelpButton("help", w.showHelp), w.modeSwitch(),
		ui.Note(w.Sentences(w.modeSummary(w.s.Surface.Mode), w.T("A change applies to new threads."))))
}

func (w *Window) healthCell() ui.Node {
	status, codex := w.s.Status, w.s.Status.Codex
	line := func(name string, color ui.Color, value string) ui.Node {
		return ui.Row(7, ui.Label(name).Color(ui.Muted), ui.Grow(ui.Right(ui.Row(7, ui.If(color != ui.Clear, ui.Dot(color)), ui.Shrink(ui.Label(value))))))
	}
	color, wiring := ui.Good, w.T("Connected")
	switch {
	case codex.Path == "":
		color, wiring = ui.Bad, w.T("Not found")
	case !codex.Routing:
		color, wiring = ui.Faint, w.T("Routing is off")
	case !codex.Wired:
		color, wiring = ui.Caution, w.T("Not connected")
	}
	return cell(w.T("Status"), nil,
		line(w.T("Service"), ui.Good, w.T("Running on port %d", status.Port)),
		line("Codex "+codex.Version, color, wiring),
		line(w.T("Default model"), ui.Clear, ui.Choose(codex.DefaultModel == "", "—", codex.DefaultModel)))
}

func (w *Window) delegate(update api.DelegationUpdate) { w.save(state.ChangeDelegation(update)) }

// workerSelector chooses the delegation model and its effort.
func (w *Window) workerSelector(setModel func(string)) ui.Node {
	d, none := w.s.Delegation, w.T("Same as the parent")
	picker := w.modelPicker(none, string(d.Model), nil, setModel)
	picker.ShowValue = true
	setEffort := func(level string) { w.delegate(api.DelegationUpdate{Effort: api.Set(level)}) }
	return ui.Row(10,
		ui.Grow(labelled(w.T("Model"), w.kit.Select("delegation/model", none, picker), "")),
		ui.Width(pickerWidth, labelled(w.T("Effort"), w.effortSelect("delegation/effort", w.T("Model’s default"), string(d.Effort), ui.Choose(d.Model == "", nil, setEffort)), "")))
}

func (w *Window) delegationSection() ui.Node {
	d := w.s.Delegation
	selector := w.workerSelector(func(slug string) { w.delegate(api.DelegationUpdate{Model: api.Set(slug)}) })
	setDefaults := func(on bool) { w.delegate(api.DelegationUpdate{SyncDefaults: api.Set(on)}) }
	return section(w.T("Sub-agent delegation"), w.T("The model that Codex should hand work to."),
		w.kit.Button("check", ui.Quiet, ui.NoGlyph, w.T("Check a pair…"), w.showCheck),
		ui.Column(10, selector, ui.If(d.Model != "", w.verdict("verdict", w.s.Verdict))),
		ui.Column(2, ui.Left(w.kit.Checkbox("delegation/defaults", w.T("Use as native Codex defaults"), d.SyncDefaults, ui.Choose(d.Model == "", nil, setDefaults))),
			ui.Row(0, ui.Box{W: 26}, ui.Grow(w.defaultsNote()))),
		setting(w.T("Guidance"), w.T("Tell a v2 parent which models to prefer. On v1, encourage delegation at max and ultra effort."),
			w.kit.Switch("delegation/guidance", d.Guidance, func(on bool) { w.delegate(api.DelegationUpdate{Guidance: api.Set(on)}) })),
	)
}

func (w *Window) defaultsNote() ui.Node {
	switch d := w.s.Delegation; {
	case d.Model == "":
		return ui.Note(w.T("Choose a model first."))
	case d.Defaults.Owner == "user":
		own := joined(string(d.Defaults.Model), string(d.Defaults.Effort))
		return ui.Paragraph(w.T("Your own values in config.toml win: %s.", own)).Small().Color(ui.Caution)
	}
	return ui.Note(w.T("Codex then uses this model and effort for any sub-agent that names none, on v1 and v2."))
}

// modelChain is an ordered list of models, with a note under any that needs one.
func (w *Window) modelChain(id, empty string, slugs []string, notes map[string]string, set func([]string)) []ui.Node {
	if len(slugs) == 0 {
		return []ui.Node{ui.Paragraph(empty).Color(ui.Muted)}
	}
	rows := make([]ui.Node, len(slugs))
	for i, slug := range slugs {
		content := ui.Column(0, ui.Label(slug), ui.If(notes[slug] != "", ui.Paragraph(notes[slug]).Small().Color(ui.Caution)))
		rows[i] = orderedRow(w.kit, id+"/"+slug, slugs, i, content, set)
	}
	return rows
}

func (w *Window) rosterSection() ui.Node {
	chosen, notes := w.s.Roster.Chosen, map[string]string{}
	for _, exclusion := range w.s.Roster.Excluded {
		notes[exclusion.Model] = w.Exclusion(exclusion)
	}
	set := func(models []string) {
		// A second click before the first is saved then starts from its result.
		w.s.Roster.Chosen = models
		w.save(func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.SetRoster(ctx, models)
			return result.Outcome, err
		})
	}
	add := func(slug string) { set(slices.Concat(chosen, []string{slug})) }
	return section(w.T("Roster"), w.T("Up to five models that guidance offers to a v2 parent, in this order."),
		w.addModelButton("roster/add", chosen, ui.Choose(len(chosen) < api.MaxRoster, add, nil)),
		w.modelChain("roster", w.T("No models. The parent hears only of the delegation model."), chosen, notes, set)...)
}

func (w *Window) fallbackSection() ui.Node {
	chain := w.s.Fallback.Models
	update := func(update api.FallbackUpdate) {
		w.saveSaying(w.T("Saved."), func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.UpdateFallback(ctx, update)
			return result.Outcome, err
		})
	}
	set := func(models []string) {
		w.s.Fallback.Models = models
		update(api.FallbackUpdate{Models: api.Set(models)})
	}
	rows := w.modelChain("fallback", w.T("No models. A sub-agent that runs out of quota fails."), chain, nil, set)
	if len(chain) > 0 {
		rows = append(rows, setting(w.T("Seconds before a model is tried again"), "",
			w.number("fallback/seconds", "", w.s.Fallback.PollMs/1000, func(n int) { update(api.FallbackUpdate{PollMs: orCleared(n * 1000)}) })))
	}
	return section(w.T("Fallback"), w.T("Where a sub-agent moves when its model is out of quota, in this order."),
		w.addModelButton("fallback/add", chain, func(slug string) { set(slices.Concat(chain, []string{slug})) }), rows...)
}

func (w *Window) limitsSection() ui.Node {
	capEffort := func(update api.EffortCapsUpdate) {
		w.saveSaying(w.T("Saved."), func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.UpdateEffortCaps(ctx, update)
			return result.Outcome, err
		})
	}
	limitTree := func(update api.TreeLimitsUpdate) {
		w.saveSaying(w.T("Saved."), func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.UpdateTreeLimits(ctx, update)
			return result.Outcome, err
		})
	}
	threads, none := 0, w.T("No limit")
	if limit := w.s.Surface.ThreadLimit; limit != nil {
		threads = *limit
	}
	return section(w.T("Limits"), w.T("A tree is a thread with all its sub-agents."), nil,
		setting(w.T("Thread limit"), w.T("Codex’s own limit on sub-agents at once. The parent is not counted."),
			w.number("limit/threads", w.T("Automatic"), threads, func(n int) { w.save(state.ChangeSurface(api.SurfaceUpdate{ThreadLimit: orCleared(n)})) })),
		setting(w.T("Running sub-agents per tree"), w.T("Counts every level. Past it sub-agents are refused, and the parent goes on."),
			w.number("limit/agents", none, w.s.TreeLimits.MaxAgents, func(n int) { limitTree(api.TreeLimitsUpdate{MaxAgents: orCleared(n)}) })),
		setting(w.T("Tokens per tree"), w.T("The parent’s and all its sub-agents’ together. You are notified, and can let it continue."),
			w.number("limit/tokens", none, w.s.TreeLimits.MaxTokens, func(n int) { limitTree(api.TreeLimitsUpdate{MaxTokens: orCleared(n)}) })),
		setting(w.T("Highest effort of a v2 parent"), "", ui.Width(numberWidth,
			w.effortSelect("limit/parent-effort", none, string(w.s.EffortCaps.Parent), func(level string) { capEffort(api.EffortCapsUpdate{Parent: api.Set(level)}) }))),
		setting(w.T("Highest effort of a sub-agent"), "", ui.Width(numberWidth,
			w.effortSelect("limit/child-effort", none, string(w.s.EffortCaps.Child), func(level string) { capEffort(api.EffortCapsUpdate{Child: api.Set(level)}) }))),
	)
}

func (w *Window) advancedSection() ui.Node {
	custom := w.s.Delegation.Prompt != ""
	return section(w.T("Advanced"), "", nil,
		setting(w.T("Keep OpenAI models on v1"), w.T("In mode v2, OpenAI’s models stay on v1, so that they can still delegate to other providers."),
			w.kit.Switch("keep-native", w.s.Surface.KeepNativeOnV1, func(on bool) { w.save(state.ChangeSurface(api.SurfaceUpdate{KeepNativeOnV1: api.Set(on)})) })),
		setting(w.T("Guidance text"), ui.Choose(custom, w.T("Your own text is in use."), w.T("The built-in text is in use.")),
			w.kit.Button("prompt", ui.Plain, ui.NoGlyph, w.T("Edit…"), w.editPrompt)),
	)
}
