package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"opencodex/app/api"
	"opencodex/app/setting"
)

// briefTrees is how many trees are shown without --all.
const briefTrees = 10

func (p *program) treeCommand() *cobra.Command {
	var watch, all bool
	const short = "Show the recent agent trees: who runs on what, and what it cost"
	cmd := command("tree", short, 0, func(ctx context.Context, _ []string) error {
		if watch {
			return p.watchTrees(ctx, all)
		}
		agents, err := p.client.Agents(ctx)
		if err != nil {
			return err
		}
		return p.report(agents, func() { p.printTrees(agents.Trees, all) })
	})
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep it up to date; with --json, print a line for each change")
	cmd.Flags().BoolVar(&all, "all", false, fmt.Sprintf("show more than the latest %d trees", briefTrees))
	return cmd
}

func (p *program) watchTrees(ctx context.Context, all bool) error {
	var shown string
	return p.watch(ctx, func(ctx context.Context) error {
		agents, err := p.client.Agents(ctx)
		if err != nil {
			return err
		}
		var frame strings.Builder
		offscreen := &program{stdout: &frame}
		if p.json {
			err = offscreen.printJSON(agents)
		} else {
			offscreen.printTrees(agents.Trees, all)
			offscreen.printf("\n")
		}
		if err != nil || frame.String() == shown {
			return err
		}
		shown = frame.String()
		_, err = io.WriteString(p.stdout, p.redraw(shown))
		return err
	})
}

// redraw makes a frame of text replace the screen, if there is one.
func (p *program) redraw(frame string) string {
	screen, ok := p.stdout.(*os.File)
	if !ok || p.json {
		return frame
	}
	_, height, err := term.GetSize(int(screen.Fd()))
	if err != nil || height < 3 {
		return frame
	}
	lines := strings.Split(strings.TrimRight(frame, "\n"), "\n")
	if len(lines) >= height {
		lines = append(lines[:height-2], fmt.Sprintf("… and %d more lines", len(lines)-height+2))
	}
	const home, noWrap, wrap, eraseLine, eraseBelow = "\x1b[H", "\x1b[?7l", "\x1b[?7h", "\x1b[K", "\x1b[J"
	return home + noWrap + eraseLine + strings.Join(lines, "\n"+eraseLine) + "\n" + eraseBelow + wrap
}

func (p *program) printTrees(trees []api.Agent, all bool) {
	if len(trees) == 0 {
		p.printf("No agents yet. They appear once Codex sends a request through opencodex.\n")
	}
	for i, root := range trees {
		if i > 0 {
			p.printf("\n")
		}
		if i == briefTrees && !all {
			p.printf("%d more: ocx agent tree --all\n", len(trees)-i)
			return
		}
		p.printf("Tree %s, started %s\n", treeHeading(root), time.UnixMilli(root.StartedAt).Format(time.DateTime))
		p.table(agentRows([][]string{{"AGENT", "ID", "STATE", "MODEL", "EFFORT", "REQUESTS", "TOKENS", "TOTAL", "COST"}}, root, "", ""))
		p.printFailures(root)
		p.printCost("The tree", api.Cost(root.Whole), root.Saving)
		if root.Stopped {
			p.printf("Its sub-agents are stopped. To undo that: ocx agent continue %s\n", cell(api.ShortID(root.ThreadID)))
		}
		if root.LimitsLifted {
			p.printf("Its limits are lifted.\n")
		} else if root.LimitReached != "" {
			p.printf("It reached its limit %s. To lift its limits: ocx agent continue %s\n", cell(root.LimitReached), cell(root.ThreadID))
		}
	}
}

// printFailures says once what each kind of failure in a tree was, in the provider's words and with the remedy.
func (p *program) printFailures(root api.Agent) {
	var said []string
	for agents := []api.Agent{root}; len(agents) > 0; agents = agents[1:] {
		a := agents[0]
		agents = append(agents, a.Children...)
		if a.State == api.Failed && a.Message != "" && !slices.Contains(said, a.Message) {
			said = append(said, a.Message)
			p.printf("%s failed: %s\n", cell(api.ShortID(a.ThreadID)), a.Message)
		}
	}
}

