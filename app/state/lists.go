package state

import (
	"context"
	"net/http"
	"time"

	"opencodex/app/codex"
	"opencodex/app/discovery"
	"opencodex/proxy/provider"
)

// accountListEvery is how often a login's own list is asked for.
const accountListEvery = time.Hour

// Discover asks, in the background, for each list that is older than maxAge. The
// channels are closed as the answers take effect.
func (s *Store) Discover(maxAge time.Duration) []<-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.discover(func(q discovery.Question) bool { return q.Listing.OlderThan(maxAge) })
}

// AwaitModels waits a short while for a provider's list, unless it has been asked
// for with the present settings.
func (s *Store) AwaitModels(ctx context.Context, name string) *View {
	const timeout = 8 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	s.mu.Lock()
	answers := s.discover(func(q discovery.Question) bool { return q.Provider.Name == name && neverAsked(q) })
	s.mu.Unlock()
	await(ctx, answers)
	return s.View()
}

// Test asks one provider for its list now, and keeps the answer.
func (s *Store) Test(ctx context.Context, v *View, p *provider.Provider) ([]provider.Model, error) {
	return s.askForList(ctx, v.question(p))
}

func (v *View) question(p *provider.Provider) discovery.Question {
	return discovery.Question{Provider: p, Listing: v.Lists[p.Name], Client: v.Snapshot.Upstream.HTTP}
}

func neverAsked(q discovery.Question) bool { return q.Listing.Checked.IsZero() }

func await(ctx context.Context, answers []<-chan struct{}) {
	for _, answered := range answers {
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

// discover asks the wanted questions that are not being asked already. It needs the lock.
func (s *Store) discover(wanted func(discovery.Question) bool) (answers []<-chan struct{}) {
	v := s.View()
	for _, p := range v.Snapshot.Providers {
		question := v.question(p)
		if s.closed || !p.Usable() || !p.Discovers() || !wanted(question) {
			continue
		}
		if s.asking[question.Key()] == nil {
			s.asking[question.Key()] = make(chan struct{})
			s.workers.Go(func() { s.ask(question) })
		}
		answers = append(answers, s.asking[question.Key()])
	}
	return answers
}

func (s *Store) ask(question discovery.Question) {
	_, _ = s.askForList(s.ctx, question) // the view has the outcome
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.asking[question.Key()])
	delete(s.asking, question.Key())
}

func (s *Store) onListAnswered(modelsChanged bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if modelsChanged {
		s.rebuild()
		return
	}
	v := *s.View() // the catalog stays as it is
	v.Lists = s.lists.Current()
	v.Changed = false
	s.publish(&v)
}

// NoteLogin fetches the backend's own list with a request's login, now and then
// and in the background. The login is not kept.
func (s *Store) NoteLogin(header http.Header) {
	next := s.nextLoginCheck.Load()
	now := time.Now()
	if now.Unix() < next || !s.nextLoginCheck.CompareAndSwap(next, now.Add(accountListEvery).Unix()) {
		return
	}
	v := s.View()
	if v.Codex.Version == "" || v.Codex.Login != codex.ChatGPT {
		return
	}
	header = header.Clone()
	fetch := func(ctx context.Context) ([]byte, error) {
		return v.Snapshot.OpenAI().Models(ctx, header, v.Codex.Version)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.workers.Go(func() {
		// After a failure the last list serves.
		if s.inspector.KeepAccountModels(s.ctx, v.Codex.Facts, fetch) == nil {
			s.Reload()
		}
	})
}
