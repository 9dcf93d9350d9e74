package cli

import (
	"cmp"
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) checkCommand() *cobra.Command {
	var parent, child, role, profile api.Field[string]
	const short = "Say whether a parent can hand work to a child and to each role here, without spending a token"
	cmd := command("check [parent [child]]", short, 0, func(ctx context.Context, args []string) error {
		args = append(args, "", "")
		project, _ := os.Getwd() // a directory that is gone has no settings
		verdict, err := p.client.CheckDelegation(ctx, api.CheckQuery{
			Parent: cmp.Or(parent.Value, args[0]), Child: cmp.Or(child.Value, args[1]),
			Role: role.Value, Profile: profile.Value, Project: project,
		})
		if err != nil {
			return err
		}
		return failUnless(verdict.OK, p.report(verdict, func() { p.printVerdict(verdict) }))
	})
	cmd.Args = cobra.MaximumNArgs(2)
	textFlag(cmd, &parent, "parent", "the parent's model (default: Codex's)", p.slugs())
	textFlag(cmd, &child, "child", "the child's model (default: the delegation model)", p.slugs())
	textFlag(cmd, &role, "role", "the child's role (default: none, and then each)", p.roleNames())
	textFlag(cmd, &profile, "profile", "the profile that Codex is run with", nil)
	return completing(cmd, p.slugs(), p.slugs())
}

func (p *program) printVerdict(verdict api.Verdict) {
	outcome := "can hand work to " + verdict.Child
	switch {
	case verdict.OK:
	case verdict.RunsOn != "" && len(failedRoles(verdict)) > 0:
		outcome = "cannot hand work to these roles: " + strings.Join(failedRoles(verdict), ", ")
	default:
		outcome = "cannot hand work to " + verdict.Child
	}
	p.printf("%s %s.\nsurface: %s\nguidance: %s\n", verdict.Parent, outcome, verdict.Surface, orNone(verdict.Guidance))
	if verdict.RunsOn != "" {
		p.printf("runs on: %s\n", placed(verdict.Placement))
	}
	for _, role := range verdict.Roles {
		p.printf("role %s: %s\n", cell(role.Role), placed(role.Placement))
	}
	for _, path := range verdict.Layers {
		p.printf("also read: %s\n", path)
	}
	p.problems("", verdict.Problems)
}

func failedRoles(verdict api.Verdict) (names []string) {
	for _, role := range verdict.Roles {
		if !role.OK {
			names = append(names, cell(role.Role))
		}
	}
	return names
}

func placed(where api.Placement) string {
	switch {
	case where.RunsOn == "":
		return "(refused)"
	case where.Effort == "":
		return where.RunsOn
	}
	return where.RunsOn + ", effort " + where.Effort
}
