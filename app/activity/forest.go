package activity

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

const (
	// recentTrees are shown and kept in memory, as far as recentAgents allows.
	recentTrees  = 50
	recentAgents = 4000
	// maxLiveAgents is where even what is running or not yet stored is forgotten.
	maxLiveAgents = 2 * recentAgents
	// maxDepth keeps a chain of agents within what JSON readers will nest.
	maxDepth = 64
)

// treeRow is the part of a tree that is stored.
type treeRow struct {
	root string
	// updated is in milliseconds.
	updated int64
	// total includes the agents that memory has dropped.
	total        account
	limitReached string
	lifted       bool
}

type tree struct {
	treeRow
	// agents always has the root, even if only its children have been seen.
	agents map[string]*agent
	// stored is the part of total that the database is known to hold.
	stored account
	dirty  bool
	// restored means that what the database held has been merged in. stale
	// means that another process may have added to that since.
	restored, stale bool
	// inherited means that another process had children of it running.
	inherited bool
	// restoring is closed when requests need wait no longer for restored.
	restoring chan struct{}
	// askedForStops means that a child has waited once for restored, to learn of any stop.
	askedForStops bool
	// announced is the limit that the user has been told of.
	announced string
}

// clearLimit ends the notice of a limit, so that the user is told if it is reached again.
func (t *tree) clearLimit() {
	if t.limitReached != "" {
		t.limitReached = ""
		t.dirty = true
	}
	t.announced = ""
}

// running counts the descendants at work.
func (t *tree) running(now time.Time) (n int) {
	for _, a := range t.agents {
		if a.state(now) == api.Running && !a.isRoot() {
			n++
		}
	}
	return n
}

func (t *tree) atWork(now time.Time) bool {
	return t.agents[t.root].state(now) == api.Running || t.running(now) > 0
}

func (t *tree) hasOpenRequest() bool {
	for _, a := range t.agents {
		if a.open > 0 {
			return true
		}
	}
	return false
}

// forest is the trees in memory. A thread is in one tree only.
type forest struct {
	trees   map[string]*tree
	threads map[string]*agent
}

func newForest() forest { return forest{trees: map[string]*tree{}, threads: map[string]*agent{}} }

func inTree(r *record.Record) bool { return r.ThreadID != "" && r.Purpose != purposeHelper }

// enter returns the agent that makes a request, or nil if it belongs to no tree.
// The agent stays in memory until leave.
func (f *forest) enter(r *record.Record, now time.Time) *agent {
	if !inTree(r) {
		return nil
	}
	if f.threads[r.ThreadID] == nil && len(f.threads) >= maxLiveAgents {
		f.trim(now, true)
	}
	a := f.threads[r.ThreadID]
	if a == nil {
		t := f.treeFor(r, now)
		a = t.agents[r.ThreadID]
		if a == nil {
			a = f.add(t, r.ThreadID, now.UnixMilli())
			a.parent = cmp.Or(r.ParentID, t.root)
		}
	}
	a.open++
	return a
}

func (f *forest) leave(r *record.Record, now time.Time) {
	if a := f.threads[r.ThreadID]; inTree(r) && a != nil && a.open > 0 {
		a.finish(r, now)
	}
}

// treeFor finds or starts the tree of a thread that is not in memory.
func (f *forest) treeFor(r *record.Record, now time.Time) *tree {
	root := r.ThreadID
	if r.Child {
		root = r.RootID
		if root == "" || root == r.ThreadID {
			root = cmp.Or(r.ParentID, r.ThreadID)
		}
		if relative := cmp.Or(f.threads[r.ParentID], f.threads[root]); relative != nil {
			return relative.tree
		}
	}
	return f.plant(root, now.UnixMilli())
}

func (f *forest) plant(root string, at int64) *tree {
	t := &tree{treeRow: treeRow{root: root, updated: at}, agents: map[string]*agent{}}
	f.trees[root] = t
	f.add(t, root, at)
	return t
}

func (f *forest) add(t *tree, thread string, at int64) *agent {
	a := &agent{agentRow: agentRow{thread: thread, started: at}, tree: t}
	t.agents[thread] = a
	f.threads[thread] = a
	return a
}

func (f *forest) running(now time.Time) (n int) {
	for _, t := range f.trees {
		n += t.running(now)
	}
	return n
}

