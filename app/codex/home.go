// Package codex is the user's Codex: finding and asking the program, telling its
// kind of login, and pointing its config.toml at us and back.
//
// config.toml is the user's. A journal beside it lists the keys that are ours,
// and every change starts by undoing those in memory, so that the outcome depends
// on what is wanted now and not on what came before. The callers of Wire, Restore,
// Hold and Edit take turns; Read may run at any time.
package codex

import (
	"os"
	"path/filepath"
	"strings"

	"opencodex/internal/home"
)

const catalogName = "opencodex-catalog.json"

// Home is the absolute path of Codex's directory, which need not exist yet.
type Home string

// DefaultHome returns $CODEX_HOME, or ~/.codex.
func DefaultHome() (Home, error) {
	path, err := home.FromEnvironment("CODEX_HOME", ".codex")
	return Home(path), err
}

// ConfigPath returns the path of Codex's settings.
func (h Home) ConfigPath() string { return h.file("config.toml") }

// CatalogPath returns the path of the model catalog that we write.
func (h Home) CatalogPath() string { return h.file(catalogName) }

// JournalPath returns the path of the list of our changes.
func (h Home) JournalPath() string { return h.file("ocx-journal.json") }

// AuthPath returns the path of the file that changes with a sign-in or sign-out.
func (h Home) AuthPath() string { return h.file("auth.json") }

func (h Home) file(name string) string { return filepath.Join(string(h), name) }

// resolve makes a path from config.toml absolute, as Codex does.
func (h Home) resolve(path string) string {
	path = expandTilde(path)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return h.file(path)
}

func expandTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, "~"); ok && rest != "" && os.IsPathSeparator(rest[0]) {
		if userHome, err := os.UserHomeDir(); err == nil {
			return filepath.Join(userHome, rest)
		}
	}
	return path
}
