package settings

import (
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type modelCells struct{ name, surface, window, efforts, preferred, shown ui.Node }

func (p *modelsPage) columns(c modelCells) ui.Node {
	return ui.Pad(cardPadX, 0, ui.Row(10,
		ui.Grow(c.name),
		ui.If(!p.kit.Narrow, ui.Width(50, c.surface)),
		ui.Width(106, c.window),
		ui.If(!p.kit.Narrow, ui.Width(84, c.efforts)),
		ui.Width(62, c.preferred),
		ui.Width(52, c.shown),
	))
}

// isFolded is false during a search, which looks inside folded groups too.
func (p *modelsPage) isFolded(provider string) bool {
	return p.folded[provider] && p.filter.query == ""
}

func (p *modelsPage) modelTable() ui.Node {
	var lines []func() ui.Node
	for _, group := range p.filter.groups(p.state.Models) {
		lines = append(lines, func() ui.Node { return p.groupHeader(group) })
		if p.isFolded(group.provider) {
			continue
		}
		for i := range group.matches {
			lines = append(lines, func() ui.Node { return p.modelLine(group.matches[i]) })
		}
	}
	body := p.kit.List("models/"+p.filter.query, len(lines), 38, func(i int) ui.Node { return lines[i]() })
	if len(p.state.Models) == 0 {
		body = emptyState(ui.Cube, p.T("No models yet"), p.T("Install Codex or add a provider, and their models appear here."), nil)
	} else if len(lines) == 0 {
		body = emptyState(ui.Cube, p.T("No model matches"), p.T("Try fewer words, or add the model by hand."), nil)
	}
	titles := modelCells{
		name: columnTitle(p.T("Model")), surface: columnTitle(p.T("Tools")), window: columnTitle(p.T("Context")),
		efforts: columnTitle(p.T("Efforts")), preferred: ui.Center(columnTitle(p.T("Default"))), shown: ui.Right(columnTitle(p.T("Shown"))),
	}
	return table(p.columns(titles), body)
}

func (p *modelsPage) groupHeader(group *modelGroup) ui.Node {
	provider := group.provider
	id := "group/" + provider
	folded := p.isFolded(provider)
	arrow := ui.Down
	if folded {
		arrow = ui.Forward
	}
	count := ui.Label(p.T("%[1]s of %[2]s shown", p.Number(group.shown), p.Number(group.all))).Small().Color(ui.Muted)
	title := ui.Pad(0, 4, ui.Row(6, ui.Icon(arrow, ui.Muted, 14), ui.Shrink(ui.Label(provider).Bold()), count))
	cells := modelCells{name: p.kit.Pressable(id+"/fold", func(bool) ui.Node { return title }, func() { p.folded[provider] = !folded })}
	if slices.Contains(p.state.Cappable(), provider) {
		setCap := func(on bool) {
			p.save(api.UpdateContextCaps(api.ContextCapsUpdate{Provider: api.Set(provider), Enabled: api.Set(on)}))
		}
		cells.window = ui.Row(8, p.kit.Switch(id+"/cap", p.state.Capped(provider), setCap), ui.Note(p.T("Cap")))
	}
	anyShown := slices.ContainsFunc(group.matches, func(m api.Model) bool { return !m.Disabled })
	cells.shown = ui.Right(p.kit.Switch(id+"/shown", anyShown, func(on bool) { p.setShown(group.matches, on) }))
	return ui.Box{Fill: ui.Page, Child: p.columns(cells)}
}

// setShown acts on the models that are in view, and offers to put back the choices that it overrode.
func (s *screen) setShown(models []api.Model, shown bool) {
	changed := slices.DeleteFunc(slices.Clone(models), func(m api.Model) bool { return m.Disabled != shown })
	if len(changed) == 0 {
		return
	}
	success := s.N(len(changed), "%s model was hidden.", "%s models were hidden.")
	if shown {
		success = s.N(len(changed), "%s model is now shown.", "%s models are now shown.")
	}
	s.saveWithUndo(success, visibility(changed, shown), visibility(changed, !shown))
}

func (p *modelsPage) modelLine(m api.Model) ui.Node {
	ink := ui.Ink
	if m.Disabled {
		ink = ui.Faint
	}
	id := "model/" + m.Slug
	worker := ui.If(m.Slug == p.state.Settings.DelegationModel, ui.Badge(p.T("worker"), ui.Good, ui.GoodTint))
	var remove ui.Node
	if m.Custom {
		remove = p.kit.IconButton(id+"/remove", ui.Bin, func() { p.remove(m) })
	}
	efforts := "—"
	if n := len(m.Efforts); n > 0 {
		efforts = strings.Join(slices.Compact([]string{m.Efforts[0], m.Efforts[n-1]}), "–")
	}
	makeDefault := func() {
		p.saveSaying(p.T("New Codex threads will run on %s.", m.Slug), api.UpdateCodex(api.CodexUpdate{DefaultModel: api.Set(m.Slug)}))
	}
	return p.columns(modelCells{
		name:      ui.Row(6, ui.Box{W: 14}, ui.Shrink(ui.Label(m.ID).Color(ink).KeepEnd()), worker, remove),
		surface:   ui.Left(surfaceBadge(m.Surface)),
		window:    windowCell(m, ink),
		efforts:   ui.Label(efforts).Small().Color(ink),
		preferred: ui.Center(p.kit.Radio(id+"/default", m.Default, ui.EnabledIf(!m.Disabled, makeDefault))),
		shown:     ui.Right(p.kit.Switch(id+"/shown", !m.Disabled, func(on bool) { p.save(visibility([]api.Model{m}, on)) })),
	})
}

func (p *modelsPage) remove(m api.Model) {
	p.confirmRemoval(removal{
		name: m.Slug, consequence: p.T("Codex will no longer offer this model."), takes: only(m.Slug),
		change: api.RemoveModel(m.Provider + "/" + m.ID),
	})
}

func windowCell(m api.Model, ink ui.Color) ui.Node {
	told := ui.Label(words.Short(m.ContextWindow)).Small()
	if !m.ContextCapped || m.RealContextWindow == 0 {
		return told.Color(ink)
	}
	return ui.Row(4, told.Color(ui.Link), ui.Label("/ "+words.Short(m.RealContextWindow)).Small().Color(ui.Muted))
}

func surfaceBadge(surface string) ui.Node {
	switch surface {
	case "", "none":
		return ui.Label("—").Small().Color(ui.Muted)
	case "v1":
		return ui.Badge(surface, ui.Muted, ui.Well)
	}
	return ui.Badge(surface, ui.Link, ui.AccentTint)
}
