package settings

import (
	"errors"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/proxy/provider"
	"opencodex/settings/ui"
)

// hiddenValue stands for a header's value, which the service never shows.
const hiddenValue = "••••"

// providerEdit is a provider as it is saved, and what has been typed over that.
type providerEdit struct {
	providerForm
	saved api.Provider

	contextWindow, maxConcurrency       string
	headers, defaultModel, note         string
	transport                           string
	forgetKey, liveModels, takesBareIDs bool
	// more shows the fields that few people need.
	more bool
}

func (s *screen) editProvider(p api.Provider) {
	e := &providerEdit{
		providerForm: providerForm{name: p.Name, url: p.BaseURL, protocol: string(p.Adapter), models: strings.Join(p.Models, ", ")},
		saved:        p, contextWindow: s.countText(p.ContextWindow), maxConcurrency: s.countText(p.MaxConcurrency),
		defaultModel: p.DefaultModel, note: p.Note, transport: p.APIKeyTransport, liveModels: p.LiveModels, takesBareIDs: p.IsDefault,
	}
	for _, name := range p.HeaderNames {
		e.headers += name + ": " + hiddenValue + "\n"
	}
	s.show(&dialog{
		title: s.T("Edit %s", p.Name), width: 560, action: s.T("Save"),
		body: func() ui.Node { return ui.Column(12, s.commonProviderFields(e), s.rareProviderFields(e)) },
		prepare: func() (api.Call, error) {
			update, err := s.providerChanges(e)
			return api.UpdateProvider(p.Name, update), err
		},
		saved: func() { s.testProvider(strings.TrimSpace(e.name)) },
	})
	s.kit.Focus("form/key")
}

func (s *screen) keyPlaceholder(p api.Provider) string {
	switch {
	case p.KeySource == "environment":
		return s.T("Read from %s. Type a key to replace that.", p.KeyVariable)
	case p.HasAPIKey:
		return s.T("A key is stored. Type another to replace it.")
	case p.NeedsKey:
		return s.T("Paste your key")
	}
	return s.T("Optional")
}

func (s *screen) commonProviderFields(e *providerEdit) ui.Node {
	forget := s.kit.Checkbox("form/forget", s.T("Delete the stored key"), e.forgetKey, func(on bool) { e.forgetKey = on })
	window := s.formField("window", s.T("Context window"), s.T("Automatic"), &e.contextWindow)
	concurrency := s.formField("concurrency", s.T("Requests at once"), s.T("No limit"), &e.maxConcurrency)
	return ui.Column(12,
		s.formField("key", s.T("API key"), s.keyPlaceholder(e.saved), &e.key),
		ui.If(e.saved.HasAPIKey, ui.Left(forget)),
		s.formField("url", s.T("Base URL"), "", &e.url),
		ui.Row(10, ui.Grow(s.formField("name", s.T("Name"), "", &e.name)), ui.Grow(s.protocolField(&e.providerForm))),
		ui.If(e.name != e.saved.Name, ui.Note(s.T("Your settings follow the new name. Threads on the old one must choose their model again."))),
		s.modelsField(&e.providerForm),
		ui.Row(10, ui.Grow(window), ui.Grow(concurrency)),
	)
}

