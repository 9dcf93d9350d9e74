package settings

import (
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

func (p *agentsPage) showAgent(row agentRow) {
	body := func() ui.Node {
		for _, current := range (agentFilter{}).rows(p.trees(), nil) {
			if current.ThreadID == row.ThreadID {
				row = current
			}
		}
		return ui.Column(14, p.agentNotices(row), p.agentFacts(row))
	}
	actions := func() ui.Node {
		requests := func() { p.openRequests(api.LogQuery{ConversationID: row.ThreadID}) }
		return ui.Row(4,
			p.steeringButton(row),
			p.kit.Button("dialog/requests", ui.Quiet, ui.NoGlyph, p.T("Requests"), requests),
			p.providerLink(row.Provider),
		)
	}
	p.show(&dialog{title: p.agentName(row), width: 600, body: body, aside: actions})
}

func (p *agentsPage) agentNotices(row agentRow) ui.Node {
	var held ui.Node
	if row.Held() {
		headline, detail := p.Limit(*row.Agent)
		held = banner(api.Warning, headline, detail, p.continueButton("dialog/continue/", *row.Agent))
	}
	warning := func(condition bool, text string) ui.Node { return ui.If(condition, banner(api.Warning, text, "", nil)) }
	return ui.Column(8,
		held,
		ui.If(row.State != api.AgentStopped, p.failureReport(string(row.Error), row.Message)),
		warning(row.State == api.Interrupted, p.T("Its work broke off before its last answer.")),
		warning(row.Inherited, p.T("It ran on its parent’s model, although %s was preferred.", row.PreferredModel)),
		ui.If(row.MovedTo != "", banner(api.Notice, p.T("The team’s policy moved it to %s.", row.MovedTo), "", nil)),
	)
}

func (p *agentsPage) agentFacts(row agentRow) ui.Node {
	state, _, _ := p.agentState(row.State)
	var whole, saving ui.Node
	if len(row.Children) > 0 {
		whole = fact(p.T("With its sub-agents"), joined(p.priceOf(api.Cost(row.Whole)), p.N(row.TotalTokens, "%s token", "%s tokens")))
	}
	if len(row.Children) > 0 && row.Saving != nil {
		saving = fact(p.Saving(*row.Saving))
	}
	return ui.Column(7,
		fact(p.T("State"), joined(state, p.elapsed(row.Agent))),
		fact(p.T("Last activity"), moment(row.UpdatedAt, time.TimeOnly)),
		fact(p.T("Project"), row.Project),
		fact(p.T("Role"), row.Role),
		fact(p.T("Tools"), row.Surface),
		fact(p.T("Model asked for"), row.Model),
		p.servedFact(row.ServedModel, row.Error == ""),
		fact(p.T("Effort"), became(row.RequestedEffort, row.SentEffort)),
		fact(p.T("Requests"), joined(p.Number(row.Requests), p.errandsDone(row.Agent))),
		p.tokenFacts(row.Usage),
		p.costFact(row.Cost),
		whole,
		saving,
		p.threadFact(row.ThreadID),
	)
}

func (p *agentsPage) steeringButton(row agentRow) ui.Node {
	var below descendants
	below.count(row.Children)
	stop := func() { p.saveSaying(p.T("Stopped"), api.StopAgent(row.ThreadID)) }
	switch {
	case row.Stopped:
		resume := func() { p.saveSaying(p.T("Its requests are served again."), api.ContinueTree(row.ThreadID)) }
		return p.kit.Button("dialog/resume", ui.Plain, ui.NoGlyph, p.T("Let it continue"), resume)
	case row.isRoot() && below.running > 0:
		return p.kit.Button("dialog/stop", ui.Danger, ui.NoGlyph, p.T("Stop its sub-agents"), stop)
	case !row.isRoot() && row.State == api.Running:
		return p.kit.Button("dialog/stop", ui.Danger, ui.NoGlyph, p.T("Stop this agent"), stop)
	}
	return nil
}
