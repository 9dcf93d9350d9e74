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
	return api.Agents{Trees: trees, Estimated: true}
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
	var show func(a *agent, depth int) (api.Agent, account)
	show = func(a *agent, depth int) (api.Agent, account) {
		shown[a] = true
		node := a.view(now)
		branch := account{tokens: a.spent.tokens.Total(), cost: a.spent.cost}
		for _, child := range children[a] {
			if !shown[child] && depth < maxDepth {
				below, used := show(child, depth+1)
				node.Children = append(node.Children, below)
				branch = branch.plus(used)
			}
		}
		branch.showOn(&node)
		return node, branch
	}
	root, _ := show(t.agents[t.root], 0)
	for _, a := range oldestFirst {
		if !shown[a] {
			stray, _ := show(a, 1)
			root.Children = append(root.Children, stray)
		}
	}
	t.total.showOn(&root)
	root.Saving = new(api.SavingOf(t.total.saving, t.total.tokens-root.Total()))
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
		Requests: a.spent.requests, Usage: a.spent.tokens, Searches: a.spent.searches, Descriptions: a.spent.descriptions,
		Cost: api.CostOf(a.spent.cost, a.spent.tokens.Total()), CacheMisses: a.cache.missing(),
		Project: a.project, OffTeam: a.offTeam, MovedTo: a.movedTo, Stopped: a.stopped,
		Inherited: a.passedOver != "" && a.movedTo == "", PreferredModel: a.passedOver,
		StartedAt: a.started, UpdatedAt: max(a.updated, a.started), Children: []api.Agent{},
	}
}
