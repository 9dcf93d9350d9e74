package settings

import (
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/settings/ui"
)

type providersPage struct{ *screen }

func (p *providersPage) title() string { return p.T("Providers") }

func (p *providersPage) view() ui.Node {
	var rows []ui.Node
	routed := false
	for _, row := range p.state.Providers {
		rows = append(rows, p.providerRow(row))
		rows = append(rows, p.learnedRows(row)...)
		routed = routed || !row.Native
	}
	advice := p.T("Add Anthropic, Gemini, OpenRouter, a local Ollama or any compatible service. Its models appear in Codex.")
	invitation := emptyState(ui.Plug, p.T("Bring your own models"), advice, nil)
	top := heading(p.title(), p.T("The services whose models Codex can use."), p.addProviderButton(true))
	problems := p.statusProblems(messages.PickerStale.Code(), messages.KeychainLocked.Code())
	return p.scrollingPage("providers", top, problems, ui.If(len(rows) > 0, card(rows...)), ui.If(!routed, invitation))
}

func (p *providersPage) providerRow(row api.Provider) ui.Node {
	line := p.routedLine
	if row.Native {
		line = p.nativeLine
	}
	return ui.Column(10, line(row), p.problems("provider/"+row.Name, p.providerProblems(row.Name)))
}

func (p *providersPage) nativeLine(row api.Provider) ui.Node {
	about := ui.Column(1, ui.Label(row.Name).Bold(), ui.Note(p.login(p.state.Status.Codex.Login)), p.providerStatus(row))
	return ui.Row(12, monogram(row.Name, false), ui.Grow(about), ui.Badge(p.T("Built in"), ui.Muted, ui.Well))
}

func (p *providersPage) routedLine(row api.Provider) ui.Node {
	id := "provider/" + row.Name
	usable := !row.Disabled && row.Unsupported == ""
	about := ui.Column(1, ui.Label(row.Name).Bold(), ui.Label(row.BaseURL).Small().Color(ui.Muted), p.providerStatus(row))
	buttons := ui.Row(6,
		p.kit.IconButton(id+"/requests", ui.Bars, func() { p.openRequests(api.LogQuery{Provider: row.Name}) }),
		p.kit.Button(id+"/try", ui.Plain, ui.NoGlyph, p.T("Try it…"), ui.EnabledIf(usable, func() { p.showTrial(row.Name, "") })),
		p.kit.Button(id+"/edit", ui.Plain, ui.NoGlyph, p.T("Edit…"), func() { p.editProvider(row) }),
		p.kit.IconButton(id+"/remove", ui.Bin, func() { p.remove(row.Name) }),
	)
	enabled := p.kit.Switch(id+"/enabled", !row.Disabled, func(on bool) {
		p.save(api.UpdateProvider(row.Name, api.ProviderUpdate{Disabled: api.Set(!on)}))
	})
	return ui.Row(12, monogram(row.Name, !usable), ui.Grow(about), buttons, enabled)
}

func (p *providersPage) remove(name string) {
	p.confirmRemoval(removal{
		name:        name,
		consequence: p.T("Its models leave Codex and its stored key is deleted. To keep them for later, switch it off instead."),
		takes:       func(slug string) bool { return strings.HasPrefix(slug, name+"/") },
		change:      api.RemoveProvider(name),
	})
}
