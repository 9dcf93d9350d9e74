package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

// The measures that usage is charted in.
const (
	inCost   = "cost"
	inTokens = "tokens"
)

// barUnit is a hundredth of a cent, the least that an amount is written to.
const barUnit cost.USD = 1e5

// measure is one way to chart usage.
type measure struct {
	id, title string
	// first and second name the two parts of a bar.
	first, second string
	bar           func(api.Totals) ui.Bar
	axis          func(int) string
}

// measure is cost once there is any, unless the user has chosen.
func (p *activityPage) measure() measure {
	if p.chosenMeasure == inTokens || p.chosenMeasure == "" && p.usage.value.Summary.Worth() == 0 {
		return measure{
			id: inTokens, title: p.T("Tokens per day"), first: p.T("Parents"), second: p.T("Sub-agents"), axis: words.Short,
			bar: func(t api.Totals) ui.Bar { return ui.Bar{First: t.ParentTokens, Second: t.ChildTokens} },
		}
	}
	units := func(amount cost.USD) int { return int((amount.Known() + barUnit - 1) / barUnit) }
	return measure{
		id: inCost, title: p.T("Cost per day"), first: p.T("Paid"), second: p.T("Covered by a plan"),
		axis: func(n int) string { return strings.TrimSuffix((cost.USD(n) * barUnit).String(), ".00") },
		bar:  func(t api.Totals) ui.Bar { return ui.Bar{First: units(t.CostUSD), Second: units(t.PlanValueUSD)} },
	}
}

func (p *activityPage) usageView(usage api.Usage) ui.Node {
	return ui.Column(14,
		p.usageControls(), p.usageTotals(usage.Summary), p.failedRequests(usage.Failed), p.cacheMisses(usage.MissingCache),
		p.usageByDay(usage), p.usageByGroup(usage))
}

func (p *activityPage) usageControls() ui.Node {
	periods := []ui.Option{{Value: "7d", Label: p.T("7 days")}, {Value: "30d", Label: p.T("30 days")}, {Value: "all", Label: p.T("All")}}
	return ui.Row(8,
		p.kit.Segments("period", false, periods, p.period, p.reloading(&p.period)),
		ui.Spacer(),
		p.kit.Button("prices", ui.Quiet, ui.NoGlyph, p.T("Prices…"), p.editPrices),
		p.kit.Button("export", ui.Plain, ui.NoGlyph, p.T("Export CSV"), p.export))
}

