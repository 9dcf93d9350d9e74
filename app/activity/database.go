package activity

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

var errClosed = errors.New("the activity database is closed")

// database is the SQLite file, opened on first use. It is not safe for
// concurrent use.
type database struct {
	path string
	keep retention
	db   *sql.DB
	// file is what path named when it was opened.
	file fs.FileInfo
	// dataVersion changes when another process commits. It is 0 after opening.
	dataVersion int64
	retired     bool
	// The next pruning is due at pruneAt, or after pruneIn more requests.
	pruneAt time.Time
	pruneIn int
}

// read runs use in a transaction, or not at all if nothing was ever stored.
func (d *database) read(use func(*sql.Tx) error) error {
	if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return d.transact(true, use)
}

// update runs use in a transaction that holds the file's write lock.
func (d *database) update(use func(*sql.Tx) error) error { return d.transact(false, use) }

func (d *database) transact(readOnly bool, use func(*sql.Tx) error) error {
	if err := d.open(); err != nil {
		return err
	}
	return inTransaction(d.db, readOnly, func(tx *sql.Tx) error {
		// A newer process may have upgraded the file since it was opened.
		if _, err := readVersion(tx); err != nil {
			return err
		}
		return use(tx)
	})
}

func inTransaction(db *sql.DB, readOnly bool, use func(*sql.Tx) error) error {
	tx, err := db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	if err := use(tx); err != nil {
		_ = tx.Rollback() // After some failures SQLite has already rolled back.
		return err
	}
	return tx.Commit()
}

func (d *database) open() error {
	if d.retired {
		return errClosed
	}
	if d.db != nil && d.inPlace() {
		return nil
	}
	_ = d.close() // That file is no longer ours.
	path, err := filepath.Abs(d.path)
	if err != nil {
		return err
	}
	d.file, err = privateFile(path)
	if err != nil {
		return err
	}
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(2000)", "synchronous(NORMAL)", "cache_size(-512)", "journal_size_limit(4194304)"},
	}.Encode()}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(db); err != nil {
		return errors.Join(err, db.Close())
	}
	d.db = db
	d.dataVersion = 0
	return nil
}

func (d *database) inPlace() bool {
	now, err := os.Stat(d.path)
	return err == nil && os.SameFile(d.file, now)
}

// privateFile makes sure of a file that only its owner can read. SQLite gives its
// side files the same mode. A file that exists is not opened, because closing
// it would drop the locks that this process holds on it.
func privateFile(path string) (fs.FileInfo, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm()&0o077 != 0 {
		err = os.Chmod(path, info.Mode().Perm()&0o600)
	}
	return info, err
}

// changedElsewhere reports whether another process may have written since it
// was last asked.
func (d *database) changedElsewhere(tx *sql.Tx) (bool, error) {
	before := d.dataVersion
	err := tx.QueryRow(`PRAGMA data_version`).Scan(&d.dataVersion)
	return d.dataVersion != before, err
}

func isDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		primary := failure.Code() & 0xff
		return primary == sqlite3.SQLITE_CORRUPT || primary == sqlite3.SQLITE_NOTADB
	}
	return errors.Is(err, errForeignFile)
}

// setAside renames a damaged file, in place of any that was set aside before.
func (d *database) setAside(cause error) error {
	_ = d.close() // It is known to be damaged.
	if !d.inPlace() {
		return nil // Another process has already started afresh.
	}
	aside := d.path + ".damaged"
	for _, suffix := range []string{"-wal", "-shm", ""} {
		_ = os.Remove(aside + suffix) // If it is in the way, the rename says so.
		if err := os.Rename(d.path+suffix, aside+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w, and it cannot be set aside: %w", cause, err)
		}
	}
	slog.Warn("set aside a damaged activity database", "path", aside, "cause", cause)
	return nil
}

func (d *database) close() error {
	db := d.db
	d.db = nil
	if db == nil {
		return nil
	}
	return db.Close()
}

// statement runs many times, and does nothing after its first error. Its
// transaction closes it.
type statement struct {
	prepared *sql.Stmt
	err      error
}

func prepare(tx *sql.Tx, query string) *statement {
	prepared, err := tx.Prepare(query)
	return &statement{prepared, err}
}

// exec returns the id of the row that it inserted.
func (s *statement) exec(args ...any) (id int64) {
	var result sql.Result
	if s.err == nil {
		result, s.err = s.prepared.Exec(args...)
	}
	if s.err == nil {
		id, s.err = result.LastInsertId()
	}
	return id
}

// each scans every row of a query into fields, and calls visit after each.
func each(tx *sql.Tx, fields []any, visit func(), query string, args ...any) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}
