package settings

import (
	"cmp"
	"path"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/ui"
	"opencodex/settings/words"
)

type agentsPage struct {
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

func (w *Window) agentsView() ui.Node {
	top := heading(w.T("Agents"), w.T("Who handed work to whom, and what each one really ran on."),
		ui.If(w.runningAgents > 0, ui.Row(7, ui.Dot(ui.Accent), ui.Label(w.N(w.runningAgents, "%s sub-agent running", "%s sub-agents running")))))
	body := w.agents.trees.pending(w)
	if rows := w.agents.rows(w.agents.folded); body == nil && len(rows) == 0 {
		body = emptyState(ui.Tree, w.T("No threads yet"), w.T("Start a Codex thread and ask it to use sub-agents. They appear here as they work."), nil)
	} else if body == nil {
		titles := agentColumns(columnTitle(w.T("Agent")), columnTitle(w.T("Effort")), columnTitle(w.T("State")), columnTitle(w.T("Tokens")))
		body = table(ui.Pad(cardPadX, 0, titles), w.kit.List("agents", len(rows), 48, func(i int) ui.Node {
			return ui.Column(0, ui.If(i > 0 && rows[i].more == nil, ui.Rule()), ui.Grow(w.agentLine(rows[i])))
		}))
	}
	return fixedPage(top, w.limitBanners(w.s.Limited), ui.Grow(body))
}

// limitBanners offers to let the newest of the trees continue. Older ones take their places.
func (w *Window) limitBanners(trees []api.Agent) ui.Node {
	var banners []ui.Node
	for _, tree := range trees[:min(len(trees), 2)] {
		headline, detail := w.Limit(tree)
		banners = append(banners, banner(api.Warning, headline, detail, w.continueButton("continue/", tree)))
	}
	return ui.Column(8, banners...)
}

func (w *Window) continueButton(prefix string, tree api.Agent) ui.Node {
	return w.kit.Button(prefix+tree.ThreadID, ui.Plain, ui.NoGlyph, w.T("Let it continue"), func() {
		w.saveSaying(w.T("The limits no longer apply to that tree."), state.Continue(tree.ThreadID))
	})
}

func agentColumns(name, effort, status, tokens ui.Node) ui.Node {
	return ui.Row(10, ui.Grow(name), ui.Width(104, effort), ui.Width(92, status), ui.Width(84, ui.Right(tokens)))
}

func (w *Window) agentName(row agentRow) string {
	if row.more == nil {
		return w.T("Thread from %s", moment(row.StartedAt, "15:04"))
	}
	return path.Base(cmp.Or(row.Name, w.T("Sub-agent")))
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

func (w *Window) agentState(s api.AgentState) (text string, ink, tint ui.Color) {
	switch s {
	case api.Running:
		return w.T("Running"), ui.Link, ui.AccentTint
	case api.Failed:
		return w.T("Failed"), ui.Bad, ui.BadTint
	case api.Limited:
		return w.T("Limited"), ui.Caution, ui.CautionTint
	default:
		return w.T("Finished"), ui.Muted, ui.Well
	}
}

func (w *Window) agentLine(row agentRow) ui.Node {
	id, folded := row.ThreadID, w.agents.folded[row.ThreadID]
	fold := ui.Center(ui.Box{W: 6, H: 6, Radius: 3, Fill: ui.Outline})
	if len(row.Children) > 0 {
		fold = ui.Center(w.kit.IconButton("agent/"+id+"/fold", ui.Choose(folded, ui.Forward, ui.Down), func() { w.agents.folded[id] = !folded }))
	}
	name := ui.Label(w.agentName(row))
	if row.more == nil {
		name.Bold()
	}
	about := ui.Column(0,
		ui.Row(6, ui.Shrink(name), ui.If(row.more == nil && row.Surface != "" && row.Surface != "none", surfaceBadge(row.Surface)),
			ui.If(row.Inherited, ui.Badge(w.T("parent’s model"), ui.Caution, ui.CautionTint))),
		ui.Label(became(row.Model, row.ServedModel)).Small().Color(ui.Muted))
	tokens := ui.Column(0, ui.Right(ui.Label(words.Short(row.InputTokens+row.OutputTokens))),
		ui.If(len(row.Children) > 0, ui.Right(ui.Label(w.T("%s in all", words.Short(row.TotalTokens))).Size(11).Color(ui.Muted))))
	line := ui.Pad(6, 0, agentColumns(about, ui.Label(became(row.RequestedEffort, row.SentEffort)).Small(), ui.Left(ui.Badge(w.agentState(row.State))), tokens))
	details := w.kit.Pressable("agent/"+id, func(hovered bool) ui.Node { return ui.Lit(hovered, line) }, func() { w.showAgent(row) })
	return ui.Columns(0, ui.Box{W: 8}, ui.Branches(row.more), ui.Width(28, fold), ui.Grow(ui.Pad(0, 3, details)), ui.Box{W: cardPadX - 6})
}

func (w *Window) showAgent(row agentRow) {
	w.show(&dialog{title: w.agentName(row), width: 560, body: func() ui.Node {
		for _, current := range w.agents.rows(nil) {
			if current.ThreadID == row.ThreadID {
				row = current
			}
		}
		status, _, _ := w.agentState(row.State)
		var held ui.Node
		if headline, detail := w.Limit(*row.Agent); state.Held(*row.Agent) {
			held = banner(api.Warning, headline, detail, w.continueButton("dialog/continue/", *row.Agent))
		}
		inherited := ui.If(row.Inherited, banner(api.Warning, w.T("It ran on its parent’s model, although %s was preferred.", row.PreferredModel), "", nil))
		return ui.Column(14, held, inherited, ui.Column(7,
			fact(w.T("State"), joined(status, string(row.Error))), fact(w.T("Tools"), row.Surface),
			fact(w.T("Model asked for"), row.Model), fact(w.T("Answered by"), row.ServedModel),
			fact(w.T("Effort"), became(row.RequestedEffort, row.SentEffort)), fact(w.T("Requests"), w.Number(row.Requests)),
			w.tokenFacts(api.Tokens{InputTokens: row.InputTokens, CachedInputTokens: row.CachedInputTokens, OutputTokens: row.OutputTokens}),
			ui.If(len(row.Children) > 0, fact(w.T("With its sub-agents"), w.Number(row.TotalTokens))), fact(w.T("Thread"), row.ThreadID)))
	}})
}

func (w *Window) tokenFacts(tokens api.Tokens) ui.Node {
	return ui.Column(7,
		fact(w.T("Input tokens"), w.T("%[1]s, of which %[2]s cached", w.Number(tokens.InputTokens), w.Number(tokens.CachedInputTokens))),
		fact(w.T("Output tokens"), w.Number(tokens.OutputTokens)))
}
