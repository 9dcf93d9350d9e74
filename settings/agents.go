package settings

import (
	"cmp"
	"path"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type agentsPage struct {
	*screen
	trees resource[api.Agents]
	// folded has the threads whose children are put away.
	folded map[string]bool
}

type agentRow struct {
	*api.Agent
	// more says, for each level down to the agent's own, whether a sibling is still to come.
	more []bool
}

// flatten lists the agents in the order that they are shown.
func flatten(rows []agentRow, agent *api.Agent, more []bool, folded map[string]bool) []agentRow {
	rows = append(rows, agentRow{agent, more})
	if !folded[agent.ThreadID] {
		for i := range agent.Children {
			rows = flatten(rows, &agent.Children[i], append(slices.Clip(more), i < len(agent.Children)-1), folded)
		}
	}
	return rows
}

func (p *agentsPage) rows(folded map[string]bool) (rows []agentRow) {
	for i := range p.trees.value.Trees {
		rows = flatten(rows, &p.trees.value.Trees[i], nil, folded)
	}
	return rows
}

func (p *agentsPage) load() { p.trees.load(p.screen, p.client.Agents) }

func (p *agentsPage) title() string { return p.T("Agents") }

func (p *agentsPage) view() ui.Node {
	top := heading(p.title(), p.T("Who handed work to whom, and what each one really ran on."),
		ui.If(p.runningAgents > 0, ui.Row(7, ui.Dot(ui.Accent), ui.Label(p.N(p.runningAgents, "%s sub-agent running", "%s sub-agents running")))))
	body := p.trees.pending(p.screen)
	if rows := p.rows(p.folded); body == nil && len(rows) == 0 {
		body = emptyState(
			ui.Tree,
			p.T("No threads yet"),
			p.T("Start a Codex thread and ask it to use sub-agents. They appear here as they work."),
			nil,
		)
	} else if body == nil {
		titles := agentColumns(columnTitle(p.T("Agent")), columnTitle(p.T("Effort")), columnTitle(p.T("State")), columnTitle(p.T("Tokens")))
		body = table(ui.Pad(cardPadX, 0, titles), p.kit.List("agents", len(rows), 48, func(i int) ui.Node {
			return ui.Column(0, ui.If(i > 0 && rows[i].more == nil, ui.Rule()), ui.Grow(p.agentLine(rows[i])))
		}))
	}
	return fixedPage(top, p.limitBanners(p.state.Limited), ui.Grow(body))
}

func agentColumns(name, effort, status, tokens ui.Node) ui.Node {
	return ui.Row(10, ui.Grow(name), ui.Width(104, effort), ui.Width(92, status), ui.Width(84, ui.Right(tokens)))
}

func (p *agentsPage) agentName(row agentRow) string {
	if row.more == nil {
		return p.T("Thread from %s", moment(row.StartedAt, "15:04"))
	}
	return path.Base(cmp.Or(row.Name, p.T("Sub-agent")))
}

// moment writes a time of day in the layout, after its date unless that is today.
func moment(millis int64, layout string) string {
	when := time.UnixMilli(millis)
	if date := when.Format(time.DateOnly); date != time.Now().Format(time.DateOnly) {
		return date + " " + when.Format(layout)
	}
	return when.Format(layout)
}

// became shows what was asked for, and what it turned into if that differs.
func became(asked, got string) string {
	if asked == "" || got == "" || asked == got {
		return cmp.Or(got, asked, "—")
	}
	return asked + " › " + got
}

func (p *agentsPage) agentState(s api.AgentState) (text string, ink, tint ui.Color) {
	switch s {
	case api.Running:
		return p.T("Running"), ui.Link, ui.AccentTint
	case api.Failed:
		return p.T("Failed"), ui.Bad, ui.BadTint
	case api.Limited:
		return p.T("Limited"), ui.Caution, ui.CautionTint
	default:
		return p.T("Finished"), ui.Muted, ui.Well
	}
}

func (p *agentsPage) agentLine(row agentRow) ui.Node {
	id := row.ThreadID
	folded := p.folded[row.ThreadID]
	fold := ui.Center(ui.Box{W: 6, H: 6, Radius: 3, Fill: ui.Outline})
	if len(row.Children) > 0 {
		arrow := ui.Down
		if folded {
			arrow = ui.Forward
		}
		fold = ui.Center(p.kit.IconButton("agent/"+id+"/fold", arrow, func() { p.folded[id] = !folded }))
	}
	name := ui.Label(p.agentName(row))
	if row.more == nil {
		name.Bold()
	}
	about := ui.Column(0,
		ui.Row(6, ui.Shrink(name), ui.If(row.more == nil && row.Surface != "" && row.Surface != "none", surfaceBadge(row.Surface)),
			ui.If(row.Inherited, ui.Badge(p.T("parent’s model"), ui.Caution, ui.CautionTint))),
		ui.Label(joined(became(row.Model, row.ServedModel), p.errandsDone(row.Agent))).Small().Color(ui.Muted))
	tokens := ui.Column(0, ui.Right(ui.Label(words.Short(row.Input+row.Output))),
		ui.If(len(row.Children) > 0, ui.Right(ui.Label(p.T("%s in all", words.Short(row.TotalTokens))).Size(11).Color(ui.Muted))))
	line := ui.Pad(
		6,
		0,
		agentColumns(about, ui.Label(became(row.RequestedEffort, row.SentEffort)).Small(), ui.Left(ui.Badge(p.agentState(row.State))), tokens),
	)
	details := p.kit.Pressable("agent/"+id, func(hovered bool) ui.Node { return ui.Lit(hovered, line) }, func() { p.showAgent(row) })
	return ui.Columns(0, ui.Box{W: 8}, ui.Branches(row.more), ui.Width(28, fold), ui.Grow(ui.Pad(0, 3, details)), ui.Box{W: cardPadX - 6})
}

func (p *agentsPage) showAgent(row agentRow) {
	p.show(&dialog{title: p.agentName(row), width: 560, body: func() ui.Node {
		for _, current := range p.rows(nil) {
			if current.ThreadID == row.ThreadID {
				row = current
			}
		}
		status, _, _ := p.agentState(row.State)
		var held ui.Node
		if headline, detail := p.Limit(*row.Agent); row.Held() {
			held = banner(api.Warning, headline, detail, p.continueButton("dialog/continue/", *row.Agent))
		}
		inherited := ui.If(
			row.Inherited,
			banner(api.Warning, p.T("It ran on its parent’s model, although %s was preferred.", row.PreferredModel), "", nil),
		)
		return ui.Column(14, held, inherited, ui.Column(7,
			fact(p.T("State"), joined(status, string(row.Error))), fact(p.T("Tools"), row.Surface),
			fact(p.T("Model asked for"), row.Model), fact(p.T("Answered by"), row.ServedModel),
			fact(p.T("Effort"), became(row.RequestedEffort, row.SentEffort)), fact(p.T("Requests"), p.Number(row.Requests)),
			p.tokenFacts(row.Usage),
			ui.If(len(row.Children) > 0, fact(p.T("With its sub-agents"), p.Number(row.TotalTokens))), fact(p.T("Thread"), row.ThreadID)))
	}})
}
