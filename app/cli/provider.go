package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"opencodex/app/api"
	"opencodex/internal/suggest"
	"opencodex/proxy/provider"
)

func (p *program) providerCommand() *cobra.Command {
	named := func(use, short string, run func(ctx context.Context, name string) error) *cobra.Command {
		return completing(
			command(use+" <name>", short, 1, func(ctx context.Context, args []string) error { return run(ctx, args[0]) }),
			p.providerNames(),
		)
	}
	presets := command("presets", "List the services that need only a name and a key", 0, p.listPresets)
	var yes bool
	remove := named("remove", "Remove a provider and its key", func(ctx context.Context, name string) error {
		return p.removeProvider(ctx, name, yes)
	})
	remove.Flags().BoolVar(&yes, "yes", false, "do not ask before its stored key is deleted")
	remove.Flags().Bool("sync", false, "accepted; Codex is always brought up to date")
	return group("provider", "Add, test, edit and remove providers",
		exitOneOnError(command("list", "List the providers", 0, p.listProviders)),
		named("show", "Show one provider", p.showProvider),
		p.learnedCommand(),
		p.forgetCommand(),
		exitOneOnError(p.addProviderCommand()),
		named("key", "Set a provider's key, asked for without echo or read from standard input", p.setKey),
		p.editProviderCommand(),
		p.testProviderCommand(),
		exitOneOnError(remove),
		named("set-default", "Choose who gets the model names that nothing else claims", p.setDefaultProvider),
		p.selectedCommand(),
		presets,
	)
}

func (p *program) setDefaultProvider(ctx context.Context, name string) error {
	reply, err := api.Send[api.ProviderResult](ctx, p.client, api.UpdateProvider(name, api.ProviderUpdate{SetDefault: true}))
	return p.providerChanged("set-default", reply, err, name+" is the default provider.")
}

func (p *program) listPresets(context.Context, []string) error {
	list := api.KnownPresets()
	rows := [][]string{{"ID", "NAME", "ADAPTER", "BASE URL", "USUAL KEY VARIABLE"}}
	for _, preset := range list.Presets {
		rows = append(rows, []string{preset.ID, preset.Name, string(preset.Adapter), preset.BaseURL, preset.KeyVariable})
	}
	return p.report(list, func() { p.table(rows) })
}

func (p *program) providerChanged(action string, reply api.ProviderResult, err error, words string) error {
	if err != nil {
		return err
	}
	return p.changed(struct {
		Action    string `json:"action"`
		Provider  string `json:"provider"`
		NeedsSync bool   `json:"needsSync"`
		api.ProviderResult
	}{action, reply.Name, false, reply}, reply.Outcome, func() { p.printf("%s\n", words) })
}

func (p *program) findProvider(ctx context.Context, name string) (api.Provider, error) {
	providers, err := p.client.Providers(ctx)
	if err != nil {
		return api.Provider{}, err
	}
	var names []string
	for _, known := range providers {
		if known.Name == name {
			return known, nil
		}
		names = append(names, known.Name)
	}
	message := fmt.Sprintf("there is no provider %q; see `ocx provider list`.%s", name, suggest.Question(name, names))
	return api.Provider{}, &api.Error{Status: http.StatusNotFound, Message: message}
}

func (p *program) listProviders(ctx context.Context, _ []string) error {
	providers, err := p.client.Providers(ctx)
	if err != nil {
		return err
	}
	type listed struct {
		api.Provider
		Source string `json:"source"`
	}
	reply := struct {
		Configured    []listed `json:"configured"`
		RegistryCount int      `json:"registryCount"`
	}{RegistryCount: len(provider.Presets())}
	rows := [][]string{{"NAME", "ADAPTER", "MODELS", "KEY", "STATE", "HEALTH", "BASE URL"}}
	for _, row := range providers {
		source := "custom"
		if _, isPreset := provider.FindPreset(row.Name); isPreset || row.Native {
			source = "registry"
		}
		reply.Configured = append(reply.Configured, listed{row, source})
		health := describeCondition(row.Health)
		models := fmt.Sprint(row.ModelCount)
		rows = append(rows, []string{row.Name, string(row.Adapter), models, describeKey(row), describeState(row), health, row.BaseURL})
	}
	return p.report(reply, func() { p.table(rows) })
}