func (s *screen) rareProviderFields(e *providerEdit) ui.Node {
	if !e.more {
		return ui.Left(s.kit.Button("form/more", ui.Quiet, ui.Down, s.T("More settings"), func() { e.more = true }))
	}
	headers := s.kit.Bound("form/headers", ui.FieldStyle{Placeholder: "X-Title: opencodex", Lines: 3}, &e.headers)
	transports := ui.Picker{
		Options: []ui.Option{{Label: s.T("Automatic")}, {Value: "x-api-key", Label: "x-api-key"}, {Value: "bearer", Label: "Bearer"}},
		Value:   e.transport,
		Set:     func(transport string) { e.transport = transport },
	}
	transport := labelled(s.T("How the key is sent"), s.kit.Select("form/transport", s.T("Automatic"), transports), "")
	setBareIDs := ui.EnabledIf(!e.saved.IsDefault, func(on bool) { e.takesBareIDs = on })
	return ui.Column(12,
		labelled(s.T("Extra headers"), headers, s.T("One to a line. Leave the dots to keep a stored value.")),
		ui.Row(10,
			ui.Grow(s.formField("default", s.T("First model"), s.T("Automatic"), &e.defaultModel)),
			ui.If(e.protocol == string(provider.Anthropic), ui.Grow(transport)),
		),
		s.formField("note", s.T("Note"), s.T("Optional"), &e.note),
		ui.Left(s.kit.Checkbox("form/live", s.T("Read its list of models"), e.liveModels, func(on bool) { e.liveModels = on })),
		ui.Left(s.kit.Checkbox("form/bare", s.T("Send it the model names that nothing else claims"), e.takesBareIDs, setBareIDs)),
		ui.Left(s.kit.Button("form/file", ui.Quiet, ui.Elsewhere, s.T("Open the settings file"), func() { s.openFile("config.json") })),
	)
}

// ifChanged sets a field to what was typed, or clears it for nothing, unless it is as it was.
func ifChanged[T comparable](typed, saved T) api.Field[T] {
	var nothing T
	switch typed {
	case saved:
		return api.Field[T]{}
	case nothing:
		return api.Clear[T]()
	}
	return api.Set(typed)
}

// providerChanges holds only what the user changed, so that the rest keeps following its preset.
func (s *screen) providerChanges(e *providerEdit) (api.ProviderUpdate, error) {
	p := e.saved
	window, windowErr := s.WindowSize(e.contextWindow)
	concurrency, concurrencyErr := s.Count(e.maxConcurrency)
	headers, headersErr := s.headerChanges(e.headers, p.HeaderNames)
	update := api.ProviderUpdate{
		Name:            strings.TrimSpace(e.name),
		Adapter:         ifChanged(provider.Protocol(e.protocol), p.Adapter),
		BaseURL:         ifChanged(strings.TrimSpace(e.url), p.BaseURL),
		APIKey:          ifChanged(strings.TrimSpace(e.key), ""),
		APIKeyTransport: ifChanged(e.transport, p.APIKeyTransport),
		DefaultModel:    ifChanged(strings.TrimSpace(e.defaultModel), p.DefaultModel),
		Note:            ifChanged(e.note, p.Note),
		ContextWindow:   ifChanged(window, p.ContextWindow),
		MaxConcurrency:  ifChanged(concurrency, p.MaxConcurrency),
		Headers:         headers,
		SetDefault:      e.takesBareIDs && !p.IsDefault,
	}
	if e.forgetKey && !update.APIKey.Present {
		update.APIKey = api.Clear[string]()
	}
	if e.liveModels != p.LiveModels {
		update.LiveModels = api.Set(e.liveModels)
	}
	if !slices.Equal(e.modelIDs(), p.Models) {
		update.Models = api.Set(e.modelIDs())
	}
	if update.Name == "" {
		return update, errors.New(s.T("Give it a name."))
	}
	var urlErr error
	if update.BaseURL.Present {
		urlErr = s.checkURL(update.BaseURL.Value)
	}
	return update, errors.Join(urlErr, windowErr, concurrencyErr, headersErr)
}

// headerChanges returns the headers that were typed, and nil for each saved one that is gone.
func (s *screen) headerChanges(text string, saved []string) (map[string]*string, error) {
	changes := map[string]*string{}
	for _, name := range saved {
		changes[name] = nil
	}
	for line := range strings.Lines(text) {
		name, value, isHeader := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		value = strings.TrimSpace(value)
		switch {
		case name == "" && !isHeader:
		case value == hiddenValue && slices.Contains(saved, name):
			delete(changes, name)
		case !isHeader, strings.Contains(value, "•"):
			return nil, errors.New(s.T("Type each header as Name: value."))
		default:
			changes[name] = &value
		}
	}
	if len(changes) == 0 {
		return nil, nil
	}
	return changes, nil
}
