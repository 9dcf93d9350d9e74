package state

import (
	"errors"
	"fmt"
	"slices"

	"opencodex/app/codex"
	"opencodex/app/config"
)

// Change is one update in the making.
type Change struct {
	// Config is a copy to be edited.
	Config *config.Config
	// Codex, if anything in it is set, edits the user's own config.toml.
	Codex codex.Edit
	// GivenKeys are the keys that the user has just typed, which move to the keychain
	// even if the file had them already.
	GivenKeys []string
	// Before is the state that the change begins from.
	Before *View
}

// Invalid is an error that is the caller's to mend. Nothing was changed.
type Invalid struct{ error }

// NewInvalid marks an error that was found before the change began.
func NewInvalid(err error) error { return Invalid{err} }

// Unwrap returns the cause.
func (e Invalid) Unwrap() error { return e.error }

// FileError is a change that a file or the keychain stood in the way of. Nothing was changed.
type FileError struct{ error }

// Update applies a change whole or not at all, and returns the state before and after it.
// An error of edit, or of validation, is returned as an Invalid.
func (s *Store) Update(edit func(*Change) error) (before, after *View, err error) {
	s.updating.Lock()
	defer s.updating.Unlock()
	old, err := s.loadConfig()
	if err != nil {
		s.refresh(false) // so that the view shows what is wrong
		return nil, nil, err
	}
	change := &Change{Before: s.View()}
	change.Config, err = old.Clone()
	if err != nil {
		return nil, nil, err
	}
	if err := edit(change); err != nil {
		return nil, nil, Invalid{err}
	}
	if err := s.check(old, change.Config); err != nil {
		return nil, nil, Invalid{err}
	}

	err = s.keepKeys(old, change)
	if err == nil {
		err = s.save(old, change)
	}
	if err != nil {
		s.forgetKeys(change.Config, old)
		return nil, nil, err
	}
	s.forgetKeys(old, change.Config)
	return change.Before, s.refresh(false), nil
}

// check validates the settings, and tries the files that they newly name.
func (s *Store) check(old, next *config.Config) error {
	// A copy is made by way of the file's text, so it meets every check that a load would make.
	if _, err := next.Clone(); err != nil {
		return err
	}
	if err := next.CheckTeam(old); err != nil {
		return err
	}
	if next.CodexPath != old.CodexPath && next.CodexPath != "" {
		if _, err := codex.Find(next.CodexPath); err != nil {
			return err
		}
	}
	if next.Proxy == old.Proxy && next.CAFile == old.CAFile {
		return nil
	}
	_, err := new(networkCache).get(next, &s.secrets)
	return err
}

// save writes config.json and then config.toml, and takes the first back if the second fails.
func (s *Store) save(old *config.Config, change *Change) error {
	unchanged, err := change.Config.Equal(old)
	if err != nil {
		return Invalid{err}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	path := s.options.Dir.Config()
	if !unchanged {
		if err := change.Config.Replace(path, old); err != nil {
			return FileError{err}
		}
	}
	if change.Codex != (codex.Edit{}) {
		err = s.options.Codex.Edit(change.Codex)
	}
	if err != nil && !unchanged {
		err = errors.Join(err, old.Replace(path, change.Config))
	}
	if err != nil {
		return FileError{fmt.Errorf("nothing was changed: %w", err)}
	}
	s.config = change.Config
	return nil
}

// keepKeys moves each key that is new, or was given again, to the keychain if there is one.
func (s *Store) keepKeys(old *config.Config, change *Change) error {
	if !change.Config.Keychain {
		return nil
	}
	for _, p := range change.Config.Providers {
		was := old.Providers.Find(p.Name)
		if was != nil && was.APIKey == p.APIKey && !slices.Contains(change.GivenKeys, p.APIKey) {
			continue
		}
		reference, err := s.keychain.Keep(p.Name, p.APIKey)
		if err != nil {
			return FileError{err}
		}
		p.APIKey = reference
	}
	return nil
}

// forgetKeys deletes the keychain's entries that only dropped refers to, and any that earlier changes could not.
func (s *Store) forgetKeys(dropped, kept *config.Config) {
	for _, p := range dropped.Providers {
		if !slices.ContainsFunc(kept.Providers, func(other *config.Provider) bool { return other.APIKey == p.APIKey }) {
			s.keychain.Discard(p.APIKey)
		}
	}
	s.keychain.Sweep(kept)
}

// sweepKeys tries again to delete the entries that are stale.
func (s *Store) sweepKeys() {
	s.updating.Lock()
	defer s.updating.Unlock()
	if settings, err := s.loadConfig(); err == nil {
		s.keychain.Sweep(settings)
	}
}
