package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"opencodex/app/api"
)

const (
	// briefTrees is how many trees are shown without --all.
	briefTrees = 10
	maxLogRows = 2000
)

func (p *program) activityCommands() []*cobra.Command {
	return []*cobra.Command{p.logsCommand(), p.usageCommand()}
}

func (p *program) agentActivityCommands() []*cobra.Command {
	return []*cobra.Command{p.treeCommand(), p.continueCommand(), p.limitsCommand()}
}

// watch calls refresh now and after every change, across restarts of the service,
// until the user interrupts it or refresh fails.
func (p *program) watch(ctx context.Context, refresh func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	var failure error
	first := true
	update := func() {
		// After the first, a call that gets no answer has met a restart, and an event will follow.
		err := refresh(ctx)
		if _, refused := errors.AsType[*api.Error](err); err != nil && ctx.Err() == nil && (first || refused) {
			failure = err
			stop()
		}
		first = false
	}
	err := p.client.Watch(ctx, func(api.Event) { update() }, func() {
		if update(); ctx.Err() == nil {
			p.notef("opencodex is not running; waiting for it.\n")
		}
	})
	if ctx.Err() != nil {
		return failure
	}
	return err
}

// printJSONLine prints one value of a stream.
func (p *program) printJSONLine(value any) error {
	data, err := json.Marshal(value)
	if err == nil {
		_, err = io.WriteString(p.stdout, printableJSON(string(data))+"\n")
	}
	return err
}

// printableJSON escapes what JSON allows in a string but a terminal would obey.
func printableJSON(text string) string {
	if printable(text) == text {
		return text
	}
	var escaped strings.Builder
	for _, r := range text {
		if character := string(r); printable(character) == character {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		}
	}
	return escaped.String()
}

// cell keeps a caller's string to one line and a width that leaves room for others.
func cell(text string) string {
	const width = 64
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > width {
		runes = append(runes[:width-1], '…')
	}
	return cmp.Or(string(runes), "-")
}

// became shows what was asked for, and what was used if that differs.
func became(asked, used string) string {
	if used == "" || used == asked {
		return cell(asked)
	}
	return cell(asked) + " → " + cell(used)
}

func commas(n int) string { return humanize.Comma(int64(n)) }

func (p *program) treeCommand() *cobra.Command {
	var watch, all bool
	cmd := command("tree", "Show the recent agent trees: who runs on what, and the tokens spent", 0, func(ctx context.Context, _ []string) error {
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
			err = offscreen.printJSONLine(agents)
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
		p.printf("Tree %s, started %s\n", cell(root.ThreadID), time.UnixMilli(root.StartedAt).Format(time.DateTime))
		p.table(agentRows([][]string{{"AGENT", "STATE", "MODEL", "EFFORT", "REQUESTS", "TOKENS", "TOTAL"}}, root, "", ""))
		if root.LimitsLifted {
			p.printf("Its limits are lifted.\n")
		} else if root.LimitReached != "" {
			p.printf("It reached its limit %s. To lift its limits: ocx agent continue %s\n", cell(root.LimitReached), cell(root.ThreadID))
		}
	}
}

// agentRows appends a row for the agent, after branch, and rows for its descendants, after indent.
func agentRows(rows [][]string, a api.Agent, branch, indent string) [][]string {
	name := a.Name[strings.LastIndexByte(a.Name, '/')+1:]
	if name == "" && branch == "" {
		name = "root"
	} else if name == "" {
		// Thread ids begin with the time, so siblings differ only at the end.
		id := []rune(a.ThreadID)
		name = string(id[max(0, len(id)-8):])
	}
	var notes []string
	if a.Surface != "" && branch == "" {
		notes = append(notes, cell(a.Surface))
	}
	if a.Inherited {
		notes = append(notes, "on its parent's model, not "+cell(a.PreferredModel))
	}
	if a.Error != "" {
		notes = append(notes, cell(string(a.Error)))
	}
	rows = append(rows, []string{branch + cell(name), string(a.State), became(a.Model, a.ServedModel), became(a.RequestedEffort, a.SentEffort),
		commas(a.Requests), commas(a.InputTokens + a.OutputTokens), commas(a.TotalTokens), strings.Join(notes, "; ")})
	for i, child := range a.Children {
		if i < len(a.Children)-1 {
			rows = agentRows(rows, child, indent+"├─ ", indent+"│  ")
		} else {
			rows = agentRows(rows, child, indent+"└─ ", indent+"   ")
		}
	}
	return rows
}

func (p *program) continueCommand() *cobra.Command {
	cmd := command("continue <id>", "Lift the limits from one tree, named by the id of its root", 1, func(ctx context.Context, args []string) error {
		reply, err := p.client.ContinueTree(ctx, args[0])
		if err != nil {
			return err
		}
		return p.report(reply, func() {
			p.printf("The tree %s has no limits now. Ask Codex to start the refused work again.\n", cell(args[0]))
		})
	})
	return completing(cmd, p.rootIDs(func(root api.Agent) bool { return !root.LimitsLifted }))
}

func (p *program) rootIDs(wanted func(api.Agent) bool) cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) ([]api.Agent, error) {
		agents, err := p.client.Agents(ctx)
		return slices.DeleteFunc(agents.Trees, func(root api.Agent) bool { return !wanted(root) }), err
	}, func(root api.Agent) string { return printable(cell(root.ThreadID)) })
}

