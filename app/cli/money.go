package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/quota"
)

// costCell has the money, and apart from it what a plan covered.
func costCell(c api.Cost) string {
	switch {
	case !c.OnPlan():
		return c.Paid()
	case c.CostUSD == 0:
		return "plan " + c.PlanValue()
	}
	return c.Paid() + ", plan " + c.PlanValue()
}

// costSentence says what something cost, and what that figure lacks.
func costSentence(subject string, c api.Cost) string {
	text := fmt.Sprintf("%s cost about %s.", subject, c.CostUSD)
	switch {
	case c.CostUSD == cost.Unknown:
		text = fmt.Sprintf("%s has an unknown cost: %s tokens have no price (`ocx models price`).", subject, commas(c.UnpricedTokens))
	case c.UnpricedTokens > 0:
		text += fmt.Sprintf(" That lacks %s tokens with no price (`ocx models price`).", commas(c.UnpricedTokens))
	}
	switch {
	case c.PlanValueUSD == cost.Unknown:
		text += " A plan covered work of unknown value."
	case c.OnPlan():
		text += fmt.Sprintf(" A plan covered work worth %s.", c.PlanValue())
	}
	return text
}

// savingSentence is empty if nothing could be compared.
func savingSentence(s api.Saving) string {
	if s.SavedUSD == 0 || s.SavedUSD == cost.Unknown {
		return ""
	}
	text := fmt.Sprintf("Delegating saved about %s against the root's model", s.SavedUSD)
	if s.SavedUSD < 0 {
		text = fmt.Sprintf("Delegating cost about %s more than the root's model would have", -s.SavedUSD)
	}
	if s.UncomparedTokens > 0 {
		text += fmt.Sprintf(", not counting %s tokens with no price", commas(s.UncomparedTokens))
	}
	return text + "."
}

func (p *program) printCost(subject string, c api.Cost, saving *api.Saving) {
	p.printf("%s\n", costSentence(subject, c))
	if saving != nil && savingSentence(*saving) != "" {
		p.printf("%s\n", savingSentence(*saving))
	}
}

const barWidth = 20

// bar draws a part of a whole. Any part at all shows.
func bar(part, whole float64, block string) string {
	if part <= 0 {
		return ""
	}
	return strings.Repeat(block, max(1, int(math.Round(barWidth*part/whole))))
}

func (p *program) quotaCommand() *cobra.Command {
	return command("quota", "Show what is left of plans, balances and today's budget", 0, func(ctx context.Context, _ []string) error {
		report, err := p.client.Quota(ctx)
		if err != nil {
			return err
		}
		money, err := p.client.Money(ctx)
		if err != nil {
			return err
		}
		settings, err := api.AllSettings.Get(ctx, p.client)
		if err != nil {
			return err
		}
		return p.report(report, func() {
			p.printQuota(report)
			p.printBudgets(money, settings.Budgets)
		})
	})
}

func (p *program) printQuota(report api.Quota) {
	var rows [][]string
	for _, window := range report.Windows {
		used := bar(window.UsedPercent, 100, "█")
		rest := strings.Repeat("░", barWidth-strings.Count(used, "█"))
		rows = append(rows, []string{windowName(window), used + rest, fmt.Sprintf("%d%% used", window.Percent()), resetText(window)})
	}
	for _, balance := range report.Balances {
		rows = append(rows, []string{cell(balance.Provider), cell(balance.String()) + " left"})
	}
	p.table(rows)
	for _, failure := range report.Failures {
		p.printf("%s did not say: %s\n", cell(failure.Provider), failure.Error)
	}
	if len(rows) == 0 {
		p.printf("No quota is known. That of a ChatGPT plan appears once Codex has used it through opencodex.\n")
	}
}

func windowName(window quota.Window) string {
	name := strings.TrimSpace(window.Provider + " " + window.Limit)
	count, unit := window.Length()
	if count == 0 {
		return cell(name)
	}
	return cell(name + ", " + english.Plural(count, string(unit), ""))
}

func resetText(window quota.Window) string {
	if window.ResetsAt == 0 {
		return ""
	}
	return "resets " + time.UnixMilli(window.ResetsAt).Format("Mon 2 Jan 15:04")
}

func (p *program) printBudgets(money api.Money, budgets setting.Budgets) {
	p.printf("\n%s\n", costSentence("Today's work", money.Today))
	if budgets.DailyBudgetUSD > 0 {
		p.printf("The daily budget is %s.\n", cost.Dollars(budgets.DailyBudgetUSD))
	}
	p.printAlerts(money.Alerts)
}

func (p *program) printAlerts(alerts []api.Alert) {
	for _, alert := range alerts {
		switch alert.Limit {
		case api.PlanWindow:
			p.printf("warning: the plan is %d%% used (%s)\n", alert.Window.Percent(), windowName(alert.Window))
		case api.PlanThreshold:
			p.printf("Sub-agents have left the plan for the fallback chain (%s).\n", windowName(alert.Window))
		default:
			spender := cmp.Or(api.ShortID(alert.ThreadID), "today's work")
			p.printf("warning: %s has used %s of %s (%s)\n", cell(spender), alert.SpentUSD, alert.BudgetUSD, alert.Limit)
		}
	}
}

// warnOfBudgets prints what a running service has to say of budgets and the plan.
func (p *program) warnOfBudgets(ctx context.Context) {
	if !p.client.Running() {
		return
	}
	money, _ := p.client.Money(ctx) // a service that has just stopped has no warnings
	p.printAlerts(money.Alerts)
}

func dollarsOrNoLimit(dollars float64) string {
	if dollars == 0 {
		return "no limit"
	}
	return strconv.FormatFloat(dollars, 'f', -1, 64)
}
