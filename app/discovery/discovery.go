// Package discovery asks providers for their lists of models, and keeps the last
// good list of each, on disk too.
package discovery

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/config"
	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
	"opencodex/proxy/protocol"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// File is the cache of the lists, in the state directory.
const File = "provider-models.json"

const (
	listTimeout = 20 * time.Second
	// retryAfter is how long a provider whose list failed is left alone.
	retryAfter = 30 * time.Second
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
	// credentials is a digest of what it is asked for with.
	credentials string
}

// OlderThan reports whether the list is worth asking for again.
func (l Listing) OlderThan(maxAge time.Duration) bool {
	age := time.Since(l.Checked)
	return age >= maxAge || l.Err != nil && age >= retryAfter
}

// Question is a request for one provider's list.
type Question struct {
	Provider *provider.Provider
	// Listing is what was known when the provider had these settings.
	Listing Listing
	Client  *http.Client
}

// Lists holds the listing of each provider. It is safe for concurrent use.
type Lists struct {
	path     string
	onAnswer func(modelsChanged bool)

	mu     sync.Mutex // guards byName
	byName map[string]Listing
}

// Open reads the cache. OnAnswer is called each time that a listing has been renewed.
func Open(dir home.Dir, onAnswer func(modelsChanged bool)) *Lists {
	l := &Lists{path: dir.File(File), onAnswer: onAnswer}
	data, _ := os.ReadFile(l.path) // without it, the providers are asked
	if json.Unmarshal(data, &l.byName) != nil {
		l.byName = nil
	}
	return l
}

// Follow takes the providers' present settings, and returns the listings that hold under them.
func (l *Lists) Follow(providers config.Providers) map[string]Listing {
	l.mu.Lock()
	defer l.mu.Unlock()
	current := map[string]Listing{}
	for _, p := range providers {
		current[p.Name] = carriedOver(l.byName[p.Name], p)
	}
	l.byName = current
	return maps.Clone(current)
}

// carriedOver keeps the models across a change of key, and nothing across one of address.
func carriedOver(last Listing, p *config.Provider) Listing {
	c := p.Completed(p.Name)
	digest := sha256.Sum256(rawjson.Encode([]any{c.APIKey, c.APIKeyTransport, c.Headers, c.ResponsesPath}))
	fresh := Listing{Service: string(c.Adapter) + " " + c.BaseURL, credentials: hex.EncodeToString(digest[:])}
	if last.Service != fresh.Service {
		return fresh
	}
	if last.credentials != fresh.credentials {
		fresh.Models = last.Models
		return fresh
	}
	return last
}

// Key is the same for questions that would get the same answer.
func (q Question) Key() string {
	return q.Provider.Name + " " + q.Listing.Service + " " + q.Listing.credentials
}

// Try reads the list, and keeps nothing.
func (q Question) Try(ctx context.Context) ([]provider.Model, error) {
	bounded, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	return q.Provider.Discover(bounded, q.Client, protocol.Adapter(q.Provider.Config.Adapter))
}

// Ask reads a provider's list now, and keeps the outcome, unless the asker left before it came.
func (l *Lists) Ask(ctx context.Context, q Question) ([]provider.Model, error) {
	models, err := q.Try(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if kept, changed := l.keep(q, models, err); kept {
		l.onAnswer(changed)
	}
	return models, err
}

// keep drops the answer to a question whose provider has since been changed.
func (l *Lists) keep(q Question, models []provider.Model, failure error) (kept, modelsChanged bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	listing := l.byName[q.Provider.Name]
	if listing.Service != q.Listing.Service || listing.credentials != q.Listing.credentials {
		return false, false
	}
	listing.Checked = time.Now()
	listing.Err = failure
	modelsChanged = failure == nil && !reflect.DeepEqual(listing.Models, models)
	if modelsChanged {
		listing.Models = models
	}
	l.byName[q.Provider.Name] = listing
	if !modelsChanged {
		return true, false
	}
	if err := atomicfile.WritePrivate(l.path, rawjson.Encode(l.byName)); err != nil {
		slog.Warn("the providers' models will be asked for again at the next start", "error", err)
	}
	return true, true
}

// Current returns the listings of the providers that Follow was last given.
func (l *Lists) Current() map[string]Listing {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.byName)
}
