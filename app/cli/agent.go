package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
)

func (p *program) agentCommand() *cobra.Command {
	cmd := group("agent", "Show or set delegation: roles, the policy, the worker model, guidance, roster, caps and limits",
		command("status", "Show all delegation settings", 0, p.agentStatus),
		p.roleCommand(), p.policyCommand(), p.injectionCommand(), p.effortCommand(),
		p.rosterCommand(), p.fallbackCommand(), p.checkCommand())
	cmd.AddCommand(p.agentActivityCommands()...)
	return cmd
}

func (p *program) agentStatus(ctx context.Context, _ []string) error {
	var all struct {
		Surface    api.Surface           `json:"v2"`
		Delegation api.DelegationChoices `json:"injection"`
		Caps       api.EffortCaps        `json:"caps"`
		Roster     api.Roster            `json:"subagents"`
		Fallback   api.Fallback          `json:"fallback"`
		Policy     api.Policy            `json:"policy"`
		api.Roles
	}
	var errs [7]error
	all.Surface, errs[0] = api.SurfaceRoute.Get(ctx, p.client)
	all.Delegation, errs[1] = api.DelegationRoute.Get(ctx, p.client)
	all.Caps, errs[2] = api.EffortCapsRoute.Get(ctx, p.client)
	all.Roster, errs[3] = api.RosterRoute.Get(ctx, p.client)
	all.Fallback, errs[4] = api.FallbackRoute.Get(ctx, p.client)
	all.Policy, errs[5] = api.PolicyRoute.Get(ctx, p.client)
	all.Roles, errs[6] = api.GetRoles(ctx, p.client)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	return p.report(all, func() {
		p.printf("mode: %s\n", all.Surface.Mode.Label())
		p.printDelegation(all.Delegation.Delegation)
		p.printRoster(all.Roster)
		p.printFallback(all.Fallback)
		p.printCaps(all.Caps)
		p.printPolicy(all.Policy)
		p.printf("\n")
		p.printRoles(all.Roles)
	})
}

func (p *program) injectionCommand() *cobra.Command {
	set := setCommand(p, "Change some of them; - clears one", api.DelegationRoute, p.printDelegation,
		settingFlag{"model", "model", "the model that work is delegated to"},
		settingFlag{"effort", "effort", "its effort"},
		settingFlag{"prompt", "prompt", "your own guidance, with {{model}}, {{effort}} and {{roster}}"},
		settingFlag{"guidance", "multiAgentGuidanceEnabled", "whether parents get guidance"},
		settingFlag{"sync-defaults", "syncCodexSubagentDefaults", "whether the model and effort become Codex's [agents] defaults"},
	)
	status := showing(p, "Show them", api.DelegationRoute.Get, func(d api.DelegationChoices) { p.printDelegation(d.Delegation) })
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
	set := setCommand(p, "Change a cap; - clears it", api.EffortCapsRoute, p.printCaps,
		settingFlag{"main", "effortCap", "the highest effort of a parent and of its children"},
		settingFlag{"subagent", "subagentEffortCap", "the highest effort of a child"},
	)
	status := showing(p, "Show the caps", api.EffortCapsRoute.Get, p.printCaps)
	return group("effort", "Caps on the effort of parents and children", status, set)
}

func (p *program) printCaps(caps api.EffortCaps) {
	p.printf("effort cap: %s\nsub-agent effort cap: %s\n", orNone(caps.Parent), orNone(caps.Child))
}

func (p *program) rosterCommand() *cobra.Command {
	set := func(ctx context.Context, args []string) error {
		models, _ := parseList(strings.Join(args, ",")) // it cannot fail
		if len(models) > setting.MaxRoster {
			return usagef("the roster holds at most %d models, not %d", setting.MaxRoster, len(models))
		}
		return change(ctx, p, api.RosterRoute.Put(api.Patch{"models": models}), func(result api.RosterResult) {
			p.printRoster(api.Roster{Chosen: result.Applied})
		})
	}
	return aliased(group("subagents", "The roster: up to five models that guidance offers a v2 parent",
		showing(p, "Show the roster", api.RosterRoute.Get, p.printRoster),
		completing(command("set <a,b,c>", "Replace the roster", 1, set), p.slugs()),
		command("clear", "Empty the roster", 0, set)), "roster")
}

func (p *program) printRoster(roster api.Roster) {
	p.printf("roster: %s\n", orNone(strings.Join(roster.Chosen, ", ")))
	for _, excluded := range roster.Excluded {
		p.printf("  %s: %s\n", excluded.Model, excluded.Message)
	}
}

func (p *program) fallbackCommand() *cobra.Command {
	patch := api.Patch{}
	set := command("set [a,b,c]", "Replace the chain", 1, func(ctx context.Context, args []string) error {
		if len(args) > 0 {
			patch["models"], _ = parseList(args[0]) // it cannot fail
		}
		if len(patch) == 0 {
			return usagef("give the models, --poll-ms or both")
		}
		return change(ctx, p, api.FallbackRoute.Put(patch), p.printFallback)
	})
	set.Args = cobra.MaximumNArgs(1)
	pollMs := settingFlag{"poll-ms", "pollMs", "how long a model that has failed is skipped, from 5000 to 600000"}
	p.addSettingFlag(set, api.FallbackRoute.Keys, pollMs, patch)
	return group("fallback", "The models that a child moves to when its own fails",
		showing(p, "Show the chain", api.FallbackRoute.Get, p.printFallback),
		completing(set, p.slugs()),
		command("clear", "Empty the chain", 0, func(ctx context.Context, _ []string) error {
			return change(ctx, p, api.FallbackRoute.Put(api.Patch{"models": []string{}}), p.printFallback)
		}))
}

func (p *program) printFallback(f api.Fallback) {
	p.printf("fallback: %s (a model that fails is skipped for %d ms)\n", orNone(strings.Join(f.Models, ", ")), f.PollMs)
}
