package settings

import (
	"cmp"
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

// longStep is when a running agent's row begins to say how long its request or tool call has taken.
const longStep = time.Minute

type agentCells struct{ name, effort, state, took, cost ui.Node }

func (p *agentsPage) columns(c agentCells) ui.Node {
	return ui.Row(10,
		ui.Grow(c.name),
		ui.If(!p.kit.Narrow, ui.Width(96, c.effort)),
		ui.Width(100, c.state),
		ui.Width(64, ui.Right(c.took)),
		ui.Width(84, ui.Right(c.cost)),
	)
}

func (p *agentsPage) agentName(row agentRow) string {
	if row.isRoot() {
		return cmp.Or(row.Title, p.T("Thread from %s", moment(row.StartedAt, "15:04")))
	}
	return cmp.Or(row.Called(), p.T("Sub-agent"))
}

func (p *agentsPage) agentState(s api.AgentState) (text string, ink, tint ui.Color) {
	switch s {
	case api.Running:
		return p.T("Running"), ui.Link, ui.AccentTint
	case api.Failed:
		return p.T("Failed"), ui.Bad, ui.BadTint
	case api.Limited:
		return p.T("Limited"), ui.Caution, ui.CautionTint
	case api.Interrupted:
		return p.T("Interrupted"), ui.Caution, ui.CautionTint
	case api.AgentStopped:
		return p.T("Stopped"), ui.Caution, ui.CautionTint
	default:
		return p.T("Finished"), ui.Muted, ui.Well
	}
}

// elapsed is the time from the first request to the last, or to now.
func (p *agentsPage) elapsed(a *api.Agent) string {
	end := time.UnixMilli(a.UpdatedAt)
	if a.State == api.Running {
		end = time.Now()
		p.tick()
	}
	return p.span(end.Sub(time.UnixMilli(a.StartedAt)))
}

func (p *agentsPage) agentLine(row agentRow) ui.Node {
	id := row.ThreadID
	folded := p.folded[id] && p.filter.query == ""
	fold := ui.Center(ui.Box{W: 6, H: 6, Radius: 3, Fill: ui.Outline})
	if len(row.Children) > 0 {
		arrow := ui.Down
		if folded {
			arrow = ui.Forward
		}
		fold = ui.Center(p.kit.IconButton("agent/"+id+"/fold", arrow, func() { p.folded[id] = !folded }))
	}
	cost := ui.Label(p.priceOf(api.Cost(row.Whole))).Small()
	tokens := ui.Label(words.Short(row.TotalTokens)).Size(11).Color(ui.Muted)
	line := ui.Pad(6, 0, p.columns(agentCells{
		name:   ui.Column(0, p.nameAndMarks(row), p.modelAndCounts(row)),
		effort: ui.Label(became(row.RequestedEffort, row.SentEffort)).Small(),
		state:  ui.Column(1, ui.Left(ui.Badge(p.agentState(row.State))), p.stepTime(row)),
		took:   ui.Label(p.elapsed(row.Agent)).Small(),
		cost:   ui.Column(0, ui.Right(cost), ui.Right(tokens)),
	}))
	details := p.kit.Pressable("agent/"+id, func(hovered bool) ui.Node { return ui.Lit(hovered, line) }, func() { p.showAgent(row) })
	return ui.Columns(0, ui.Box{W: 8}, ui.Branches(row.more), ui.Width(28, fold), ui.Grow(ui.Pad(0, 3, details)), ui.Box{W: cardPadX - 6})
}

func (p *agentsPage) nameAndMarks(row agentRow) ui.Node {
	name := ui.Label(p.agentName(row))
	tag := row.Role
	if row.isRoot() {
		name.Bold()
		tag = row.Project
	}
	return ui.Row(6,
		ui.Shrink(name),
		ui.If(tag != "", ui.Shrink(ui.Badge(tag, ui.Muted, ui.Well))),
		ui.If(row.isRoot() && row.Surface != "" && row.Surface != "none", surfaceBadge(row.Surface)),
		ui.If(row.Inherited, ui.Badge(p.T("parent’s model"), ui.Caution, ui.CautionTint)),
		ui.If(row.OffTeam && !row.Inherited, ui.Badge(p.T("off the team"), ui.Caution, ui.CautionTint)),
	)
}

func (p *agentsPage) modelAndCounts(row agentRow) ui.Node {
	var below descendants
	below.count(row.Children)
	count := func(n int, text string, ink ui.Color) ui.Node { return ui.If(n > 0, ui.Label(text).Small().Color(ink)) }
	return ui.Row(8,
		ui.Shrink(ui.Label(became(row.Model, row.ServedModel)).Small().Color(ui.Muted).KeepEnd()),
		ui.If(row.Searches+row.Descriptions > 0, ui.Shrink(ui.Label(p.errandsDone(row.Agent)).Small().Color(ui.Muted))),
		count(below.all, p.N(below.all, "%s sub-agent", "%s sub-agents"), ui.Muted),
		count(below.running, p.T("%d running", below.running), ui.Link),
		count(below.failed, p.T("%d failed", below.failed), ui.Bad),
	)
}

// stepTime shows up a child that hangs. A parent's step is long while it waits.
func (p *agentsPage) stepTime(row agentRow) ui.Node {
	step := time.Since(time.UnixMilli(row.UpdatedAt))
	if row.State != api.Running || step < longStep || len(row.Children) > 0 {
		return nil
	}
	return ui.Label(p.T("this step: %s", p.span(step))).Size(11).Color(ui.Caution)
}
