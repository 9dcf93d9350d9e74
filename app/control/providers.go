package control

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/internal/suggest"
	"opencodex/proxy/catalog"
	"opencodex/proxy/combo"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

func noSuchProvider(c *config.Config, name string) *api.Error {
	known := []string{catalog.NativeProvider}
	for _, p := range c.Providers.Routed() {
		known = append(known, p.Name)
	}
	return refuse(http.StatusNotFound, "provider must be one of %s, not %q.%s", strings.Join(known, ", "), name, suggest.Question(name, known))
}

func nativeConfig() provider.Config {
	return provider.Config{Adapter: provider.Responses, BaseURL: "https://chatgpt.com/backend-api/codex", AuthMode: "forward"}
}

func providersOf(v *state.View) []api.Provider {
	counts := map[string]int{}
	for _, row := range v.Catalog().Rows {
		if !row.Native() || row.Disabled || v.Catalog().Listed(row) {
			counts[row.Provider]++
		}
	}
	native := nativeConfig()
	list := []api.Provider{{
		Name: catalog.NativeProvider, Adapter: native.Adapter, BaseURL: native.BaseURL, AuthMode: native.AuthMode, Native: true,
		IsDefault: v.Config.DefaultProvider == catalog.NativeProvider,
		Disabled:  v.Config.NativeDisabled(), ModelCount: counts[catalog.NativeProvider],
	}}
	list[0].Health = v.Health.Provider(catalog.NativeProvider).Condition
	for _, p := range v.Snapshot.Providers {
		c := &p.Config
		listing := v.Lists[p.Name]
		row := api.Provider{
			Name: p.Name, Adapter: c.Adapter, BaseURL: withoutSecrets(c.BaseURL),
			IsDefault: v.Config.DefaultProvider == p.Name, Disabled: c.Disabled, Note: c.Note,
			Unsupported: p.Unsupported, AuthMode: c.AuthMode, HasAPIKey: c.APIKey != "",
			NeedsKey: p.NeedsKey(), KeySource: config.KeySource(c.APIKey),
			HasHeaders: len(c.Headers) > 0, AllowPrivateNetwork: c.AllowPrivateNetwork, MaxConcurrency: c.MaxConcurrency,
			LiveModels: p.Discovers(), Models: v.Config.Providers.Find(p.Name).Models, ModelCount: counts[p.Name], DefaultModel: c.DefaultModel,
			ContextWindow: c.ContextWindow, ModelContextWindows: c.ModelContextWindows,
			CloudLogin: p.UsesCloudLogin(), AWSProfile: c.AWSProfile, CredentialsFile: c.CredentialsFile,
		}
		row.Health = v.Health.Provider(p.Name).Condition
		row.APIKeyTransport = c.APIKeyTransport
		row.HeaderNames = slices.Sorted(maps.Keys(v.Config.Providers.Find(p.Name).Headers))
		row.KeyVariable, _ = setting.Variable(c.APIKey)
		switch {
		case !p.Discovers() || !p.Usable():
		case listing.Err != nil:
			row.Discovery = api.Discovery{Status: "failed", Error: listing.Err.Error()}
		case listing.Checked.IsZero() && listing.Models == nil:
			row.Discovery.Status = "pending"
		default:
			row.Discovery.Status = "ok"
		}
		list = append(list, row)
	}
	return list
}

func presets(*http.Request) (api.Presets, error) { return api.KnownPresets(), nil }

// changeProvider waits for the provider's models, so that they can be chosen at once.
func (a *API) changeProvider(r *http.Request, name string, edit func(*state.Change) error) (api.ProviderResult, error) {
	before, after, err := a.Store.Update(edit)
	if err != nil {
		return api.ProviderResult{}, err
	}
	v := a.Store.AwaitModels(r.Context(), name)
	result := api.ProviderResult{Name: name, DefaultProvider: v.Config.DefaultProvider}
	result.Outcome = outcome(before, v, func(v *state.View) []api.Problem {
		if p := v.Snapshot.Provider(name); p != nil {
			return diagnose.Provider(v, p)
		}
		return nil
	})
	result.CatalogRefresh.Changed = after.Changed || v.Changed
	if p := v.Config.Providers.Find(name); p != nil {
		result.Disabled = p.Disabled
		result.HasAPIKey = p.APIKey != ""
		result.KeySource = config.KeySource(p.APIKey)
	}
	return result, nil
}

