package activity

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
)

const (
	// toolPatience is how long an agent counts as running after an answer that
	// calls tools. Codex does not tell us when it stops an agent.
	toolPatience = 10 * time.Minute
	// retryPatience is how soon after a failure a request counts as its retry.
	retryPatience = 30 * time.Second
)

// The purposes of a record that trees tell apart.
const (
	purposeTurn       = "turn"
	purposeCompaction = "compaction"
	purposeHelper     = "helper"
)

// spending is what an agent has used.
type spending struct {
	requests int
	tokens   llm.Usage
	cost     cost.Sum
	// searches and descriptions count those of its requests that were errands, and succeeded.
	searches, descriptions int
}

func (s spending) plus(other spending) spending {
	return spending{
		requests: s.requests + other.requests, tokens: s.tokens.Plus(other.tokens), cost: s.cost.Plus(other.cost),
		searches: s.searches + other.searches, descriptions: s.descriptions + other.descriptions,
	}
}

func (s spending) minus(other spending) spending {
	return spending{
		requests: s.requests - other.requests, tokens: s.tokens.Minus(other.tokens), cost: s.cost.Minus(other.cost),
		searches: s.searches - other.searches, descriptions: s.descriptions - other.descriptions,
	}
}

// profile is what an agent last ran on, and how that ended.
type profile struct {
	name, surface                string
	model, servedModel, provider string
	requestedEffort, sentEffort  string
	// passedOver is the preferred model, if the agent got its parent's instead.
	passedOver string
	project    string
	// offTeam and movedTo say how the team's policy met its model.
	offTeam bool
	movedTo string
	// stopped means that the user stopped it. That holds for its descendants too.
	stopped bool
	// outcome is Running after an answer that calls tools.
	outcome   api.AgentState
	errorCode string
}

// agentRow is the part of an agent that is stored. Times are in milliseconds.
type agentRow struct {
	thread, parent   string
	started, updated int64
	profile
	spent spending
}

type agent struct {
	agentRow
	tree *tree
	// stored is the part of spent that the database is known to hold.
	stored spending
	dirty  bool
	// open counts the requests that have not ended, and working those admitted.
	open, working int
	// refused has the ids of the open requests that were refused.
	refused []string
	// interrupts end the admitted requests, by their ids.
	interrupts map[string]func(error)
	// role is Codex's word for a child, once the usage has needed it.
	role  string
	cache cacheWatch
	// heard is when it or a descendant was last active, in milliseconds.
	heard int64
	// retryUntil is set while Codex may be about to repeat a request.
	retryUntil time.Time
}

func (a *agent) isRoot() bool { return a.thread == a.tree.root }

func (a *agent) expiry() time.Time { return time.UnixMilli(a.heard).Add(toolPatience) }

func (a *agent) state(now time.Time) api.AgentState {
	switch {
	case a.working > 0 && a.outcome != api.AgentStopped:
		return api.Running
	case a.outcome == api.Running && !now.Before(a.expiry()):
		return api.Interrupted
	}
	return cmp.Or(a.outcome, api.Done)
}

// touch also keeps alive the ancestors, which are silent while they wait for it.
func (a *agent) touch(now time.Time) {
	a.updated = now.UnixMilli()
	a.dirty = true
	a.tree.updated = a.updated
	a.tree.dirty = true
	for next, depth := a, 0; next != nil && depth < maxDepth; next, depth = a.tree.agents[next.parent], depth+1 {
		next.heard = a.updated
	}
}

// admit starts a request, or notes its refusal and returns that.
func (a *agent) admit(r *record.Record, refused *refusal, now time.Time) *refusal {
	// A compaction has no tools, and may run on another model or effort.
	if r.Purpose != purposeCompaction || a.model == "" {
		a.describe(r)
	}
	a.touch(now)
	if refused == nil {
		if !a.isRoot() && !a.underWay(now) {
			a.tree.clearLimit() // there is room again
		}
		a.working++
		a.allowInterrupt(r)
		return nil
	}
	a.refused = append(a.refused, r.ID)
	a.outcome = api.Limited
	refused.first = a.tree.announced != refused.limit
	a.tree.limitReached = refused.limit
	a.tree.announced = refused.limit
	return refused
}

