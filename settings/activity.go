package settings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type activityPage struct {
	*screen
	// tab is "usage" or "log".
	tab, period string
	// day is the date of the selected bar, or empty.
	day    string
	usage  resource[api.Usage]
	filter api.LogQuery
	log    resource[api.Logs]
}

// logRows is how many of the newest requests the page lists.
const logRows = 500

func (p *activityPage) load() {
	period := p.period
	query := p.filter
	query.Limit = logRows
	if p.tab == "log" {
		p.log.load(p.screen, func(ctx context.Context) (api.Logs, error) { return p.client.Logs(ctx, query) })
	} else {
		p.usage.load(p.screen, func(ctx context.Context) (api.Usage, error) { return p.client.Usage(ctx, period) })
	}
}

// reloading returns a setter of the variable that also reloads the page.
func (p *activityPage) reloading(variable *string) func(string) {
	return func(value string) { *variable = value; p.load() }
}

func (p *activityPage) title() string { return p.T("Activity") }

func (p *activityPage) view() ui.Node {
	tabs := []ui.Option{{Value: "usage", Label: p.T("Usage")}, {Value: "log", Label: p.T("Requests")}}
	top := heading(
		p.title(),
		p.T("Only counts and timings are kept, never what was said."),
		p.kit.Segments("activity", false, tabs, p.tab, p.reloading(&p.tab)),
	)
	if p.tab == "log" {
		return fixedPage(top, p.logFilters(), ui.Grow(p.logTable()))
	}
	if pending := p.usage.pending(p.screen); pending != nil {
		return fixedPage(top, ui.Grow(pending))
	}
	return p.scrollingPage("activity", top, p.usageTotals(p.usage.value.Summary), p.usageByDay(p.usage.value), p.usageByModel(p.usage.value))
}

func share(part, whole int) string {
	if whole == 0 {
		return "—"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

func (p *activityPage) usageTotals(t api.Totals) ui.Node {
	figure := func(name, value string) ui.Node {
		return ui.Grow(panel(ui.Pad(14, 10, ui.Column(0, ui.Label(name).Small().Color(ui.Muted), ui.Label(value).Size(20).Bold()))))
	}
	return ui.Columns(10, figure(p.T("Tokens"), words.Short(t.TotalTokens)), figure(p.T("By sub-agents"), share(t.ChildTokens, t.TotalTokens)),
		figure(p.T("Cached input"), share(t.CachedInput, t.Input)), figure(p.T("Requests"), p.Number(t.Requests)))
}

func (p *activityPage) usageByDay(usage api.Usage) ui.Node {
	chart := ui.Chart{Format: words.Short, Selected: slices.IndexFunc(usage.Days, func(day api.UsageDay) bool { return day.Date == p.day })}
	chart.Select = func(i int) {
		p.day = ""
		if i >= 0 {
			p.day = usage.Days[i].Date
		}
	}
	for _, day := range usage.Days {
		date, _ := time.Parse(time.DateOnly, day.Date) // the service writes it so
		chart.Bars = append(chart.Bars, ui.Bar{Label: p.monthAndDay(date), First: day.ParentTokens, Second: day.ChildTokens})
	}
	key := func(color ui.Color, name string) ui.Node { return ui.Row(6, ui.Dot(color), ui.Note(name)) }
	periods := []ui.Option{{Value: "7d", Label: p.T("7 days")}, {Value: "30d", Label: p.T("30 days")}, {Value: "all", Label: p.T("All")}}
	return card(ui.Column(10,
		ui.Row(14, ui.Label(p.T("Tokens per day")).Bold(), key(ui.Accent, p.T("Parents")), key(ui.Second, p.T("Sub-agents")), ui.Spacer(),
			p.kit.Segments("period", false, periods, p.period, p.reloading(&p.period))),
		p.kit.Chart("chart", chart)))
}

func (p *activityPage) usageByModel(usage api.Usage) ui.Node {
	models := usage.Models
	title := p.T("Tokens per model")
	for _, day := range usage.Days {
		if day.Date == p.day {
			models = day.Models
			title = joined(title, day.Date)
		}
	}
	most := 0
	for _, m := range models {
		most = max(most, m.TotalTokens)
	}
	lines := []ui.Node{
		ui.Label(title).Bold(),
		ui.If(len(models) == 0, ui.Paragraph(p.T("No tokens were spent in this time.")).Color(ui.Muted)),
	}
	for _, m := range models {
		lines = append(lines, ui.Row(
			12,
			ui.Width(230, ui.Label(cmp.Or(m.Model, m.Provider, "—"))),
			ui.Grow(
				ui.Meter(ui.Bar{First: m.ParentTokens, Second: m.ChildTokens}, most),
			),
			ui.Width(52, ui.Right(ui.Label(words.Short(m.TotalTokens)))),
		))
	}
	return card(ui.Column(9, lines...))
}
