package activity

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

const (
	maxLogRows = 2000
	// blockSize is how many sequence numbers share a block of request_groups.
	blockSize = 4096
)

// group is the key of request_groups.
type group struct {
	conversation string
	block        int64
	provider     string
	status       int
}

func writeLog(tx *sql.Tx, records []*record.Record) error {
	groups := map[group][]byte{}
	var row requestRow
	insert := row.columns().writer(tx, "requests")
	for _, r := range records {
		row = requestRow{logRowOf(r), r.Cost()}
		sequence := insert.write()
		conversations := []string{"", r.RootID, r.ThreadID}
		for i, conversation := range conversations {
			if slices.Index(conversations, conversation) == i {
				key := group{conversation, sequence / blockSize, row.Provider, row.Status}
				groups[key] = binary.BigEndian.AppendUint16(groups[key], uint16(sequence%blockSize))
			}
		}
	}
	if insert.err != nil {
		return insert.err
	}
	extend := prepare(tx, `INSERT INTO request_groups (conversation, block, provider, status, members) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET members = CAST(members || excluded.members AS BLOB)`)
	for key, members := range groups {
		extend.exec(key.conversation, key.block, key.provider, key.status, members)
	}
	return extend.err
}

// Logs returns the rows of the request log that q selects.
func (s *Store) Logs(ctx context.Context, q api.LogQuery) (api.Logs, error) {
	f, err := newFilter(q)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return api.Logs{}, err
	}
	zone, _ := time.Now().Zone()
	logs := api.Logs{TimeZone: zone, Logs: []api.LogRow{}}
	err = s.query(func(tx *sql.Tx) error {
		page, total, err := f.find(tx)
		if err != nil {
			return err
		}
		rows, err := readRows(tx, page)
		if err == nil {
			logs.Total = total
			logs.Logs = rows
		}
		return err
	})
	return logs, err
}

// filter is a valid query.
type filter struct {
	api.LogQuery
	minStatus, maxStatus int
}

func newFilter(q api.LogQuery) (filter, error) {
	f := filter{LogQuery: q, maxStatus: math.MaxInt32}
	switch {
	case q.Limit < 0 || q.Limit > maxLogRows:
		return f, fmt.Errorf("%w: limit must be from 1 to %d, not %d", ErrBadQuery, maxLogRows, q.Limit)
	case q.Offset < 0:
		return f, fmt.Errorf("%w: offset must be 0 or more, not %d", ErrBadQuery, q.Offset)
	case q.After < 0:
		return f, fmt.Errorf("%w: after must be 0 or the sequence of a row, not %d", ErrBadQuery, q.After)
	}
	f.Limit = cmp.Or(q.Limit, maxLogRows)
	if q.Status == "" {
		return f, nil
	}
	digits, isClass := strings.CutSuffix(strings.ToLower(q.Status), "xx")
	number, err := strconv.Atoi(digits)
	f.minStatus = number
	f.maxStatus = number
	if isClass {
		f.minStatus = number * 100
		f.maxStatus = number*100 + 99
	}
	if err != nil || len(q.Status) != 3 || f.minStatus < 100 || f.maxStatus > 599 {
		return f, fmt.Errorf("%w: status must be a code such as 429 or a class such as 4xx, not %q", ErrBadQuery, q.Status)
	}
	return f, nil
}

const matchingGroups = ` FROM request_groups
	WHERE conversation = ?1 AND block BETWEEN ?2 AND ?3 AND ?4 IN ('', provider) AND status BETWEEN ?5 AND ?6`

func (f filter) args(fromBlock, toBlock int64) []any {
	return []any{f.ConversationID, fromBlock, toBlock, f.Provider, f.minStatus, f.maxStatus}
}

// find returns the sequence numbers of the page, and how many match in all. It
// counts block by block, and lists only the blocks that the page touches.
func (f filter) find(tx *sql.Tx) (page []int64, total int, err error) {
	var first sql.NullInt64
	if err := tx.QueryRow(`SELECT min(sequence) FROM requests`).Scan(&first); err != nil || !first.Valid {
		return nil, 0, err
	}
	f.After = max(f.After, first.Int64-1)
	// The oldest block is cut by After or by pruning, so its count cannot be used.
	oldest := f.After / blockSize
	cut, err := f.members(tx, oldest, oldest)
	if err != nil {
		return nil, 0, err
	}
	var block, from, to int64 = 0, math.MaxInt64, -1
	var count, skip int
	tally := func() {
		if total+count > f.Offset && total-f.Offset < f.Limit {
			if to < 0 {
				to = block
				skip = f.Offset - total
			}
			from = block
		}
		total += count
	}
	err = each(tx, []any{&block, &count}, tally,
		`SELECT block, sum(length(members)) / 2`+matchingGroups+` GROUP BY block ORDER BY block DESC`, f.args(oldest+1, math.MaxInt64)...)
	if err != nil {
		return nil, 0, err
	}
	block = oldest
	count = len(cut)
	tally()
	if page, err = f.members(tx, from, to); err != nil {
		return nil, 0, err
	}
	end := max(0, len(page)-skip)
	return page[max(0, end-f.Limit):end], total, nil
}

// members lists the matches in some blocks, oldest first.
func (f filter) members(tx *sql.Tx, fromBlock, toBlock int64) (sequences []int64, err error) {
	var block int64
	var members []byte
	err = each(tx, []any{&block, &members}, func() {
		for ; len(members) >= 2; members = members[2:] {
			if sequence := block*blockSize + int64(binary.BigEndian.Uint16(members)); sequence > f.After {
				sequences = append(sequences, sequence)
			}
		}
	}, `SELECT block, members`+matchingGroups, f.args(fromBlock, toBlock)...)
	slices.Sort(sequences)
	return sequences, err
}

func readRows(tx *sql.Tx, sequences []int64) ([]api.LogRow, error) {
	list, err := json.Marshal(sequences)
	if err != nil {
		return nil, err
	}
	rows := make([]api.LogRow, 0, len(sequences))
	var row requestRow
	collect := func() { rows = append(rows, row.shown()) }
	stored := append(row.columns(), column{name: "sequence", field: &row.Sequence})
	err = stored.read(tx, collect, `requests WHERE sequence IN (SELECT value FROM json_each(?)) ORDER BY sequence`, string(list))
	return rows, err
}
