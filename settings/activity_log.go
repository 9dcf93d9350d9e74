package settings

import (
	"cmp"
	"strconv"
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

func (p *activityPage) logFilters() ui.Node {
	providers := ui.Picker{Options: []ui.Option{{Label: p.T("All providers")}}, Value: p.filter.Provider, Set: p.reloading(&p.filter.Provider)}
	for _, provider := range p.state.Providers {
		providers.Options = append(providers.Options, ui.Option{Value: provider.Name, Label: provider.Name})
	}
	results := ui.Picker{Value: p.filter.Status, Set: p.reloading(&p.filter.Status), Options: []ui.Option{
		{Label: p.T("Any result")}, {Value: "2xx", Label: p.T("Succeeded"), Detail: "2xx"},
		{Value: "4xx", Label: p.T("Refused"), Detail: "4xx"}, {Value: "5xx", Label: p.T("Failed"), Detail: "5xx"},
	}}
	log := p.log.value
	count := p.N(log.Total, "%s request", "%s requests")
	if log.Total > len(log.Logs) {
		count = p.T("The newest %[1]s of %[2]s", p.Number(len(log.Logs)), p.Number(log.Total))
	}
	return ui.Row(8, ui.Width(pickerWidth, p.kit.Select("log/provider", p.T("All providers"), providers)),
		ui.Width(pickerWidth, p.kit.Select("log/status", p.T("Any result"), results)), ui.Grow(ui.Right(ui.Note(count))))
}

func logColumns(when, model, effort, status, took, tokens ui.Node) ui.Node {
	return ui.Row(
		10,
		ui.Width(96, when),
		ui.Grow(model),
		ui.Width(56, effort),
		ui.Width(44, status),
		ui.Width(62, ui.Right(took)),
		ui.Width(56, ui.Right(tokens)),
	)
}

func (p *activityPage) monthAndDay(date time.Time) string {
	return p.T("%[1]d/%[2]d", int(date.Month()), date.Day())
}

func (p *activityPage) duration(millis int64) string {
	if millis < 1000 {
		return p.T("%d ms", millis)
	}
	return p.T("%.1f s", float64(millis)/1000)
}

func (p *activityPage) logTable() ui.Node {
	if pending := p.log.pending(p.screen); pending != nil {
		return pending
	}
	rows := p.log.value.Logs
	if len(rows) == 0 {
		return emptyState(ui.Bars, p.T("No requests"), p.T("Each request that Codex makes through opencodex is listed here."), nil)
	}
	titles := logColumns(
		columnTitle(p.T("Time")),
		columnTitle(p.T("Model")),
		columnTitle(p.T("Effort")),
		columnTitle(p.T("Result")),
		columnTitle(p.T("Took")),
		columnTitle(p.T("Tokens")),
	)
	return table(ui.Pad(cardPadX, 0, titles), p.kit.List("log", len(rows), 32, func(i int) ui.Node {
		row := rows[len(rows)-1-i]
		small := func(text string) ui.Node { return ui.Label(text).Small() }
		when := moment(row.Timestamp, time.TimeOnly)
		if at := time.UnixMilli(row.Timestamp); len(when) > len(time.TimeOnly) {
			when = p.monthAndDay(at) + at.Format(" 15:04")
		}
		model := ui.Row(
			6,
			ui.Shrink(small(cmp.Or(row.Model, row.RequestedModel))),
			ui.If(row.Child, ui.Badge(p.T("Sub-agent"), ui.Muted, ui.Well)),
			p.errandBadge(row.Purpose),
		)
		severity := api.Failure
		if row.Status < 400 && row.ErrorCode == "" {
			severity = passed
		}
		_, ink, tint := severityLook(severity)
		line := ui.Pad(cardPadX-6, 0, logColumns(small(when), model, small(cmp.Or(row.EffectiveEffort, "—")),
			ui.Left(ui.Badge(strconv.Itoa(row.Status), ink, tint)), small(p.duration(row.DurationMs)), small(words.Short(row.TotalTokens))))
		return ui.Pad(
			6,
			1,
			p.kit.Pressable(
				"request/"+strconv.FormatInt(row.Sequence, 10),
				func(hovered bool) ui.Node { return ui.Lit(hovered, line) },
				func() { p.showRequest(row) },
			),
		)
	}))
}

func (p *activityPage) showRequest(row api.LogRow) {
	p.show(&dialog{title: p.T("Request from %s", moment(row.Timestamp, time.TimeOnly)), width: 560, body: func() ui.Node {
		facts := []ui.Node{fact(p.T("Result"), joined(strconv.Itoa(row.Status), row.ErrorCode)), fact(p.T("Model asked for"), row.RequestedModel)}
		for _, attempt := range row.Attempts {
			facts = append(facts, fact(p.T("Tried first"), joined(attempt.Model, strconv.Itoa(attempt.Status), attempt.ErrorCode)))
		}
		return ui.Column(7, append(
			facts,
			fact(p.T("Answered by"), row.Model),
			fact(p.T("Effort"), became(row.ChosenEffort, row.EffectiveEffort)),
			ui.If(
				row.FirstOutputMs > 0,
				fact(p.T("First output after"), p.duration(row.FirstOutputMs)),
			),
			fact(p.T("Took"), p.duration(row.DurationMs)),
			ui.If(row.UsageStatus != "unreported", p.tokenFacts(row.Usage)),
			ui.If(row.UsageStatus == "estimated", ui.Note(p.T("The provider gave no counts, so these are estimates."))),
			fact(p.T("Thread"), row.ThreadID),
		)...)
	}})
}
