package settings

import (
	"cmp"
	"strconv"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/record"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

// daysToChoose is as far back as the log goes.
const daysToChoose = 90

func (p *activityPage) logFilters() ui.Node {
	providers := []ui.Option{{Label: p.T("All providers")}}
	for _, provider := range p.state.Providers {
		providers = append(providers, ui.Option{Value: provider.Name, Label: provider.Name})
	}
	results := []ui.Option{{Label: p.T("Any result")}, {Value: "2xx", Label: p.T("Succeeded")}, {Value: api.AnyFailure, Label: p.T("Failed")}}
	days := []ui.Option{{Label: p.T("Any day")}}
	for back := range daysToChoose {
		date := time.Now().AddDate(0, 0, -back).Format(time.DateOnly)
		days = append(days, ui.Option{Value: date, Label: date})
	}
	choice := func(id string, options []ui.Option, value *string) ui.Node {
		return ui.Grow(p.kit.Select(id, options[0].Label, ui.Picker{Options: options, Value: *value, Set: p.reloading(value)}))
	}
	models := p.modelPicker(p.T("All models"), p.filter.Model, nil, p.reloading(&p.filter.Model))
	choices := ui.Row(8,
		choice("log/provider", providers, &p.filter.Provider),
		ui.Grow(p.kit.Select("log/model", p.T("All models"), models)),
		choice("log/status", results, &p.filter.Status),
		choice("log/day", days, &p.filter.Day),
	)
	return ui.Column(8, choices, ui.Row(8, p.threadFilter(), ui.Grow(ui.Right(ui.Note(p.logCount())))))
}

func (p *activityPage) threadFilter() ui.Node {
	setThread := p.reloading(&p.filter.ConversationID)
	return ui.Width(300, p.kit.Input("log/thread", ui.FieldStyle{Placeholder: p.T("A thread’s id")}, p.filter.ConversationID, setThread))
}

func (p *activityPage) logCount() string {
	log := p.log.value
	if log.Total > len(log.Logs) {
		return p.T("The newest %[1]s of %[2]s", p.Number(len(log.Logs)), p.Number(log.Total))
	}
	return p.N(log.Total, "%s request", "%s requests")
}

type logCells struct{ when, model, effort, result, took, tokens ui.Node }

func (p *activityPage) logColumns(c logCells) ui.Node {
	return ui.Row(10,
		ui.Width(84, c.when),
		ui.Grow(c.model),
		ui.If(!p.kit.Narrow, ui.Width(56, c.effort)),
		ui.Width(72, ui.Left(c.result)),
		ui.Width(62, ui.Right(c.took)),
		ui.Width(56, ui.Right(c.tokens)),
	)
}

func (p *activityPage) logTable() ui.Node {
	if pending := p.log.pending(p.screen); pending != nil {
		return pending
	}
	open := p.log.value.Open
	ended := p.log.value.Logs
	if len(open)+len(ended) == 0 {
		return emptyState(ui.Bars, p.T("No requests"), p.T("Each request that Codex makes through opencodex is listed here."), nil)
	}
	titles := p.logColumns(logCells{
		when: columnTitle(p.T("Time")), model: columnTitle(p.T("Model")), effort: columnTitle(p.T("Effort")),
		result: columnTitle(p.T("Result")), took: columnTitle(p.T("Took")), tokens: columnTitle(p.T("Tokens")),
	})
	newestFirst := func(i int) ui.Node {
		if i < len(open) {
			return p.openLine(open[len(open)-1-i])
		}
		return p.requestLine(ended[len(open)+len(ended)-1-i])
	}
	return table(ui.Pad(cardPadX, 0, titles), p.kit.List("log", len(open)+len(ended), 32, newestFirst))
}

func (p *activityPage) logTime(millis int64) ui.Node {
	when := moment(millis, time.TimeOnly)
	if at := time.UnixMilli(millis); len(when) > len(time.TimeOnly) {
		when = p.monthAndDay(at) + at.Format(" 15:04")
	}
	return ui.Label(when).Small()
}

func (p *activityPage) logModel(model string, child bool, marks ...ui.Node) ui.Node {
	return ui.Row(6,
		ui.Shrink(ui.Label(model).Small().KeepEnd()),
		ui.If(child, ui.Badge(p.T("Sub-agent"), ui.Muted, ui.Well)),
		ui.Row(6, marks...),
	)
}

func (p *activityPage) logLine(id string, cells logCells, press func()) ui.Node {
	line := ui.Pad(cardPadX-6, 0, p.logColumns(cells))
	return ui.Pad(6, 1, p.kit.Pressable(id, func(hovered bool) ui.Node { return ui.Lit(hovered, line) }, press))
}

func (p *activityPage) openLine(r api.OpenRequest) ui.Node {
	nothing := ui.Label("—").Small().Color(ui.Muted)
	cells := logCells{
		when: p.logTime(r.Timestamp), model: p.logModel(r.RequestedModel, r.Child),
		result: ui.Badge(p.T("Running"), ui.Link, ui.AccentTint), took: nothing, tokens: nothing,
	}
	return p.logLine("open/"+r.RequestID, cells, ui.EnabledIf(r.ThreadID != "", func() { p.openAgent(r.ThreadID) }))
}

func (p *activityPage) requestLine(row api.LogRow) ui.Node {
	severity := api.Failure
	switch {
	case row.Status == record.StatusAbandoned:
		severity = api.Warning
	case row.Status < 400 && row.ErrorCode == "":
		severity = passed
	}
	_, ink, tint := severityLook(severity)
	failedOver := ui.If(len(row.Attempts) > 0, ui.Badge(p.T("after a failure"), ui.Caution, ui.CautionTint))
	cells := logCells{
		when:   p.logTime(row.Timestamp),
		model:  p.logModel(cmp.Or(row.Model, row.RequestedModel), row.Child, p.errandBadge(row.Purpose), failedOver),
		effort: ui.Label(cmp.Or(row.EffectiveEffort, "—")).Small(),
		result: ui.Badge(strconv.Itoa(row.Status), ink, tint),
		took:   ui.Label(p.duration(row.DurationMs)).Small(),
		tokens: ui.Label(words.Short(row.TotalTokens)).Small(),
	}
	return p.logLine("request/"+strconv.FormatInt(row.Sequence, 10), cells, func() { p.showRequest(row) })
}

// failedRequests leads from the usage to the failures, or is nil if there are none.
func (p *activityPage) failedRequests(count int) ui.Node {
	if count == 0 {
		return nil
	}
	show := func() { p.openRequests(api.LogQuery{Status: api.AnyFailure}) }
	label := p.N(count, "%s request failed", "%s requests failed")
	return ui.Left(p.kit.Button("usage/failed", ui.Quiet, ui.Failed, label, show))
}
