package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) modelsCommand() *cobra.Command {
	type listing struct {
		Models []api.Model `json:"models"`
		Note   string      `json:"note"`
	}
	wrapped := func(models []api.Model) any { return listing{models, "`ocx sync` asks the providers again."} }
	bare := func(models []api.Model) any { return models }
	wholeProvider := command("provider <name> <on|off>", "Show or hide all of a provider's models", 2, p.setProviderVisibility)
	return group("models", "List models, show or hide them, and cap their context",
		exitOneOnError(p.listModels("list", "List every model", false, wrapped)),
		p.listModels("live", "List every model, as GET /api/models does", false, bare),
		exitOneOnError(p.listModels("list-custom", "List the models that were added by hand", true, bare)),
		p.visibilityCommand("enable", "Show a model in Codex's picker", true),
		p.visibilityCommand("disable", "Hide a model from Codex's picker", false),
		completing(wholeProvider, p.providerNames(), words("on", "off")),
		completing(command("default <slug|->", "Set the model that Codex starts with", 1, p.setDefaultModel), p.slugs()),
		exitOneOnError(p.addModelCommand()),
		exitOneOnError(p.removeModelCommand()),
		p.contextCommand(),
		p.priceCommand(),
	)
}

func (p *program) listModels(use, short string, onlyCustom bool, asJSON func([]api.Model) any) *cobra.Command {
	var provider api.Field[string]
	cmd := command(use, short, 0, func(ctx context.Context, _ []string) error {
		models, err := p.client.Models(ctx)
		if err == nil && provider.Present && provider.Value != api.ComboProvider {
			_, err = p.findProvider(ctx, provider.Value)
		}
		if err != nil {
			return err
		}
		models = slices.DeleteFunc(models, func(m api.Model) bool {
			return onlyCustom && !m.Custom || provider.Present && m.Provider != provider.Value
		})
		return p.report(asJSON(models), func() { p.printModels(models) })
	})
	textFlag(cmd, &provider, "provider", "only this provider's", p.providerNames())
	return cmd
}

func (p *program) printModels(models []api.Model) {
	rows := [][]string{{"MODEL", "SHOWN", "SURFACE", "CONTEXT", "EFFORTS"}}
	for _, m := range models {
		shown := onOff(!m.Disabled)
		window := fmt.Sprint(m.ContextWindow)
		if m.Default {
			shown = "default"
		}
		if m.ContextCapped {
			window += " (capped)"
		}
		rows = append(rows, []string{m.Slug, shown, m.Surface, window, orNone(strings.Join(m.Efforts, " "))})
	}
	p.table(rows)
}

func (p *program) visibilityCommand(verb, short string, on bool) *cobra.Command {
	return completing(command(verb+" <slug>", short, 1, func(ctx context.Context, args []string) error {
		models, err := p.client.Models(ctx)
		if err != nil {
			return err
		}
		provider, id, prefixed := strings.Cut(args[0], "/")
		if !prefixed {
			provider = api.NativeProvider
			id = args[0]
		}
		if i := slices.IndexFunc(models, func(m api.Model) bool { return m.Slug == args[0] }); i >= 0 {
			provider = models[i].Provider
			id = models[i].ID
		}
		change := api.Visibility{Scope: "models", Provider: provider, Enabled: api.Set(on), Targets: []api.VisibilityTarget{{ID: id}}}
		return p.setVisibility(ctx, args[0]+" is", change)
	}), p.slugs())
}

func (p *program) setProviderVisibility(ctx context.Context, args []string) error {
	on, err := parseSwitch(args[1])
	if err != nil {
		return err
	}
	change := api.Visibility{Scope: "provider", Provider: args[0], Enabled: api.Set(on)}
	return p.setVisibility(ctx, "The models of "+args[0]+" are", change)
}

func (p *program) setVisibility(ctx context.Context, subject string, v api.Visibility) error {
	reply, err := api.Send[api.VisibilityResult](ctx, p.client, api.SetVisibility(v))
	if err != nil {
		return err
	}
	state := "hidden"
	if v.Enabled.Value {
		state = "shown"
	}
	return p.changed(reply, reply.Outcome, func() { p.printf("%s %s.\n", subject, state) })
}

func (p *program) setDefaultModel(ctx context.Context, args []string) error {
	model, _ := parseField(args[0], parseText[string]) // it cannot fail
	reply, err := api.Send[api.Changed[api.CodexStatus]](ctx, p.client, api.UpdateCodex(api.CodexUpdate{DefaultModel: model}))
	if err != nil {
		return err
	}
	return p.changed(reply, reply.Outcome, func() { p.printf("New Codex threads start with %s.\n", orNone(reply.Value.DefaultModel)) })
}

func (p *program) addModelCommand() *cobra.Command {
	var model api.CustomModel
	cmd := command("add <provider> <id>", "Add a model that its provider does not list", 2, func(ctx context.Context, args []string) error {
		model.Provider = args[0]
		model.ModelID = args[1]
		reply, err := api.Send[api.Outcome](ctx, p.client, api.AddModel(model))
		if err != nil {
			return err
		}
		return p.changed(reply, reply, func() { p.printf("Added %s/%s.\n", model.Provider, model.ModelID) })
	})
	cmd.Flags().StringVar(&model.DisplayName, "display-name", "", "the name in Codex's picker")
	cmd.Flags().IntVar(&model.ContextWindow, "context-window", 0, "its context window, in tokens")
	return completing(cmd, p.providerNames())
}

func (p *program) removeModelCommand() *cobra.Command {
	cmd := command("remove <slug>", "Remove a model that was added by hand", 1, func(ctx context.Context, args []string) error {
		reply, err := api.Send[api.Outcome](ctx, p.client, api.RemoveModel(args[0]))
		if err != nil {
			return err
		}
		return p.changed(reply, reply, func() { p.printf("Removed %s.\n", args[0]) })
	})
	cmd.Flags().Bool("yes", false, "accepted; nothing is asked")
	return completing(cmd, p.slugs())
}
