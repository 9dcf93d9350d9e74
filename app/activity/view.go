package activity

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"opencodex/app/api"
)

// view puts the trees at work first, in an order that their requests do not change.
func (f *forest) view(now time.Time) api.Agents {
	atWork, atRest := splitByWork(f.byRecency(), now)
	slices.SortFunc(atWork, func(a, b *tree) int {
		return cmp.Or(cmp.Compare(b.agents[b.root].started, a.agents[a.root].started), cmp.Compare(b.root, a.root))
	})
	trees := []api.Agent{}
	for i, t := range append(atWork, atRest...) {
		if i < max(recentTrees, len(atWork)) {
			trees = append(trees, t.view(now))
		}
	}
	return api.Agents{Trees: trees}
}

// view shows every agent once. One whose parent is unknown, in a cycle or too
// deep hangs from the root.
func (t *tree) view(now time.Time) api.Agent {
	oldestFirst := slices.SortedFunc(maps.Values(t.agents), func(a, b *agent) int {
		return cmp.Or(cmp.Compare(a.started, b.started), cmp.Compare(a.thread, b.thread))
	})
	children := map[*agent][]*agent{}
	for _, a := range oldestFirst {
		parent := cmp.Or(t.agents[a.parent], t.agents[t.root])
		children[parent] = append(children[parent], a)
	}
	shown := make(map[*agent]bool, len(t.agents))
	var show func(a *agent, depth int) api.Agent
	show = func(a *agent, depth int) api.Agent {
		shown[a] = true
		node := a.view(now)
		for _, child := range children[a] {
			if !shown[child] && depth < maxDepth {
				below := show(child, depth+1)
				node.Children = append(node.Children, below)
				node.TotalTokens = node.TotalTokens + below.TotalTokens
			}
		}
		return node
	}
	root := show(t.agents[t.root], 0)
	for _, a := range oldestFirst {
		if !shown[a] {
			root.Children = append(root.Children, show(a, 1))
		}
	}
	root.TotalTokens = t.tokens
	root.LimitReached = t.limitReached
	root.LimitsLifted = t.lifted
	return root
}

func (a *agent) view(now time.Time) api.Agent {
	return api.Agent{
		ThreadID: a.thread, Name: a.name, Surface: a.surface,
		Model: a.model, ServedModel: a.servedModel, Provider: a.provider,
		RequestedEffort: a.requestedEffort, SentEffort: a.sentEffort,
		State: a.state(now), Error: api.Nullable(a.errorCode),
		Requests: a.spent.requests, Usage: a.spent.tokens,
		TotalTokens: a.spent.tokens.Total(),
		Project:     a.project, OffTeam: a.offTeam, MovedTo: a.movedTo, Stopped: a.stopped,
		Inherited: a.passedOver != "" && a.movedTo == "", PreferredModel: a.passedOver,
		StartedAt: a.started, UpdatedAt: max(a.updated, a.started), Children: []api.Agent{},
	}
}
