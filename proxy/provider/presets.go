package provider

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
)

// Preset is a known service.
type Preset struct {
	ID string `json:"id"`
	// Alias is a second name for it.
	Alias   string   `json:"alias,omitzero"`
	Name    string   `json:"name"`
	Adapter Protocol `json:"adapter"`
	// BaseURL may hold a {placeholder} that the user must fill in.
	BaseURL string `json:"baseUrl"`
	// OtherURLs are further addresses by which the service is recognised: earlier ones, or other regions'.
	OtherURLs []string `json:"otherUrls,omitempty"`
	// Path is the end of BaseURL that belongs to Adapter, where each protocol has its own.
	// ModelsPath takes its place for the model list.
	Path       string `json:"path,omitzero"`
	ModelsPath string `json:"modelsPath,omitzero"`
	// KeyVariable is where people usually keep the key.
	KeyVariable string `json:"keyVariable,omitzero"`
	KeyOptional bool   `json:"keyOptional,omitzero"`
	// CloudLogin means that with no key the user's login to the cloud is used.
	CloudLogin bool `json:"cloudLogin,omitzero"`
	// Models are offered until the service's own list has been read.
	Models []string `json:"models,omitempty"`
	// LoadedPath lists the windows that a local server has really loaded.
	LoadedPath string `json:"loadedPath,omitzero"`
	// Table is the service's name in the model table.
	Table string `json:"table,omitzero"`
	// Unpriced marks a subscription, or another service that does not charge the table's prices.
	Unpriced bool `json:"unpriced,omitzero"`
	// Like names an earlier preset, whose traits and other adapters come before this one's.
	Like string `json:"like,omitzero"`
	// OtherAdapters are the further protocols that the service speaks.
	OtherAdapters []OtherAdapter `json:"otherAdapters,omitempty"`
	Traits        []Rule         `json:"traits,omitempty"`
}

// OtherAdapter is a protocol that a service speaks beside its preset's own.
type OtherAdapter struct {
	Adapter Protocol `json:"adapter"`
	// Path, if set, takes the place of the preset's.
	Path string `json:"path,omitzero"`
	// Models are patterns of the ids that are asked in it, unless the model table knows better.
	Models []string `json:"models,omitempty"`
}

func (p Preset) speaks(protocol Protocol) bool {
	return p.Adapter == protocol || slices.ContainsFunc(p.OtherAdapters, func(other OtherAdapter) bool { return other.Adapter == protocol })
}

type knowledge struct {
	// Rules hold each protocol's defaults, and then each model family's traits.
	Rules []Rule `json:"rules"`
	// NotForChat are patterns of the ids that discovery leaves out.
	NotForChat []string `json:"notForChat"`
	Presets    []Preset `json:"presets"`
}

var (
	//go:embed presets.json
	presetsJSON []byte
	//go:embed models.json
	modelsJSON []byte

	known = sync.OnceValue(func() *knowledge {
		k := new(knowledge)
		for _, document := range [][]byte{presetsJSON, modelsJSON} {
			if err := json.Unmarshal(document, k, json.RejectUnknownMembers(true)); err != nil {
				panic(err)
			}
		}
		for i := range k.Presets {
			k.Presets[i].inherit(k.Presets[:i])
		}
		return k
	})
)

func (p *Preset) inherit(earlier []Preset) {
	if p.Like == "" {
		return
	}
	model := earlier[slices.IndexFunc(earlier, func(other Preset) bool { return other.ID == p.Like })]
	p.Traits = slices.Concat(model.Traits, p.Traits)
	p.OtherAdapters = slices.Concat(model.OtherAdapters, p.OtherAdapters)
}

// Presets returns the known services.
func Presets() []Preset { return slices.Clone(known().Presets) }

// FindPreset returns the preset with the id or alias.
func FindPreset(name string) (Preset, bool) {
	for _, p := range known().Presets {
		if p.ID == name || p.Alias == name && name != "" {
			return p, true
		}
	}
	return Preset{}, false
}

// presetFor recognises a service by its name, or else by its address. The file
// always decides the address and the protocol.
func presetFor(name string, c Config) Preset {
	if p, ok := FindPreset(name); ok && p.speaks(c.Adapter) {
		return p
	}
	var found Preset
	for _, p := range known().Presets {
		// A local port says nothing about what listens on it.
		sameHost := p.speaks(c.Adapter) && !p.KeyOptional && p.isAt(c.Origin())
		if sameHost && (found.ID == "" || slices.Contains(p.addresses(), c.BaseURL)) {
			found = p
		}
	}
	return found
}

// Completed returns c with the protocol and address of the preset called name
// where it has none of its own, and without what pasting leaves.
func (c Config) Completed(name string) Config {
	if c.Adapter == "" || c.BaseURL == "" {
		preset, _ := FindPreset(name)
		if c.Adapter == "" {
			c.Adapter = preset.adapterAt(c.BaseURL)
		}
		if c.BaseURL == "" {
			c.BaseURL = preset.addressFor(c.Adapter)
		}
	}
	c.Adapter = c.Adapter.canonical()
	c.BaseURL = c.root()
	c.DefaultModel = strings.TrimSpace(c.DefaultModel)
	c.Models = trimmed(c.Models)
	c.SelectedModels = trimmed(c.SelectedModels)
	return c
}

func trimmed(ids []string) []string {
	ids = slices.Clone(ids)
	for i, id := range ids {
		ids[i] = strings.TrimSpace(id)
	}
	return ids
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
