package settings

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type modelsPage struct {
	*screen
	query string
	// folded has the providers whose models are put away.
	folded map[string]bool
}

// modelRow is a model, or if group is set the header of that provider's models.
type modelRow struct {
	model *api.Model
	group []api.Model
}

// rows groups the models that match the search. A search looks inside folded groups too.
func (p *modelsPage) rows(models []api.Model) (rows []modelRow) {
	for len(models) > 0 {
		provider := models[0].Provider
		end := slices.IndexFunc(models, func(m api.Model) bool { return m.Provider != provider })
		if end < 0 {
			end = len(models)
		}
		group := models[:end]
		models = models[len(group):]
		matches := []modelRow{{&group[0], group}}
		for i, m := range group {
			if p.query == "" && !p.folded[provider] || p.query != "" && ui.Matches(p.query, m.Slug+" "+m.ID+" "+m.DisplayName+" "+provider) {
				matches = append(matches, modelRow{model: &group[i]})
			}
		}
		if p.query == "" || len(matches) > 1 {
			rows = append(rows, matches...)
		}
	}
	return rows
}

func (p *modelsPage) title() string { return p.T("Models") }

func (p *modelsPage) view() ui.Node {
	search := p.kit.Bound("models/search", ui.FieldStyle{Placeholder: p.T("Search models")}, &p.query)
	add := p.kit.Button("models/add", ui.Plain, ui.Plus, p.T("Add model"), ui.EnabledIf(len(p.state.Cappable()) != 0, p.addCustomModel))
	mode := ui.Row(10, ui.Label(p.T("Sub-agent mode")).Color(ui.Muted), ui.Width(190, p.modeSwitch()), p.kit.HelpButton("help", p.showHelp))
	return fixedPage(heading(p.title(), "", mode), p.statusProblems(messages.PickerStale.Code(), messages.CodexNotFound.Code()),
		p.capCard(), ui.Row(8, ui.Grow(search), add), ui.Grow(p.modelTable()))
}

func (p *modelsPage) capCard() ui.Node {
	setAll := func(on bool) { p.save(api.UpdateContextCaps(api.ContextCapsUpdate{SetAll: api.Set(on)})) }
	value := p.number("cap/value", p.Number(setting.DefaultContextCap), p.state.Settings.ContextCap, func(tokens int) {
		p.save(api.UpdateContextCaps(api.ContextCapsUpdate{Value: api.Set(float64(cmp.Or(tokens, setting.DefaultContextCap)))}))
	})
	return card(
		settingRow(
			p.T("Context cap"),
			p.T("Codex shortens a thread’s history to stay within this many tokens. OpenAI’s models are exempt."),
			value,
			ui.Box{W: 4},
			ui.Label(p.T("All providers")),
			p.kit.Switch("cap/all", p.state.AllCapped(), ui.EnabledIf(len(p.state.Cappable()) != 0, setAll)),
		),
	)
}

// modelColumns lays out one line of the table.
func modelColumns(name, surface, window, efforts, preferred, shown ui.Node) ui.Node {
	return ui.Pad(
		cardPadX,
		0,
		ui.Row(
			10,
			ui.Grow(name),
			ui.Width(50, surface),
			ui.Width(106, window),
			ui.Width(84, efforts),
			ui.Width(62, preferred),
			ui.Width(52, shown),
		),
	)
}

func (p *modelsPage) modelTable() ui.Node {
	rows := p.rows(p.state.Models)
	body := p.kit.List("models/"+p.query, len(rows), 38, func(i int) ui.Node {
		if rows[i].group != nil {
			return p.groupHeader(rows[i].group)
		}
		return p.modelLine(*rows[i].model)
	})
	if len(p.state.Models) == 0 {
		body = emptyState(ui.Cube, p.T("No models yet"), p.T("Install Codex or add a provider, and their models appear here."), nil)
	} else if len(rows) == 0 {
		body = emptyState(ui.Cube, p.T("No model matches"), p.T("Try fewer words, or add the model by hand."), nil)
	}
	return table(modelColumns(columnTitle(p.T("Model")), columnTitle(p.T("Tools")), columnTitle(p.T("Context")), columnTitle(p.T("Efforts")),
		ui.Center(columnTitle(p.T("Default"))), ui.Right(columnTitle(p.T("Shown")))), body)
}

