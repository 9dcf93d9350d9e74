package settings

import (
	"context"
	"errors"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type modelsPage struct {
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
func (p modelsPage) rows(models []api.Model) (rows []modelRow) {
	for len(models) > 0 {
		provider := models[0].Provider
		end := slices.IndexFunc(models, func(m api.Model) bool { return m.Provider != provider })
		group := models[:ui.Choose(end < 0, len(models), end)]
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

func (w *Window) modelsView() ui.Node {
	search := w.kit.Bound("models/search", ui.FieldStyle{Placeholder: w.T("Search models")}, &w.models.query)
	add := w.kit.Button("models/add", ui.Plain, ui.Plus, w.T("Add model"), ui.Choose(len(w.s.Cappable()) == 0, nil, w.addCustomModel))
	mode := ui.Row(10, ui.Label(w.T("Sub-agent mode")).Color(ui.Muted), ui.Width(190, w.modeSwitch()), w.kit.HelpButton("help", w.showHelp))
	return fixedPage(heading(w.T("Models"), "", mode), w.statusProblems(api.RestartNeeded, api.CodexNotFound),
		w.capCard(), ui.Row(8, ui.Grow(search), add), ui.Grow(w.modelTable()))
}

func (w *Window) capCard() ui.Node {
	setAll := func(on bool) { w.save(state.ChangeCaps(api.ContextCapsUpdate{SetAll: api.Set(on)})) }
	value := w.number("cap/value", w.Number(w.s.Caps.Cap), w.s.Caps.Value, func(tokens int) {
		w.save(state.ChangeCaps(api.ContextCapsUpdate{Value: api.Set(float64(ui.Choose(tokens == 0, w.s.Caps.Cap, tokens)))}))
	})
	return card(setting(w.T("Context cap"), w.T("Codex shortens a thread’s history to stay within this many tokens. OpenAI’s models are exempt."),
		value, ui.Box{W: 4}, ui.Label(w.T("All providers")), w.kit.Switch("cap/all", w.s.AllCapped(), ui.Choose(len(w.s.Cappable()) == 0, nil, setAll))))
}

// modelColumns lays out one line of the table.
func modelColumns(name, surface, window, efforts, preferred, shown ui.Node) ui.Node {
	return ui.Pad(cardPadX, 0, ui.Row(10, ui.Grow(name), ui.Width(50, surface), ui.Width(106, window), ui.Width(84, efforts), ui.Width(62, preferred), ui.Width(52, shown)))
}

func columnTitle(text string) ui.Node { return ui.Label(text).Size(11).Color(ui.Muted) }

// table is a list under the titles of its columns.
func table(titles, body ui.Node) ui.Node {
	return panel(ui.Pad(1, 0, ui.Column(0, ui.Box{H: 32, Child: titles}, ui.Rule(), ui.Grow(body), ui.Box{H: 5})))
}

func (w *Window) modelTable() ui.Node {
	rows := w.models.rows(w.s.Models)
	body := w.kit.List("models/"+w.models.query, len(rows), 38, func(i int) ui.Node {
		if rows[i].group != nil {
			return w.groupHeader(rows[i].group)
		}
		return w.modelLine(*rows[i].model)
	})
	if len(w.s.Models) == 0 {
		body = emptyState(ui.Cube, w.T("No models yet"), w.T("Install Codex or add a provider, and their models appear here."), nil)
	} else if len(rows) == 0 {
		body = emptyState(ui.Cube, w.T("No model matches"), w.T("Try fewer words, or add the model by hand."), nil)
	}
	return table(modelColumns(columnTitle(w.T("Model")), columnTitle(w.T("Tools")), columnTitle(w.T("Context")), columnTitle(w.T("Efforts")),
		ui.Center(columnTitle(w.T("Default"))), ui.Right(columnTitle(w.T("Shown")))), body)
}

func (w *Window) setVisibility(visibility api.Visibility) {
	w.save(func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.SetVisibility(ctx, visibility)
		return result.Outcome, err
	})
}

func (w *Window) groupHeader(group []api.Model) ui.Node {
	provider := group[0].Provider
	id, folded := "group/"+provider, w.models.folded[provider] && w.models.query == ""
	title := ui.Pad(0, 4, ui.Row(6, ui.Icon(ui.Choose(folded, ui.Forward, ui.Down), ui.Muted, 14), ui.Shrink(ui.Label(provider).Bold()), ui.Note(w.Number(len(group)))))
	fold := w.kit.Pressable(id+"/fold", func(bool) ui.Node { return title }, func() { w.models.folded[provider] = !folded })
	var capped ui.Node
	if slices.Contains(w.s.Cappable(), provider) {
		capped = ui.Row(8, w.kit.Switch(id+"/cap", w.s.Capped(provider), func(on bool) {
			w.save(state.ChangeCaps(api.ContextCapsUpdate{Provider: api.Set(provider), Enabled: api.Set(on)}))
		}), ui.Note(w.T("Cap")))
	}
	shown := w.kit.Switch(id+"/shown", slices.ContainsFunc(group, func(m api.Model) bool { return !m.Disabled }), func(on bool) {
		w.setVisibility(api.Visibility{Scope: "provider", Provider: provider, Enabled: api.Set(on)})
	})
	return ui.Box{Fill: ui.Page, Child: modelColumns(fold, nil, capped, nil, nil, ui.Right(shown))}
}

func (w *Window) modelLine(m api.Model) ui.Node {
	id, ink := "model/"+m.Slug, ui.Choose(m.Disabled, ui.Faint, ui.Ink)
	var remove ui.Node
	if m.Custom {
		remove = w.kit.IconButton(id+"/remove", ui.Bin, func() {
			w.confirmRemoval(m.Slug, w.T("Codex will no longer offer this model."), func(ctx context.Context, c *api.Client) (api.Outcome, error) {
				return c.RemoveModel(ctx, m.Provider+"/"+m.ID)
			})
		})
	}
	window := ui.Node(ui.Label(words.Short(m.ContextWindow)).Small().Color(ink))
	if m.ContextCapped && m.RealContextWindow > 0 {
		window = ui.Row(4, ui.Label(words.Short(m.ContextWindow)).Small().Color(ui.Link), ui.Label("/ "+words.Short(m.RealContextWindow)).Small().Color(ui.Muted))
	}
	efforts := "—"
	if n := len(m.Efforts); n > 0 {
		efforts = strings.Join(slices.Compact([]string{m.Efforts[0], m.Efforts[n-1]}), "–")
	}
	preferred := w.kit.Radio(id+"/default", m.Default, ui.Choose(m.Disabled, nil, func() {
		w.saveSaying(w.T("New Codex threads will run on %s.", m.Slug), state.ChangeCodex(api.CodexUpdate{DefaultModel: api.Set(m.Slug)}))
	}))
	shown := w.kit.Switch(id+"/shown", !m.Disabled, func(on bool) {
		w.setVisibility(api.Visibility{Scope: "models", Provider: m.Provider, Enabled: api.Set(on), Targets: []api.VisibilityTarget{{ID: m.ID, Native: m.Native}}})
	})
	name := ui.Row(6, ui.Box{W: 14}, ui.Shrink(ui.Label(m.ID).Color(ink)),
		ui.If(m.Slug == string(w.s.Delegation.Model), ui.Badge(w.T("worker"), ui.Good, ui.GoodTint)), remove)
	return modelColumns(name, ui.Left(surfaceBadge(m.Surface)), window, ui.Label(efforts).Small().Color(ink), ui.Center(preferred), ui.Right(shown))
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

func (w *Window) addCustomModel() {
	var id, window string
	var providers []ui.Option
	for _, name := range w.s.Cappable() {
		providers = append(providers, ui.Option{Value: name, Label: name})
	}
	provider := providers[0].Value
	w.show(&dialog{title: w.T("Add a model by hand"), width: 460, action: w.T("Add"), body: func() ui.Node {
		return ui.Column(12,
			labelled(w.T("Provider"), w.kit.Select("custom/provider", "", ui.Picker{Options: providers, Value: provider, Set: func(name string) { provider = name }}), ""),
			labelled(w.T("Model ID"), w.kit.Bound("custom/id", ui.FieldStyle{}, &id), w.T("Exactly as the provider spells it.")),
			labelled(w.T("Context window"), w.kit.Bound("custom/window", ui.FieldStyle{Placeholder: w.T("Optional")}, &window), ""))
	}, prepare: func() (state.Change, error) {
		tokens, err := w.Count(window)
		model := api.CustomModel{Provider: provider, ModelID: strings.TrimSpace(id), ContextWindow: tokens}
		if model.ModelID == "" {
			err = errors.New(w.T("Type the model’s ID."))
		}
		return func(ctx context.Context, c *api.Client) (api.Outcome, error) { return c.AddModel(ctx, model) }, err
	}})
	w.kit.Focus("custom/id")
}