func treeHeading(root api.Agent) string {
	heading := cell(root.ThreadID)
	if root.Title != "" {
		heading = "“" + cell(root.Title) + "”"
	}
	if root.Project != "" {
		heading += " in " + cell(root.Project)
	}
	return heading
}

// agentRows appends a row for the agent, after branch, and rows for its descendants, after indent.
func agentRows(rows [][]string, a api.Agent, branch, indent string) [][]string {
	name := cmp.Or(a.Called(), "agent")
	if branch == "" {
		name = "root"
	}
	if a.Role != "" {
		name += " (" + a.Role + ")"
	}
	var notes []string
	if a.Surface != "" && branch == "" {
		notes = append(notes, cell(a.Surface))
	}
	if a.Inherited {
		notes = append(notes, "on its parent's model, not "+cell(a.PreferredModel))
	}
	if a.OffTeam {
		notes = append(notes, "off the team")
	}
	if a.MovedTo != "" {
		notes = append(notes, "moved to the team")
	}
	if a.CacheMisses > 0 {
		notes = append(notes, "keeps missing the cache")
	}
	if errands := errandsNote(a); errands != "" {
		notes = append(notes, errands)
	}
	if a.Error != "" {
		notes = append(notes, cell(string(a.Error)))
	}
	rows = append(rows, []string{branch + cell(name), cell(api.ShortID(a.ThreadID)), string(a.State),
		became(a.Model, cmp.Or(a.ServedModel, a.MovedTo)), became(a.RequestedEffort, a.SentEffort),
		commas(a.Requests), commas(a.Total()), commas(a.TotalTokens), costCell(a.Cost), strings.Join(notes, "; ")})
	for i, child := range a.Children {
		if i < len(a.Children)-1 {
			rows = agentRows(rows, child, indent+"├─ ", indent+"│  ")
		} else {
			rows = agentRows(rows, child, indent+"└─ ", indent+"   ")
		}
	}
	return rows
}

func (p *program) rootIDs(wanted func(api.Agent) bool) cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) ([]api.Agent, error) {
		agents, err := p.client.Agents(ctx)
		return slices.DeleteFunc(agents.Trees, func(root api.Agent) bool { return !wanted(root) }), err
	}, func(root api.Agent) string { return printable(cell(root.ThreadID)) })
}

func (p *program) limitsCommand() *cobra.Command {
	return group("limits", "Limits on each agent tree",
		showing(p, "Show the limits", api.TreeLimitsRoute.Get, p.printLimits),
		setCommand(p, "Change a limit; - clears it", api.TreeLimitsRoute, p.printLimits,
			settingFlag{"max-agents", "maxAgents", "how many sub-agents of one tree may run at once"},
			settingFlag{"max-tokens", "maxTokens", "how many tokens a tree may spend before its sub-agents are refused"},
			settingFlag{"max-cost", setting.TreeBudget, "how many dollars a tree may cost before its sub-agents are refused"},
			settingFlag{"max-cost-per-agent", setting.AgentBudget, "how many dollars one sub-agent may cost before it is refused"}),
		command("clear", "Remove all these limits", 0, func(ctx context.Context, _ []string) error {
			none := api.Patch{"maxAgents": nil, "maxTokens": nil, setting.TreeBudget: nil, setting.AgentBudget: nil}
			return change(ctx, p, api.TreeLimitsRoute.Put(none), p.printLimits)
		}))
}

func (p *program) printLimits(limits setting.TreeLimits) {
	limit := func(n int) string {
		if n == 0 {
			return "no limit"
		}
		return commas(n)
	}
	p.printf("sub-agents at once: %s\ntokens: %s\n", limit(limits.MaxAgents), limit(limits.MaxTokens))
	p.printf("dollars: %s\ndollars per sub-agent: %s\n", dollarsOrNoLimit(limits.MaxCostUSD), dollarsOrNoLimit(limits.MaxCostUSDPerAgent))
}
