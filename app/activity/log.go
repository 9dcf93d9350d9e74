package activity

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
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
	// A group's conversation may also be one of these, and then a model or a date.
	modelKey = "#model:"
	dayKey   = "#day:"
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
		conversations := []string{"", r.RootID, r.ThreadID, modelKey + cmp.Or(row.Model, row.RequestedModel), dayKey + dateOf(r.Started)}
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
	logs := api.Logs{TimeZone: zone, Logs: []api.LogRow{}, Open: s.openRequests(q)}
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
	// exceptStatus is in that range, and yet not selected.
	exceptStatus int
	// key is the conversation of the groups that are read. A match is in those of otherKeys too.
	key       string
	otherKeys []string
}

func dayOf(millis int64) string { return dateOf(time.UnixMilli(millis)) }

// keysOf returns those of the groups that a query selects from, the narrowest first.
func keysOf(q api.LogQuery) (keys []string) {
	if q.ConversationID != "" {
		keys = append(keys, q.ConversationID)
	}
	if q.Day != "" {
		keys = append(keys, dayKey+q.Day)
	}
	if q.Model != "" {
		keys = append(keys, modelKey+q.Model)
	}
	return keys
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
	if _, err := time.Parse(time.DateOnly, q.Day); err != nil && q.Day != "" {
		return f, fmt.Errorf("%w: day must be a date such as 2027-01-31, not %q", ErrBadQuery, q.Day)
	}
	if keys := keysOf(q); keys != nil {
		f.key = keys[0]
		f.otherKeys = keys[1:]
	}
	switch q.Status {
	case "":
		return f, nil
	case api.AnyFailure:
		f.minStatus = http.StatusBadRequest
		f.exceptStatus = record.StatusAbandoned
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
		return f, fmt.Errorf("%w: status must be a code such as 429, a class such as 4xx, or failed, not %q", ErrBadQuery, q.Status)
	}
	return f, nil
}

const matchingGroups = ` FROM request_groups
	WHERE conversation = ?1 AND block BETWEEN ?2 AND ?3 AND ?4 IN ('', provider) AND status BETWEEN ?5 AND ?6 AND status <> ?7`

func (f filter) args(fromBlock, toBlock int64) []any {
	return []any{f.key, fromBlock, toBlock, f.Provider, f.minStatus, f.maxStatus, f.exceptStatus}
}

// find returns the sequence numbers of the page, and how many match in all. It
// counts block by block, and lists only the blocks that the page touches.
func (f filter) find(tx *sql.Tx) (page []int64, total int, err error) {
	var first sql.NullInt64
	if err := tx.QueryRow(`SELECT min(sequence) FROM requests`).Scan(&first); err != nil || !first.Valid {
		return nil, 0, err
	}
	f.After = max(f.After, first.Int64-1)
	if len(f.otherKeys) > 0 {
		return f.findInAll(tx)
	}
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
	page, err = f.members(tx, from, to)
	if err != nil {
		return nil, 0, err
	}
	return f.pageOf(page, skip), total, nil
}

// pageOf returns the newest matches that the limit allows, after leaving some out.
func (f filter) pageOf(matches []int64, skip int) []int64 {
	end := max(0, len(matches)-skip)
	return matches[max(0, end-f.Limit):end]
}

// findInAll is find for the requests that are in the groups of several keys.
func (f filter) findInAll(tx *sql.Tx) (page []int64, total int, err error) {
	matches, err := f.members(tx, f.After/blockSize, math.MaxInt64)
	for _, key := range f.otherKeys {
		if err != nil || len(matches) == 0 {
			break
		}
		f.key = key
		var others []int64
		others, err = f.members(tx, matches[0]/blockSize, matches[len(matches)-1]/blockSize)
		matches = slices.DeleteFunc(matches, func(sequence int64) bool {
			_, shared := slices.BinarySearch(others, sequence)
			return !shared
		})
	}
	return f.pageOf(matches, f.Offset), len(matches), err
}

// failuresByDay counts the failed requests that the log has, by date.
func failuresByDay(tx *sql.Tx, from, to string) (map[string]int, error) {
	counts := map[string]int{}
	var key string
	var count int
	collect := func() { counts[strings.TrimPrefix(key, dayKey)] = count }
	const query = `SELECT conversation, sum(length(members)) / 2 FROM request_groups
		WHERE conversation BETWEEN ? AND ? AND status >= 400 AND status <> ? GROUP BY conversation`
	return counts, each(tx, []any{&key, &count}, collect, query, dayKey+from, dayKey+to, record.StatusAbandoned)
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
