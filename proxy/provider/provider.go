package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
)

const maxModelIDBytes = 256

// ValidModelID reports whether id can stand in a catalog, a prompt and a menu.
func ValidModelID(id string) bool {
	return id != "" && len(id) <= maxModelIDBytes && id == strings.TrimSpace(id) &&
		!strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) || strings.ContainsRune(`"<>\`, r) })
}

// Model is what a provider's own list says of a model. Zero is unknown.
type Model struct {
	ID              string         `json:"id"`
	ContextWindow   int            `json:"contextWindow,omitzero"`
	MaxOutputTokens int            `json:"maxOutputTokens,omitzero"`
	Efforts         []effort.Level `json:"efforts,omitzero"`
	Thinking        *Thinking      `json:"thinking,omitzero"`
	Images          *bool          `json:"images,omitzero"`
	Schemas         *bool          `json:"structuredOutput,omitzero"`
}

// Provider is a configured service with what is known of its models. It is
// immutable.
type Provider struct {
	Name   string
	Config Config
	// Unsupported says why the provider cannot run, if it cannot.
	Unsupported string

	preset     Preset
	discovered []Model
	byID       map[string]*Model
	key        func() (string, error)
}

// New returns a provider. Key gives the key that c.APIKey stands for; it is
// called for each request, and may block.
func New(name string, c Config, discovered []Model, key func() (string, error)) *Provider {
	c = c.Completed(name)
	c.BaseURL = strings.TrimRight(c.BaseURL, "/")
	p := &Provider{Name: name, Config: c, Unsupported: c.Unsupported(), preset: presetFor(name, c), key: key}
	if p.Discovers() {
		p.discovered = discovered
		p.byID = make(map[string]*Model, len(discovered))
	}
	for i, m := range p.discovered {
		p.byID[m.ID] = &p.discovered[i]
	}
	return p
}

// Preset returns the preset that the provider is recognised as, which may be zero.
func (p *Provider) Preset() Preset { return p.preset }

// Usable reports whether requests may go to the provider.
func (p *Provider) Usable() bool { return !p.Config.Disabled && p.Unsupported == "" }

// Discovers reports whether models are read from the service. Azure's list is
// not the list of deployments.
func (p *Provider) Discovers() bool {
	if p.Config.LiveModels != nil {
		return *p.Config.LiveModels
	}
	return p.Config.Adapter != Azure
}

// NeedsKey reports whether the provider is useless without a key.
func (p *Provider) NeedsKey() bool {
	if p.Config.AuthMode == "local" || p.Config.KeyOptional || p.preset.KeyOptional {
		return false
	}
	u, err := url.Parse(p.Config.BaseURL)
	if err != nil {
		return true
	}
	address, _ := netip.ParseAddr(u.Hostname()) // a name is no address
	return p.preset.ID != "" || u.Hostname() != "localhost" && !address.IsLoopback() && !address.IsPrivate()
}

// Key returns the key, which is empty if the provider needs none. Its error is
// an *llm.Error.
func (p *Provider) Key() (string, error) {
	key, err := p.key()
	if err == nil && key == "" && p.NeedsKey() {
		err = errors.New("it has no API key")
	}
	if err != nil && (p.NeedsKey() || !p.Config.KeyOptional && !p.preset.KeyOptional) {
		return "", llm.Errorf(llm.Auth, "%v", err)
	}
	return key, nil
}

// Sign adds the key and the user's headers to a request.
func (p *Provider) Sign(ctx context.Context, request *http.Request, adapter Adapter, key string) error {
	request.Header.Set("User-Agent", "opencodex")
	if err := adapter.Sign(ctx, request, &p.Config, key); err != nil {
		return llm.Errorf(llm.Auth, "%v", err)
	}
	for name, value := range p.Config.Headers {
		request.Header.Set(name, value)
	}
	return nil
}

// Discovered returns how many models the service's own list gave.
func (p *Provider) Discovered() int { return len(p.discovered) }

// Known returns the id of every model: the user's first, then the preset's, then
// the service's others.
func (p *Provider) Known() []string {
	ids := slices.Concat([]string{p.Config.DefaultModel}, p.Config.Models, p.Config.SelectedModels)
	for _, id := range p.preset.Models {
		if p.byID[id] != nil || len(p.discovered) == 0 && len(p.Config.Models) == 0 {
			ids = append(ids, id)
		}
	}
	for _, m := range p.discovered {
		ids = append(ids, m.ID)
	}
	seen := make(map[string]bool, len(ids))
	return slices.DeleteFunc(ids, func(id string) bool {
		repeated := seen[id]
		seen[id] = true
		return repeated || !ValidModelID(id)
	})
}

// Offered returns the ids that go in the catalog.
func (p *Provider) Offered() []string {
	return slices.DeleteFunc(p.Known(), func(id string) bool {
		return len(p.Config.SelectedModels) > 0 && !slices.Contains(p.Config.SelectedModels, id)
	})
}

// Target is one model of one provider.
type Target struct {
	Provider *Provider
	Model    string
	Protocol Protocol
	Traits   Traits
}

// Target returns the model with that id, listed or not.
func (p *Provider) Target(id string) Target {
	t := Target{Provider: p, Model: id, Protocol: p.Config.Adapter}
	if protocol := perModel(p.Config.ModelAdapters, id).canonical(); slices.Contains(Protocols(), protocol) {
		t.Protocol = protocol
	}
	apply := func(rules []Rule) {
		for _, rule := range rules {
			if rule.covers(t.Protocol, id) {
				t.Traits = t.Traits.With(rule)
			}
		}
	}
	apply(known().Rules)
	if t.Protocol == p.preset.Adapter {
		apply(p.preset.Traits)
	}
	listed := cmp.Or(p.byID[id], &Model{})
	t.Traits.learn(listed)
	t.Traits.configure(&p.Config, id, listed.ContextWindow)
	apply(p.Config.Traits)
	return t
}

func (t *Traits) learn(m *Model) {
	t.ContextWindow = cmp.Or(m.ContextWindow, t.ContextWindow)
	t.MaxOutputTokens = cmp.Or(m.MaxOutputTokens, t.MaxOutputTokens)
	if m.Efforts != nil {
		t.Efforts = m.Efforts
	}
	if m.Thinking != nil {
		t.Thinking = *m.Thinking
	}
	if m.Images != nil {
		t.Images = *m.Images
	}
	if m.Schemas != nil && !*m.Schemas {
		t.Format = FormatPrompt
	}
}

func (t *Traits) configure(c *Config, id string, listedWindow int) {
	if window := cmp.Or(perModel(c.ModelContextWindows, id), c.ContextWindow); window > 0 {
		t.ContextWindow = min(window, cmp.Or(listedWindow, window))
	}
	t.MaxInputTokens = max(0, perModel(c.ModelMaxInputTokens, id))
	t.MaxOutputTokens = max(0, cmp.Or(perModel(c.ModelMaxOutputTokens, id), c.DefaultMaxOutputTokens, t.MaxOutputTokens))
	t.DefaultEffort = perModel(c.ModelDefaultReasoningEfforts, id)
	for _, levels := range [][]effort.Level{c.ReasoningEfforts, perModel(c.ModelReasoningEfforts, id)} {
		if levels != nil {
			t.Efforts = effort.Sorted(levels)
			t.EffortMap = nil
		}
	}
	for _, wire := range []map[effort.Level]string{c.ReasoningEffortMap, perModel(c.ModelReasoningEffortMap, id)} {
		if wire != nil {
			t.EffortMap = wire
		}
	}
	if modalities := perModel(c.ModelInputModalities, id); modalities != nil {
		t.Images = slices.Contains(modalities, "image")
	}
	if c.ParallelToolCalls != nil {
		t.SingleCalls = !*c.ParallelToolCalls
	}
	untagged, _, _ := strings.Cut(id, ":")
	in := func(ids []string) bool { return slices.Contains(ids, id) || slices.Contains(ids, untagged) }
	if in(c.PreserveReasoningContentModels) {
		t.Replay = ReplayRequired
	}
	switch {
	case in(c.NoReasoningModels):
		t.Efforts = []effort.Level{}
	case in(c.ThinkingToggleModels):
		t.Thinking = Toggle
	case in(c.ThinkingBudgetModels):
		t.Thinking = Budget
	}
}

// perModel matches the exact id, then its part before a colon, then any case.
func perModel[T any](values map[string]T, id string) (value T) {
	untagged, _, _ := strings.Cut(id, ":")
	for _, key := range []string{id, untagged} {
		if v, ok := values[key]; ok {
			return v
		}
	}
	for key, v := range values {
		if strings.EqualFold(key, id) {
			return v
		}
	}
	return value
}

// WireModel returns the id as the provider is sent it.
func (t Target) WireModel() string {
	if i := strings.LastIndexByte(t.Model, '['); t.Traits.StripSuffix && i > 0 && strings.HasSuffix(t.Model, "]") {
		return t.Model[:i]
	}
	return t.Model
}

// Issuer marks the reasoning that this target can read back. It is stored in
// threads, so it must never change for the same service and model.
func (t Target) Issuer() string {
	model := t.Model
	if t.Protocol == Anthropic {
		model = "" // Claude models read each other's thinking, or skip it
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", t.Protocol, t.Provider.Config.Origin(), model))
	return hex.EncodeToString(sum[:6])
}

// Rules returns what a history must satisfy for this target.
func (t Target) Rules() llm.Rules {
	traits := &t.Traits
	rules := llm.Rules{
		CallIDs: traits.CallIDs, Schemas: traits.Schemas, MaxTools: traits.MaxTools, FormatInPrompt: traits.Format != "",
		Images: llm.ImageRules{
			Refused: !traits.Images, InlineOnly: traits.InlineImages,
			MaxCount: traits.MaxImages, MaxSide: traits.MaxImageSide, MaxBytes: traits.MaxImageBytes,
		},
	}
	if traits.Replay != ReplayNever {
		rules.Origin = t.Issuer()
	}
	return rules
}
