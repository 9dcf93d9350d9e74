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
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
)

func (a *API) updateProvider(r *http.Request, in api.ProviderUpdate) (api.ProviderResult, error) {
	name := r.URL.Query().Get("name")
	newName := cmp.Or(in.Name, name)
	return a.changeProvider(r, newName, func(change *state.Change) error {
		c := change.Config
		if name == catalog.NativeProvider && c.Providers.Find(name) == nil {
			c.Providers = slices.Insert(c.Providers, 0, &config.Provider{Name: name, Config: nativeConfig()})
		}
		p := c.Providers.Find(name)
		if p == nil {
			return noSuchProvider(c, name)
		}
		in.Disabled.Apply(&p.Disabled)
		if in.SetDefault {
			c.DefaultProvider = name
		}
		if p.Disabled && c.DefaultProvider == name && (in.SetDefault || in.Disabled.Present) {
			return &api.Error{
				Status:  http.StatusBadRequest,
				Code:    "default_provider_disabled",
				Message: "the default provider cannot be disabled; choose another with `ocx provider set-default` first",
			}
		}
		change.GivenKeys = []string{strings.TrimSpace(in.APIKey.Value)}
		if err := editProvider(p, in); err != nil || newName == name {
			return err
		}
		return renameProvider(change, p, newName)
	})
}

func editProvider(p *config.Provider, in api.ProviderUpdate) error {
	before := p.Completed(p.Name)
	in.Disabled = (api.Field[bool]{})
	in.SetDefault = false
	in.Name = ""
	if in.IsEmpty() {
		return nil // also one that cannot run may be disabled
	}
	if p.Name == catalog.NativeProvider {
		return errors.New("openai runs on your Codex login, and has no settings but disabled")
	}
	in.APIKey.Value = strings.TrimSpace(in.APIKey.Value)
	in.Adapter.Apply(&p.Adapter)
	in.BaseURL.Apply(&p.BaseURL)
	in.APIKey.Apply(&p.APIKey)
	in.AuthMode.Apply(&p.AuthMode)
	in.APIKeyTransport.Apply(&p.APIKeyTransport)
	in.AWSProfile.Apply(&p.AWSProfile)
	in.CredentialsFile.Apply(&p.CredentialsFile)
	in.DefaultModel.Apply(&p.DefaultModel)
	in.Models.Apply(&p.Models)
	in.Note.Apply(&p.Note)
	in.AllowPrivateNetwork.Apply(&p.AllowPrivateNetwork)
	in.ContextWindow.Apply(&p.ContextWindow)
	in.MaxConcurrency.Apply(&p.MaxConcurrency)
	if in.LiveModels.Present {
		p.LiveModels = &in.LiveModels.Value
	}
	if in.APIKey.Value != "" && p.AuthMode == "oauth" {
		p.AuthMode = "key"
	}
	p.ModelContextWindows = merged(p.ModelContextWindows, in.ModelContextWindows)
	p.Headers = merged(p.Headers, in.Headers)
	if err := checkProvider(p, in.APIKey.Value); err != nil {
		return err
	}
	return checkMove(before, p, in.APIKey.Present, func(header string) bool {
		_, given := in.Headers[header]
		return given
	})
}

// checkMove keeps a provider's key and headers from following it to another origin, unless they were given again.
func checkMove(before provider.Config, p *config.Provider, keyGiven bool, headerGiven func(name string) bool) error {
	origin := before.Origin()
	if p.Completed(p.Name).Origin() == origin {
		return nil
	}
	if before.APIKey != "" && !keyGiven {
		return fmt.Errorf("baseUrl moves the provider away from %s, which its key belongs to; give apiKey again", origin)
	}
	for header := range before.Headers {
		if _, kept := p.Headers[header]; kept && !headerGiven(header) {
			return fmt.Errorf("baseUrl moves the provider away from %s, which its header %s belongs to; "+
				"give it again in headers, or null to drop it", origin, header)
		}
	}
	return nil
}

func merged[V any](into map[string]V, patch map[string]*V) map[string]V {
	result := map[string]V{}
	maps.Copy(result, into)
	for key, value := range patch {
		delete(result, key)
		if value != nil {
			result[key] = *value
		}
	}
	return result
}
