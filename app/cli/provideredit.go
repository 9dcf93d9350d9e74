package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/proxy/provider"
)

func (p *program) setKey(ctx context.Context, name string) error {
	if _, err := p.findProvider(ctx, name); err != nil {
		return err
	}
	key, err := p.askKey(name, "")
	if err != nil || key == "" {
		return cmp.Or(err, errors.New("no key was given, so nothing was changed"))
	}
	reply, err := p.sendKey(ctx, api.UpdateProvider(name, api.ProviderUpdate{APIKey: api.Set(key)}), key)
	return p.providerChanged("updated", reply, err, "Saved the key of "+name+" "+p.whereKeyIs(reply.KeySource)+".")
}

func (p *program) editProviderCommand() *cobra.Command {
	var u api.ProviderUpdate
	var enabled api.Field[bool]
	var headers, key string
	cmd := command("edit <name>", "Change some of a provider's settings; - clears one", 1, func(ctx context.Context, args []string) error {
		u.Disabled = enabled
		if enabled.Present {
			u.Disabled.Value = !enabled.Value
		}
		if headers != "" {
			if err := json.Unmarshal([]byte(headers), &u.Headers); err != nil {
				return usagef(`--headers must be a JSON object of strings, such as {"X-Title":"desk"}`)
			}
		}
		return p.editProvider(ctx, args[0], u, key)
	})
	textFlag(cmd, &u.Adapter, "adapter", fmt.Sprintf("one of %v", provider.Protocols()), adapters())
	textFlag(cmd, &u.BaseURL, "base-url", "the service's address; another origin needs --api-key too", nil)
	textFlag(cmd, &u.DefaultModel, "default-model", "its first model", nil)
	textFlag(cmd, &u.AuthMode, "auth-mode", "key or local", words("key", "local"))
	textFlag(cmd, &u.APIKeyTransport, "api-key-transport", "for anthropic: x-api-key or bearer", words("x-api-key", "bearer"))
	textFlag(cmd, &u.AWSProfile, "aws-profile", awsProfileUsage, nil)
	textFlag(cmd, &u.CredentialsFile, "credentials-file", credentialsFileUsage, nil)
	textFlag(cmd, &u.Note, "note", "a note for yourself", nil)
	switchFlag(cmd, &enabled, "enabled", "whether it is used")
	switchFlag(cmd, &u.LiveModels, "live-models", "whether its own model list is read")
	switchFlag(cmd, &u.AllowPrivateNetwork, "allow-private-network", "accepted; private addresses always work")
	numberFlag(cmd, &u.ContextWindow, "context-window", "the context window of its models, in tokens")
	numberFlag(cmd, &u.MaxConcurrency, "max-concurrency", "how many requests run at once; the others queue")
	cmd.Flags().Var(fieldValue[[]string]{&u.Models, "list", parseList}, "models", "its models, separated by commas")
	cmd.Flags().StringVar(&u.Name, "name", "", "a new name; threads on the old one must choose their model again")
	cmd.Flags().StringVar(&headers, "headers", "", "extra headers, as JSON; null removes one")
	cmd.Flags().StringVar(&key, "api-key", "", "'${VARIABLE}', or - for standard input")
	return completing(cmd, p.providerNames())
}

// editProvider asks for the key if it is given as "-". An empty key leaves the stored one.
func (p *program) editProvider(ctx context.Context, name string, u api.ProviderUpdate, key string) (err error) {
	u.CredentialsFile.Value, err = fullPath(u.CredentialsFile.Value)
	if err != nil {
		return err
	}
	if key == clearValue {
		key, err = p.askKey(name, "")
		if err != nil {
			return err
		}
	}
	u.APIKey = api.Field[string]{Present: key != "", Value: key}
	if u.IsEmpty() {
		return usagef("give at least one setting to change")
	}
	reply, err := p.sendKey(ctx, api.UpdateProvider(name, u), key)
	message := "Changed " + name + "."
	if key != "" {
		message += " Its key is saved " + p.whereKeyIs(reply.KeySource) + "."
	}
	return p.providerChanged("updated", reply, err, message)
}
