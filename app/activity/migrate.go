package activity

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
)

// migrationFiles take a database from one version to the next, in the order of their
// names. A file's version, in user_version, is how many of them it has had. One that
// has been released must never change.
//
//go:embed migrations
var migrationFiles embed.FS

var (
	errNewerSchema = errors.New("a newer opencodex wrote the activity database; upgrade, or move the file away")
	errForeignFile = errors.New("the file is another program's database")
)

func migrations() []string {
	names, _ := fs.Glob(migrationFiles, "migrations/*.sql") // the pattern is well formed
	return names
}

// migrate brings a new or an older file up to date, wholly or not at all. It writes
// nothing to any other.
func migrate(db *sql.DB) error {
	var version int
	read := func(tx *sql.Tx) (err error) {
		version, err = readVersion(tx)
		return err
	}
	if err := inTransaction(db, true, read); err != nil || version == len(migrations()) {
		return err
	}
	if _, err := db.Exec(`PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return inTransaction(db, false, func(tx *sql.Tx) error {
		// Another process may have got here first.
		if err := read(tx); err != nil {
			return err
		}
		for _, name := range migrations()[version:] {
			script, _ := migrationFiles.ReadFile(name) // it is embedded
			if _, err := tx.Exec(string(script)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		_, err := tx.Exec(fmt.Sprintf(`PRAGMA user_version = %d`, len(migrations())))
		return err
	})
}

// readVersion returns the file's version, which is 0 for an empty one.
func readVersion(tx *sql.Tx) (version int, err error) {
	if err := tx.QueryRow(`PRAGMA user_version`).Scan(&version); err != nil {
		return 0, err
	}
	if version > len(migrations()) {
		return 0, errNewerSchema
	}
	if version > 0 {
		return version, nil
	}
	var tables int
	if err := tx.QueryRow(`SELECT count(*) FROM sqlite_schema`).Scan(&tables); err != nil {
		return 0, err
	}
	if tables > 0 {
		return 0, errForeignFile
	}
	return 0, nil
}