func (a *API) addProvider(r *http.Request, in api.NewProvider) (result api.ProviderResult, err error) {
	result, err = a.changeProvider(r, in.Name, func(change *state.Change) error {
		c := change.Config
		added := &config.Provider{Name: in.Name, Config: in.Provider.Completed(in.Name)}
		added.APIKey = strings.TrimSpace(added.APIKey)
		if err := checkNewProvider(c, added); err != nil {
			return err
		}
		change.GivenKeys = []string{added.APIKey}
		if in.SetDefault {
			c.DefaultProvider = in.Name
		}
		if old := c.Providers.Find(in.Name); old != nil && in.CreateOnly {
			return refuse(http.StatusConflict, "a provider %q already exists; edit it, or replace it with --force", in.Name)
		} else if old != nil {
			// Leaving the key out is no wish to lose it, but it must not follow to another origin.
			if added.APIKey == "" && !added.KeyOptional && added.Origin() == old.Completed(old.Name).Origin() {
				added.APIKey = old.APIKey
			}
			*old = *added
			return nil
		}
		others := c.Providers.Routed()
		if len(others) > 0 && !slices.ContainsFunc(others, func(p *config.Provider) bool { return c.ContextCaps[p.Name] == 0 }) {
			c.ContextCaps[in.Name] = c.ContextCap
		}
		c.Providers = append(c.Providers, added)
		return nil
	})
	for _, unused := range rawjson.Value(in.Provider.Unknown).Object() {
		result.Warnings = append(result.Warnings, fmt.Sprintf("The key %q is kept, but opencodex does not use it.", unused.Name))
	}
	return result, err
}

func checkNewProvider(c *config.Config, p *config.Provider) error {
	_, isCombo := c.Combos[p.Name]
	switch native := nativeConfig(); {
	case p.Name == catalog.NativeProvider && p.Adapter == native.Adapter && p.BaseURL == native.BaseURL && p.APIKey == "":
		return nil
	case p.Name == catalog.NativeProvider:
		return errors.New("name openai is the native route, which runs on your Codex login; for an OpenAI key of its own, add openai-apikey")
	case isCombo, slices.Contains([]string{catalog.ComboProvider, "policy", "chatgpt", "openai-multi", "constructor", "prototype"}, p.Name):
		return fmt.Errorf("name %q is reserved, or is the id of a combo", p.Name)
	case p.Adapter == "" || p.BaseURL == "":
		return fmt.Errorf("%q is no preset (see `ocx provider presets`), so it needs a baseUrl and an adapter, one of %v",
			p.Name, provider.Protocols())
	}
	return cmp.Or(config.CheckName("name", p.Name), checkProvider(p, p.APIKey))
}

// checkProvider also keeps a stored key from being pointed at by another provider.
func checkProvider(p *config.Provider, newKey string) error {
	if config.KeySource(newKey) == "keychain" {
		return errors.New("apiKey must be the key itself, or ${VARIABLE}")
	}
	if why := p.Completed(p.Name).Unsupported(); why != "" {
		return errors.New(why)
	}
	return nil
}

func (a *API) removeProvider(r *http.Request) (api.ProviderResult, error) {
	name := r.URL.Query().Get("name")
	return a.changeProvider(r, name, func(change *state.Change) error {
		c := change.Config
		if name == catalog.NativeProvider {
			return &api.Error{
				Status:  http.StatusConflict,
				Code:    "last_provider",
				Message: "openai is the native route, which can be disabled but not removed",
			}
		} else if c.Providers.Find(name) == nil {
			return noSuchProvider(c, name)
		}
		dependent := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Combos)), func(id string) bool {
			return !slices.ContainsFunc(c.Combos[id].Targets, func(t combo.Target) bool { return t.Provider == name })
		})
		if len(dependent) > 0 {
			return &api.Error{Status: http.StatusConflict, Code: "provider_has_dependent_combos", Combos: dependent,
				Message: fmt.Sprintf("%q is a target of these combos, so edit or remove them first: %s", name, strings.Join(dependent, ", "))}
		}
		c.Providers = slices.DeleteFunc(c.Providers, func(p *config.Provider) bool { return p.Name == name })
		c.CustomModels = slices.DeleteFunc(c.CustomModels, func(m config.CustomModel) bool { return m.Provider == name })
		delete(c.ContextCaps, name)
		if c.DefaultProvider == name {
			c.DefaultProvider = catalog.NativeProvider
			if i := slices.IndexFunc(c.Providers, func(p *config.Provider) bool { return !p.Disabled }); i >= 0 && c.NativeDisabled() {
				c.DefaultProvider = c.Providers[i].Name
			}
		}
		return nil
	})
}