func (p *program) limitsCommand() *cobra.Command {
	var update api.TreeLimitsUpdate
	apply := func(ctx context.Context, _ []string) error {
		if update == (api.TreeLimitsUpdate{}) {
			return usagef("give --max-agents, --max-tokens or both")
		}
		reply, err := p.client.UpdateTreeLimits(ctx, update)
		if err != nil {
			return err
		}
		return p.changed(reply, reply.Outcome, func() { p.printLimits(reply.TreeLimits) })
	}
	set := command("set", "Change a limit; - clears it", 0, apply)
	numberFlag(set, &update.MaxAgents, "max-agents", "how many sub-agents of one tree may run at once")
	numberFlag(set, &update.MaxTokens, "max-tokens", "how many tokens a tree may spend before its sub-agents are refused")
	return group("limits", "Limits on each agent tree", showing(p, "Show the limits", (*api.Client).TreeLimits, p.printLimits), set,
		command("clear", "Remove both limits", 0, func(ctx context.Context, _ []string) error {
			update = api.TreeLimitsUpdate{MaxAgents: api.Clear[int](), MaxTokens: api.Clear[int]()}
			return apply(ctx, nil)
		}))
}

func (p *program) printLimits(limits api.TreeLimits) {
	limit := func(n int) string {
		if n == 0 {
			return "no limit"
		}
		return commas(n)
	}
	p.printf("sub-agents at once: %s\ntokens: %s\n", limit(limits.MaxAgents), limit(limits.MaxTokens))
}

func (p *program) logsCommand() *cobra.Command {
	var q api.LogQuery
	var follow bool
	cmd := command("logs", "Show the latest requests", 0, func(ctx context.Context, _ []string) error {
		if q.Limit < 1 || q.Limit > maxLogRows {
			return usagef("--limit must be from 1 to %d, not %d", maxLogRows, q.Limit)
		}
		if follow {
			return p.watch(ctx, (&logFollower{program: p, query: q}).refresh)
		}
		logs, err := p.client.Logs(ctx, q)
		if err != nil {
			return err
		}
		return p.report(logs, func() { p.printLogs(logs) })
	})
	flags := cmd.Flags()
	flags.BoolVarP(&follow, "follow", "f", false, "keep printing requests as they end; with --json, a line for each")
	flags.StringVar(&q.Provider, "provider", "", "only those that this provider answered")
	flags.StringVar(&q.Status, "status", "", "only those with this status, such as 429 or 5xx")
	flags.StringVar(&q.ConversationID, "conversation", "", "only those of this thread, or of the tree with this root")
	flags.IntVarP(&q.Limit, "limit", "n", 50, "how many to show")
	flags.IntVar(&q.Offset, "offset", 0, "how many of the newest to leave out")
	cmd.MarkFlagsMutuallyExclusive("follow", "offset")
	completeFlag(cmd, "provider", p.providerNames())
	completeFlag(cmd, "status", words("2xx", "4xx", "5xx"))
	completeFlag(cmd, "conversation", p.rootIDs(func(api.Agent) bool { return true }))
	return cmd
}

func (p *program) printLogs(logs api.Logs) {
	if len(logs.Logs) == 0 {
		p.printf("No requests.\n")
		return
	}
	rows := [][]string{{"STARTED", "STATUS", "BY", "TOOK", "TOKENS", "EFFORT", "MODEL"}}
	for _, row := range logs.Logs {
		rows = append(rows, logCells(row))
	}
	if p.table(rows); logs.Total > len(logs.Logs) {
		p.printf("%s of %s requests.\n", commas(len(logs.Logs)), commas(logs.Total))
	}
}

