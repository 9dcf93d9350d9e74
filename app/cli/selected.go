package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) selectedCommand() *cobra.Command {
	var models []string
	var all bool
	const short = "Show or limit which of a provider's models go in the catalog"
	cmd := command("selected <name>", short, 1, func(ctx context.Context, args []string) error {
		if all || models != nil {
			return p.selectModels(ctx, args[0], models)
		}
		return p.showSelected(ctx, args[0])
	})
	cmd.Flags().StringSliceVar(&models, "set", nil, "the provider's ids of the models, separated by commas")
	cmd.Flags().BoolVar(&all, "clear", false, "offer all of them again")
	cmd.MarkFlagsMutuallyExclusive("set", "clear")
	return completing(cmd, p.providerNames())
}

func (p *program) selectModels(ctx context.Context, name string, models []string) error {
	reply, err := api.Send[api.SelectionResult](ctx, p.client, api.Select(name, models))
	if err != nil {
		return err
	}
	return p.changed(reply, reply.Outcome, func() { p.printSelected(reply.Selected) })
}

func (p *program) showSelected(ctx context.Context, name string) error {
	_, missing := p.findProvider(ctx, name)
	s, err := p.client.Selections(ctx)
	if err := cmp.Or(err, missing); err != nil {
		return err
	}
	reply := map[string][]string{"selected": s.Selected[name], "available": s.Available[name]}
	return p.report(reply, func() { p.printSelected(s.Selected[name]) })
}

func (p *program) printSelected(models []string) {
	p.printf("selected: %s\n", cmp.Or(strings.Join(models, ", "), "(all)"))
}
