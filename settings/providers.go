package settings

import (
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
	invitation := emptyState(
		ui.Plug,
		p.T("Bring your own models"),
		p.T("Add Anthropic, Gemini, OpenRouter, a local Ollama or any compatible service. Its models appear in Codex."),
		nil,
	)
	return p.scrollingPage("providers", heading(p.title(), p.T("The services whose models Codex can use."), p.addProviderButton(true)),
		p.statusProblems(messages.PickerStale.Code()), ui.If(len(rows) > 0, card(rows...)), ui.If(!routed, invitation))
}

func (p *providersPage) providerRow(row api.Provider) ui.Node {
	if row.Native {
		return ui.Row(
			12,
			monogram(row.Name, false),
			ui.Grow(
				ui.Column(
					1,
					ui.Label(row.Name).Bold(),
					ui.Note(joined(p.login(p.state.Status.Codex.Login), p.N(row.ModelCount, "%s model", "%s models"))),
				),
			),
			ui.Badge(p.T("Built in"), ui.Muted, ui.Well),
		)
	}
	id := "provider/" + row.Name
	usable := !row.Disabled && row.Unsupported == ""
	remove := func() {
		p.confirmRemoval(row.Name, p.T("Its models leave Codex and its stored key is deleted. To keep them for later, switch it off instead."),
			api.RemoveProvider(row.Name))
	}
	about := ui.Column(1, ui.Label(row.Name).Bold(), ui.Label(row.BaseURL).Small().Color(ui.Muted), p.providerStatus(row))
	return ui.Row(12, monogram(row.Name, !usable), ui.Grow(about), ui.Row(6,
		p.kit.Button(id+"/test", ui.Plain, ui.NoGlyph, p.T("Test"), ui.EnabledIf(usable, func() { p.testProvider(row.Name) })),
		p.kit.Button(id+"/edit", ui.Plain, ui.NoGlyph, p.T("Edit…"), func() { p.editProvider(row) }),
		p.kit.IconButton(id+"/remove", ui.Bin, remove),
	), p.kit.Switch(id+"/enabled", !row.Disabled, func(on bool) {
		delete(p.providerTests, row.Name)
		p.save(api.UpdateProvider(row.Name, api.ProviderUpdate{Disabled: api.Set(!on)}))
	}))
}
