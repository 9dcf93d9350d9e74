package settings

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
)

// customPreset is the picker's value for a service that is given by its URL.
const customPreset = "(custom)"

// providerForm is what has been typed about a provider.
type providerForm struct {
	preset                                api.Preset
	name, url, protocol, key              string
	models, contextWindow, maxConcurrency string
}

func (f *providerForm) modelIDs() []string {
	ids := []string{}
	for id := range strings.FieldsFuncSeq(f.models, func(r rune) bool { return strings.ContainsRune(",，、", r) }) {
		if id = strings.TrimSpace(id); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (w *Window) checkURL(url string) error {
	switch {
	case url == "":
		return errors.New(w.T("Type the service’s base URL."))
	case strings.ContainsAny(url, "{}"):
		return errors.New(w.T("Replace the part of the URL in braces with your own value."))
	}
	return nil
}

func (w *Window) protocolField(f *providerForm) ui.Node {
	names := map[api.Protocol]string{
		"openai-chat": "OpenAI Chat Completions", "openai-responses": "OpenAI Responses",
		"anthropic": "Anthropic Messages", "google": "Google Gemini", "azure-openai": "Azure OpenAI",
	}
	picker := ui.Picker{Value: f.protocol, Set: func(protocol string) { f.protocol = protocol }}
	for _, protocol := range api.Protocols() {
		picker.Options = append(picker.Options, ui.Option{Value: string(protocol), Label: cmp.Or(names[protocol], string(protocol))})
	}
	return labelled(w.T("Protocol"), w.kit.Select("form/protocol", "", picker), "")
}

func (w *Window) formField(id, label, placeholder string, text *string) ui.Node {
	return labelled(label, w.kit.Bound("form/"+id, ui.FieldStyle{Placeholder: placeholder, Secret: id == "key"}, text), "")
}

func (w *Window) modelsField(f *providerForm) ui.Node {
	return w.formField("models", w.T("Extra models"), w.T("Any that the service does not list, separated by commas"), &f.models)
}

func (w *Window) addProvider() {
	f := &providerForm{}
	d := &dialog{title: w.T("Add provider"), width: 540, action: w.T("Add and test"), body: func() ui.Node { return w.newProviderFields(f) }}
	d.prepare = func() (state.Change, error) {
		request := api.NewProvider{Name: strings.TrimSpace(f.name), CreateOnly: true, Provider: api.ProviderConfig{
			Adapter: api.Protocol(f.protocol), BaseURL: strings.TrimSpace(f.url), APIKey: strings.TrimSpace(f.key),
		}}
		request.Provider.KeyOptional = f.preset.KeyOptional && request.Provider.APIKey == ""
		if ids := f.modelIDs(); len(ids) > 0 {
			request.Provider.Models = ids
		}
		switch {
		case f.preset.ID == "":
			return nil, errors.New(w.T("Choose a service."))
		case request.Name == "":
			return nil, errors.New(w.T("Give it a name."))
		}
		d.saved = func() { w.testProvider(request.Name) }
		return func(ctx context.Context, c *api.Client) (api.Outcome, error) {
			result, err := c.AddProvider(ctx, request)
			return result.Outcome, err
		}, w.checkURL(request.Provider.BaseURL)
	}
	w.show(d)
	w.kit.Focus("form/preset")
}

func (w *Window) newProviderFields(f *providerForm) ui.Node {
	picker := ui.Picker{Value: f.preset.ID, Search: w.T("Search services"), Nothing: w.T("No service matches"), Set: func(id string) { w.choosePreset(f, id) }}
	picker.Options = []ui.Option{{Value: customPreset, Label: w.T("Another service, by its URL")}}
	for _, preset := range w.s.Presets.Presets {
		picker.Options = append(picker.Options, ui.Option{Value: preset.ID, Label: preset.Name})
	}
	service := labelled(w.T("Provider"), w.kit.Select("form/preset", w.T("Choose…"), picker), "")
	if f.preset.ID == "" {
		return ui.Column(14, service, w.commonPresets(f), ui.Note(w.T("The list has many more, and lets you add any compatible service by its URL.")))
	}
	return ui.Column(12, service,
		w.formField("key", w.T("API key"), ui.Choose(f.preset.KeyOptional, w.T("Optional"), w.T("Paste your key")), &f.key),
		w.formField("url", w.T("Base URL"), "https://example.com/v1", &f.url),
		ui.Row(10, ui.Grow(w.formField("name", w.T("Name"), "", &f.name)), ui.Grow(w.protocolField(f))),
		w.modelsField(f))
}

// commonPresets offers the best-known services in one click.
func (w *Window) commonPresets(f *providerForm) ui.Node {
	var tiles, rows []ui.Node
	for _, preset := range w.s.Presets.Presets {
		if slices.Contains([]string{"anthropic", "google", "openrouter", "deepseek", "xai", "ollama"}, preset.ID) {
			tile := panel(ui.Pad(8, 8, ui.Row(9, monogram(preset.Name, false), ui.Grow(ui.Label(preset.Name)))))
			tiles = append(tiles, ui.Grow(w.kit.Pressable("preset/"+preset.ID, func(hovered bool) ui.Node { return ui.Lit(hovered, tile) }, func() { w.choosePreset(f, preset.ID) })))
		}
	}
	for row := range slices.Chunk(tiles, 3) {
		rows = append(rows, ui.Row(8, row...))
	}
	return ui.Column(8, rows...)
}

func (w *Window) choosePreset(f *providerForm, id string) {
	// A key that was typed for one service must not be sent to another.
	if f.preset.ID != "" && f.preset.ID != id {
		f.key = ""
	}
	f.preset, f.name = api.Preset{ID: customPreset, Adapter: "openai-chat", KeyOptional: true}, ""
	if i := slices.IndexFunc(w.s.Presets.Presets, func(p api.Preset) bool { return p.ID == id }); i >= 0 {
		f.preset, f.name = w.s.Presets.Presets[i], id
	}
	for n := 2; slices.ContainsFunc(w.s.Providers, func(p api.Provider) bool { return p.Name == f.name }); n++ {
		f.name = id + "-" + strconv.Itoa(n)
	}
	f.url, f.protocol = f.preset.BaseURL, string(f.preset.Adapter)
	w.kit.Focus("form/key")
}

func (w *Window) keyPlaceholder(p api.Provider) string {
	switch {
	case p.KeySource == "environment":
		return w.T("Read from %s. Type a key to replace that.", p.KeyVariable)
	case p.HasAPIKey:
		return w.T("A key is stored. Type another to replace it.")
	}
	return ui.Choose(p.NeedsKey, w.T("Paste your key"), w.T("Optional"))
}

func (w *Window) editProvider(p api.Provider) {
	count := func(n int) string { return ui.Choose(n == 0, "", w.Number(n)) }
	f := &providerForm{
		url: p.BaseURL, protocol: string(p.Adapter), models: strings.Join(p.Models, ", "),
		contextWindow: count(p.ContextWindow), maxConcurrency: count(p.MaxConcurrency),
	}
	w.show(&dialog{title: w.T("Edit %s", p.Name), width: 540, action: w.T("Save and test"), body: func() ui.Node {
		return ui.Column(12,
			w.formField("key", w.T("API key"), w.keyPlaceholder(p), &f.key),
			w.formField("url", w.T("Base URL"), "", &f.url), w.protocolField(f), w.modelsField(f),
			ui.Row(10, ui.Grow(w.formField("window", w.T("Context window"), w.T("Automatic"), &f.contextWindow)),
				ui.Grow(w.formField("concurrency", w.T("Requests at once"), w.T("No limit"), &f.maxConcurrency))))
	}, prepare: func() (state.Change, error) {
		update, err := w.providerChanges(p, f)
		return updateProvider(p.Name, update), err
	}, saved: func() { w.testProvider(p.Name) }})
	w.kit.Focus("form/key")
}

// providerChanges holds only what the user changed, so that the rest keeps following its preset.
func (w *Window) providerChanges(p api.Provider, f *providerForm) (update api.ProviderUpdate, err error) {
	url, key := strings.TrimSpace(f.url), strings.TrimSpace(f.key)
	window, windowErr := w.Count(f.contextWindow)
	concurrency, concurrencyErr := w.Count(f.maxConcurrency)
	if url != p.BaseURL {
		update.BaseURL, err = api.Set(url), w.checkURL(url)
	}
	if key != "" {
		update.APIKey = api.Set(key)
	}
	if f.protocol != string(p.Adapter) {
		update.Adapter = api.Set(api.Protocol(f.protocol))
	}
	if !slices.Equal(f.modelIDs(), p.Models) {
		update.Models = api.Set(f.modelIDs())
	}
	if window != p.ContextWindow {
		update.ContextWindow = orCleared(window)
	}
	if concurrency != p.MaxConcurrency {
		update.MaxConcurrency = orCleared(concurrency)
	}
	if update.IsEmpty() {
		// The service refuses an update that names nothing.
		update.Adapter = api.Set(p.Adapter)
	}
	return update, errors.Join(err, windowErr, concurrencyErr)
}
