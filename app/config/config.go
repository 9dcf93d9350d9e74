// Package config is config.json: its providers and combos, reading it as people
// type it, patching and saving it, and where its keys are kept. The table of plain
// settings is in the package setting.
package config

import (
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/setting"
	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Config is config.json. Its plain settings, with their defaults filled in, are
// those of the table in the package setting.
type Config struct {
	setting.Values

	Providers    Providers               `json:"providers,omitempty"`
	Combos       map[string]combo.Config `json:"combos,omitempty"`
	CustomModels []CustomModel           `json:"customModels,omitempty"`

	// Unknown has the keys that we do not use, here and in each of those parts.
	Unknown jsontext.Value `json:",embed"`

	// stored is the file as it was loaded or saved.
	stored []byte
}

// Defaults returns the settings of a user who has no file.
func Defaults() *Config { return &Config{Values: setting.Defaults()} }

// CustomModel is a model that its provider does not list.
type CustomModel struct {
	ID              string         `json:"id,omitzero"`
	Provider        string         `json:"provider"`
	ModelID         string         `json:"modelId"`
	DisplayName     string         `json:"displayName,omitzero"`
	ContextWindow   int            `json:"contextWindow,omitzero"`
	InputModalities []string       `json:"inputModalities,omitzero"`
	Efforts         []effort.Level `json:"reasoningEfforts,omitzero"`
	DefaultEffort   effort.Level   `json:"defaultReasoningEffort,omitzero"`
	Unknown         jsontext.Value `json:",embed"`
}

// Provider is one entry of Providers.
type Provider struct {
	Name string
	provider.Config
}

// Providers is a JSON object whose order matters: ties go to the first.
type Providers []*Provider

// UnmarshalJSONFrom reads the object in order.
func (list *Providers) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*list = nil
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	return rawjson.EachMember(dec, func(name string) error {
		p := &Provider{Name: name}
		*list = append(*list, p)
		return json.UnmarshalDecode(dec, &p.Config)
	})
}

// MarshalJSONTo writes the object in order.
func (list Providers) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, p := range list {
		if err := enc.WriteToken(jsontext.String(p.Name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, p.Config); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// Find returns the provider with that name, or nil.
func (list Providers) Find(name string) *Provider {
	if i := slices.IndexFunc(list, func(p *Provider) bool { return p.Name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

// Routed returns the providers other than the native one.
func (list Providers) Routed() Providers {
	return slices.DeleteFunc(slices.Clone(list), func(p *Provider) bool { return p.Name == catalog.NativeProvider })
}

// NativeDisabled reports whether the user has switched the native route off.
func (c *Config) NativeDisabled() bool {
	native := c.Providers.Find(catalog.NativeProvider)
	return native != nil && native.Disabled
}

// NativeCosts returns the user's prices for native models.
func (c *Config) NativeCosts() map[string]provider.ModelCost {
	if native := c.Providers.Find(catalog.NativeProvider); native != nil {
		return native.ModelCosts
	}
	return nil
}
