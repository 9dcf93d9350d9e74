package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"opencodex/app/api"
	"opencodex/proxy/provider"
)

func (p *program) addProviderCommand() *cobra.Command {
	var add api.NewProvider
	var force, yes bool
	var cloud cloudFlags
	c := &add.Provider
	const short = "Add a preset by its name, or any service by --adapter and --base-url"
	cmd := command("add <name>", short, 1, func(ctx context.Context, args []string) error {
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
	})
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
	wantsKey := planned.Unsupported == "" && (planned.NeedsKey() || mayWantKey(planned))
	if c.APIKey == clearValue || c.APIKey == "" && wantsKey {
		if planned.TakesCloudLogin() && term.IsTerminal(int(p.stdin.Fd())) {
			p.notef("With no key, your cloud login is used.\n")
		}
		c.APIKey, err = p.askKey(add.Name, planned.Preset().KeyVariable)
		if err != nil {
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
		warning := fmt.Sprintf("No key was read, as a local service seldom needs one. If it does, run `ocx provider key %s`.", add.Name)
		reply.Warnings = append(reply.Warnings, warning)
	}
	message := fmt.Sprintf("Added %s, with %d models (key: %s). See `ocx models --provider %[1]s`.",
		add.Name, row.ModelCount, describeKey(row))
	return p.providerChanged("added", reply, err, message)
}
