package settings

import (
	"cmp"
	"context"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

type providersPage struct {
	// tests has the last test of each provider, by name.
	tests map[string]*resource[api.ProviderTest]
}

func (w *Window) providersView() ui.Node {
	var rows []ui.Node
	routed := false
	for _, p := range w.s.Providers {
		rows, routed = append(rows, w.providerRow(p)), routed || !p.Native
	}
	invitation := emptyState(ui.Plug, w.T("Bring your own models"), w.T("Add Anthropic, Gemini, OpenRouter, a local Ollama or any compatible service. Its models appear in Codex."), nil)
	return w.scrollingPage(heading(w.T("Providers"), w.T("The services whose models Codex can use."), w.addProviderButton(true)),
		w.statusProblems(api.RestartNeeded), ui.If(len(rows) > 0, card(rows...)), ui.If(!routed, invitation))
}

func (w *Window) addProviderButton(primary bool) ui.Node {
	return w.kit.Button("providers/add", ui.Choose(primary, ui.Primary, ui.Plain), ui.Plus, w.T("Add provider"), w.addProvider)
}

func monogram(name string, dimmed bool) ui.Node {
	initial := ui.Label(strings.ToUpper(string([]rune(name + "?")[0]))).Size(15).Bold().Color(ui.Choose(dimmed, ui.Faint, ui.Link))
	return ui.Box{W: 36, H: 36, Radius: 9, Fill: ui.Choose(dimmed, ui.Well, ui.AccentTint), Child: ui.Center(initial)}
}

func (w *Window) providerRow(p api.Provider) ui.Node {
	if p.Native {
		return ui.Row(12, monogram(p.Name, false),
			ui.Grow(ui.Column(1, ui.Label(p.Name).Bold(), ui.Note(joined(w.login(w.s.Status.Codex.Login), w.N(p.ModelCount, "%s model", "%s models"))))),
			ui.Badge(w.T("Built in"), ui.Muted, ui.Well))
	}
	id, usable := "provider/"+p.Name, !p.Disabled && p.Unsupported == ""
	remove := func() {
		w.confirmRemoval(p.Name, w.T("Its models leave Codex and its stored key is deleted. To keep them for later, switch it off instead."),
			func(ctx context.Context, c *api.Client) (api.Outcome, error) {
				result, err := c.RemoveProvider(ctx, p.Name)
				return result.Outcome, err
			})
	}
	about := ui.Column(1, ui.Label(p.Name).Bold(), ui.Label(p.BaseURL).Small().Color(ui.Muted), w.providerStatus(p))
	return ui.Row(12, monogram(p.Name, !usable), ui.Grow(about), ui.Row(6,
		w.kit.Button(id+"/test", ui.Plain, ui.NoGlyph, w.T("Test"), ui.Choose(usable, func() { w.testProvider(p.Name) }, nil)),
		w.kit.Button(id+"/edit", ui.Plain, ui.NoGlyph, w.T("Edit…"), func() { w.editProvider(p) }),
		w.kit.IconButton(id+"/remove", ui.Bin, remove),
	), w.kit.Switch(id+"/enabled", !p.Disabled, func(on bool) {
		delete(w.providers.tests, p.Name)
		w.save(updateProvider(p.Name, api.ProviderUpdate{Disabled: api.Set(!on)}))
	}))
}

func updateProvider(name string, update api.ProviderUpdate) state.Change {
	return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
		result, err := c.UpdateProvider(ctx, name, update)
		return result.Outcome, err
	}
}

func (w *Window) login(kind string) string {
	switch kind {
	case "chatgpt":
		return w.T("Signed in with ChatGPT")
	case "api-key":
		return w.T("Signed in with an API key")
	}
	return w.T("Codex is not signed in")
}

func (w *Window) testProvider(name string) {
	test := &resource[api.ProviderTest]{}
	w.providers.tests[name] = test
	test.load(w, func(ctx context.Context) (api.ProviderTest, error) { return w.client.TestProvider(ctx, name) })
}

// providerStatus is the freshest thing known about whether the provider works.
func (w *Window) providerStatus(p api.Provider) ui.Node {
	color, text := ui.Good, w.N(p.ModelCount, "%s model", "%s models")
	switch test := w.providers.tests[p.Name]; {
	case p.Unsupported != "":
		color, text = ui.Caution, w.T("Not supported: %s", p.Unsupported)
	case p.Disabled:
		color, text = ui.Faint, w.T("Switched off")
	case test != nil && test.loading:
		color, text = ui.Accent, w.T("Testing…")
	case test != nil && test.err != nil:
		color, text = ui.Bad, w.Error(test.err)
	case test != nil && test.value.Applicable != nil && !*test.value.Applicable:
		color, text = ui.Faint, joined(text, w.T("Not tested, because its list of models is fixed"))
	case test != nil && test.value.OK:
		text = joined(w.T("Answered in %s ms", w.Number(max(int(test.value.LatencyMs), 1))), text)
	case test != nil:
		color, text = ui.Bad, cmp.Or(test.value.Error, test.value.Message)
	case p.NeedsKey && !p.HasAPIKey:
		color, text = ui.Caution, w.T("Needs an API key")
	case p.Discovery.Status == "failed":
		color, text = ui.Bad, p.Discovery.Error
	case p.Discovery.Status == "pending":
		color, text = ui.Accent, w.T("Reading its models…")
	}
	return ui.TopRow(6, ui.Pad(0, 5, ui.Dot(color)), ui.Grow(ui.Paragraph(text).Small().Color(ui.Choose(color == ui.Bad, ui.Bad, ui.Muted))))
}

// joined puts a dot between the parts that are not empty.
func joined(parts ...string) (text string) {
	for _, part := range parts {
		text += ui.Choose(text != "" && part != "", " · ", "") + part
	}
	return text
}
