package settings

import (
	"context"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

type agentsPage struct {
	*screen
	recent resource[api.Agents]
	// older has the trees that the user has asked for beyond those.
	older  resource[api.Agents]
	filter agentFilter
	// folded has the threads whose children are put away.
	folded map[string]bool
	// ticking means that a redraw is due, for the clocks of running agents.
	ticking bool
}

func (p *agentsPage) load() { p.recent.load(p.screen, p.client.Agents) }

func (p *agentsPage) title() string { return p.T("Agents") }

// trees has each one once, as it was last read.
func (p *agentsPage) trees() []api.Agent {
	trees := slices.Clone(p.recent.value.Trees)
	known := map[string]bool{}
	for _, root := range trees {
		known[root.ThreadID] = true
	}
	for _, root := range p.older.value.Trees {
		if !known[root.ThreadID] {
			known[root.ThreadID] = true
			trees = append(trees, root)
		}
	}
	return trees
}

func (p *agentsPage) loadOlder() {
	shown := p.trees()
	p.older.load(p.screen, func(ctx context.Context) (api.Agents, error) {
		page, err := p.client.OlderAgents(ctx, len(shown))
		page.Trees = append(shown, page.Trees...)
		return page, err
	})
}

func (p *agentsPage) view() ui.Node {
	running := ui.Row(7, ui.Dot(ui.Accent), ui.Label(p.N(p.runningAgents, "%s sub-agent running", "%s sub-agents running")))
	top := heading(p.title(), p.T("Who handed work to whom, and what each one really ran on."), ui.If(p.runningAgents > 0, running))
	if pending := p.recent.pending(p.screen); pending != nil {
		return widePage(top, ui.Grow(pending))
	}
	trees := p.trees()
	if len(trees) == 0 {
		invitation := p.T("Start a Codex thread and ask it to use sub-agents. They appear here as they work.")
		return widePage(top, ui.Grow(emptyState(ui.Tree, p.T("No threads yet"), invitation, nil)))
	}
	return widePage(top, p.limitBanners(p.state.Limited), p.filterBar(trees), ui.Grow(p.table(trees)), p.olderBar(len(trees)))
}

func (p *agentsPage) filterBar(trees []api.Agent) ui.Node {
	kinds := []ui.Option{
		{Value: "", Label: p.T("All")}, {Value: onlyDelegating, Label: p.T("With sub-agents")},
		{Value: onlyRunning, Label: p.T("Running")}, {Value: onlyFailed, Label: p.T("Failed")},
	}
	anyOpen := slices.ContainsFunc(trees, func(root api.Agent) bool { return len(root.Children) > 0 && !p.folded[root.ThreadID] })
	foldAll := func() {
		for _, root := range trees {
			p.folded[root.ThreadID] = anyOpen
		}
	}
	label := p.T("Unfold all")
	if anyOpen {
		label = p.T("Fold all")
	}
	return ui.Row(8,
		ui.Grow(p.kit.Bound("agents/search", ui.FieldStyle{Placeholder: p.T("Search")}, &p.filter.query)),
		p.kit.Segments("agents/only", false, kinds, p.filter.only, func(kind string) { p.filter.only = kind }),
		ui.If(!p.kit.Narrow, p.kit.Button("agents/fold", ui.Plain, ui.NoGlyph, label, foldAll)),
	)
}

func (p *agentsPage) table(trees []api.Agent) ui.Node {
	rows := p.filter.rows(trees, p.folded)
	if len(rows) == 0 {
		return emptyState(ui.Tree, p.T("No agent matches"), "", nil)
	}
	titles := p.columns(agentCells{
		name: columnTitle(p.T("Agent")), effort: columnTitle(p.T("Effort")), state: columnTitle(p.T("State")),
		took: columnTitle(p.T("Took")), cost: columnTitle(p.T("Cost")),
	})
	line := func(i int) ui.Node {
		return ui.Column(0, ui.If(i > 0 && rows[i].isRoot(), ui.Rule()), ui.Grow(p.agentLine(rows[i])))
	}
	return table(ui.Pad(cardPadX, 0, titles), p.kit.List("agents", len(rows), 48, line))
}

func (p *agentsPage) olderBar(shown int) ui.Node {
	more := p.recent.value.More
	if p.older.loaded && p.older.err == nil {
		more = p.older.value.More
	}
	if !more {
		return nil
	}
	button := p.kit.Button("agents/older", ui.Quiet, ui.NoGlyph, p.T("Show older"), ui.EnabledIf(!p.older.loading, p.loadOlder))
	count := ui.Note(p.N(shown, "The latest %s thread", "The latest %s threads"))
	return ui.Column(8, p.failure(p.older.err), ui.Center(ui.Row(8, count, button)))
}

// tick redraws in a second. Drawing a running agent asks for that again, so it ends with the last one.
func (p *agentsPage) tick() {
	if !p.ticking {
		p.ticking = true
		time.AfterFunc(time.Second, func() { p.onUI(func() { p.ticking = false }) })
	}
}
