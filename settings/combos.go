package settings

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

const failover, roundRobin = "failover", "round-robin"

func (w *Window) combosView() ui.Node {
	add := w.kit.Button("combos/add", ui.Primary, ui.Plus, w.T("New combo"), func() { w.editCombo(api.Combo{Strategy: failover}) })
	top := heading(w.T("Combos"), w.T("One name that stands for several models."), add)
	if len(w.s.Combos.Combos) == 0 {
		return fixedPage(top, ui.Grow(emptyState(ui.Layers, w.T("No combos yet"),
			w.T("A combo moves on to its next model when one fails, or spreads the work among them. Codex sees it as one model."), nil)))
	}
	var rows []ui.Node
	for _, combo := range w.s.Combos.Combos {
		rows = append(rows, w.comboRow(combo))
	}
	return w.scrollingPage(top, w.statusProblems(api.RestartNeeded, api.ComboOmitted), card(rows...))
}

func targetName(target api.ComboTarget) string { return target.Provider + "/" + target.Model }

func (w *Window) strategyName(strategy string) string {
	return ui.Choose(strategy == roundRobin, w.T("Round robin"), w.T("Failover"))
}

func (w *Window) comboRow(combo api.Combo) ui.Node {
	var names []string
	for _, target := range combo.Targets {
		names = append(names, targetName(target))
	}
	title := ui.Row(8, ui.Shrink(ui.Label(combo.Model).Bold()), ui.Badge(w.strategyName(string(combo.Strategy)), ui.Muted, ui.Well))
	remove := func() {
		w.confirmRemoval(combo.Model, w.T("Codex will no longer offer this model."), func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.RemoveCombo(ctx, combo.ID)
			return result.Outcome, err
		})
	}
	return ui.Row(12, monogram(combo.ID, false), ui.Grow(ui.Column(2, title, ui.Note(strings.Join(names, ui.Choose(combo.Strategy == roundRobin, "  +  ", "  ›  "))))),
		ui.Row(6, w.kit.Button("combo/"+combo.ID+"/edit", ui.Plain, ui.NoGlyph, w.T("Edit…"), func() { w.editCombo(combo) }),
			w.kit.IconButton("combo/"+combo.ID+"/remove", ui.Bin, remove)))
}

// assign sets a string whose type belongs to a package that only the service imports.
func assign[T ~string](variable *T, value string) { *variable = T(value) }

func (w *Window) editCombo(combo api.Combo) {
	name := combo.ID
	config := &api.ComboConfig{
		Targets: slices.Clone(combo.Targets), Strategy: combo.Strategy, StickyLimit: combo.StickyLimit, ImageInput: combo.ImageInput,
		Alias: string(combo.Alias), NativeAlias: combo.NativeAlias, DisplayName: string(combo.DisplayName),
	}
	assign(&config.DefaultEffort, string(combo.DefaultEffort))
	w.show(&dialog{title: ui.Choose(combo.ID == "", w.T("New combo"), w.T("Edit %s", combo.Model)), width: 600, action: w.T("Save"), body: func() ui.Node {
		effort := w.effortSelect("form/effort", w.T("Model’s default"), string(config.DefaultEffort), func(level string) { assign(&config.DefaultEffort, level) })
		strategies := []ui.Option{{Value: failover, Label: w.strategyName(failover)}, {Value: roundRobin, Label: w.strategyName(roundRobin)}}
		return ui.Column(14,
			ui.Row(10, ui.Grow(w.formField("name", w.T("Name"), "worker", &name)), ui.Width(pickerWidth, labelled(w.T("Default effort"), effort, ""))),
			ui.Row(14, w.kit.Segments("form/strategy", false, strategies, string(config.Strategy), func(strategy string) { assign(&config.Strategy, strategy) }),
				ui.Grow(ui.Note(ui.Choose(config.Strategy == roundRobin, w.T("Requests are shared among the models by weight."), w.T("The first model that works is used."))))),
			w.comboTargets(config))
	}, prepare: func() (state.Change, error) {
		update := api.ComboUpdate{ID: strings.TrimSpace(name), Combo: *config}
		update.Combo.Targets = slices.Clone(config.Targets)
		return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.SetCombo(ctx, update)
			return result.Outcome, err
		}, w.checkCombo(&update, combo.ID)
	}})
	w.kit.Focus("form/name")
}

// checkCombo refuses what cannot be meant, and marks a renaming of the combo that had oldID.
func (w *Window) checkCombo(update *api.ComboUpdate, oldID string) error {
	switch {
	case update.ID == "":
		return errors.New(w.T("Give it a name."))
	case len(update.Combo.Targets) == 0:
		return errors.New(w.T("Add at least one model."))
	case update.ID == oldID:
		return nil
	case slices.ContainsFunc(w.s.Combos.Combos, func(c api.Combo) bool { return c.ID == update.ID }):
		return errors.New(w.T("There is already a combo called %s.", update.ID))
	}
	update.RenameFrom = oldID
	return nil
}

func (w *Window) comboTargets(config *api.ComboConfig) ui.Node {
	rows := []ui.Node{ui.If(len(config.Targets) == 0, ui.Paragraph(w.T("Add at least one model.")).Color(ui.Muted))}
	for i, target := range config.Targets {
		id, weight := "target/"+targetName(target), ui.Node(nil)
		if config.Strategy == roundRobin {
			picker := ui.Picker{Value: strconv.Itoa(max(target.Weight, 1)), Set: func(n string) { config.Targets[i].Weight, _ = strconv.Atoi(n) }}
			for n := range 10 {
				picker.Options = append(picker.Options, ui.Option{Value: strconv.Itoa(n + 1), Label: "× " + strconv.Itoa(n+1)})
			}
			weight = ui.Width(76, w.kit.Select(id+"/weight", "", picker))
		}
		content := ui.Row(8, ui.Grow(ui.Label(targetName(target))), weight)
		rows = append(rows, orderedRow(w.kit, id, config.Targets, i, content, func(targets []api.ComboTarget) { config.Targets = targets }))
	}
	var taken []string
	for _, m := range w.s.Delegation.Available {
		if m.Provider == api.ComboProvider || slices.ContainsFunc(config.Targets, func(t api.ComboTarget) bool { return t.Provider == m.Provider && t.Model == m.Model }) {
			taken = append(taken, m.Slug)
		}
	}
	return section(w.T("Models"), "", w.addModelButton("form/add", taken, func(slug string) {
		for _, m := range w.s.Delegation.Available {
			if m.Slug == slug {
				config.Targets = append(config.Targets, api.ComboTarget{Provider: m.Provider, Model: m.Model})
			}
		}
	}), rows...)
}
