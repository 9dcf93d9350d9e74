package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) contextCommand() *cobra.Command {
	var update api.ContextCapsUpdate
	var tokens api.Field[int]
	change := func(use, short string, n int, fill func(args []string) error) *cobra.Command {
		return command(use, short, n, func(ctx context.Context, args []string) error {
			if err := fill(args); err != nil {
				return err
			}
			update.Value = api.Field[float64]{Present: tokens.Present, Null: tokens.Null, Value: float64(tokens.Value)}
			reply, err := api.Send[api.Changed[api.ContextCaps]](ctx, p.client, api.UpdateContextCaps(update))
			if err != nil {
				return err
			}
			return p.changed(reply, reply.Outcome, func() { p.printContextCaps(reply.Value) })
		})
	}
	value := change("value <tokens|->", "Set the cap, for every provider that has it on", 1, func(args []string) (err error) {
		tokens, err = parseField(args[0], parseNumber)
		return err
	})
	value.Flags().Bool("set-all", false, "accepted; the value always applies to all")
	one := change("provider <name> <on|off>", "Switch the cap for one provider", 2, func(args []string) (err error) {
		update.Provider = api.Set(args[0])
		update.Enabled, err = parseField(args[1], parseSwitch)
		return err
	})
	numberFlag(one, &tokens, "value", "also set the cap, which all providers share")
	all := change("all <on|off>", "Switch the cap for every provider", 1, func(args []string) (err error) {
		update.SetAll, err = parseField(args[0], parseSwitch)
		return err
	})
	return group("context", "Cap the context window that Codex is told of routed models",
		showing(p, "Show the cap and who has it", api.GetContextCaps, p.printContextCaps),
		value, completing(one, p.providerNames(), words("on", "off")), completing(all, words("on", "off")))
}

func (p *program) printContextCaps(caps api.ContextCaps) {
	p.printf("context cap: %d\non for: %s\n", caps.Value, cmp.Or(strings.Join(slices.Sorted(maps.Keys(caps.Caps)), ", "), "(no provider)"))
}
