package settings

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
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
	title := ui.Row(8, ui.Shrink(ui.Label(saved.Model).Bold()), ui.Badge(p.strategyName(string(saved.Strategy)), ui.Muted, ui.Well))
	remove := func() {
		p.confirmRemoval(saved.Model, p.T("Codex will no longer offer this model."), api.RemoveCombo(saved.ID))
	}
	separator := "  ›  "
	if saved.Strategy == roundRobin {
		separator = "  +  "
	}
	return ui.Row(12, monogram(saved.ID, false), ui.Grow(ui.Column(2, title, ui.Note(strings.Join(names, separator)))),
		ui.Row(6, p.kit.Button("combo/"+saved.ID+"/edit", ui.Plain, ui.NoGlyph, p.T("Edit…"), func() { p.editCombo(saved) }),
			p.kit.IconButton("combo/"+saved.ID+"/remove", ui.Bin, remove)))
}

func (p *combosPage) editCombo(saved api.Combo) {
	name := saved.ID
	config := new(saved.Config())
	config.Targets = slices.Clone(config.Targets)
	title := p.T("Edit %s", saved.Model)
	if saved.ID == "" {
		title = p.T("New combo")
	}
	p.show(&dialog{title: title, width: 600, action: p.T("Save"), body: func() ui.Node {
		efforts := p.effortSelect(
			"form/effort",
			p.T("Model’s default"),
			string(config.DefaultEffort),
			func(level string) { config.DefaultEffort = effort.Level(level) },
		)
		strategies := []ui.Option{{Value: failover, Label: p.strategyName(failover)}, {Value: roundRobin, Label: p.strategyName(roundRobin)}}
		explanation := p.T("The first model that works is used.")
		if config.Strategy == roundRobin {
			explanation = p.T("Requests are shared among the models by weight.")
		}
		return ui.Column(
			14,
			ui.Row(
				10,
				ui.Grow(p.formField("name", p.T("Name"), "worker", &name)),
				ui.Width(pickerWidth, labelled(p.T("Default effort"), efforts, "")),
			),
			ui.Row(
				14,
				p.kit.Segments(
					"form/strategy",
					false,
					strategies,
					string(config.Strategy),
					func(strategy string) { config.Strategy = combo.Strategy(strategy) },
				),
				ui.Grow(ui.Note(explanation)),
			),
			p.comboTargets(config),
		)
	}, prepare: func() (api.Call, error) {
		update := api.ComboUpdate{ID: strings.TrimSpace(name), Combo: *config}
		update.Combo.Targets = slices.Clone(config.Targets)
		err := p.checkCombo(&update, saved.ID)
		return api.SetCombo(update), err
	}})
	p.kit.Focus("form/name")
}

// checkCombo refuses what cannot be meant, and marks a renaming of the combo that had oldID.
func (p *combosPage) checkCombo(update *api.ComboUpdate, oldID string) error {
	switch {
	case update.ID == "":
		return errors.New(p.T("Give it a name."))
	case len(update.Combo.Targets) == 0:
		return errors.New(p.T("Add at least one model."))
	case update.ID == oldID:
		return nil
	case slices.ContainsFunc(p.state.Combos, func(c api.Combo) bool { return c.ID == update.ID }):
		return errors.New(p.T("There is already a combo called %s.", update.ID))
	}
	update.RenameFrom = oldID
	return nil
}

func (p *combosPage) comboTargets(config *combo.Config) ui.Node {
	rows := []ui.Node{ui.If(len(config.Targets) == 0, ui.Paragraph(p.T("Add at least one model.")).Color(ui.Muted))}
	for i, target := range config.Targets {
		id := "target/" + targetName(target)
		weight := ui.Node(nil)
		if config.Strategy == roundRobin {
			picker := ui.Picker{Value: strconv.Itoa(max(target.Weight, 1)), Set: func(n string) { config.Targets[i].Weight, _ = strconv.Atoi(n) }}
			for n := range 10 {
				picker.Options = append(picker.Options, ui.Option{Value: strconv.Itoa(n + 1), Label: "× " + strconv.Itoa(n+1)})
			}
			weight = ui.Width(76, p.kit.Select(id+"/weight", "", picker))
		}
		content := ui.Row(8, ui.Grow(ui.Label(targetName(target))), weight)
		rows = append(rows, orderedRow(p.kit, id, config.Targets, i, content, func(targets []combo.Target) { config.Targets = targets }))
	}
	var taken []string
	for _, m := range p.state.Available {
		if m.Provider == api.ComboProvider ||
			slices.ContainsFunc(config.Targets, func(t combo.Target) bool { return t.Provider == m.Provider && t.Model == m.Model }) {
			taken = append(taken, m.Slug)
		}
	}
	return section(p.T("Models"), "", p.addModelButton("form/add", taken, func(slug string) {
		for _, m := range p.state.Available {
			if m.Slug == slug {
				config.Targets = append(config.Targets, combo.Target{Provider: m.Provider, Model: m.Model})
			}
		}
	}), rows...)
}
