package settings

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/settings/ui"
)

// comboForm is what has been typed about a combo.
type comboForm struct {
	combo.Config
	// oldID is empty for a new combo.
	oldID, id, sticky string
}

func (p *combosPage) editCombo(saved api.Combo) {
	f := &comboForm{Config: saved.Config(), oldID: saved.ID, id: saved.ID, sticky: strconv.Itoa(max(saved.StickyLimit, 1))}
	f.Targets = slices.Clone(f.Targets)
	title := p.T("Edit %s", saved.Model)
	if saved.ID == "" {
		title = p.T("New combo")
	}
	p.show(&dialog{
		title: title, width: 620, action: p.T("Save"),
		body: func() ui.Node {
			return ui.Column(14, p.comboNames(f), p.comboStrategy(f), p.comboTargets(&f.Config), p.comboOptions(f))
		},
		prepare: func() (api.Call, error) {
			update, err := p.comboUpdate(f)
			return api.SetCombo(update), err
		},
	})
	p.kit.Focus("form/name")
}

func (p *combosPage) comboNames(f *comboForm) ui.Node {
	names := ui.Row(10,
		ui.Grow(p.formField("name", p.T("Name"), "worker", &f.id)),
		ui.Grow(p.formField("alias", p.T("Model name in Codex"), "combo/"+f.id, &f.Alias)),
		ui.Grow(p.formField("display", p.T("Name in the picker"), p.T("Optional"), &f.DisplayName)),
	)
	isNative := func(m api.Model) bool { return m.Native && m.Slug == strings.TrimSpace(f.Alias) }
	if !f.NativeAlias && !slices.ContainsFunc(p.state.Models, isNative) {
		return names
	}
	label := p.T("It takes the place of OpenAI’s model of that name")
	return ui.Column(10, names, ui.Left(p.kit.Checkbox("form/native", label, f.NativeAlias, func(on bool) { f.NativeAlias = on })))
}

func (p *combosPage) comboStrategy(f *comboForm) ui.Node {
	strategies := []ui.Option{{Value: failover, Label: p.strategyName(failover)}, {Value: roundRobin, Label: p.strategyName(roundRobin)}}
	explanation := p.T("The first model that works is used.")
	if f.Strategy == roundRobin {
		explanation = p.T("Threads are shared among the models by weight.")
	}
	choose := func(strategy string) { f.Strategy = combo.Strategy(strategy) }
	return ui.Row(14, p.kit.Segments("form/strategy", false, strategies, string(f.Strategy), choose), ui.Grow(ui.Note(explanation)))
}

func (p *combosPage) comboOptions(f *comboForm) ui.Node {
	setEffort := func(level string) { f.DefaultEffort = effort.Level(level) }
	efforts := p.effortSelect("form/effort", p.T("Model’s default"), string(f.DefaultEffort), setEffort)
	setImages := func(on bool) {
		f.ImageInput = "disabled"
		if on {
			f.ImageInput = "auto"
		}
	}
	return ui.Column(12,
		ui.Row(10,
			ui.Width(pickerWidth, labelled(p.T("Default effort"), efforts, "")),
			ui.If(f.Strategy == roundRobin, ui.Width(220, p.formField("sticky", p.T("Threads in a row for each"), "1", &f.sticky))),
		),
		ui.Left(p.kit.Checkbox("form/images", p.T("Take images if its models do"), f.ImageInput != "disabled", setImages)),
	)
}

// comboUpdate refuses what cannot be meant, and marks a renaming.
func (p *combosPage) comboUpdate(f *comboForm) (update api.ComboUpdate, err error) {
	update = api.ComboUpdate{ID: strings.TrimSpace(f.id), Combo: f.Config}
	update.Combo.Targets = slices.Clone(f.Targets)
	update.Combo.Alias = strings.TrimSpace(f.Alias)
	update.Combo.StickyLimit, err = p.Count(f.sticky)
	switch {
	case update.ID == "":
		return update, errors.New(p.T("Give it a name."))
	case len(f.Targets) == 0:
		return update, errors.New(p.T("Add at least one model."))
	case update.ID == f.oldID:
		return update, err
	case slices.ContainsFunc(p.state.Combos, func(c api.Combo) bool { return c.ID == update.ID }):
		return update, errors.New(p.T("There is already a combo called %s.", update.ID))
	}
	update.RenameFrom = f.oldID
	return update, err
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
		isTarget := slices.ContainsFunc(config.Targets, func(t combo.Target) bool { return t.Provider == m.Provider && t.Model == m.Model })
		if isTarget || m.Provider == api.ComboProvider {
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