func (p *modelsPage) groupHeader(group []api.Model) ui.Node {
	provider := group[0].Provider
	id := "group/" + provider
	folded := p.folded[provider] && p.query == ""
	arrow := ui.Down
	if folded {
		arrow = ui.Forward
	}
	title := ui.Pad(0, 4, ui.Row(6, ui.Icon(arrow, ui.Muted, 14), ui.Shrink(ui.Label(provider).Bold()), ui.Note(p.Number(len(group)))))
	fold := p.kit.Pressable(id+"/fold", func(bool) ui.Node { return title }, func() { p.folded[provider] = !folded })
	var capped ui.Node
	if slices.Contains(p.state.Cappable(), provider) {
		capped = ui.Row(8, p.kit.Switch(id+"/cap", p.state.Capped(provider), func(on bool) {
			p.save(api.UpdateContextCaps(api.ContextCapsUpdate{Provider: api.Set(provider), Enabled: api.Set(on)}))
		}), ui.Note(p.T("Cap")))
	}
	shown := p.kit.Switch(id+"/shown", slices.ContainsFunc(group, func(m api.Model) bool { return !m.Disabled }), func(on bool) {
		p.save(api.SetVisibility(api.Visibility{Scope: "provider", Provider: provider, Enabled: api.Set(on)}))
	})
	return ui.Box{Fill: ui.Page, Child: modelColumns(fold, nil, capped, nil, nil, ui.Right(shown))}
}

func (p *modelsPage) modelLine(m api.Model) ui.Node {
	ink := ui.Ink
	if m.Disabled {
		ink = ui.Faint
	}
	id := "model/" + m.Slug
	var remove ui.Node
	if m.Custom {
		remove = p.kit.IconButton(id+"/remove", ui.Bin, func() {
			p.confirmRemoval(m.Slug, p.T("Codex will no longer offer this model."), api.RemoveModel(m.Provider+"/"+m.ID))
		})
	}
	window := ui.Node(ui.Label(words.Short(m.ContextWindow)).Small().Color(ink))
	if m.ContextCapped && m.RealContextWindow > 0 {
		window = ui.Row(
			4,
			ui.Label(words.Short(m.ContextWindow)).Small().Color(ui.Link),
			ui.Label("/ "+words.Short(m.RealContextWindow)).Small().Color(ui.Muted),
		)
	}
	efforts := "—"
	if n := len(m.Efforts); n > 0 {
		efforts = strings.Join(slices.Compact([]string{m.Efforts[0], m.Efforts[n-1]}), "–")
	}
	preferred := p.kit.Radio(id+"/default", m.Default, ui.EnabledIf(!m.Disabled, func() {
		p.saveSaying(p.T("New Codex threads will run on %s.", m.Slug), api.UpdateCodex(api.CodexUpdate{DefaultModel: api.Set(m.Slug)}))
	}))
	shown := p.kit.Switch(id+"/shown", !m.Disabled, func(on bool) {
		targets := []api.VisibilityTarget{{ID: m.ID, Native: m.Native}}
		p.save(api.SetVisibility(api.Visibility{Scope: "models", Provider: m.Provider, Enabled: api.Set(on), Targets: targets}))
	})
	name := ui.Row(6, ui.Box{W: 14}, ui.Shrink(ui.Label(m.ID).Color(ink)),
		ui.If(m.Slug == p.state.Settings.DelegationModel, ui.Badge(p.T("worker"), ui.Good, ui.GoodTint)), remove)
	return modelColumns(
		name,
		ui.Left(surfaceBadge(m.Surface)),
		window,
		ui.Label(efforts).Small().Color(ink),
		ui.Center(preferred),
		ui.Right(shown),
	)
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

func (p *modelsPage) addCustomModel() {
	var id, window string
	var providers []ui.Option
	for _, name := range p.state.Cappable() {
		providers = append(providers, ui.Option{Value: name, Label: name})
	}
	provider := providers[0].Value
	p.show(&dialog{title: p.T("Add a model by hand"), width: 460, action: p.T("Add"), body: func() ui.Node {
		return ui.Column(
			12,
			labelled(
				p.T("Provider"),
				p.kit.Select("custom/provider", "", ui.Picker{Options: providers, Value: provider, Set: func(name string) { provider = name }}),
				"",
			),
			labelled(p.T("Model ID"), p.kit.Bound("custom/id", ui.FieldStyle{}, &id), p.T("Exactly as the provider spells it.")),
			labelled(p.T("Context window"), p.kit.Bound("custom/window", ui.FieldStyle{Placeholder: p.T("Optional")}, &window), ""),
		)
	}, prepare: func() (api.Call, error) {
		tokens, err := p.Count(window)
		model := api.CustomModel{Provider: provider, ModelID: strings.TrimSpace(id), ContextWindow: tokens}
		if model.ModelID == "" {
			err = errors.New(p.T("Type the model’s ID."))
		}
		return api.AddModel(model), err
	}})
	p.kit.Focus("custom/id")
}
