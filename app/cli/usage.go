package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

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
		return []string{name, commas(t.Requests), commas(t.Input), commas(t.CachedInput), commas(t.Output),
			commas(t.ParentTokens), commas(t.ChildTokens), commas(t.TotalTokens)}
	}
	days := heading("DAY")
	models := heading("MODEL")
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
