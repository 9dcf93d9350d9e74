package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/internal/suggest"
	"opencodex/proxy/provider"
)

func (p *program) providerCommand() *cobra.Command {
	named := func(use, short string, run func(ctx context.Context, name string) error) *cobra.Command {
		cmd := command(use+" <name>", short, 1, func(ctx context.Context, args []string) error { return run(ctx, args[0]) })
		return completing(cmd, p.providerNames())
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