func describeKey(row api.Provider) string {
	switch {
	case row.Native:
		return "Codex login"
	case row.KeyVariable != "":
		return "$" + row.KeyVariable
	case row.HasAPIKey:
		return "in " + row.KeySource
	case row.CloudLogin:
		return "cloud login"
	case row.NeedsKey:
		return "missing"
	}
	return "none"
}

func describeState(row api.Provider) string {
	switch {
	case row.Unsupported != "":
		return "unsupported"
	case row.Disabled:
		return "disabled"
	case row.IsDefault:
		return "default"
	}
	return "on"
}

func (p *program) showProvider(ctx context.Context, name string) error {
	row, err := p.findProvider(ctx, name)
	if err != nil {
		return err
	}
	return p.report(row, func() {
		p.table(slices.DeleteFunc([][]string{
			{"name:", row.Name}, {"adapter:", string(row.Adapter)}, {"base URL:", row.BaseURL}, {"key:", describeKey(row)},
			{"state:", describeState(row)}, {"because:", row.Unsupported}, {"models:", fmt.Sprint(row.ModelCount)},
			{"health:", describeCondition(row.Health)}, {"cause:", row.Health.Cause},
			{"AWS profile:", row.AWSProfile}, {"credentials:", row.CredentialsFile},
			{"default model:", row.DefaultModel}, {"model list:", cmp.Or(row.Discovery.Error, row.Discovery.Status)}, {"note:", row.Note},
		}, func(line []string) bool { return line[1] == "" }))
	})
}

func (p *program) addProviderCommand() *cobra.Command {
	var add api.NewProvider
	var force, yes bool
	var cloud cloudFlags
	c := &add.Provider
	cmd := command(
		"add <name>",
		"Add a preset by its name, or any service by --adapter and --base-url",
		1,
		func(ctx context.Context, args []string) (err error) {
			add.Name = args[0]
			add.CreateOnly = !force
			if err := cloud.apply(&add); err != nil {
				return err
			}
			if old, err := p.findProvider(ctx, add.Name); err == nil && force && hasStoredKey(old) {
				if err := p.agreeToDestroy(yes, "Replace "+add.Name+"? A new key or another host deletes its stored key."); err != nil {
					return err
				}
			}
			return p.addProvider(ctx, add)
		},
	)
	flags := cmd.Flags()
	flags.StringVar((*string)(&c.Adapter), "adapter", "", fmt.Sprintf("one of %v", provider.Protocols()))
	flags.StringVar(&c.BaseURL, "base-url", "", "the service's address")
	flags.StringVar(&c.APIKey, "api-key", "", "'${VARIABLE}', or - for standard input; a key given here shows in the process list")
	flags.StringVar(&c.APIKeyTransport, "api-key-transport", "", "for anthropic: x-api-key or bearer")
	flags.StringVar(&c.DefaultModel, "default-model", "", "its first model")
	flags.StringSliceVar(&c.Models, "models", nil, "its models, if it does not list them")
	flags.BoolVar(&c.KeyOptional, "no-key", false, "it needs no key")
	flags.BoolVar(&c.AllowPrivateNetwork, "allow-private-network", false, "accepted; private addresses always work")
	flags.BoolVar(&add.SetDefault, "set-default", false, "make it the default provider")
	flags.BoolVar(&yes, "yes", false, "do not ask before a stored key is replaced")
	flags.BoolVar(&force, "force", false, "replace a provider of that name")
	flags.Bool("sync", false, "accepted; Codex is always brought up to date")
	cloud.register(cmd, c)
	completeFlag(cmd, "adapter", adapters())
	return completing(cmd, p.presetIDs())
}

