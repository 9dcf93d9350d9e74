package provider

import (
	"context"
	"errors"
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
	NoTools         bool           `json:"noTools,omitzero"`
	Schemas         *bool          `json:"structuredOutput,omitzero"`
	Cost            *ModelCost     `json:"cost,omitzero"`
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
// not the list of deployments, and the other clouds have none.
func (p *Provider) Discovers() bool {
	if p.Config.Adapter.isCloud() {
		return false
	}
	if p.Config.LiveModels != nil {
		return *p.Config.LiveModels
	}
	return p.Config.Adapter != Azure
}

// NeedsKey reports whether the provider is useless without a key.
func (p *Provider) NeedsKey() bool {
	if p.Config.AuthMode == "local" || p.Config.KeyOptional || p.preset.KeyOptional || p.TakesCloudLogin() {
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
	if ours, classified := errors.AsType[*llm.Error](err); classified {
		return "", ours
	}
	if err == nil && key == "" && p.NeedsKey() {
		err = errors.New("it has no API key")
	}
	if err != nil && (p.NeedsKey() || !p.Config.KeyOptional && !p.preset.KeyOptional) {
		return "", llm.Errorf(llm.Auth, "%v", err)
	}
	return key, nil
}

// Sign adds the key and the user's headers to a request. Its error is an *llm.Error.
func (p *Provider) Sign(ctx context.Context, request *http.Request, adapter Adapter, key string) error {
	request.Header.Set("User-Agent", "opencodex")
	p.addHeaders(request) // so that a signature covers them
	err := adapter.Sign(ctx, request, &p.Config, key)
	if ours, classified := errors.AsType[*llm.Error](err); classified {
		return ours
	}
	if err != nil {
		return llm.Errorf(llm.NoLogin, "%v", err)
	}
	p.addHeaders(request) // they outrank the signer's
	return nil
}

func (p *Provider) addHeaders(request *http.Request) {
	for name, value := range p.Config.Headers {
		request.Header.Set(name, value)
	}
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
