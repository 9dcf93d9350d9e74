// Package config is opencodex's own settings: their types, their rules, the
// file that holds them, and where keys are kept.
package config

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Defaults of settings that the file leaves out.
const (
	DefaultPort       = 10100
	DefaultContextCap = 350_000
	DefaultPollMs     = 60_000
)

// Config is config.json. A zero field is left out of the file, and means the default.
type Config struct {
	Port     *int   `json:"port,omitzero"`
	Hostname string `json:"hostname,omitzero"`

	Providers        Providers               `json:"providers,omitempty"`
	DefaultProvider  string                  `json:"defaultProvider,omitzero"`
	Combos           map[string]combo.Config `json:"combos,omitempty"`
	CustomModels     []CustomModel           `json:"customModels,omitempty"`
	DisabledModels   []string                `json:"disabledModels,omitempty"`
	ModelPickerOrder []string                `json:"modelPickerOrder,omitempty"`

	Mode           catalog.Mode `json:"multiAgentMode,omitzero"`
	KeepNativeOnV1 bool         `json:"keepNativeChatGptOnV1,omitzero"`

	InjectionModel  string       `json:"injectionModel,omitzero"`
	InjectionEffort effort.Level `json:"injectionEffort,omitzero"`
	InjectionPrompt string       `json:"injectionPrompt,omitzero"`
	Guidance        *bool        `json:"multiAgentGuidanceEnabled,omitzero"`
	SyncDefaults    bool         `json:"syncCodexSubagentDefaults,omitzero"`
	Roster          []string     `json:"subagentModels,omitempty"`

	Fallback        []string            `json:"subagentModelFallback,omitempty"`
	FallbackByModel map[string][]string `json:"subagentModelFallbackByModel,omitempty"`
	FallbackPollMs  int                 `json:"subagentModelFallbackPollMs,omitzero"`
	EffortCap       effort.Level        `json:"effortCap,omitzero"`
	ChildEffortCap  effort.Level        `json:"subagentEffortCap,omitzero"`
	TreeLimits      TreeLimits          `json:"subagentTreeLimits,omitzero"`

	ContextCapValue int            `json:"contextCapValue,omitzero"`
	ContextCaps     map[string]int `json:"providerContextCaps,omitempty"`

	WebSockets   *bool        `json:"websockets,omitzero"`
	Integrations Integrations `json:"clientIntegrations,omitempty"`
	CodexPath    string       `json:"codexPath,omitzero"`
	Proxy        string       `json:"proxy,omitzero"`
	CAFile       string       `json:"caFile,omitzero"`
	Keychain     *bool        `json:"keychain,omitzero"`
	Language     string       `json:"language,omitzero"`

	ModelCacheTTLMs   int `json:"modelCacheTtlMs,omitzero"`
	ConnectTimeoutMs  int `json:"connectTimeoutMs,omitzero"`
	StallTimeoutSec   int `json:"stallTimeoutSec,omitzero"`
	ShutdownTimeoutMs int `json:"shutdownTimeoutMs,omitzero"`

	// Unknown keeps the keys that we do not use, here and in each part.
	Unknown jsontext.Value `json:",embed"`

	// stored is the file as it was loaded or saved.
	stored []byte
}

// Integrations says which clients are wired.
type Integrations struct {
	Codex   *bool          `json:"codex,omitzero"`
	Unknown jsontext.Value `json:",embed"`
}

// TreeLimits bound each agent tree. Zero is no limit.
type TreeLimits struct {
	MaxAgents int            `json:"maxAgents,omitzero"`
	MaxTokens int            `json:"maxTokens,omitzero"`
	Unknown   jsontext.Value `json:",embed"`
}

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
	if *list = nil; dec.PeekKind() == 'n' {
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

// On reports the value of a switch that is on by default.
func On(setting *bool) bool { return setting == nil || *setting }

// Switch returns how a switch that is on by default is stored.
func Switch(on bool) *bool {
	if on {
		return nil
	}
	return &on
}

// ListenPort returns the port of the service.
func (c *Config) ListenPort() int { return *cmp.Or(c.Port, new(DefaultPort)) }

// CurrentMode returns the mode.
func (c *Config) CurrentMode() catalog.Mode {
	mode, _ := ParseMode(string(c.Mode)) // validated, or empty
	return mode
}

// NeedsV1 reports whether some rows must be v1, which Codex's flag would undo.
func (c *Config) NeedsV1() bool {
	return c.CurrentMode() == catalog.V1 || c.CurrentMode() == catalog.V2 && c.KeepNativeOnV1
}

// Default returns the name of the provider for models that nothing else claims.
func (c *Config) Default() string { return cmp.Or(c.DefaultProvider, catalog.NativeProvider) }

// NativeDisabled reports whether the user has switched the native route off.
func (c *Config) NativeDisabled() bool {
	native := c.Providers.Find(catalog.NativeProvider)
	return native != nil && native.Disabled
}

// ContextCap returns the value of the context cap.
func (c *Config) ContextCap() int { return cmp.Or(c.ContextCapValue, DefaultContextCap) }

// PollMs returns how long a model that is out of quota is skipped.
func (c *Config) PollMs() int { return cmp.Or(c.FallbackPollMs, DefaultPollMs) }

// ModelCacheTTL returns how long a provider's model list is fresh.
func (c *Config) ModelCacheTTL() time.Duration { return milliseconds(c.ModelCacheTTLMs, 5*time.Minute) }

// HeaderTimeout returns how long an upstream may take to begin its answer.
func (c *Config) HeaderTimeout() time.Duration {
	return milliseconds(c.ConnectTimeoutMs, 200*time.Second)
}

// StallTimeout returns how long an upstream may be silent.
func (c *Config) StallTimeout() time.Duration {
	return milliseconds(c.StallTimeoutSec*1000, 5*time.Minute)
}

// ShutdownTimeout returns how long a stopping service lets streams run.
func (c *Config) ShutdownTimeout() time.Duration {
	return milliseconds(c.ShutdownTimeoutMs, 10*time.Minute)
}

func milliseconds(n int, otherwise time.Duration) time.Duration {
	return cmp.Or(time.Duration(n)*time.Millisecond, otherwise)
}

// RenameModel carries a model's new slug into the settings that name the old.
func (c *Config) RenameModel(old, slug string) {
	lists := [][]string{c.Roster, c.DisabledModels, c.Fallback, c.ModelPickerOrder}
	for _, chain := range c.FallbackByModel {
		lists = append(lists, chain)
	}
	for _, list := range lists {
		for i := range list {
			if list[i] == old {
				list[i] = slug
			}
		}
	}
	if c.InjectionModel == old {
		c.InjectionModel = slug
	}
}
