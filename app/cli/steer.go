package cli

import (
	"context"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) stopAgentCommand() *cobra.Command {
	const short = "Stop one agent and those under it; on a root, only those under it"
	cmd := command("stop <id>", short, 1, func(ctx context.Context, args []string) error {
		reply, err := api.Send[api.Steered](ctx, p.client, api.StopAgent(args[0]))
		if err != nil {
			return err
		}
		return p.report(reply, func() { p.printf("Stopped. To undo it: ocx agent continue %s\n", cell(api.ShortID(reply.ThreadID))) })
	})
	return completing(cmd, p.agentIDs(func(a api.Agent) bool { return a.State == api.Running }))
}

func (p *program) continueCommand() *cobra.Command {
	const short = "Undo a stop; on a root with none to undo, lift the limits from its tree"
	cmd := command("continue <id>", short, 1, func(ctx context.Context, args []string) error {
		reply, err := api.Send[api.Steered](ctx, p.client, api.ContinueTree(args[0]))
		if err != nil {
			return err
		}
		return p.report(reply, func() {
			if reply.LimitsLifted {
				p.printf("The tree %s has no limits now. Ask Codex to start the refused work again.\n", cell(args[0]))
			} else {
				p.printf("%s is no longer stopped. Ask Codex to start its work again.\n", cell(args[0]))
			}
		})
	})
	return completing(cmd, p.agentIDs(func(a api.Agent) bool { return a.Stopped || a.Held() }))
}

// agentIDs completes the ids of the agents that are wanted, at any depth.
func (p *program) agentIDs(wanted func(api.Agent) bool) cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) (found []api.Agent, err error) {
		agents, err := p.client.Agents(ctx)
		for queue := agents.Trees; len(queue) > 0; queue = queue[1:] {
			if wanted(queue[0]) {
				found = append(found, queue[0])
			}
			queue = append(queue, queue[0].Children...)
		}
		return found, err
	}, func(a api.Agent) string { return printable(cell(a.ThreadID)) })
}
