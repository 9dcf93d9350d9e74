package settings

import (
	"strconv"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/record"
	"opencodex/settings/ui"
)

func (p *activityPage) showRequest(row api.LogRow) {
	body := func() ui.Node {
		failed := row.Status != record.StatusAbandoned
		return ui.Column(14, ui.If(failed, p.failureReport(row.ErrorCode, row.Message)), p.requestFacts(row))
	}
	links := func() ui.Node {
		agent := p.kit.Button("dialog/agent", ui.Quiet, ui.NoGlyph, p.T("Agent"), func() { p.openAgent(row.ThreadID) })
		sameThread := func() { p.openRequests(api.LogQuery{ConversationID: row.ThreadID}) }
		thread := p.kit.Button("dialog/requests", ui.Quiet, ui.NoGlyph, p.T("This thread’s requests"), sameThread)
		return ui.Row(4, ui.If(row.ThreadID != "", agent), ui.If(row.ThreadID != "", thread), p.providerLink(row.Provider))
	}
	p.show(&dialog{title: p.T("Request from %s", moment(row.Timestamp, time.TimeOnly)), width: 600, body: body, aside: links})
}

func (p *activityPage) requestFacts(row api.LogRow) ui.Node {
	facts := []ui.Node{
		fact(p.T("Result"), joined(strconv.Itoa(row.Status), row.ErrorCode)),
		fact(p.T("Model asked for"), row.RequestedModel),
	}
	for _, attempt := range row.Attempts {
		facts = append(facts, fact(p.T("Tried first"), joined(attempt.Model, strconv.Itoa(attempt.Status), attempt.ErrorCode)))
	}
	counted := row.UsageStatus != "unreported"
	facts = append(facts,
		p.servedFact(row.Model, row.ErrorCode == ""),
		fact(p.T("Effort"), became(row.ChosenEffort, row.EffectiveEffort)),
		ui.If(row.FirstOutputMs > 0, fact(p.T("First output after"), p.duration(row.FirstOutputMs))),
		fact(p.T("Took"), p.duration(row.DurationMs)),
		ui.If(counted, p.tokenFacts(row.Usage)),
		ui.If(counted, p.costFact(row.Cost)),
		ui.If(row.UsageStatus == "estimated", ui.Note(p.T("The provider gave no counts, so these are estimates."))),
		p.threadFact(row.ThreadID),
	)
	return ui.Column(7, facts...)
}
