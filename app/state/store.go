// Package state holds the settings and what follows from them. Every change, from
// whichever interface, ends in Store.Update: validate, save, sync.
//
// A sync builds an immutable View from three sources: config.json, the providers'
// lists (the package discovery) and Codex (the package wiring). It then makes Codex's
// files agree with that View, and publishes it.
package state

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/discovery"
	"opencodex/app/health"
	"opencodex/app/wiring"
	"opencodex/internal/home"
	"opencodex/proxy"
	"opencodex/proxy/routed"
)

// ErrClosed reports a change that came while the service was stopping.
var ErrClosed = errors.New("opencodex is stopping; try again")

// Files returns the names of what the service keeps in the state directory besides the settings.
func Files() []string {
	return append(wiring.Files(), discovery.File, health.File, routed.LessonsFile, config.LastGoodFile, config.BrokenFile)
}

// Options say where a Store lives and what it may do.
type Options struct {
	Dir     home.Dir
	Codex   codex.Home
	Version string
	// BaseURL is where the service listens. Without one the store never wires.
	BaseURL string
	// Leaving is what becomes of wiring that the store finds and cannot serve.
	Leaving wiring.Leaving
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
	options   Options
	secrets   config.Secrets
	keychain  config.Keychain
	lists     *discovery.Lists
	inspector *wiring.Inspector
	health    *health.Board
	// healthChanged wakes followHealth.
	healthChanged chan struct{}
	view          atomic.Pointer[View]

	// Work in the background runs under ctx and is counted in workers.
	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
	// nextLoginCheck spares the request path the lock. It is in Unix seconds.
	nextLoginCheck atomic.Int64

	// updating makes updates take turns. It is taken before mu, and held while the keychain is asked.
	updating sync.Mutex

	// mu guards the rest, and the files. Neither Codex nor the keychain is waited for under it.
	mu     sync.Mutex
	closed bool
	// config is the last good one, and configErr what is wrong with the file.
	config    *config.Config
	configErr error
	network   networkCache
	memory    wiring.Memory
	// asking has a channel for each list that is being asked for, which its answer closes.
	asking map[string]chan struct{}
}

// Open reads the settings and syncs. A broken file shows in the View.
func Open(options Options) *Store {
	s := &Store{options: options, config: config.Defaults(), memory: wiring.Recall(options.Dir), asking: map[string]chan struct{}{}}
	s.keychain = config.Keychain{Dir: options.Dir}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.lists = discovery.Open(options.Dir, s.onListAnswered)
	s.inspector = &wiring.Inspector{
		Dir: options.Dir, Codex: options.Codex, Version: options.Version, Quick: options.Quick, Lasting: options.BaseURL != "",
	}
	s.healthChanged = make(chan struct{}, 1)
	s.health = health.Open(options.Dir, s.onHealthChanged)
	s.Reload()
	s.workers.Go(s.followHealth)
	return s
}

// View returns the present state.
func (s *Store) View() *View { return s.view.Load() }

// Snapshot returns the present settings of the proxy.
func (s *Store) Snapshot() *proxy.Snapshot { return s.View().Snapshot }

// Reload syncs with whatever has changed on disk.
func (s *Store) Reload() *View {
	_, _ = s.loadConfig() // the view shows a failure
	return s.refresh(false)
}

// Sync is Reload that also asks Codex for its login and the providers for their models.
func (s *Store) Sync(ctx context.Context) (view *View, catalogChanged bool) {
	s.askKeychainAgain()
	s.sweepKeys() // it reads the settings too
	before := s.refresh(true)
	await(ctx, s.Discover(0))
	view = s.View()
	return view, before.Changed || view.Changed
}

// loadConfig reads the file. If that is broken, the store keeps its last good settings.
func (s *Store) loadConfig() (*config.Config, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	loaded, err := config.Load(s.options.Dir.Config())
	if err != nil && s.configErr == nil {
		s.config.KeepAsLastGood(s.options.Dir)
	}
	s.configErr = err
	if err != nil {
		return nil, FileError{err}
	}
	config.ForgetLastGood(s.options.Dir)
	s.config = loaded
	return loaded, nil
}

// RestoreLastGood puts back the settings from before the file broke.
func (s *Store) RestoreLastGood() (*View, error) {
	s.updating.Lock()
	defer s.updating.Unlock()
	if _, err := s.loadConfig(); err == nil {
		return nil, Invalid{errors.New("config.json is not broken, so nothing was changed")}
	}
	if err := config.RestoreLastGood(s.options.Dir); err != nil {
		return nil, FileError{err}
	}
	return s.Reload(), nil
}

// refresh looks at Codex, which may be slow, and then syncs.
func (s *Store) refresh(askLogin bool) *View {
	if s.inspector.Refresh(s.ctx, s.codexPath, askLogin) {
		s.nextLoginCheck.Store(0)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rebuild()
	return s.View()
}

func (s *Store) codexPath() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.CodexPath
}

// Close ends the store and its background work. First it calls leave, unless that is nil,
// with nothing else touching Codex's files. If leave fails, the store goes on as it was.
func (s *Store) Close(leave func() error) error {
	if err := s.markClosed(leave); err != nil {
		return err
	}
	s.cancel()
	s.workers.Wait()
	return nil
}

func (s *Store) markClosed(leave func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed && leave != nil {
		if err := leave(); err != nil {
			return err
		}
	}
	s.closed = true
	return nil
}