func share(part, whole int) string {
	if whole == 0 {
		return "—"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

func (p *activityPage) usageTotals(t api.Totals) ui.Node {
	figure := func(name, value, note string) ui.Node {
		return ui.Grow(panel(ui.Pad(14, 10, ui.Column(0, ui.Note(name), ui.Label(value).Size(20).Bold(), ui.Note(note)))))
	}
	onPlan := ""
	if t.OnPlan() {
		onPlan = p.T("On a plan: %s", p.PlanValue(t.Cost))
	}
	saving, saved := p.Saving(t.Saving)
	figures := ui.Columns(10,
		figure(p.T("Estimated cost"), p.Paid(t.Cost), onPlan),
		figure(saving, saved, p.T("Vs. the parent’s model")),
		figure(p.T("Tokens"), words.Short(t.TotalTokens), p.T("By sub-agents: %s", share(t.ChildTokens, t.TotalTokens))),
		figure(p.T("Requests"), p.Number(t.Requests), p.T("Cached input: %s", share(t.CachedInput, t.Input))))
	return ui.Column(6, figures, ui.Note(p.Unpriced(t.Cost)))
}

func (p *activityPage) cacheMisses(threads []api.CacheMisses) ui.Node {
	if len(threads) == 0 {
		return nil
	}
	lines := []ui.Node{ui.Paragraph(p.T("These threads keep missing the cache, so each turn pays for the whole history again:"))}
	for _, thread := range threads {
		misses := p.N(thread.Misses, "%s turn in a row", "%s turns in a row")
		lines = append(lines, ui.Note(joined(api.ShortID(thread.ThreadID), thread.Model, misses)))
	}
	content := ui.TopRow(10, ui.Icon(ui.Alert, ui.Caution, 18), ui.Grow(ui.Column(3, lines...)))
	return ui.Box{Child: content, Fill: ui.CautionTint, Radius: 10, PadX: 14, PadY: 10}
}

func (p *activityPage) usageByDay(usage api.Usage) ui.Node {
	m := p.measure()
	chart := ui.Chart{Format: m.axis, Selected: slices.IndexFunc(usage.Days, func(day api.UsageDay) bool { return day.Date == p.day })}
	chart.Select = func(i int) {
		p.day = ""
		if i >= 0 {
			p.day = usage.Days[i].Date
		}
	}
	for _, day := range usage.Days {
		date, _ := time.Parse(time.DateOnly, day.Date) // the service writes it so
		bar := m.bar(day.Totals)
		bar.Label = p.monthAndDay(date)
		chart.Bars = append(chart.Bars, bar)
	}
	key := func(color ui.Color, name string) ui.Node { return ui.Row(6, ui.Dot(color), ui.Note(name)) }
	measures := []ui.Option{{Value: inCost, Label: p.T("Cost")}, {Value: inTokens, Label: p.T("Tokens")}}
	return card(ui.Column(10,
		ui.Row(14, ui.Label(m.title).Bold(), key(ui.Accent, m.first), key(ui.Second, m.second), ui.Spacer(),
			p.kit.Segments("measure", false, measures, m.id, func(id string) { p.chosenMeasure = id })),
		p.kit.Chart("chart", chart)))
}

// maxGroups keeps the page short. The export has them all.
const maxGroups = 50

func groupColumns(name, bar, cached, tokens, paid, onPlan ui.Node) ui.Node {
	right := func(width float32, node ui.Node) ui.Node { return ui.Width(width, ui.Right(node)) }
	return ui.Row(10, ui.Width(200, name), ui.Grow(bar), right(66, cached), right(56, tokens), right(76, paid), right(76, onPlan))
}

// usageByGroup breaks down the selected day, or else the whole range.
func (p *activityPage) usageByGroup(usage api.Usage) ui.Node {
	breakdown := usage.Breakdown
	title := p.T("Breakdown")
	for _, day := range usage.Days {
		if day.Date == p.day {
			breakdown = day.Breakdown
			title = joined(title, day.Date)
		}
	}
	groupings := []ui.Option{
		{Value: "model", Label: p.T("Model")}, {Value: "role", Label: p.T("Role")}, {Value: "project", Label: p.T("Project")},
	}
	choice := p.kit.Segments("grouping", false, groupings, p.grouping, func(by string) { p.grouping = by })
	top := ui.Row(14, ui.Grow(ui.Label(title).Bold()), choice)
	if len(breakdown.By(p.grouping)) == 0 {
		return card(ui.Column(9, top, ui.Paragraph(p.T("No tokens were spent in this time.")).Color(ui.Muted)))
	}
	titles := groupColumns(ui.Box{}, ui.Box{},
		columnTitle(p.T("Cache hits")), columnTitle(p.T("Tokens")), columnTitle(p.T("Paid")), columnTitle(p.T("On a plan")))
	return card(ui.Column(9, append([]ui.Node{top, titles}, p.groupLines(breakdown.By(p.grouping))...)...))
}

// groupLines has the longest bar first.
func (p *activityPage) groupLines(groups []api.UsageShare) (lines []ui.Node) {
	m := p.measure()
	size := func(group api.UsageShare) int {
		bar := m.bar(group.Totals)
		return bar.First + bar.Second
	}
	groups = slices.Clone(groups)
	slices.SortStableFunc(groups, func(a, b api.UsageShare) int { return cmp.Compare(size(b), size(a)) })
	for _, group := range groups[:min(len(groups), maxGroups)] {
		nameless := "—"
		if p.grouping == "role" && group.ChildTokens == 0 { // sub-agents from before roles were kept have none either
			nameless = p.T("Parents")
		}
		onPlan := "—"
		if group.OnPlan() {
			onPlan = p.PlanValue(group.Cost)
		}
		lines = append(lines, groupColumns(
			ui.Label(cmp.Or(group.Name(), nameless)), ui.Meter(m.bar(group.Totals), size(groups[0])),
			ui.Label(share(group.CachedInput, group.Input)).Color(ui.Muted), ui.Label(words.Short(group.TotalTokens)).Color(ui.Muted),
			ui.Label(p.Paid(group.Cost)), ui.Label(onPlan).Color(ui.Muted)))
	}
	if rest := len(groups) - maxGroups; rest > 0 {
		lines = append(lines, ui.Note(p.T("The export has %s more.", p.Number(rest))))
	}
	return lines
}