// addProvider asks for the key if the provider needs one and has none.
func (p *program) addProvider(ctx context.Context, add api.NewProvider) (err error) {
	c := &add.Provider
	planned := provider.New(add.Name, *c, nil, nil)
	if c.APIKey == clearValue || c.APIKey == "" && planned.Unsupported == "" && (planned.NeedsKey() || mayWantKey(planned)) {
		if planned.TakesCloudLogin() && term.IsTerminal(int(p.stdin.Fd())) {
			p.notef("With no key, your cloud login is used.\n")
		}
		if c.APIKey, err = p.askKey(add.Name, planned.Preset().KeyVariable); err != nil {
			return err
		}
	}
	reply, err := p.sendKey(ctx, api.AddProvider(add), c.APIKey)
	if err != nil {
		return err
	}
	row, err := p.findProvider(ctx, add.Name)
	if row.CloudLogin {
		reply.Warnings = append(reply.Warnings, fmt.Sprintf("Your login was not tried. Run `ocx provider test %s --live`.", add.Name))
	} else if !row.HasAPIKey && !row.NeedsKey && !c.KeyOptional {
		reply.Warnings = append(
			reply.Warnings,
			fmt.Sprintf("No key was read, as a local service seldom needs one. If it does, run `ocx provider key %s`.", add.Name),
		)
	}
	return p.providerChanged(
		"added",
		reply,
		err,
		fmt.Sprintf("Added %s, with %d models (key: %s). See `ocx models --provider %[1]s`.", add.Name, row.ModelCount, describeKey(row)),
	)
}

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
	cmd := command(
		"edit <name>",
		"Change some of a provider's settings; - clears one",
		1,
		func(ctx context.Context, args []string) (err error) {
			u.Disabled = enabled
			if enabled.Present {
				u.Disabled.Value = !enabled.Value
			}
			if headers != "" && json.Unmarshal([]byte(headers), &u.Headers) != nil {
				return usagef(`--headers must be a JSON object of strings, such as {"X-Title":"desk"}`)
			}
			u.CredentialsFile.Value, err = fullPath(u.CredentialsFile.Value)
			if err != nil {
				return err
			}
			if key == clearValue {
				key, err = p.askKey(args[0], "")
			}
			u.APIKey.Present = key != ""
			u.APIKey.Value = key
			if err != nil || u.IsEmpty() {
				return cmp.Or(err, usagef("give at least one setting to change"))
			}
			reply, err := p.sendKey(ctx, api.UpdateProvider(args[0], u), key)
			message := "Changed " + args[0] + "."
			if key != "" {
				message += " Its key is saved " + p.whereKeyIs(reply.KeySource) + "."
			}
			return p.providerChanged("updated", reply, err, message)
		},
	)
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

func (p *program) removeProvider(ctx context.Context, name string, yes bool) error {
	row, err := p.findProvider(ctx, name)
	if err != nil {
		return err
	}
	if row.IsDefault && !row.Native {
		return fmt.Errorf("%s is the default provider; choose another with `ocx provider set-default` first", name)
	}
	if err := p.agreeToDestroy(yes || !hasStoredKey(row), "Remove "+name+" and delete its stored key?"); err != nil {
		return err
	}
	reply, err := api.Send[api.ProviderResult](ctx, p.client, api.RemoveProvider(name))
	return p.providerChanged("removed", reply, err, "Removed "+name+".")
}

func (p *program) selectedCommand() *cobra.Command {
	var models []string
	var all bool
	inWords := func(selected []string) { p.printf("selected: %s\n", cmp.Or(strings.Join(selected, ", "), "(all)")) }
	cmd := command(
		"selected <name>",
		"Show or limit which of a provider's models go in the catalog",
		1,
		func(ctx context.Context, args []string) error {
			if all || models != nil {
				reply, err := api.Send[api.SelectionResult](ctx, p.client, api.Select(args[0], models))
				if err != nil {
					return err
				}
				return p.changed(reply, reply.Outcome, func() { inWords(reply.Selected) })
			}
			_, missing := p.findProvider(ctx, args[0])
			s, err := p.client.Selections(ctx)
			if err := cmp.Or(err, missing); err != nil {
				return err
			}
			return p.report(
				map[string][]string{"selected": s.Selected[args[0]], "available": s.Available[args[0]]},
				func() { inWords(s.Selected[args[0]]) },
			)
		},
	)
	cmd.Flags().StringSliceVar(&models, "set", nil, "the provider's ids of the models, separated by commas")
	cmd.Flags().BoolVar(&all, "clear", false, "offer all of them again")
	cmd.MarkFlagsMutuallyExclusive("set", "clear")
	return completing(cmd, p.providerNames())
}
