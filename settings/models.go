package settings

import (
	"cmp"
	"errors"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

type modelsPage struct {
	*screen
	filter modelFilter
	// folded has the providers whose models are put away.
	folded map[string]bool
}

func (p *modelsPage) title() string { return p.T("Models") }

func (p *modelsPage) view() ui.Node {
	mode := ui.Row(10, ui.Label(p.T("Sub-agent mode")).Color(ui.Muted), ui.Width(190, p.modeSwitch()), p.kit.HelpButton("help", p.showHelp))
	problems := p.statusProblems(messages.PickerStale.Code(), messages.CodexNotFound.Code())
	return widePage(heading(p.title(), "", mode), problems, p.capCard(), p.filterBar(), ui.Grow(p.modelTable()))
}

func (p *modelsPage) filterBar() ui.Node {
	orders := ui.Picker{
		Options: []ui.Option{{Label: p.T("As listed")}, {Value: byName, Label: p.T("By name")}, {Value: byWindow, Label: p.T("By context")}},
		Value:   p.filter.order,
		Set:     func(order string) { p.filter.order = order },
	}
	return ui.Row(10,
		ui.Grow(p.kit.Bound("models/search", ui.FieldStyle{Placeholder: p.T("Search models")}, &p.filter.query)),
		p.kit.Checkbox("models/shown", p.T("Shown only"), p.filter.shownOnly, func(on bool) { p.filter.shownOnly = on }),
		ui.If(!p.kit.Narrow, ui.Width(140, p.kit.Select("models/order", orders.Options[0].Label, orders))),
		p.kit.Button("models/add", ui.Plain, ui.Plus, p.T("Add model"), ui.EnabledIf(len(p.state.Cappable()) != 0, p.addCustomModel)),
	)
}

func (p *modelsPage) capCard() ui.Node {
	setAll := func(on bool) { p.save(api.UpdateContextCaps(api.ContextCapsUpdate{SetAll: api.Set(on)})) }
	setValue := func(tokens int) {
		p.save(api.UpdateContextCaps(api.ContextCapsUpdate{Value: api.Set(float64(cmp.Or(tokens, setting.DefaultContextCap)))}))
	}
	note := p.T("Codex shortens a thread’s history to stay within this many tokens. OpenAI’s models are exempt.")
	if p.kit.Narrow {
		note = ""
	}
	return card(settingRow(p.T("Context cap"), note,
		p.numberReadBy(p.WindowSize, "cap/value", p.Number(setting.DefaultContextCap), p.state.Settings.ContextCap, setValue),
		ui.Box{W: 4},
		ui.Label(p.T("All providers")),
		p.kit.Switch("cap/all", p.state.AllCapped(), ui.EnabledIf(len(p.state.Cappable()) != 0, setAll)),
	))
}

func (p *modelsPage) addCustomModel() {
	var id, window string
	var providers []ui.Option
	for _, name := range p.state.Cappable() {
		providers = append(providers, ui.Option{Value: name, Label: name})
	}
	provider := providers[0].Value
	p.show(&dialog{title: p.T("Add a model by hand"), width: 460, action: p.T("Add"), body: func() ui.Node {
		picker := ui.Picker{Options: providers, Value: provider, Set: func(name string) { provider = name }}
		return ui.Column(12,
			labelled(p.T("Provider"), p.kit.Select("custom/provider", "", picker), ""),
			labelled(p.T("Model ID"), p.kit.Bound("custom/id", ui.FieldStyle{}, &id), p.T("Exactly as the provider spells it.")),
			labelled(p.T("Context window"), p.kit.Bound("custom/window", ui.FieldStyle{Placeholder: p.T("Optional")}, &window), ""),
		)
	}, prepare: func() (api.Call, error) {
		tokens, err := p.WindowSize(window)
		model := api.CustomModel{Provider: provider, ModelID: strings.TrimSpace(id), ContextWindow: tokens}
		if model.ModelID == "" {
			err = errors.New(p.T("Type the model’s ID."))
		}
		return api.AddModel(model), err
	}})
	p.kit.Focus("custom/id")
}