// nextExpiry is when an agent next stops running by silence alone, or zero.
func (f *forest) nextExpiry(now time.Time) (next time.Time) {
	for _, a := range f.threads {
		if a.working == 0 && a.state(now) == api.Running && (next.IsZero() || a.expiry().Before(next)) {
			next = a.expiry()
		}
	}
	return next
}

// byRecency lists the trees, the last to be active first.
func (f *forest) byRecency() []*tree {
	return slices.SortedFunc(maps.Values(f.trees), func(a, b *tree) int {
		return cmp.Or(cmp.Compare(b.updated, a.updated), cmp.Compare(b.root, a.root))
	})
}

func splitByWork(trees []*tree, now time.Time) (atWork, atRest []*tree) {
	for _, t := range trees {
		if t.atWork(now) {
			atWork = append(atWork, t)
		} else {
			atRest = append(atRest, t)
		}
	}
	return atWork, atRest
}

// trim forgets what is no longer recent. Unless forced, it spares what is
// running or not yet stored.
func (f *forest) trim(now time.Time, force bool) {
	if len(f.trees) <= recentTrees && len(f.threads) <= recentAgents {
		return
	}
	trees := f.byRecency()
	agents := 0
	if force {
		// A crowd of short-lived threads must not push out a tree at work.
		trees = slices.Concat(splitByWork(trees, now))
	}
	for i, t := range trees {
		recent := i < recentTrees && agents < recentAgents
		if recent || t.hasOpenRequest() || !force && (t.dirty || t.atWork(now)) {
			f.thin(t, now, force, agents)
			agents += len(t.agents)
			continue
		}
		delete(f.trees, t.root)
		for thread := range t.agents {
			delete(f.threads, thread)
		}
	}
}

// thin drops the longest silent agents of a tree that is too large, given that
// memory already holds others.
func (f *forest) thin(t *tree, now time.Time, force bool, others int) {
	// The margin keeps a forced trim from being needed again at once.
	room := max(0, min(recentAgents, maxLiveAgents-recentAgents/4-others))
	if len(t.agents) <= room {
		return
	}
	newestFirst := slices.SortedFunc(maps.Values(t.agents), func(a, b *agent) int { return cmp.Compare(b.heard, a.heard) })
	for _, a := range newestFirst[room:] {
		if a.open == 0 && !a.isRoot() && (force || !a.dirty && a.state(now) != api.Running) {
			delete(t.agents, a.thread)
			delete(f.threads, a.thread)
		}
	}
}

// merge adds what the database holds of a tree and memory does not: its past,
// and the work of another process.
func (f *forest) merge(t *tree, row treeRow, agents []agentRow) {
	if row.total.tokens > t.stored.tokens {
		t.total = t.total.plus(row.total.minus(t.stored))
		t.stored = row.total
	}
	if row.updated > t.updated || !t.restored && !t.dirty {
		t.limitReached = row.limitReached
	}
	t.updated = max(t.updated, row.updated)
	t.lifted = t.lifted || row.lifted
	if t.lifted {
		t.limitReached = ""
	}
	for _, stored := range agents {
		a := f.threads[stored.thread]
		if a == nil {
			a = f.add(t, stored.thread, stored.started)
			a.parent = stored.parent
		}
		if a.tree == t {
			t.inherited = t.inherited || !t.restored && stored.outcome == api.Running
			a.merge(stored)
		}
	}
	t.restored = true
	t.stale = false
}

func (a *agent) merge(row agentRow) {
	switch {
	case row.updated > a.updated:
		a.profile = row.profile
		a.updated = row.updated
		a.heard = max(a.heard, row.updated)
	case !a.tree.restored:
		// It made a request before its past was read, perhaps before its parent's.
		a.name = cmp.Or(a.name, row.name)
		a.surface = cmp.Or(a.surface, row.surface)
		a.project = cmp.Or(a.project, row.project)
		a.stopped = a.stopped || row.stopped
		if a.model == row.model {
			a.passedOver = row.passedOver
		}
	}
	a.started = min(a.started, row.started)
	if row.spent.requests > a.stored.requests {
		a.spent = a.spent.plus(row.spent.minus(a.stored))
		a.stored = row.spent
	}
}
