package proxy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/subagent"
)

// Snapshot is the settings at one moment. It must not change once it is in use.
type Snapshot struct {
	Catalog *catalog.Catalog
	// Providers are the routed ones, usable or not, in the order of the file.
	Providers       []*provider.Provider
	DefaultProvider string
	NativeDisabled  bool
	Combos          map[string]combo.Config
	// HelperModel serves Codex's fixed helper models for a caller with no login.
	HelperModel string

	Mode                      catalog.Mode
	Delegation                subagent.Settings
	EffortCap, ChildEffortCap effort.Level
	// Fallback follows FallbackByModel. A model out of quota rests for FallbackRest.
	Fallback        []string
	FallbackByModel map[string][]string
	FallbackRest    time.Duration

	WebSockets bool
	Network    *Network
	// NativeURL, if set, stands in for both of OpenAI's addresses.
	NativeURL string
	// HeaderTimeout bounds the wait for an answer to begin, and StallTimeout any
	// silence after that.
	HeaderTimeout, StallTimeout time.Duration
}

// Destination is one model that a request can be sent to.
type Destination struct {
	// Provider is nil on the native route.
	Provider *provider.Provider
	// ID is the name that the upstream knows, and Slug the one in the catalog.
	ID, Slug string
}

// Native reports whether the destination runs on the caller's own login.
func (d Destination) Native() bool { return d.Provider == nil }

// ProviderName returns the name of the destination's provider.
func (d Destination) ProviderName() string {
	if d.Native() {
		return catalog.NativeProvider
	}
	return d.Provider.Name
}

// Route is where a model name leads.
type Route struct {
	// Combo is the id of the combo, if the name is one's.
	Combo string
	// Destinations has one entry, or a combo's targets in their order. A target
	// that cannot be used has no ID.
	Destinations []Destination
}

// ReadsEncrypted reports whether the route can take a task that OpenAI encrypted.
func (r Route) ReadsEncrypted() bool {
	return slices.ContainsFunc(r.Destinations, func(d Destination) bool { return d.ID != "" && d.Native() })
}

// Provider returns the routed provider with that name, or nil.
func (s *Snapshot) Provider(name string) *provider.Provider {
	for _, p := range s.Providers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// Resolve returns the route of a model name. The error says what to do.
func (s *Snapshot) Resolve(model string) (Route, error) {
	providerName, id := s.owner(model)
	if providerName != catalog.ComboProvider || s.Provider(providerName) != nil {
		d, err := s.destination(providerName, id)
		if err != nil {
			return Route{}, fmt.Errorf("opencodex cannot serve the model %q: %w", model, err)
		}
		return Route{Destinations: []Destination{d}}, nil
	}
	config, ok := s.Combos[id]
	if !ok {
		return Route{}, fmt.Errorf("opencodex has no combo %q; see `ocx combo list`, or pick another model", id)
	}
	route := Route{Combo: id, Destinations: make([]Destination, len(config.Targets))}
	for i, target := range config.Targets {
		route.Destinations[i], _ = s.destination(target.Provider, target.Model) // one that fails stays zero
	}
	return route, nil
}

func (s *Snapshot) owner(model string) (providerName, id string) {
	if row := s.Catalog.Find(model); row != nil {
		return row.Provider, row.ID
	}
	for id, config := range s.Combos {
		if config.Alias == model {
			return catalog.ComboProvider, id
		}
	}
	prefix, rest, prefixed := strings.Cut(model, "/")
	if prefixed && (prefix == catalog.ComboProvider || prefix == catalog.NativeProvider || s.Provider(prefix) != nil) {
		return prefix, rest
	}
	if !prefixed && IsNativeName(model) {
		return catalog.NativeProvider, model
	}
	for _, claims := range []func(*provider.Provider) bool{
		func(p *provider.Provider) bool { return p.Config.DefaultModel == model },
		func(p *provider.Provider) bool { return isVendorOf(p.Name, model) },
		func(p *provider.Provider) bool { return slices.Contains(p.Config.Models, model) },
	} {
		if i := slices.IndexFunc(s.Providers, func(p *provider.Provider) bool { return p.Usable() && claims(p) }); i >= 0 {
			return s.Providers[i].Name, model
		}
	}
	if prefixed && s.DefaultProvider == catalog.NativeProvider {
		return prefix, rest // a thread whose provider is gone must not go to OpenAI
	}
	return s.DefaultProvider, model
}

// IsNativeName reports whether a bare name belongs to OpenAI.
func IsNativeName(model string) bool {
	return hasAnyPrefix(model, "gpt-", "o1-", "o3-", "o4-", "codex-")
}

func isVendorOf(providerName, model string) bool {
	vendor, _, _ := strings.Cut(providerName, "-")
	return vendor == "anthropic" && hasAnyPrefix(model, "claude-") || vendor == "groq" && hasAnyPrefix(model, "llama-", "mixtral-", "gemma-")
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func (s *Snapshot) destination(providerName, id string) (Destination, error) {
	p := s.Provider(providerName)
	switch native := providerName == catalog.NativeProvider; {
	case id == "":
		return Destination{}, fmt.Errorf("it names no model after %q", providerName+"/")
	case native && !s.NativeDisabled:
		return Destination{ID: id, Slug: id}, nil
	case native, p != nil && p.Config.Disabled:
		return Destination{}, fmt.Errorf("its provider is disabled; run `ocx provider edit %s --enabled on`, or pick another model", providerName)
	case p == nil:
		return Destination{}, fmt.Errorf("there is no provider %q; add it with `ocx provider add`, or pick another model", providerName)
	case !p.Usable():
		return Destination{}, fmt.Errorf("its provider is unsupported: %s", p.Unsupported)
	}
	if row := s.Catalog.Find(providerName + "/" + id); row != nil && row.Provider == providerName {
		return Destination{Provider: p, ID: row.ID, Slug: row.Slug}, nil
	}
	// A model that the catalog leaves out may still be named in its spelling.
	for _, known := range p.Known() {
		if strings.ReplaceAll(known, "/", "-") == id {
			return Destination{Provider: p, ID: known, Slug: providerName + "/" + id}, nil
		}
	}
	return Destination{Provider: p, ID: id, Slug: providerName + "/" + id}, nil
}

// ChildRoutes returns where a child that asks for model may run, in order.
func (s *Snapshot) ChildRoutes(model string, requested Route) []Route {
	routes := []Route{requested}
	if requested.Combo != "" {
		return routes
	}
	own := s.FallbackByModel[model]
	for name, chain := range s.FallbackByModel {
		if row := s.Catalog.Find(name); own == nil && row != nil && row.Slug == requested.Destinations[0].Slug {
			own = chain
		}
	}
	for _, name := range slices.Concat(own, s.Fallback) {
		route, err := s.Resolve(name)
		row := s.Catalog.Find(name)
		repeated := slices.ContainsFunc(routes, func(r Route) bool { return strings.EqualFold(r.name(), route.name()) })
		if err == nil && !repeated && (row == nil || !row.Disabled) {
			routes = append(routes, route)
		}
	}
	return routes
}

func (r Route) name() string {
	if r.Combo != "" || len(r.Destinations) == 0 {
		return catalog.ComboProvider + "/" + r.Combo
	}
	return r.Destinations[0].Slug
}

// EffortLimit returns the cap on a turn, or "".
func (s *Snapshot) EffortLimit(surface subagent.Surface, child bool) effort.Level {
	switch {
	case s.Mode == catalog.V1:
		return ""
	case child:
		return effort.Lower(s.EffortCap, s.ChildEffortCap)
	case surface == subagent.V2:
		return s.EffortCap
	}
	return ""
}
