package settings

import (
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/proxy/combo"
	"opencodex/settings/ui"
)

const failover, roundRobin = "failover", "round-robin"

type combosPage struct{ *screen }

func (p *combosPage) title() string { return p.T("Combos") }

func (p *combosPage) view() ui.Node {
	add := p.kit.Button("combos/add", ui.Primary, ui.Plus, p.T("New combo"), func() { p.editCombo(api.Combo{Strategy: failover}) })
	top := heading(p.title(), p.T("One name that stands for several models."), add)
	if len(p.state.Combos) == 0 {
		return fixedPage(top, ui.Grow(emptyState(ui.Layers, p.T("No combos yet"),
			p.T("A combo moves on to its next model when one fails, or spreads the work among them. Codex sees it as one model."), nil)))
	}
	var rows []ui.Node
	for _, saved := range p.state.Combos {
		rows = append(rows, p.comboRow(saved))
	}
	return p.scrollingPage("combos", top, p.statusProblems(messages.PickerStale.Code(), messages.ComboOmitted.Code()), card(rows...))
}

func targetName(target combo.Target) string { return target.Provider + "/" + target.Model }

func (p *combosPage) strategyName(strategy string) string {
	name := p.T("Failover")
	if strategy == roundRobin {
		name = p.T("Round robin")
	}
	return name
}

func (p *combosPage) comboRow(saved api.Combo) ui.Node {
	var names []string
	for _, target := range saved.Targets {
		names = append(names, targetName(target))
	}
	strategy := ui.Badge(p.strategyName(string(saved.Strategy)), ui.Muted, ui.Well)
	title := ui.Row(8, ui.Shrink(ui.Label(saved.Model).Bold()), ui.If(saved.Alias != "", ui.Note(saved.ID)), strategy)
	remove := func() {
		p.confirmRemoval(removal{
			name: saved.Model, consequence: p.T("Codex will no longer offer this model."), takes: only(saved.Model),
			change: api.RemoveCombo(saved.ID), undo: api.SetCombo(api.ComboUpdate{ID: saved.ID, Combo: saved.Config()}),
		})
	}
	separator := "  ›  "
	if saved.Strategy == roundRobin {
		separator = "  +  "
	}
	return ui.Row(12, monogram(saved.ID, false), ui.Grow(ui.Column(2, title, ui.Note(strings.Join(names, separator)))),
		ui.Row(6, p.kit.Button("combo/"+saved.ID+"/edit", ui.Plain, ui.NoGlyph, p.T("Edit…"), func() { p.editCombo(saved) }),
			p.kit.IconButton("combo/"+saved.ID+"/remove", ui.Bin, remove)))
}
