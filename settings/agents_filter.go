package settings

import (
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// What a filter may be limited to.
const (
	onlyDelegating = "delegating"
	onlyRunning    = "running"
	onlyFailed     = "failed"
)

type agentFilter struct{ query, only string }

type agentRow struct {
	*api.Agent
	// more says, for each level down to the agent's own, whether a sibling is still to come.
	more []bool
}

func (r agentRow) isRoot() bool { return r.more == nil }

func wentWrong(state api.AgentState) bool {
	return state == api.Failed || state == api.Limited || state == api.Interrupted
}

func (f agentFilter) matches(a *api.Agent) bool {
	if f.only == onlyRunning && a.State != api.Running || f.only == onlyFailed && !wentWrong(a.State) {
		return false
	}
	return f.query == "" || ui.Matches(f.query, strings.Join([]string{a.Called(), a.Project, a.Role, a.Model, a.ServedModel, a.ThreadID}, " "))
}

// leadsToMatch also keeps an agent that only has a match below it, so that the match has its place.
func (f agentFilter) leadsToMatch(a *api.Agent) bool {
	return f.matches(a) || slices.ContainsFunc(a.Children, func(child api.Agent) bool { return f.leadsToMatch(&child) })
}

// rows lists the agents in the order that they are shown. A search looks inside folded trees too.
func (f agentFilter) rows(trees []api.Agent, folded map[string]bool) (rows []agentRow) {
	if f.query != "" {
		folded = nil
	}
	for i := range trees {
		root := &trees[i]
		if f.leadsToMatch(root) && (f.only != onlyDelegating || len(root.Children) > 0) {
			rows = f.flatten(rows, agentRow{root, nil}, folded)
		}
	}
	return rows
}

func (f agentFilter) flatten(rows []agentRow, row agentRow, folded map[string]bool) []agentRow {
	rows = append(rows, row)
	if folded[row.ThreadID] {
		return rows
	}
	if f.matches(row.Agent) {
		f.query = "" // who searches for a parent wants its children too
	}
	var shown []*api.Agent
	for i := range row.Children {
		if f.leadsToMatch(&row.Children[i]) {
			shown = append(shown, &row.Children[i])
		}
	}
	for i, child := range shown {
		rows = f.flatten(rows, agentRow{child, append(slices.Clip(row.more), i < len(shown)-1)}, folded)
	}
	return rows
}

// descendants counts the agents below one.
type descendants struct{ all, running, failed int }

func (d *descendants) count(children []api.Agent) {
	for _, child := range children {
		d.all++
		if child.State == api.Running {
			d.running++
		}
		if wentWrong(child.State) {
			d.failed++
		}
		d.count(child.Children)
	}
}
