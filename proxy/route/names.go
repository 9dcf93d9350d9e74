package route

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
)

// comboCooldown is how long a combo skips a target that has failed.
const comboCooldown = time.Minute

// Resolve returns where a model name leads. A name leads only to a provider that
// the user chose for it, so one that nobody claims is an error, which says what to do.
func (s *Settings) Resolve(model string) (Candidates, error) {
	candidates, err := s.resolve(model)
	if err != nil {
		return nil, fmt.Errorf("opencodex cannot serve the model %q: %w", model, err)
	}
	return candidates, nil
}

func (s *Settings) resolve(model string) (Candidates, error) {
	if cause := s.BrokenCombos[model]; cause != nil {
		return nil, fmt.Errorf("its combo cannot run (%w); see `ocx combo list`, or pick another model", cause)
	}
	providerName, id, err := s.owner(model)
	if err != nil {
		return nil, err
	}
	if providerName == catalog.ComboProvider && s.Provider(providerName) == nil {
		return s.comboTargets(id)
	}
	destination, err := s.destination(providerName, id)
	if err != nil {
		return nil, err
	}
	return Candidates{{Destination: destination}}, nil
}

// owner returns the provider that a name belongs to, and the name that it has there.
func (s *Settings) owner(model string) (providerName, id string, err error) {
	if row := s.Catalog.Find(model); row != nil {
		return row.Provider, row.ID, nil
	}
	for id, config := range s.Combos {
		if config.Alias == model {
			return catalog.ComboProvider, id, nil
		}
	}
	prefix, rest, prefixed := strings.Cut(model, "/")
	if !prefixed {
		providerName, err := s.ownerOfBareName(model)
		return providerName, model, err
	}
	// The prefix decides, even where another provider lists the whole name: a thread
	// on deepseek/deepseek-chat must not move to OpenRouter when deepseek is removed.
	listers := s.listers(model)
	if len(listers) > 0 && s.Provider(prefix) == nil && prefix != catalog.ComboProvider {
		return "", "", fmt.Errorf("%s lists it under that name; to use it there, pick %q", listers[0], listers[0]+"/"+model)
	}
	return prefix, rest, nil
}

// ownerOfBareName counts disabled providers too, so that switching one off never
// hands its models to another.
func (s *Settings) ownerOfBareName(model string) (string, error) {
	for _, claims := range []func(*provider.Provider, string) bool{isDefaultModelOf, isMadeBy, isNamedBy} {
		for _, p := range s.Providers {
			if claims(p, model) {
				return p.Name, nil
			}
		}
	}
	listers := s.listers(model)
	fallback := s.Provider(s.DefaultProvider)
	switch {
	case slices.Contains(listers, s.DefaultProvider):
		return s.DefaultProvider, nil
	case len(listers) == 0 && IsNativeName(model):
		return catalog.NativeProvider, nil
	case fallback != nil && (len(listers) == 0 || fallback.Discovered() == 0 && !IsNativeName(model)):
		return s.DefaultProvider, nil
	case len(listers) == 1:
		return listers[0], nil
	case len(listers) > 1:
		return "", fmt.Errorf("%s all list it; say which, as in %q", strings.Join(listers, ", "), listers[0]+"/"+model)
	}
	return "", errors.New("no provider lists it; pick one that `ocx models` shows, or name it as provider/model")
}

func isDefaultModelOf(p *provider.Provider, model string) bool { return p.Config.DefaultModel == model }

func isNamedBy(p *provider.Provider, model string) bool {
	return slices.Contains(p.Config.Models, model)
}

func isMadeBy(p *provider.Provider, model string) bool {
	vendor, _, _ := strings.Cut(p.Name, "-")
	switch vendor {
	case "anthropic":
		return hasAnyPrefix(model, "claude-")
	case "groq":
		return hasAnyPrefix(model, "llama-", "mixtral-", "gemma-")
	}
	return false
}

// listers returns the names of the providers that have a model with that id.
func (s *Settings) listers(id string) (names []string) {
	for _, p := range s.Providers {
		if slices.Contains(p.Known(), id) {
			names = append(names, p.Name)
		}
	}
	return names
}

// IsNativeName reports whether a bare name looks like one that OpenAI serves.
func IsNativeName(model string) bool {
	if strings.HasPrefix(model, "gpt-oss") {
		return false // open weights, which only others serve
	}
	family, _, _ := strings.Cut(strings.TrimPrefix(model, "ft:"), "-")
	return slices.Contains([]string{"gpt", "chatgpt", "codex", "o1", "o3", "o4"}, family)
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

// comboTargets leaves out the targets whose provider cannot be used.
func (s *Settings) comboTargets(id string) (Candidates, error) {
	config, exists := s.Combos[id]
	if !exists {
		return nil, fmt.Errorf("there is no combo %q; see `ocx combo list`, or pick another model", id)
	}
	var candidates Candidates
	for i, target := range config.Targets {
		destination, err := s.destination(target.Provider, target.Model)
		if err != nil {
			continue
		}
		candidates = append(candidates, Candidate{
			Destination: destination, Combo: id, Target: i, DefaultEffort: config.DefaultEffort, Cooldown: comboCooldown,
		})
	}
	if len(candidates) == 0 {
		return nil, errors.New("the provider of every target is disabled or unsupported; see `ocx provider list`, or pick another model")
	}
	return candidates, nil
}

func (s *Settings) destination(providerName, id string) (Destination, error) {
	p := s.Provider(providerName)
	native := providerName == catalog.NativeProvider
	switch {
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
	slug := providerName + "/" + id
	if row := s.Catalog.Find(slug); row != nil && row.Provider == providerName {
		return Destination{Provider: p, ID: row.ID, Slug: row.Slug}, nil
	}
	// A model that the catalog leaves out may still be named in its spelling.
	for _, known := range p.Known() {
		if strings.ReplaceAll(known, "/", "-") == id {
			return Destination{Provider: p, ID: known, Slug: slug}, nil
		}
	}
	return Destination{Provider: p, ID: id, Slug: slug}, nil
}
