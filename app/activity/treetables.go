package activity

import (
	"database/sql"
	"slices"
)

func (r *treeRow) columns() columns {
	return slices.Concat(costColumns(&r.total.cost), savingColumns(&r.total.saving), columns{
		{"root", &r.root, keep},
		{"updated", &r.updated, replace},
		{"tokens", &r.total.tokens, add},
		{"limit_reached", &r.limitReached, replace},
		{"lifted", &r.lifted, replace},
	})
}

func (r *agentRow) columns() columns {
	return slices.Concat(tokenColumns(&r.spent.tokens), costColumns(&r.spent.cost), columns{
		{"thread", &r.thread, keep},
		{"parent", &r.parent, keep},
		{"started", &r.started, keep},
		{"updated", &r.updated, replace},
		{"name", &r.name, replace},
		{"surface", &r.surface, replace},
		{"model", &r.model, replace},
		{"served_model", &r.servedModel, replace},
		{"provider", &r.provider, replace},
		{"requested_effort", &r.requestedEffort, replace},
		{"sent_effort", &r.sentEffort, replace},
		{"passed_over", &r.passedOver, replace},
		{"project", &r.project, replace},
		{"off_team", &r.offTeam, replace},
		{"moved_to", &r.movedTo, replace},
		{"stopped", &r.stopped, replace},
		{"outcome", &r.outcome, replace},
		{"error_code", &r.errorCode, replace},
		{"requests", &r.spent.requests, add},
		{"searches", &r.spent.searches, add},
		{"descriptions", &r.spent.descriptions, add},
	})
}

func writeTrees(tx *sql.Tx, b batch) error {
	var tree treeRow
	trees := tree.columns().writer(tx, "trees")
	for _, tree = range b.trees {
		trees.write()
	}
	if trees.err != nil {
		return trees.err
	}
	var row agentRow
	var root string
	agents := append(row.columns(), column{"root", &root, keep}).writer(tx, "agents")
	for a, unwritten := range b.agents {
		row = unwritten
		root = a.tree.root
		agents.write()
	}
	return agents.err
}

// readTree returns a tree with its root and its most recent agents, or a zero row.
func readTree(tx *sql.Tx, root string) (tree treeRow, agents []agentRow, err error) {
	if err := tree.columns().read(tx, func() {}, `trees WHERE root = ?`, root); err != nil || tree.root == "" {
		return treeRow{}, nil, err
	}
	var row agentRow
	collect := func() { agents = append(agents, row) }
	if err := row.columns().read(tx, collect, `agents WHERE root = ?1 AND thread = ?1`, root); err != nil {
		return treeRow{}, nil, err
	}
	err = row.columns().read(tx, collect, `agents WHERE root = ?1 AND thread <> ?1 ORDER BY updated DESC LIMIT ?2`, root, recentAgents-1)
	return tree, agents, err
}

// storedRoots lists trees, the last to be active first.
func storedRoots(tx *sql.Tx, offset, limit int) (roots []string, err error) {
	var root string
	collect := func() { roots = append(roots, root) }
	err = each(tx, []any{&root}, collect, `SELECT root FROM trees ORDER BY updated DESC, root DESC LIMIT ? OFFSET ?`, limit, offset)
	return roots, err
}

// readModel returns the model that a thread last asked for or was moved to, or "".
func readModel(tx *sql.Tx, thread string) (model string, err error) {
	const query = `SELECT iif(moved_to = '', model, moved_to) FROM agents WHERE thread = ? ORDER BY updated DESC LIMIT 1`
	err = each(tx, []any{&model}, func() {}, query, thread)
	return model, err
}
