package threads

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"opencodex/app/codex"
)

// access is SQLite's mode of opening. Neither creates a database.
type access string

const (
	readOnly  access = "ro"
	readWrite access = "rw"
)

// row is what Codex's database says of a thread. A backup holds it under the columns' names.
type row struct {
	ID       string `json:"id"`
	Title    string `json:"-"`
	Provider string `json:"model_provider"`
	Model    string `json:"model"`
	Effort   string `json:"reasoning_effort"`
}

// database is Codex's list of threads. If Codex has none yet, there are no rows.
type database struct {
	path string
	sql  *sql.DB
	rows map[string]row
}

func openDatabase(ctx context.Context, home codex.Home, access access) (*database, error) {
	dir, err := home.DatabaseDir()
	if err != nil {
		return nil, err
	}
	db := &database{path: newestDatabase(dir), rows: map[string]row{}}
	if db.path == "" {
		return db, nil
	}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(db.path), "/")}
	source.RawQuery = url.Values{"mode": {string(access)}, "_pragma": {"busy_timeout(10000)"}}.Encode()
	db.sql, err = sql.Open("sqlite", source.String())
	if err == nil {
		err = db.read(ctx)
	}
	if err != nil {
		db.close()
		return nil, fmt.Errorf("nothing was changed, because %s could not be read (%w); start Codex once, and try again", db.path, err)
	}
	return db, nil
}

// newestDatabase returns the state_N.sqlite with the highest N, which is the one in use.
func newestDatabase(dir string) string {
	entries, _ := os.ReadDir(dir) // then there is none
	path := ""
	newest := 0
	for _, entry := range entries {
		var version int
		_, err := fmt.Sscanf(entry.Name(), "state_%d.sqlite\n", &version)
		if err == nil && version > newest {
			newest = version
			path = filepath.Join(dir, entry.Name())
		}
	}
	return path
}

func (db *database) read(ctx context.Context) error {
	rows, err := db.sql.QueryContext(ctx,
		`SELECT id, substr(title, 1, 200), model_provider, coalesce(model, ''), coalesce(reasoning_effort, '') FROM threads`)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.ID, &r.Title, &r.Provider, &r.Model, &r.Effort); err != nil {
			return err
		}
		db.rows[r.ID] = r
	}
	return rows.Err()
}

func (db *database) update(ctx context.Context, r row) error {
	_, err := db.sql.ExecContext(ctx,
		`UPDATE threads SET model_provider = ?, model = nullif(?, ''), reasoning_effort = nullif(?, '') WHERE id = ?`,
		r.Provider, r.Model, r.Effort, r.ID)
	if err != nil {
		return fmt.Errorf("%s could not be changed: %w", db.path, err)
	}
	return nil
}

func (db *database) close() {
	if db.sql != nil {
		_ = db.sql.Close() // each change is already committed
	}
}
