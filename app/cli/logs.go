package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

const maxLogRows = 2000

func (p *program) logsCommand() *cobra.Command {
	var q api.LogQuery
	var follow bool
	cmd := command("logs", "Show the latest requests", 0, func(ctx context.Context, _ []string) error {
		if q.Limit < 1 || q.Limit > maxLogRows {
			return usagef("--limit must be from 1 to %d, not %d", maxLogRows, q.Limit)
		}
		if err := p.checkLogProvider(ctx, q.Provider); err != nil {
			return err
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
	flags.StringVar(&q.Status, "status", "", "only those with this status, such as 429, 5xx or failed")
	flags.StringVar(&q.ConversationID, "conversation", "", "only those of this thread, or of the tree with this root")
	flags.StringVar(&q.Model, "model", "", "only those that this model answered")
	flags.StringVar(&q.Day, "day", "", "only those that began on this date, such as 2027-01-31")
	flags.IntVarP(&q.Limit, "limit", "n", 50, "how many to show")
	flags.IntVar(&q.Offset, "offset", 0, "how many of the newest to leave out")
	cmd.MarkFlagsMutuallyExclusive("follow", "offset")
	completeFlag(cmd, "provider", p.providerNames())
	completeFlag(cmd, "model", p.slugs())
	completeFlag(cmd, "status", words("2xx", "4xx", "5xx", "failed"))
	completeFlag(cmd, "conversation", p.rootIDs(func(api.Agent) bool { return true }))
	return cmd
}

// checkLogProvider refuses a name that is neither a provider's nor in the log, where a removed one stays.
func (p *program) checkLogProvider(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	logs, err := p.client.Logs(ctx, api.LogQuery{Provider: name, Limit: 1})
	if err != nil || logs.Total > 0 {
		return err
	}
	_, err = p.findProvider(ctx, name)
	return err
}

func (p *program) printLogs(logs api.Logs) {
	for _, open := range logs.Open {
		p.printf("Under way since %s: %s\n", time.UnixMilli(open.Timestamp).Format(time.TimeOnly), cell(open.RequestedModel))
	}
	if len(logs.Logs) == 0 {
		p.printf("No requests.\n")
		return
	}
	rows := [][]string{{"STARTED", "STATUS", "BY", "TOOK", "TOKENS", "COST", "EFFORT", "MODEL"}}
	for _, row := range logs.Logs {
		rows = append(rows, logCells(row))
	}
	p.table(rows)
	if logs.Total > len(logs.Logs) {
		p.printf("%s of %s requests.\n", commas(len(logs.Logs)), commas(logs.Total))
	}
	for _, row := range slices.Backward(logs.Logs) {
		if row.Message != "" {
			p.printf("The last failure: %s\n", row.Message)
			break
		}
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
	return []string{
		time.UnixMilli(row.Timestamp).Format(time.DateTime),
		strconv.Itoa(row.Status),
		by,
		fmt.Sprintf("%.1fs", float64(row.DurationMs)/1000),
		tokens,
		costCell(row.Cost),
		became(row.ChosenEffort, row.EffectiveEffort),
		became(row.RequestedModel, row.Model),
		strings.Join(notes, "; "),
	}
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
		f.begun = true
		f.query.Limit = maxLogRows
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
	q.After = 0
	q.Limit = 1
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
		return f.printJSON(row)
	}
	c := logCells(row)
	line := fmt.Sprintf("%s  %s  %-10s  %6s  %9s  %12s  %-13s  %s  %s", c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8])
	f.printf("%s\n", strings.TrimSpace(line))
	return nil
}
