package settings

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/proxy/provider"
	"opencodex/settings/ui"
)

// customPreset is the picker's value for a service that is given by its URL.
const customPreset = "(custom)"

// providerForm is what has been typed about a provider.
type providerForm struct {
	preset                   api.Preset
	name, url, protocol, key string
	models                   string
}

func (f *providerForm) modelIDs() []string {
	ids := []string{}
	for id := range strings.FieldsFuncSeq(f.models, func(r rune) bool { return strings.ContainsRune(",，、", r) }) {
		id = strings.TrimSpace(id)
		if id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (s *screen) checkURL(url string) error {
	switch {
	case url == "":
		return errors.New(s.T("Type the service’s base URL."))
	case strings.ContainsAny(url, "{}"):
		return errors.New(s.T("Replace the part of the URL in braces with your own value."))
	}
	return nil
}

func (s *screen) protocolField(f *providerForm) ui.Node {
	picker := ui.Picker{Value: f.protocol, Set: func(protocol string) { f.protocol = protocol }}
	for _, protocol := range provider.Protocols() {
		picker.Options = append(picker.Options, ui.Option{Value: string(protocol), Label: protocol.Title()})
	}
	return labelled(s.T("Protocol"), s.kit.Select("form/protocol", "", picker), "")
}

func (s *screen) formField(id, label, placeholder string, text *string) ui.Node {
	return labelled(label, s.kit.Bound("form/"+id, ui.FieldStyle{Placeholder: placeholder, Secret: id == "key"}, text), "")
}

func (s *screen) modelsField(f *providerForm) ui.Node {
	return s.formField("models", s.T("Extra models"), s.T("Any that the service does not list, separated by commas"), &f.models)
}

func (s *screen) addProvider() {
	f := &providerForm{}
	d := &dialog{title: s.T("Add provider"), width: 540, action: s.T("Add"), body: func() ui.Node { return s.newProviderFields(f) }}
	d.prepare = func() (api.Call, error) {
		request := api.NewProvider{Name: strings.TrimSpace(f.name), CreateOnly: true, Provider: provider.Config{
			Adapter: provider.Protocol(f.protocol), BaseURL: strings.TrimSpace(f.url), APIKey: strings.TrimSpace(f.key),
		}}
		request.Provider.KeyOptional = f.preset.KeyOptional && request.Provider.APIKey == ""
		if ids := f.modelIDs(); len(ids) > 0 {
			request.Provider.Models = ids
		}
		switch {
		case f.preset.ID == "":
			return api.Call{}, errors.New(s.T("Choose a service."))
		case request.Name == "":
			return api.Call{}, errors.New(s.T("Give it a name."))
		}
		d.saved = func() {
			s.testProvider(request.Name)
			s.offerFavourites(request.Name)
		}
		return api.AddProvider(request), s.checkURL(request.Provider.BaseURL)
	}
	s.show(d)
	s.kit.Focus("form/preset")
}

func (s *screen) newProviderFields(f *providerForm) ui.Node {
	picker := ui.Picker{
		Value:   f.preset.ID,
		Search:  s.T("Search services"),
		Nothing: s.T("No service matches"),
		Set:     func(id string) { s.choosePreset(f, id) },
	}
	picker.Options = []ui.Option{{Value: customPreset, Label: s.T("Another service, by its URL")}}
	for _, preset := range api.KnownPresets().Presets {
		picker.Options = append(picker.Options, ui.Option{Value: preset.ID, Label: preset.Name})
	}
	service := labelled(s.T("Provider"), s.kit.Select("form/preset", s.T("Choose…"), picker), "")
	if f.preset.ID == "" {
		more := ui.Note(s.T("The list has many more, and lets you add any compatible service by its URL."))
		return ui.Column(14, service, s.commonPresets(f), more)
	}
	placeholder := s.T("Paste your key")
	if f.preset.KeyOptional {
		placeholder = s.T("Optional")
	}
	if f.preset.CloudLogin {
		placeholder = s.T("Leave empty to use your cloud login")
	}
	return ui.Column(12, service,
		s.formField("key", s.T("API key"), placeholder, &f.key),
		s.formField("url", s.T("Base URL"), "https://example.com/v1", &f.url),
		ui.Row(10, ui.Grow(s.formField("name", s.T("Name"), "", &f.name)), ui.Grow(s.protocolField(f))),
		s.modelsField(f))
}

// commonPresets offers the best-known services in one click.
func (s *screen) commonPresets(f *providerForm) ui.Node {
	var tiles, rows []ui.Node
	for _, preset := range api.KnownPresets().Presets {
		if slices.Contains([]string{"anthropic", "google", "openrouter", "deepseek", "xai", "ollama"}, preset.ID) {
			tile := panel(ui.Pad(8, 8, ui.Row(9, monogram(preset.Name, false), ui.Grow(ui.Label(preset.Name)))))
			face := func(hovered bool) ui.Node { return ui.Lit(hovered, tile) }
			tiles = append(tiles, ui.Grow(s.kit.Pressable("preset/"+preset.ID, face, func() { s.choosePreset(f, preset.ID) })))
		}
	}
	for row := range slices.Chunk(tiles, 3) {
		rows = append(rows, ui.Row(8, row...))
	}
	return ui.Column(8, rows...)
}

func (s *screen) choosePreset(f *providerForm, id string) {
	// A key that was typed for one service must not be sent to another.
	if f.preset.ID != "" && f.preset.ID != id {
		f.key = ""
	}
	f.preset = api.Preset{ID: customPreset, Adapter: "openai-chat", KeyOptional: true}
	f.name = ""
	if i := slices.IndexFunc(api.KnownPresets().Presets, func(p api.Preset) bool { return p.ID == id }); i >= 0 {
		f.preset = api.KnownPresets().Presets[i]
		f.name = id
	}
	for n := 2; slices.ContainsFunc(s.state.Providers, func(p api.Provider) bool { return p.Name == f.name }); n++ {
		f.name = id + "-" + strconv.Itoa(n)
	}
	f.url = f.preset.BaseURL
	f.protocol = string(f.preset.Adapter)
	s.kit.Focus("form/key")
}

func (s *screen) addProviderButton(primary bool) ui.Node {
	look := ui.Plain
	if primary {
		look = ui.Primary
	}
	return s.kit.Button("providers/add", look, ui.Plus, s.T("Add provider"), s.addProvider)
}
