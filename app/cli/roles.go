package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
)

func (p *program) roleCommand() *cobra.Command {
	list := showing(p, "Show each role, and what it would run on", api.GetRoles, p.printRoles)
	list.Use = "list"
	remove := command("remove <name>", "Remove a role; a built-in one goes back to Codex's own", 1,
		func(ctx context.Context, args []string) error {
			return change(ctx, p, api.RemoveRole(args[0]), p.printRoles)
		})
	return aliased(group("role", "A model, an effort and instructions for each kind of sub-agent",
		list, p.setRoleCommand(), completing(remove, p.roleNames())), "roles")
}

func (p *program) setRoleCommand() *cobra.Command {
	var update api.RoleUpdate
	cmd := command("set <name>", "Make or change a role; what you leave out stays, and - clears", 1,
		func(ctx context.Context, args []string) error {
			update.Name = args[0]
			return change(ctx, p, api.SetRole(update), p.printRoles)
		})
	textFlag(cmd, &update.Model, "model", "the model that it runs on, whatever the parent names", p.slugs())
	textFlag(cmd, &update.Effort, "effort", "its effort", efforts())
	textFlag(cmd, &update.Description, "description", "tells the parent when to pick it", nil)
	textFlag(cmd, &update.Instructions, "instructions", "what the sub-agent is told, in place of developer_instructions", nil)
	return completing(cmd, p.roleNames())
}

func (p *program) printRoles(list api.Roles) {
	rows := [][]string{{"ROLE", "MODEL", "EFFORT", "SET BY", "CHECK"}}
	for _, role := range list.Roles {
		owner := map[api.RoleOwner]string{api.OurRole: "opencodex", api.BuiltInRole: "Codex", api.UsersRole: "you, in " + role.File}
		rows = append(rows, []string{
			cell(role.Name), became(string(role.Model), role.Check.RunsOn), became(string(role.Effort), role.Check.Effort),
			owner[role.Owner], outlook(role.Check),
		})
	}
	p.table(rows)
}

// outlook says that a role works only if its model has been seen to.
func outlook(check api.RoleVerdict) string {
	switch {
	case !check.OK:
		return "fails: ocx agent check --role " + cell(check.Role)
	case slices.ContainsFunc(check.Problems, func(p api.Problem) bool { return p.Severity == api.Warning }):
		return "see: ocx agent check --role " + cell(check.Role)
	case check.Health.State == api.Working:
		return "works"
	}
	return "ready, not tried yet"
}

func (p *program) roleNames() cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) ([]api.Role, error) {
		list, err := api.GetRoles(ctx, p.client)
		return list.Roles, err
	}, func(role api.Role) string { return printable(cell(role.Name)) })
}

func (p *program) policyCommand() *cobra.Command {
	show := showing(p, "", api.PolicyRoute.Get, p.printPolicy)
	cmd := command("policy [suggest|enforce]", "Show or set whether children may run on models outside the team", 0,
		func(ctx context.Context, args []string) error {
			return change(ctx, p, api.PolicyRoute.Put(api.Patch{"policy": args[0]}), p.printPolicy)
		})
	set := cmd.RunE
	cmd.Args = cobra.MaximumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return show.RunE(cmd, args)
		}
		return set(cmd, args)
	}
	return completing(cmd, words(string(setting.Suggest), string(setting.Enforce)))
}

func (p *program) printPolicy(policy api.Policy) {
	p.printf("policy: %s\nteam: %s\n", policy.Policy, orNone(strings.Join(policy.Team, ", ")))
}
