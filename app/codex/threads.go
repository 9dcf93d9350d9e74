package codex

import (
	"bufio"
	"context"
	"database/sql"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	_ "modernc.org/sqlite" // the driver
)

// ThreadNames is what Codex calls a thread. Any of it may be empty.
type ThreadNames struct{ Title, Role, Nickname string }

// ThreadNames looks up the titles of roots, and the roles and nicknames of children.
// Both come from files that are private to Codex, so what cannot be read is left out.
func (h Home) ThreadNames(ctx context.Context, roots, children []string) map[string]ThreadNames {
	names := map[string]ThreadNames{}
	if len(roots)+len(children) == 0 {
		return names
	}
	_ = h.readDatabase(ctx, slices.Concat(roots, children), names)
	for _, child := range children {
		known := names[child]
		known.Title = "" // it is the task
		names[child] = known
	}
	if len(roots) > 0 {
		h.readTitles(roots, names)
	}
	return names
}

// readTitles finds the threads that were given a name. It takes each thread's last line, as a rename appends one.
func (h Home) readTitles(threads []string, names map[string]ThreadNames) {
	file, err := os.Open(h.file("session_index.jsonl"))
	if err != nil {
		return
	}
	defer func() { _ = file.Close() }() // nothing was written
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxConfigSize)
	for lines.Scan() {
		var entry struct {
			ID    string `json:"id"`
			Title string `json:"thread_name"`
		}
		if json.Unmarshal(lines.Bytes(), &entry) == nil && slices.Contains(threads, entry.ID) {
			names[entry.ID] = ThreadNames{Title: entry.Title}
		}
	}
}

// readDatabase gives each thread the title that Codex lists it under until it is named: its first words.
func (h Home) readDatabase(ctx context.Context, threads []string, names map[string]ThreadNames) error {
	db, err := h.openState()
	if err != nil {
		return err
	}
	defer db.Close()
	ids, err := json.Marshal(threads)
	if err != nil {
		return err
	}
	rows, err := db.QueryContext(ctx, `SELECT id, ifnull(agent_role, ''), ifnull(agent_nickname, ''), substr(title, 1, 80)
		FROM threads WHERE id IN (SELECT value FROM json_each(?))`, string(ids))
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var id string
		var found ThreadNames
		if err := rows.Scan(&id, &found.Role, &found.Nickname, &found.Title); err != nil {
			return err
		}
		found.Title = strings.Join(strings.Fields(found.Title), " ")
		names[id] = found
	}
	return rows.Err()
}

// openState opens the newest of Codex's databases of threads, for reading.
func (h Home) openState() (*sql.DB, error) {
	files, _ := fs.Glob(os.DirFS(string(h)), "state_*.sqlite") // the pattern is well formed
	if len(files) == 0 {
		return nil, fs.ErrNotExist
	}
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) }) // 10 follows 9
	path := h.file(files[len(files)-1])
	options := "mode=ro&_pragma=busy_timeout(200)"
	if _, err := os.Stat(path + "-wal"); err != nil {
		options = "immutable=1" // Codex has closed it, and an ordinary reader would leave files beside it
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return sql.Open("sqlite", address.String())
}