func logCells(row api.LogRow) []string {
	by := "parent"
	if row.Purpose != "turn" {
		by = cell(row.Purpose)
	} else if row.Child {
		by = "child"
	}
	tokens := commas(row.TotalTokens)
	switch row.UsageStatus {
	case "estimated":
		tokens = "~" + tokens
	case "unreported":
		tokens = "-"
	}
	var notes []string
	if row.ErrorCode != "" {
		notes = append(notes, cell(row.ErrorCode))
	}
	for _, attempt := range row.Attempts {
		notes = append(notes, fmt.Sprintf("after %d from %s", attempt.Status, cell(attempt.Model)))
	}
	return []string{time.UnixMilli(row.Timestamp).Format(time.DateTime), strconv.Itoa(row.Status), by, fmt.Sprintf("%.1fs", float64(row.DurationMs)/1000),
		tokens, became(row.ChosenEffort(), row.EffectiveEffort), became(row.RequestedModel, row.Model), strings.Join(notes, "; ")}
}

// logFollower prints the latest rows of the log, and then each new one once.
type logFollower struct {
	*program
	query api.LogQuery
	begun bool
}

func (f *logFollower) refresh(ctx context.Context) error {
	for more := true; more; {
		logs, err := f.next(ctx)
		if err != nil {
			return err
		}
		for _, row := range logs.Logs {
			if err := f.printRow(row); err != nil {
				return err
			}
			f.query.After = row.Sequence
		}
		more = f.begun && logs.Total > len(logs.Logs)
		f.begun, f.query.Limit = true, maxLogRows
	}
	return nil
}

// next returns the oldest page that has not been printed.
func (f *logFollower) next(ctx context.Context) (api.Logs, error) {
	q := f.query
	logs, err := f.client.Logs(ctx, q)
	// Pages count from the newest row, so this leaves room for those that arrive meanwhile.
	for err == nil && f.begun && logs.Total > q.Offset+q.Limit {
		q.Offset = logs.Total - q.Limit/2
		logs, err = f.client.Logs(ctx, q)
	}
	if err != nil || logs.Total > 0 || q.After == 0 {
		return logs, err
	}
	// A log that was started afresh numbers its rows from 1 again.
	q.After, q.Limit = 0, 1
	newest, err := f.client.Logs(ctx, q)
	if len(newest.Logs) == 1 && newest.Logs[0].Sequence < f.query.After {
		f.query.After = 0
		return f.next(ctx)
	}
	return logs, err
}

// printRow has fixed widths, because the rows to come are not known.
func (f *logFollower) printRow(row api.LogRow) error {
	if f.json {
		return f.printJSONLine(row)
	}
	c := logCells(row)
	f.printf("%s\n", strings.TrimSpace(fmt.Sprintf("%s  %s  %-10s  %6s  %9s  %-13s  %s  %s", c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])))
	return nil
}

func (p *program) usageCommand() *cobra.Command {
	var period string
	cmd := command("usage", "Show the tokens spent, by day and by model", 0, func(ctx context.Context, _ []string) error {
		usage, err := p.client.Usage(ctx, period)
		if err != nil {
			return err
		}
		return p.report(usage, func() { p.printUsage(usage) })
	})
	cmd.Flags().StringVar(&period, "range", "30d", "7d, 30d or all")
	completeFlag(cmd, "range", words("7d", "30d", "all"))
	return cmd
}

func (p *program) printUsage(usage api.Usage) {
	if usage.Summary.Requests == 0 {
		p.printf("No requests since %s.\n", time.UnixMilli(usage.Since).Format(time.DateOnly))
		return
	}
	heading := func(name string) [][]string {
		return [][]string{{name, "REQUESTS", "INPUT", "CACHED", "OUTPUT", "PARENTS", "CHILDREN", "TOTAL"}}
	}
	row := func(name string, t api.Totals) []string {
		return []string{name, commas(t.Requests), commas(t.InputTokens), commas(t.CachedInputTokens), commas(t.OutputTokens),
			commas(t.ParentTokens), commas(t.ChildTokens), commas(t.TotalTokens)}
	}
	days, models := heading("DAY"), heading("MODEL")
	for _, day := range usage.Days {
		if day.Requests > 0 {
			days = append(days, row(day.Date, day.Totals))
		}
	}
	for _, model := range usage.Models {
		models = append(models, append(row(cell(model.Model), model.Totals), fmt.Sprintf("%.0f%%", 100*model.ShareRatio)))
	}
	p.table(days)
	p.printf("\n")
	p.table(append(models, row("total", usage.Summary)))
}
