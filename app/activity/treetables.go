package activity

import (
	"database/sql"
	"errors"
)

const agentColumns = `thread, parent, started, updated, name, surface, model, served_model, provider,
	requested_effort, sent_effort, passed_over, outcome, error_code, requests, input, cached, output`

// fields is in the order of agentColumns, for reading and for writing.
func (r *agentRow) fields() []any {
	return []any{&r.thread, &r.parent, &r.started, &r.updated, &r.name, &r.surface, &r.model, &r.servedModel, &r.provider,
		&r.requestedEffort, &r.sentEffort, &r.passedOver, &r.outcome, &r.errorCode,
		&r.spent.requests, &r.spent.input, &r.spent.cached, &r.spent.output}
}

func writeTrees(tx *sql.Tx, b batch) error {
	trees := prepare(tx, `INSERT INTO trees VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
		updated = excluded.updated, tokens = tokens + excluded.tokens, limit_reached = excluded.limit_reached, lifted = excluded.lifted`)
	for _, row := range b.trees {
		trees.exec(row.root, row.updated, row.tokens, row.limitReached, row.lifted)
	}
	if trees.err != nil {
		return trees.err
	}
	agents := prepare(tx, `INSERT INTO agents (`+agentColumns+`, root) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET
		updated = excluded.updated, name = excluded.name, surface = excluded.surface, model = excluded.model,
		served_model = excluded.served_model, provider = excluded.provider, requested_effort = excluded.requested_effort,
		sent_effort = excluded.sent_effort, passed_over = excluded.passed_over, outcome = excluded.outcome,
		error_code = excluded.error_code, requests = requests + excluded.requests, input = input + excluded.input,
		cached = cached + excluded.cached, output = output + excluded.output`)
	for a, row := range b.agents {
		agents.exec(append(row.fields(), a.tree.root)...)
	}
	return agents.err
}

// readTree returns a tree with its root and its most recent agents, or a zero row.
func readTree(tx *sql.Tx, root string) (row treeRow, agents []agentRow, err error) {
	err = tx.QueryRow(`SELECT root, updated, tokens, limit_reached, lifted FROM trees WHERE root = ?`, root).
		Scan(&row.root, &row.updated, &row.tokens, &row.limitReached, &row.lifted)
	if errors.Is(err, sql.ErrNoRows) {
		return treeRow{}, nil, nil
	}
	if err != nil {
		return treeRow{}, nil, err
	}
	var a agentRow
	err = each(tx, a.fields(), func() { agents = append(agents, a) },
		`SELECT `+agentColumns+` FROM agents WHERE root = ?1 AND thread = ?1 UNION ALL
		SELECT * FROM (SELECT `+agentColumns+` FROM agents WHERE root = ?1 AND thread <> ?1 ORDER BY updated DESC LIMIT ?2)`,
		root, recentAgents-1)
	return row, agents, err
}

func recentRoots(tx *sql.Tx) (roots []string, err error) {
	var root string
	err = each(tx, []any{&root}, func() { roots = append(roots, root) },
		`SELECT root FROM trees ORDER BY updated DESC, root DESC LIMIT ?`, recentTrees)
	return roots, err
}
