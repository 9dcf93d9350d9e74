package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) teamCommand() *cobra.Command {
	list := showing(p, "Show the saved teams", api.GetTeams, p.printTeams)
	list.Use = "list"
	named := func(use, short string, call func(name string) api.Call) *cobra.Command {
		return completing(command(use, short, 1, func(ctx context.Context, args []string) error {
			return change(ctx, p, call(args[0]), p.printTeams)
		}), p.teamNames())
	}
	start := command("start", "Use and save the first team that list suggests", 0, func(ctx context.Context, _ []string) error {
		return change(ctx, p, api.UseSuggestedTeam(), p.printTeams)
	})
	return group("team", "Save the mode, delegation, roles, policy, caps and limits under a name, and switch", list,
		named("save <name>", "Keep the present settings as a team, in place of any of that name", api.SaveTeam),
		named("use <name>", "Apply all of a team's settings, or none", api.UseTeam),
		named("remove <name>", "Forget a team; the settings stay as they are", api.RemoveTeam),
		start)
}

func (p *program) printTeams(list api.Teams) {
	switch {
	case list.Suggested != nil:
		p.printf("No team is saved. This one can be made from your providers, with `ocx team start`:\n\n")
		p.teamTable([]api.Team{*list.Suggested})
	case len(list.Teams) == 0:
		p.printf("No team is saved. `ocx team save <name>` keeps the present settings as one.\n")
	default:
		p.teamTable(list.Teams)
	}
}

func (p *program) teamTable(teams []api.Team) {
	rows := [][]string{{"TEAM", "MODE", "DELEGATION MODEL", "POLICY", "ROLES"}}
	for _, team := range teams {
		name := cell(team.Name)
		if team.Active {
			name += " (in use)"
		}
		if team.Error != "" {
			rows = append(rows, []string{name, "-", "-", "-", team.Error})
			continue
		}
		var roles []string
		for _, role := range team.Roles {
			roles = append(roles, strings.TrimSpace(role.Name+": "+cell(string(role.Model))+" "+string(role.Effort)))
		}
		rows = append(rows, []string{name, team.Mode.Label(), cell(string(team.Model)), string(team.Policy), strings.Join(roles, ", ")})
	}
	p.table(rows)
}

func (p *program) teamNames() cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) ([]api.Team, error) {
		list, err := api.GetTeams(ctx, p.client)
		return list.Teams, err
	}, func(team api.Team) string { return printable(cell(team.Name)) })
}
