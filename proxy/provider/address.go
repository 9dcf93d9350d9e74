package provider

import (
	"slices"
	"strings"
)

// root returns the base URL without the call at its end, which people paste along
// from a vendor's console or an example.
func (c Config) root() string {
	base := strings.TrimSpace(c.BaseURL)
	if c.ResponsesPath != "" {
		return base // the user has said where the one ends and the other begins
	}
	if c.Adapter == Azure {
		base, _, _ = strings.Cut(base, "?api-version=") // the v1 API takes none
		if resource, _, found := strings.Cut(base, "/openai/deployments/"); found {
			return resource + "/openai"
		}
	}
	for _, call := range []string{"/chat/completions", "/responses", "/messages"} {
		rest, found := strings.CutSuffix(strings.TrimRight(base, "/"), call)
		if found && !strings.HasSuffix(rest, ":/") {
			return rest
		}
	}
	return base
}

// BaseURL returns where the service speaks the target's protocol.
func (t Target) BaseURL() string {
	for _, other := range t.Provider.preset.OtherAdapters {
		if other.Adapter == t.Protocol {
			return t.Provider.beside(other.Path)
		}
	}
	return t.Provider.Config.BaseURL
}

// beside returns the base URL with the preset's own path at its end changed for another.
// A service at any other address is taken to have everything under it.
func (p *Provider) beside(path string) string {
	service, found := strings.CutSuffix(p.Config.BaseURL, p.preset.Path)
	if !found || path == "" {
		return p.Config.BaseURL
	}
	return service + path
}

// addressFor returns where the service speaks a protocol.
func (p Preset) addressFor(protocol Protocol) string {
	for _, other := range p.OtherAdapters {
		if other.Adapter == protocol && other.Path != "" {
			return strings.TrimSuffix(p.BaseURL, p.Path) + other.Path
		}
	}
	return p.BaseURL
}

// adapterAt returns the protocol that the service speaks at an address, which may be empty.
func (p Preset) adapterAt(address string) Protocol {
	for _, other := range p.OtherAdapters {
		if other.Path != "" && strings.HasSuffix(strings.TrimRight(address, "/ "), other.Path) {
			return other.Adapter
		}
	}
	return p.Adapter
}

// addresses returns the preset's base URL and the others that it is known by.
func (p Preset) addresses() []string { return slices.Concat([]string{p.BaseURL}, p.OtherURLs) }

// isAt reports whether origin is that of one of the preset's addresses, whose host may have a {placeholder}.
func (p Preset) isAt(origin string) bool {
	return slices.ContainsFunc(p.addresses(), func(address string) bool {
		scheme, rest, _ := strings.Cut(address, "://")
		host, _, _ := strings.Cut(rest, "/")
		before, rest, hasPlaceholder := strings.Cut(scheme+"://"+host, "{")
		if !hasPlaceholder {
			return origin == before
		}
		_, after, _ := strings.Cut(rest, "}")
		return strings.HasPrefix(origin, before) && strings.HasSuffix(origin, after)
	})
}
