package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) agentCommand() *cobra.Command {
	cmd := group("agent", "Show or set delegation: the worker model, guidance, roster, caps and limits",
		command("status", "Show all delegation settings", 0, p.agentStatus),
		p.injectionCommand(), p.effortCommand(), p.rosterCommand(), p.fallbackCommand(), p.checkCommand())
	cmd.AddCommand(p.agentActivityCommands()...)
	return cmd
}

// showing returns the status command of one setting.
func showing[T any](p *program, short string, get func(*api.Client, context.Context) (T, error), inWords func(T)) *cobra.Command {
	return command("status", short, 0, func(ctx context.Context, _ []string) error {
		reply, err := get(p.client, ctx)
		if err != nil {
			return err
		}
		return p.report(reply, func() { inWords(reply) })
	})
}

func (p *program) agentStatus(ctx context.Context, _ []string) error {
	var all struct {
		Surface    api.Surface           `json:"v2"`
		Delegation api.DelegationChoices `json:"injection"`
		Caps       api.EffortCaps        `json:"caps"`
		Roster     api.Roster            `json:"subagents"`
		Fallback   api.Fallback          `json:"fallback"`
	}
	var errs [5]error
	all.Surface, errs[0] = p.client.Surface(ctx)
	all.Delegation, errs[1] = p.client.Delegation(ctx)
	all.Caps, errs[2] = p.client.EffortCaps(ctx)
	all.Roster, errs[3] = p.client.Roster(ctx)
	all.Fallback, errs[4] = p.client.Fallback(ctx)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	return p.report(all, func() {
		p.printf("mode: %s\n", all.Surface.Mode.Label())
		p.printDelegation(all.Delegation.Delegation)
		p.printRoster(all.Roster)
		p.printFallback(all.Fallback)
		p.printCaps(all.Caps)
	})
}

func (p *program) injectionCommand() *cobra.Command {
	var update api.DelegationUpdate
	set := command("set", "Change some of them; - clears one", 0, func(ctx context.Context, _ []string) error {
		if update == (api.DelegationUpdate{}) {
			return usagef("give at least one of --model, --effort, --prompt, --guidance and --sync-defaults")
		}
		reply, err := p.client.UpdateDelegation(ctx, update)
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printDelegation(reply.Delegation) })
	})
	textFlag(set, &update.Model, "model", "the model that work is delegated to", p.slugs())
	textFlag(set, &update.Effort, "effort", "its effort", efforts())
	textFlag(set, &update.Prompt, "prompt", "your own guidance, with {{model}}, {{effort}} and {{roster}}", nil)
	switchFlag(set, &update.Guidance, "guidance", "whether parents get guidance")
	switchFlag(set, &update.SyncDefaults, "sync-defaults", "whether the model and effort become Codex's [agents] defaults")
	status := showing(p, "Show them", (*api.Client).Delegation, func(d api.DelegationChoices) { p.printDelegation(d.Delegation) })
	return aliased(group("injection", "The delegation model, its effort, and guidance", status, set), "guidance")
}

func (p *program) printDelegation(d api.Delegation) {
	p.printf("model: %s\neffort: %s\nprompt: %s\nguidance: %s\nsync defaults: %s\n",
		orNone(d.Model), orNone(d.Effort), cmp.Or(string(d.Prompt), "(built in)"), onOff(d.Guidance), onOff(d.SyncDefaults))
	if d.Defaults.Owner != "" {
		p.printf("Codex's defaults: %s, effort %s (set by %s)\n", orNone(d.Defaults.Model), orNone(d.Defaults.Effort), d.Defaults.Owner)
	}
}

func (p *program) effortCommand() *cobra.Command {
	var update api.EffortCapsUpdate
	set := command("set", "Change a cap; - clears it", 0, func(ctx context.Context, _ []string) error {
		if update == (api.EffortCapsUpdate{}) {
			return usagef("give --main, --subagent or both")
		}
		reply, err := p.client.UpdateEffortCaps(ctx, update)
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printCaps(reply.EffortCaps) })
	})
	textFlag(set, &update.Parent, "main", "the highest effort of a v2 parent and of its children", efforts())
	textFlag(set, &update.Child, "subagent", "the highest effort of a child", efforts())
	return group("effort", "Caps on the effort of parents and children", showing(p, "Show the caps", (*api.Client).EffortCaps, p.printCaps), set)
}

