package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/spreadsheet"
	"opencodex/internal/suggest"
)

const byDay = "day"

func (p *program) usageCommand() *cobra.Command {
	var period, by string
	var asCSV bool
	groupings := append([]string{byDay}, api.Groupings()...)
	cmd := command("usage", "Show the cost and the tokens, by day, model, role or project", 0, func(ctx context.Context, _ []string) error {
		if by != "" && !slices.Contains(groupings, by) {
			return usagef("--by must be one of %s, not %q.%s", strings.Join(groupings, ", "), by, suggest.Question(by, groupings))
		}
		if asCSV && p.json {
			return usagef("give either --csv or --json")
		}
		usage, err := p.client.Usage(ctx, period)
		switch {
		case err != nil:
			return err
		case asCSV && by == byDay:
			p.printf("%s", spreadsheet.Usage(usage, ""))
		case asCSV:
			p.printf("%s", spreadsheet.Usage(usage, cmp.Or(by, "model")))
		default:
			return p.report(usage, func() { p.printUsage(usage, by) })
		}
		return nil
	})
	cmd.Flags().StringVar(&period, "range", "30d", "today, 7d, 30d or all")
	cmd.Flags().StringVar(&by, "by", "", "day, model, role or project (default: day and model)")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, with a row for each day and group")
	completeFlag(cmd, "range", words("today", "7d", "30d", "all"))
	completeFlag(cmd, "by", words(groupings...))
	return cmd
}

// usageLine is one named row of a table of usage.
type usageLine struct {
	name string
	api.Totals
}

func usageLines(usage api.Usage, by string) (lines []usageLine) {
	if by != byDay {
		for _, share := range usage.By(by) {
			lines = append(lines, usageLine{cell(cmp.Or(share.Name(), "(none)")), share.Totals})
		}
		return lines
	}
	for _, day := range usage.Days {
		if day.Used() {
			lines = append(lines, usageLine{day.Date, day.Totals})
		}
	}
	return lines
}

func (p *program) printUsage(usage api.Usage, by string) {
	if !usage.Summary.Used() {
		p.printf("No requests since %s.\n", time.UnixMilli(usage.Since).Format(time.DateOnly))
		return
	}
	if by == "" {
		p.table(usageRows(byDay, usageLines(usage, byDay)))
		p.printf("\n")
		by = "model"
	}
	total := usageCells(usageLine{"total", usage.Summary})
	p.table(append(usageRows(by, usageLines(usage, by)), total))
	p.printf("\n")
	p.printCost("This work", usage.Summary.Cost, &usage.Summary.Saving)
	if usage.Failed > 0 {
		p.printf("Failed requests: %s. See `ocx logs --status failed`.\n", commas(usage.Failed))
	}
	for _, thread := range usage.MissingCache {
		p.printf("Thread %s has missed the cache of %s for %d turns in a row.\n",
			cell(api.ShortID(thread.ThreadID)), cell(thread.Model), thread.Misses)
	}
}

// usageRows ends each row in a bar of its money, and in a lighter one of what a plan covered.
func usageRows(by string, lines []usageLine) [][]string {
	most := 0.0
	for _, line := range lines {
		most = max(most, line.Worth().Float())
	}
	rows := [][]string{{strings.ToUpper(by), "REQUESTS", "INPUT", "CACHED", "OUTPUT", "CHILDREN", "TOTAL", "COST", "ON PLAN"}}
	for _, line := range lines {
		chart := bar(line.CostUSD.Known().Float(), most, "█") + bar(line.PlanValueUSD.Known().Float(), most, "░")
		rows = append(rows, append(usageCells(line), chart))
	}
	return rows
}

func usageCells(line usageLine) []string {
	cached := commas(line.CachedInput)
	if line.Input > 0 {
		cached += fmt.Sprintf(" (%.0f%%)", 100*float64(line.CachedInput)/float64(line.Input))
	}
	onPlan := "-"
	if line.OnPlan() {
		onPlan = line.PlanValue()
	}
	return []string{
		line.name, commas(line.Requests), commas(line.Input), cached, commas(line.Output),
		commas(line.ChildTokens), commas(line.TotalTokens), line.Paid(), onPlan,
	}
}