func (a *agent) describe(r *record.Record) {
	if r.Model != a.model {
		a.model = r.Model
		a.servedModel = ""
		a.provider = ""
		a.sentEffort = ""
		a.passedOver = ""
		if parent := a.tree.agents[a.parent]; parent != nil && parent.model == r.Model && r.Preferred != r.Model {
			a.passedOver = r.Preferred
		}
	}
	// On v1, Codex gives every child the name of the root.
	if r.AgentName != "" && (a.isRoot() || r.AgentName != "/root") {
		a.name = r.AgentName
	}
	a.surface = cmp.Or(r.Surface, a.surface)
	a.project = cmp.Or(r.Project, a.project)
	a.offTeam = r.OffTeam
	a.movedTo = r.MovedTo
	a.requestedEffort = string(r.RequestedEffort)
}

// check holds a child to the limits that are not budgets.
func (a *agent) check(limits setting.TreeLimits, now time.Time) *refusal {
	t := a.tree
	if limits.MaxTokens > 0 && t.total.tokens >= limits.MaxTokens {
		return &refusal{root: t.root, limit: "maxTokens",
			reason: fmt.Sprintf("its agent tree has used %d tokens, and its limit is %d", t.total.tokens, limits.MaxTokens)}
	}
	if limits.MaxAgents > 0 && !a.underWay(now) && t.running(now) >= limits.MaxAgents {
		return &refusal{root: t.root, limit: "maxAgents",
			reason: fmt.Sprintf("its agent tree already has as many sub-agents running as its limit of %d", limits.MaxAgents)}
	}
	return nil
}

// underWay reports whether the agent is in the middle of its work. One that is back
// from a very long tool call is still the same worker.
func (a *agent) underWay(now time.Time) bool {
	return a.working > 0 || a.outcome == api.Running || now.Before(a.retryUntil)
}

// finish ends a request.
func (a *agent) finish(r *record.Record, now time.Time) {
	a.open--
	a.touch(now)
	a.spent = a.spent.plus(spendingOf(r))
	if isErrand(r) {
		return
	}
	a.errorCode = ""
	a.retryUntil = time.Time{}
	if i := slices.Index(a.refused, r.ID); i >= 0 {
		a.refused = slices.Delete(a.refused, i, i+1)
		a.errorCode = r.ErrorCode
		return
	}
	a.working--
	a.cache.note(r)
	delete(a.interrupts, r.ID)
	if last := r.Last(); last.Provider != "" && (r.Purpose != purposeCompaction || a.provider == "") {
		a.servedModel = last.Model
		a.provider = last.Provider
		a.sentEffort = string(last.Effort)
	}
	switch {
	case a.outcome == api.AgentStopped: // however its last request came to end
	case r.ErrorCode == record.CodeStopped: // and the user has already let it continue
		a.outcome = api.Interrupted
	case r.Status == record.StatusAbandoned:
		a.outcome = api.Interrupted
		a.retryUntil = now.Add(retryPatience)
	case r.Status != http.StatusOK:
		a.outcome = api.Failed
		a.retryUntil = now.Add(retryPatience)
		a.errorCode = cmp.Or(r.ErrorCode, "http_"+strconv.Itoa(r.Status))
	case r.CallsTools, r.Purpose == purposeCompaction && a.outcome == api.Running:
		a.outcome = api.Running
	default:
		a.outcome = api.Done
	}
}

// refusal is the error for a request that is past a limit.
type refusal struct {
	root, limit, reason string
	// first means that the user has not been told of this limit on this tree.
	first bool
}

func (r *refusal) Error() string {
	return fmt.Sprintf("opencodex stopped a sub-agent: %s (%s). To lift the limits for this tree, the user can run: ocx agent continue %s",
		r.reason, r.limit, r.root)
}