func (p *program) printCaps(caps api.EffortCaps) {
	p.printf("effort cap: %s\nsub-agent effort cap: %s\n", orNone(caps.Parent), orNone(caps.Child))
}

func (p *program) rosterCommand() *cobra.Command {
	set := func(ctx context.Context, args []string) error {
		models, _ := parseList(strings.Join(args, ",")) // it cannot fail
		if len(models) > api.MaxRoster {
			return usagef("the roster holds at most %d models, not %d", api.MaxRoster, len(models))
		}
		reply, err := p.client.SetRoster(ctx, models)
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printRoster(api.Roster{Chosen: reply.Applied}) })
	}
	return aliased(group("subagents", "The roster: up to five models that guidance offers a v2 parent",
		showing(p, "Show the roster", (*api.Client).Roster, p.printRoster),
		completing(command("set <a,b,c>", "Replace the roster", 1, set), p.slugs()),
		command("clear", "Empty the roster", 0, set)), "roster")
}

func (p *program) printRoster(roster api.Roster) {
	p.printf("roster: %s\n", orNone(strings.Join(roster.Chosen, ", ")))
	for _, excluded := range roster.Excluded {
		p.printf("  %s is left out: %s\n", excluded.Model, excluded.Message)
	}
}

func (p *program) fallbackCommand() *cobra.Command {
	var update api.FallbackUpdate
	apply := func(ctx context.Context) error {
		if !update.Models.Present && !update.PollMs.Present {
			return usagef("give the models, --poll-ms or both")
		}
		reply, err := p.client.UpdateFallback(ctx, update)
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printFallback(reply.Fallback) })
	}
	set := command("set [a,b,c]", "Replace the chain", 1, func(ctx context.Context, args []string) error {
		for _, list := range args {
			update.Models.Present = true
			update.Models.Value, _ = parseList(list) // it cannot fail
		}
		return apply(ctx)
	})
	set.Args = cobra.MaximumNArgs(1)
	numberFlag(set, &update.PollMs, "poll-ms", "how long a model that is out of quota is skipped, from 5000 to 600000")
	return group("fallback", "The models that a child moves to when its own is out of quota",
		showing(p, "Show the chain", (*api.Client).Fallback, p.printFallback), completing(set, p.slugs()),
		command("clear", "Empty the chain", 0, func(ctx context.Context, _ []string) error {
			update.Models = api.Set([]string{})
			return apply(ctx)
		}))
}

func (p *program) printFallback(f api.Fallback) {
	p.printf("fallback: %s (a model out of quota rests %d ms)\n", orNone(strings.Join(f.Models, ", ")), f.PollMs)
}

func (p *program) checkCommand() *cobra.Command {
	var parent, child api.Field[string]
	cmd := command("check [parent [child]]", "Say whether a parent can hand work to a child, without spending a token", 0, func(ctx context.Context, args []string) error {
		args = append(args, "", "")
		verdict, err := p.client.CheckDelegation(ctx, cmp.Or(parent.Value, args[0]), cmp.Or(child.Value, args[1]))
		if err != nil {
			return err
		}
		return failUnless(verdict.OK, p.report(verdict, func() {
			can := "can"
			if !verdict.OK {
				can = "cannot"
			}
			p.printf("%s %s hand work to %s.\nsurface: %s\nguidance: %s\n", verdict.Parent, can, verdict.Child, verdict.Surface, orNone(verdict.Guidance))
			p.problems("", verdict.Problems)
		}))
	})
	cmd.Args = cobra.MaximumNArgs(2)
	textFlag(cmd, &parent, "parent", "the parent's model (default: Codex's)", p.slugs())
	textFlag(cmd, &child, "child", "the child's model (default: the delegation model)", p.slugs())
	return completing(cmd, p.slugs(), p.slugs())
}
