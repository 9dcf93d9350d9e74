package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/proxy/combo"
)

func (p *program) comboCommand() *cobra.Command {
	list := showing(p, "List the combos", api.GetCombos, func(c api.Combos) { p.printCombos(c.Combos...) })
	list.Use = "list"
	show := command("show <id>", "Show one combo", 1, func(ctx context.Context, args []string) error {
		all, err := api.GetCombos(ctx, p.client)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(all.Combos, func(c api.Combo) bool { return c.ID == args[0] })
		if i < 0 {
			return usagef("there is no combo %q", args[0])
		}
		return p.report(all.Combos[i], func() { p.printCombos(all.Combos[i]) })
	})
	var yes bool
	remove := command("remove <id>", "Remove a combo", 1, func(ctx context.Context, args []string) error {
		if !yes {
			return usagef("confirm the removal with --yes")
		}
		reply, err := api.Send[api.ComboResult](ctx, p.client, api.RemoveCombo(args[0]))
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printf("Removed the combo %s.\n", reply.ID) })
	})
	remove.Flags().BoolVar(&yes, "yes", false, "confirm")
	return group("combo", "One model name for several models, with failover or round-robin",
		list, completing(show, p.comboIDs()), p.setComboCommand(), completing(remove, p.comboIDs()))
}

func (p *program) printCombos(combos ...api.Combo) {
	if len(combos) == 0 {
		p.printf("There is no combo. Make one with `ocx combo set <id> --targets provider/model,provider/model`.\n")
		return
	}
	rows := [][]string{{"ID", "MODEL", "STRATEGY", "EFFORT", "TARGETS"}}
	for _, c := range combos {
		var targets []string
		for _, t := range c.Targets {
			name := t.Provider + "/" + t.Model
			if c.Strategy == combo.RoundRobin {
				name += fmt.Sprint(":", t.Weight)
			}
			targets = append(targets, name)
		}
		rows = append(rows, []string{c.ID, c.Model, string(c.Strategy), orNone(c.DefaultEffort), strings.Join(targets, ", ")})
	}
	p.table(rows)
}

// comboFlags change a combo, and leave what they do not name as it is.
type comboFlags struct {
	targets, effort, alias, displayName, renameFrom api.Field[string]
	strategy                                        api.Field[combo.Strategy]
	sticky                                          api.Field[int]
	nativeAlias                                     bool
}

func (p *program) setComboCommand() *cobra.Command {
	var f comboFlags
	cmd := command("set <id>", "Create a combo, or change one", 1, func(ctx context.Context, args []string) error {
		all, err := api.GetCombos(ctx, p.client)
		if err != nil {
			return err
		}
		update := api.ComboUpdate{ID: args[0], RenameFrom: f.renameFrom.Value}
		for _, old := range all.Combos {
			if old.ID == update.RenameFrom || old.ID == update.ID && update.RenameFrom == "" {
				update.Combo = old.Config()
			}
		}
		if err := f.apply(&update.Combo); err != nil {
			return err
		}
		reply, err := api.Send[api.ComboResult](ctx, p.client, api.SetCombo(update))
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printCombos(*reply.Combo) })
	})
	textFlag(cmd, &f.targets, "targets", "provider/model[:weight], separated by commas", p.slugs())
	textFlag(cmd, &f.strategy, "strategy", "failover or round-robin", words(string(combo.Failover), string(combo.RoundRobin)))
	numberFlag(cmd, &f.sticky, "sticky", "new threads in a row that a round-robin gives one target")
	textFlag(cmd, &f.effort, "effort", "the effort for a request that has none", efforts())
	textFlag(cmd, &f.alias, "alias", "the model name in place of combo/<id>", nil)
	textFlag(cmd, &f.displayName, "display-name", "the name in Codex's picker", nil)
	textFlag(cmd, &f.renameFrom, "rename-from", "the combo's old id", p.comboIDs())
	cmd.Flags().BoolVar(&f.nativeAlias, "native-alias", false, "confirm that the alias takes the place of a native model")
	return aliased(completing(cmd, p.comboIDs()), "create", "update")
}

func (f *comboFlags) apply(c *combo.Config) error {
	f.strategy.Apply(&c.Strategy)
	f.sticky.Apply(&c.StickyLimit)
	f.effort.Apply((*string)(&c.DefaultEffort))
	f.alias.Apply(&c.Alias)
	f.displayName.Apply(&c.DisplayName)
	c.NativeAlias = f.nativeAlias || c.NativeAlias && !f.alias.Present
	if f.sticky.Present && !f.sticky.Null && f.sticky.Value < 1 {
		return usagef("--sticky must be from 1 to 100")
	}
	if f.targets.Present {
		names, _ := parseList(f.targets.Value) // it cannot fail
		c.Targets = make([]combo.Target, len(names))
		for i, name := range names {
			c.Targets[i] = parseTarget(name)
			if c.Targets[i].Weight < 1 {
				return usagef("--targets: the weight of %q must be from 1 to 10000", name)
			}
		}
	}
	if len(c.Targets) == 0 && !f.renameFrom.Present {
		return usagef("give --targets provider/model,provider/model")
	}
	return nil
}

// parseTarget takes a suffix for a weight only if it is a number, because ids
// such as qwen3:8b have a colon too. A bare name is a native model.
func parseTarget(name string) combo.Target {
	target := combo.Target{Provider: api.NativeProvider, Model: name, Weight: 1}
	if i := strings.LastIndexByte(name, ':'); i >= 0 {
		if weight, err := strconv.Atoi(name[i+1:]); err == nil {
			target.Model = name[:i]
			target.Weight = weight
		}
	}
	if provider, model, prefixed := strings.Cut(target.Model, "/"); prefixed {
		target.Provider = provider
		target.Model = model
	}
	return target
}
