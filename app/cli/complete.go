package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/provider"
)

func words(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

func efforts() cobra.CompletionFunc { return words(setting.Efforts()...) }

// completing gives each argument of the command, in order, its completion.
func completing(cmd *cobra.Command, arguments ...cobra.CompletionFunc) *cobra.Command {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(arguments) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return arguments[len(args)](cmd, args, typed)
	}
	return cmd
}

// asking completes from a call's answer, also after the commas of a list. A
// failed call completes nothing.
func asking[T any](p *program, ask func(context.Context) ([]T, error), name func(T) string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (choices []string, directive cobra.ShellCompDirective) {
		if err := p.connect(); err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		items, _ := ask(cmd.Context())
		for _, item := range items {
			if choice := typed[:strings.LastIndexByte(typed, ',')+1] + name(item); strings.HasPrefix(choice, typed) {
				choices = append(choices, choice)
			}
		}
		return choices, cobra.ShellCompDirectiveNoFileComp
	}
}

func (p *program) slugs() cobra.CompletionFunc {
	ask := func(ctx context.Context) ([]api.Model, error) { return p.client.Models(ctx) }
	return asking(p, ask, func(m api.Model) string { return m.Slug })
}

func (p *program) providerNames() cobra.CompletionFunc {
	ask := func(ctx context.Context) ([]api.Provider, error) { return p.client.Providers(ctx) }
	return asking(p, ask, func(p api.Provider) string { return p.Name })
}

func (p *program) presetIDs() cobra.CompletionFunc {
	ask := func(context.Context) ([]api.Preset, error) { return api.KnownPresets().Presets, nil }
	return asking(p, ask, func(p api.Preset) string { return p.ID })
}

func (p *program) comboIDs() cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) ([]api.Combo, error) {
		list, err := api.GetCombos(ctx, p.client)
		return list.Combos, err
	}, func(c api.Combo) string { return c.ID })
}

func adapters() cobra.CompletionFunc {
	var names []string
	for _, protocol := range provider.Protocols() {
		names = append(names, string(protocol))
	}
	return words(names...)
}
