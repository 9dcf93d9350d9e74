package state

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"os"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/config"
	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
	"opencodex/proxy"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

const (
	listsFile   = "provider-models.json"
	listTimeout = 20 * time.Second
	// retryRest is how long a provider whose list failed is left alone.
	retryRest = 30 * time.Second
)

// Listing is a provider's own list of models.
type Listing struct {
	// Service is the protocol and the address that the list came from.
	Service string `json:"service"`
	// Models is the last good list.
	Models []provider.Model `json:"models"`
	// Checked is when it was last asked for with the present settings, or zero.
	Checked time.Time `json:"-"`
	// Err is how that went.
	Err error `json:"-"`

	// credentials is a digest of what it was asked for with.
	credentials string
}

// modelLists are the listings, by provider. The store's lock guards them.
type modelLists struct {
	byName map[string]Listing
	// asking is closed when the question in flight has its answer.
	asking map[string]chan struct{}
}

func (l *modelLists) load(dir home.Dir) {
	l.asking = map[string]chan struct{}{}
	data, _ := os.ReadFile(dir.File(listsFile)) // without it, the providers are asked
	if json.Unmarshal(data, &l.byName) != nil || l.byName == nil {
		l.byName = map[string]Listing{}
	}
}

// of returns the provider's listing, as far as it holds under its present settings.
func (l *modelLists) of(p *config.Provider) Listing {
	c := p.Completed(p.Name)
	digest := sha256.Sum256(rawjson.Encode([]any{c.APIKey, c.APIKeyTransport, c.Headers, c.ResponsesPath}))
	fresh := Listing{Service: string(c.Adapter) + " " + c.BaseURL, credentials: hex.EncodeToString(digest[:])}
	switch last := l.byName[p.Name]; {
	case last.Service != fresh.Service:
	case last.credentials != fresh.credentials:
		fresh.Models = last.Models
	default:
		return last
	}
	return fresh
}

// Discover asks, in the background, for each list that is older than maxAge. The
// channels are closed as the answers take effect.
func (s *Store) Discover(maxAge time.Duration) []<-chan struct{} {
	stale := func(_ string, l Listing) bool {
		age := time.Since(l.Checked)
		return age >= maxAge || l.Err != nil && age >= retryRest
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.discover(s.View(), stale)
}

// AwaitModels waits a short while for a provider's list, unless it has been asked
// for with the present settings.
func (s *Store) AwaitModels(ctx context.Context, name string) *View {
	const patience = 8 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	s.mu.Lock()
	answers := s.discover(s.View(), func(n string, l Listing) bool { return n == name && l.Checked.IsZero() })
	s.mu.Unlock()
	s.await(ctx, answers)
	return s.View()
}

// Test asks one provider for its list now, and keeps the answer.
func (s *Store) Test(ctx context.Context, v *View, p *provider.Provider) ([]provider.Model, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listing := v.Lists[p.Name]
	models, err := p.Discover(ctx, v.Snapshot.Network.Client, proxy.AdapterFor(p.Config.Adapter))
	if listing.Checked, listing.Err = time.Now(), err; err == nil {
		listing.Models = models
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if current := s.View().Lists[p.Name]; !s.closed && current.Service == listing.Service && current.credentials == listing.credentials {
		s.lists.byName[p.Name] = listing
		if reflect.DeepEqual(current.Models, listing.Models) {
			v := *s.View() // the catalog stays as it is
			v.Lists, v.Changed = with(v.Lists, p.Name, listing, true), false
			s.publish(&v)
		} else {
			s.saveLists()
			s.sync()
		}
	}
	return models, err
}

func (s *Store) await(ctx context.Context, answers []<-chan struct{}) {
	for _, answered := range answers {
		select {
		case <-answered:
		case <-ctx.Done():
		}
	}
}

// discover needs the lock.
func (s *Store) discover(v *View, wanted func(name string, l Listing) bool) (answers []<-chan struct{}) {
	for _, p := range v.Snapshot.Providers {
		listing := v.Lists[p.Name]
		if s.closed || !p.Usable() || !p.Discovers() || !wanted(p.Name, listing) {
			continue
		}
		question := p.Name + " " + listing.Service + " " + listing.credentials
		if s.lists.asking[question] == nil {
			answered := make(chan struct{})
			s.lists.asking[question] = answered
			s.workers.Go(func() {
				_, _ = s.Test(s.ctx, v, p) // the view has the outcome
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.lists.asking, question)
				close(answered)
			})
		}
		answers = append(answers, s.lists.asking[question])
	}
	return answers
}

func (s *Store) saveLists() {
	for name := range s.lists.byName {
		if s.config.Providers.Find(name) == nil {
			delete(s.lists.byName, name)
		}
	}
	if err := atomicfile.WritePrivate(s.options.Dir.File(listsFile), rawjson.Encode(s.lists.byName)); err != nil {
		slog.Warn("the providers' models will be asked for again at the next start", "error", err)
	}
}
