package state

import (
	"context"
	"errors"
	"sync"
	"time"

	"opencodex/app/config"
	"opencodex/app/discovery"
	"opencodex/proxy"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
)

// NoteOutcome records how a model did. It is on the request path.
func (s *Store) NoteOutcome(o proxy.Outcome) {
	if o.Message != "" {
		s.health.Failures.Note(o.RequestID, o.ThreadID, o.Message)
	}
	if o.Slug != "" {
		s.health.NoteAnswer(o.Provider, o.Slug, o.Failure)
	}
}

// keychainLookEvery is how soon a keychain that its user has opened in their own time is noticed.
const keychainLookEvery = 2 * time.Second

// followHealth tells the clients of each change of health, and saves it, off the request path.
func (s *Store) followHealth() {
	for {
		var lookAtKeychain <-chan time.Time
		if s.lockedProvider() != nil {
			lookAtKeychain = time.After(keychainLookEvery)
		}
		select {
		case <-lookAtKeychain:
			if config.KeychainIsOpen() {
				s.askKeychainAgain()
			}
			if s.lockedProvider() == nil {
				s.Discover(0) // the lists that the lock kept from being read
			}
		case <-s.healthChanged:
			s.health.Save()
			s.mu.Lock()
			s.publish(s.View())
			s.mu.Unlock()
		case <-s.ctx.Done():
			if len(s.healthChanged) > 0 {
				s.health.Save()
			}
			return
		}
	}
}

func (s *Store) onHealthChanged() {
	select {
	case s.healthChanged <- struct{}{}:
	default: // it has been told already
	}
}

// keyOf returns a provider's key. A keychain that will not give it is our fault, and not the provider's.
func (s *Store) keyOf(p *config.Provider) (string, error) {
	key, err := s.secrets.Resolve(p.APIKey)
	if config.KeySource(p.APIKey) != "keychain" {
		return key, err
	}
	locked := errors.Is(err, config.ErrKeychainLocked)
	s.health.NoteKeychain(p.Name, locked)
	if locked {
		return "", llm.Errorf(llm.Locked, "%v", err)
	}
	return key, err
}

// askKeychainAgain has a keychain that was locked ask its user once more.
func (s *Store) askKeychainAgain() {
	if p := s.lockedProvider(); p != nil {
		_, _ = p.Key() // the board has the outcome
	}
}

// lockedProvider returns one whose key the keychain has refused, or nil.
func (s *Store) lockedProvider() *provider.Provider {
	for _, p := range s.View().Snapshot.Providers {
		if p.Usable() && s.health.KeyLocked(p.Name) {
			return p
		}
	}
	return nil
}

// askForList reads a provider's list, and notes what that shows of its health.
func (s *Store) askForList(ctx context.Context, question discovery.Question) ([]provider.Model, error) {
	models, err := s.lists.Ask(ctx, question)
	s.noteList(ctx, question.Provider, err)
	return models, err
}

func (s *Store) noteList(ctx context.Context, p *provider.Provider, err error) {
	switch {
	case ctx.Err() != nil:
	case err == nil:
		s.health.NoteList(p, nil)
	default:
		s.health.NoteList(p, llm.AsError(err))
	}
}

// Reach finds out whether anything answers for a provider whose list is not used. It returns why not.
func (s *Store) Reach(ctx context.Context, v *View, p *provider.Provider) error {
	_, err := v.question(p).Try(ctx)
	if err != nil && !wasNeverAsked(llm.AsError(err)) {
		err = nil // many of them have no list
	}
	s.noteList(ctx, p, err)
	return err
}

func wasNeverAsked(failure *llm.Error) bool {
	return failure.Unreachable || failure.Fault == llm.Locked || failure.Fault == llm.NoLogin
}

// ReachAll is Reach for every such provider, at once.
func (s *Store) ReachAll(ctx context.Context) {
	v := s.View()
	var askers sync.WaitGroup
	for _, p := range v.Snapshot.Providers {
		if p.Usable() && !p.Discovers() {
			askers.Go(func() { _ = s.Reach(ctx, v, p) }) // the board has the outcome
		}
	}
	askers.Wait()
}
