package settings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type activityPage struct {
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

func (w *Window) loadActivity() {
	page := &w.activity
	period, query := page.period, page.filter
	if query.Limit = logRows; page.tab == "log" {
		page.log.load(w, func(ctx context.Context) (api.Logs, error) { return w.client.Logs(ctx, query) })
	} else {
		page.usage.load(w, func(ctx context.Context) (api.Usage, error) { return w.client.Usage(ctx, period) })
	}
}

// reloading returns a setter of the variable that also reloads the page.
func (w *Window) reloading(variable *string) func(string) {
	return func(value string) { *variable = value; w.loadActivity() }
}

func (w *Window) activityView() ui.Node {
	page := &w.activity
	tabs := []ui.Option{{Value: "usage", Label: w.T("Usage")}, {Value: "log", Label: w.T("Requests")}}
	top := heading(w.T("Activity"), w.T("Only counts and timings are kept, never what was said."), w.kit.Segments("activity", false, tabs, page.tab, w.reloading(&page.tab)))
	if page.tab == "log" {
		return fixedPage(top, w.logFilters(), ui.Grow(w.logTable()))
	}
	if pending := page.usage.pending(w); pending != nil {
		return fixedPage(top, ui.Grow(pending))
	}
	return w.scrollingPage(top, w.usageTotals(page.usage.value.Summary), w.usageByDay(page.usage.value), w.usageByModel(page.usage.value))
}

func share(part, whole int) string {
	if whole == 0 {
		return "—"
	}
	return fmt.Sprintf("%.0f%%", 100*float64(part)/float64(whole))
}

func (w *Window) usageTotals(t api.Totals) ui.Node {
	figure := func(name, value string) ui.Node {
		return ui.Grow(panel(ui.Pad(14, 10, ui.Column(0, ui.Label(name).Small().Color(ui.Muted), ui.Label(value).Size(20).Bold()))))
	}
	return ui.Columns(10, figure(w.T("Tokens"), words.Short(t.TotalTokens)), figure(w.T("By sub-agents"), share(t.ChildTokens, t.TotalTokens)),
		figure(w.T("Cached input"), share(t.CachedInputTokens, t.InputTokens)), figure(w.T("Requests"), w.Number(t.Requests)))
}

func (w *Window) usageByDay(usage api.Usage) ui.Node {
	page := &w.activity
	chart := ui.Chart{Format: words.Short, Selected: slices.IndexFunc(usage.Days, func(day api.UsageDay) bool { return day.Date == page.day })}
	chart.Select = func(i int) {
		if page.day = ""; i >= 0 {
			page.day = usage.Days[i].Date
		}
	}
	for _, day := range usage.Days {
		date, _ := time.Parse(time.DateOnly, day.Date) // the service writes it so
		chart.Bars = append(chart.Bars, ui.Bar{Label: w.monthAndDay(date), First: day.ParentTokens, Second: day.ChildTokens})
	}
	key := func(color ui.Color, name string) ui.Node { return ui.Row(6, ui.Dot(color), ui.Note(name)) }
	periods := []ui.Option{{Value: "7d", Label: w.T("7 days")}, {Value: "30d", Label: w.T("30 days")}, {Value: "all", Label: w.T("All")}}
	return card(ui.Column(10,
		ui.Row(14, ui.Label(w.T("Tokens per day")).Bold(), key(ui.Accent, w.T("Parents")), key(ui.Second, w.T("Sub-agents")), ui.Spacer(),
			w.kit.Segments("period", false, periods, page.period, w.reloading(&page.period))),
		w.kit.Chart("chart", chart)))
}

func (w *Window) usageByModel(usage api.Usage) ui.Node {
	models, title := usage.Models, w.T("Tokens per model")
	for _, day := range usage.Days {
		if day.Date == w.activity.day {
			models, title = day.Models, joined(title, day.Date)
		}
	}
	most := 0
	for _, m := range models {
		most = max(most, m.TotalTokens)
	}
	lines := []ui.Node{ui.Label(title).Bold(), ui.If(len(models) == 0, ui.Paragraph(w.T("No tokens were spent in this time.")).Color(ui.Muted))}
	for _, m := range models {
		lines = append(lines, ui.Row(12, ui.Width(230, ui.Label(cmp.Or(m.Model, m.Provider, "—"))),
			ui.Grow(ui.Meter(ui.Bar{First: m.ParentTokens, Second: m.ChildTokens}, most)), ui.Width(52, ui.Right(ui.Label(words.Short(m.TotalTokens))))))
	}
	return card(ui.Column(9, lines...))
}

func (w *Window) logFilters() ui.Node {
	page := &w.activity
	providers := ui.Picker{Options: []ui.Option{{Label: w.T("All providers")}}, Value: page.filter.Provider, Set: w.reloading(&page.filter.Provider)}
	for _, p := range w.s.Providers {
		providers.Options = append(providers.Options, ui.Option{Value: p.Name, Label: p.Name})
	}
	results := ui.Picker{Value: page.filter.Status, Set: w.reloading(&page.filter.Status), Options: []ui.Option{
		{Label: w.T("Any result")}, {Value: "2xx", Label: w.T("Succeeded"), Detail: "2xx"},
		{Value: "4xx", Label: w.T("Refused"), Detail: "4xx"}, {Value: "5xx", Label: w.T("Failed"), Detail: "5xx"},
	}}
	log := page.log.value
	count := w.N(log.Total, "%s request", "%s requests")
	if log.Total > len(log.Logs) {
		count = w.T("The newest %[1]s of %[2]s", w.Number(len(log.Logs)), w.Number(log.Total))
	}
	return ui.Row(8, ui.Width(pickerWidth, w.kit.Select("log/provider", w.T("All providers"), providers)),
		ui.Width(pickerWidth, w.kit.Select("log/status", w.T("Any result"), results)), ui.Grow(ui.Right(ui.Note(count))))
}

func logColumns(when, model, effort, status, took, tokens ui.Node) ui.Node {
	return ui.Row(10, ui.Width(96, when), ui.Grow(model), ui.Width(56, effort), ui.Width(44, status), ui.Width(62, ui.Right(took)), ui.Width(56, ui.Right(tokens)))
}

func (w *Window) monthAndDay(date time.Time) string {
	return w.T("%[1]d/%[2]d", int(date.Month()), date.Day())
}

func (w *Window) duration(millis int64) string {
	if millis < 1000 {
		return w.T("%d ms", millis)
	}
	return w.T("%.1f s", float64(millis)/1000)
}

func (w *Window) logTable() ui.Node {
	if pending := w.activity.log.pending(w); pending != nil {
		return pending
	}
	rows := w.activity.log.value.Logs
	if len(rows) == 0 {
		return emptyState(ui.Bars, w.T("No requests"), w.T("Each request that Codex makes through opencodex is listed here."), nil)
	}
	titles := logColumns(columnTitle(w.T("Time")), columnTitle(w.T("Model")), columnTitle(w.T("Effort")), columnTitle(w.T("Result")), columnTitle(w.T("Took")), columnTitle(w.T("Tokens")))
	return table(ui.Pad(cardPadX, 0, titles), w.kit.List("log", len(rows), 32, func(i int) ui.Node {
		row := rows[len(rows)-1-i]
		small := func(text string) ui.Node { return ui.Label(text).Small() }
		when := moment(row.Timestamp, time.TimeOnly)
		if at := time.UnixMilli(row.Timestamp); len(when) > len(time.TimeOnly) {
			when = w.monthAndDay(at) + at.Format(" 15:04")
		}
		model := ui.Row(6, ui.Shrink(small(cmp.Or(row.Model, row.RequestedModel))), ui.If(row.Child, ui.Badge(w.T("Sub-agent"), ui.Muted, ui.Well)))
		_, ink, tint := severityLook(ui.Choose(row.Status < 400 && row.ErrorCode == "", passed, api.Failure))
		line := ui.Pad(cardPadX-6, 0, logColumns(small(when), model, small(cmp.Or(row.EffectiveEffort, "—")),
			ui.Left(ui.Badge(strconv.Itoa(row.Status), ink, tint)), small(w.duration(row.DurationMs)), small(words.Short(row.TotalTokens))))
		return ui.Pad(6, 1, w.kit.Pressable("request/"+strconv.FormatInt(row.Sequence, 10), func(hovered bool) ui.Node { return ui.Lit(hovered, line) }, func() { w.showRequest(row) }))
	}))
}

func (w *Window) showRequest(row api.LogRow) {
	w.show(&dialog{title: w.T("Request from %s", moment(row.Timestamp, time.TimeOnly)), width: 560, body: func() ui.Node {
		facts := []ui.Node{fact(w.T("Result"), joined(strconv.Itoa(row.Status), row.ErrorCode)), fact(w.T("Model asked for"), row.RequestedModel)}
		for _, attempt := range row.Attempts {
			facts = append(facts, fact(w.T("Tried first"), joined(attempt.Model, strconv.Itoa(attempt.Status), attempt.ErrorCode)))
		}
		return ui.Column(7, append(facts,
			fact(w.T("Answered by"), row.Model), fact(w.T("Effort"), became(row.ChosenEffort(), row.EffectiveEffort)),
			ui.If(row.FirstOutputMs > 0, fact(w.T("First output after"), w.duration(row.FirstOutputMs))), fact(w.T("Took"), w.duration(row.DurationMs)),
			ui.If(row.UsageStatus != "unreported", w.tokenFacts(row.Usage)),
			ui.If(row.UsageStatus == "estimated", ui.Note(w.T("The provider gave no counts, so these are estimates."))),
			fact(w.T("Thread"), row.ThreadID))...)
	}})
}
