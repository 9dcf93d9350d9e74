// Package state holds the settings and what follows from them. Every change, from
// whichever interface, ends in Store.Update: validate, save, sync.
package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/internal/home"
	"opencodex/proxy"
)

// ErrClosed reports a change that came while the service was stopping.
var ErrClosed = errors.New("opencodex is stopping; try again")

// Files returns the names of what a Store keeps in the state directory besides the settings.
func Files() []string { return []string{probeFile, backendFile, listsFile, standInFile} }

// Options say where a Store lives and what it may do.
type Options struct {
	Dir     home.Dir
	Codex   codex.Home
	Version string
	// BaseURL is where the service listens. Without one the store never wires.
	BaseURL string
	// SecretURL means that BaseURL must be kept from other users.
	SecretURL bool
	// NativeURL, if set, stands in for OpenAI.
	NativeURL string
	// Quick forbids running Codex, even if nothing is known of it yet.
	Quick bool
	// OnChange, if set, is given each new View. It must not block.
	OnChange func(*View)
}

// Store is the one writer of the settings and of Codex's wiring. Its owner holds
// the service lock or the state lock. It is safe for concurrent use.
type Store struct {
	options Options
	secrets config.Secrets
	view    atomic.Pointer[View]

	// Work in the background runs under ctx and is counted in workers.
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// nextLoginCheck spares the request path the lock. It is in Unix seconds.
	nextLoginCheck atomic.Int64

	mu     sync.Mutex // guards the rest, and makes writers take turns
	closed bool
	// config is the last good one, and configErr what is wrong with the file.
	config    *config.Config
	configErr error
	network   networkCache
	installed installed
	lists     modelLists
	standIn   standInMemory
}

// Open reads the settings and syncs. A broken file shows in the View.
func Open(options Options) *Store {
	s := &Store{options: options, config: new(config.Config)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.lists.load(options.Dir)
	s.standIn.load(options.Dir)
	s.Reload()
	return s
}

// View returns the present state.
func (s *Store) View() *View { return s.view.Load() }

// Snapshot returns the present settings of the proxy.
func (s *Store) Snapshot() *proxy.Snapshot { return s.View().Snapshot }

// Reload syncs with whatever has changed on disk.
func (s *Store) Reload() *View {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.loadConfig()
		s.sync()
	}
	return s.View()
}

// Sync is Reload that also asks Codex for its login and the providers for their models.
func (s *Store) Sync(ctx context.Context) (view *View, catalogChanged bool) {
	s.mu.Lock()
	s.installed.loginKnown = false
	s.mu.Unlock()
	catalogChanged = s.Reload().Changed
	before := s.View()
	s.await(ctx, s.Discover(0))
	view = s.View()
	return view, catalogChanged || view != before && view.Changed
}

func (s *Store) loadConfig() {
	c, err := config.Load(s.options.Dir.Config())
	if s.configErr = err; err == nil {
		s.config = c
	}
}

// Change is one update in the making.
type Change struct {
	// Config is a copy to be edited.
	Config *config.Config
	// Codex, if anything in it is set, edits the user's own config.toml.
	Codex codex.Edit
	// Before is the state that the change begins from.
	Before *View
}

// Invalid is an error that is the caller's to mend. Nothing was changed.
type Invalid struct{ error }

// Unwrap returns the cause.
func (e Invalid) Unwrap() error { return e.error }

// FileError is a change that a file stood in the way of. Nothing was changed.
type FileError struct{ error }

// Update applies a change whole or not at all, and returns the state after it.
// An error of edit, or of validation, is returned as an Invalid.
func (s *Store) Update(edit func(*Change) error) (before, after *View, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, nil, ErrClosed
	}
	if s.loadConfig(); s.configErr != nil {
		s.sync()
		return nil, nil, FileError{s.configErr}
	}
	change := &Change{Before: s.View()}
	if change.Config, err = s.config.Clone(); err != nil {
		return nil, nil, err
	}
	if err = edit(change); err == nil {
		err = s.check(change.Config)
	}
	if err != nil {
		return nil, nil, Invalid{err}
	}
	if err := s.commit(change); err != nil {
		return nil, nil, err
	}
	s.sync()
	return change.Before, s.View(), nil
}

func (s *Store) check(c *config.Config) error {
	if err := c.Validate(); err != nil || c.Proxy == s.config.Proxy && c.CAFile == s.config.CAFile {
		return err
	}
	_, err := new(networkCache).get(c, &s.secrets)
	return err
}

func (s *Store) commit(change *Change) error {
	old, path := s.config, s.options.Dir.Config()
	oldText, _ := old.Encode() // it has just been cloned
	newText, err := change.Config.Encode()
	if err != nil {
		return Invalid{err}
	}
	changed := !bytes.Equal(oldText, newText)
	if changed {
		s.keepKeys(old, change.Config)
		err = change.Config.Replace(path, old)
	}
	if err == nil && change.Codex != (codex.Edit{}) {
		if err = s.options.Codex.Edit(change.Codex); err != nil && changed {
			err = errors.Join(err, old.Replace(path, change.Config))
		}
		if err != nil {
			err = fmt.Errorf("nothing was changed: %w", err)
		}
	}
	if err != nil {
		s.forgetKeys(change.Config, old)
		return FileError{err}
	}
	s.config = change.Config
	s.forgetKeys(old, change.Config)
	return nil
}

// keepKeys moves each key that is new in next to the keychain, if there is one.
func (s *Store) keepKeys(old, next *config.Config) {
	for _, p := range next.Providers {
		if was := old.Providers.Find(p.Name); config.On(next.Keychain) && (was == nil || was.APIKey != p.APIKey) {
			p.APIKey = s.secrets.Keep(p.Name, p.APIKey)
		}
	}
}

// forgetKeys deletes the keychain's entries that only dropped refers to.
func (s *Store) forgetKeys(dropped, kept *config.Config) {
	inUse := map[string]bool{}
	for _, p := range kept.Providers {
		inUse[p.APIKey] = true
	}
	for _, p := range dropped.Providers {
		if !inUse[p.APIKey] {
			if err := s.secrets.Forget(p.APIKey); err != nil {
				slog.Warn("an old key stays in the keychain", "provider", p.Name, "error", err)
			}
		}
	}
}

// Close ends the background work and, for a store that wires, restores Codex.
func (s *Store) Close() error {
	s.mu.Lock()
	already := s.closed
	s.closed = true
	var err error
	if s.options.BaseURL != "" && !already {
		_, err = Unwire(s.options.Codex, s.options.BaseURL)
	}
	s.mu.Unlock()
	s.cancel()
	s.workers.Wait()
	return err
}
