package activity

import (
	"database/sql"
	"time"
)

// retention is how much the database keeps.
type retention struct {
	age       time.Duration
	requests  int64
	bytes     int64
	usageDays int
}

func defaultRetention() retention {
	return retention{age: 90 * 24 * time.Hour, requests: 1_000_000, bytes: 512 << 20, usageDays: 400}
}

const (
	// pruneStep bounds the rows that one pruning deletes, and so how long a read
	// waits behind it. Requests come more slowly than that.
	pruneStep  = maxQueued
	pruneEvery = pruneStep / 4
)

// prune deletes the oldest of what is past the retention, before incoming more
// requests are written. SQLite reuses the pages.
func (d *database) prune(tx *sql.Tx, incoming int, now time.Time) error {
	d.pruneIn -= incoming
	if d.pruneIn > 0 && now.Before(d.pruneAt) {
		return nil
	}
	first, keepFrom, err := d.keep.firstKept(tx, now)
	if err != nil {
		return err
	}
	// A tree goes with the last of its requests.
	const oldTrees = `SELECT root FROM trees WHERE updated < coalesce((SELECT started FROM requests ORDER BY sequence LIMIT 1), ?1)
		ORDER BY updated LIMIT ?2`
	treeArgs := []any{now.Add(-d.keep.age).UnixMilli(), pruneStep}
	for _, step := range []struct {
		query string
		args  []any
	}{
		{`DELETE FROM requests WHERE sequence < ?`, []any{keepFrom}},
		{`DELETE FROM request_groups WHERE block < ?`, []any{keepFrom / blockSize}},
		{`DELETE FROM agents WHERE root IN (` + oldTrees + `)`, treeArgs},
		{`DELETE FROM trees WHERE root IN (` + oldTrees + `)`, treeArgs},
		{`DELETE FROM usage WHERE day < ?`, []any{firstDay(now, d.keep.usageDays).Format(time.DateOnly)}},
		{`DELETE FROM named_usage WHERE day < ?`, []any{firstDay(now, d.keep.usageDays).Format(time.DateOnly)}},
	} {
		if _, err := tx.Exec(step.query, step.args...); err != nil {
			return err
		}
	}
	if keepFrom-first < pruneStep {
		d.pruneIn = pruneEvery
		d.pruneAt = now.Add(time.Hour)
	}
	return nil
}

// firstKept returns the first sequence number in the log, and the first to keep.
func (r retention) firstKept(tx *sql.Tx, now time.Time) (first, keepFrom int64, err error) {
	var last, bytes int64
	err = tx.QueryRow(`SELECT coalesce((SELECT min(sequence) FROM requests), 0), coalesce((SELECT max(sequence) FROM requests), 0),
		(page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`).Scan(&first, &last, &bytes)
	if err != nil {
		return 0, 0, err
	}
	furthest := min(first+pruneStep, last+1)
	if bytes > r.bytes {
		return first, furthest, nil
	}
	err = tx.QueryRow(`SELECT coalesce(min(sequence), ?2) FROM requests WHERE sequence >= ?1 AND sequence < ?2 AND started >= ?3`,
		last+1-r.requests, furthest, now.Add(-r.age).UnixMilli()).Scan(&keepFrom)
	return first, keepFrom, err
}
