// Package health keeps what real traffic has shown of each provider and model. Status,
// doctor, the delegation check, the window and the tray all read this one board.
//
// A failure that is the whole provider's, such as a refused key, holds for all its models
// until one of them works. Any other belongs to its model. What a provider said may quote a
// prompt, so it stays in memory: the file has only the status and the code.
package health

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
	"opencodex/proxy/catalog"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// File keeps the board across restarts. It is safe to delete.
const File = "health.json"

const (
	// modelFailureLasts is how long a model's own failure is believed with no news.
	modelFailureLasts = 24 * time.Hour
	// Callers choose the models' names, so their number is bounded.
	maxModels = 200
)

// fact is one thing that was seen. The zero value is none.
type fact struct {
	// At and Until are in milliseconds since 1970. After Until, if it is set, the fact says nothing.
	At    int64 `json:"at,omitzero"`
	Until int64 `json:"until,omitzero"`
	// Code is empty for an answer.
	Code   string `json:"code,omitzero"`
	Status int    `json:"status,omitzero"`
	// OfList marks a failure to read the list of models, which a good reading ends.
	OfList bool `json:"ofList,omitzero"`

	words string
}

func (f fact) condition(now time.Time) api.Condition {
	switch {
	case f.At == 0, f.Until != 0 && f.Until <= now.UnixMilli():
		return api.Condition{State: api.Untried}
	case f.Code == "":
		return api.Condition{State: api.Working, At: f.At}
	}
	return api.Condition{State: api.Failing, At: f.At, Code: f.Code, Status: f.Status, Cause: f.words}
}

// account is the facts about one provider, under one address and key.
type account struct {
	// Settings is a digest of those.
	Settings string `json:"settings"`
	// Failure is of the whole provider.
	Failure fact            `json:"failure,omitzero"`
	Models  map[string]fact `json:"models"`

	// keyLocked means that the keychain would not give its key.
	keyLocked bool
	// source is the provider as it now runs, or nil for OpenAI.
	source *provider.Provider
}

// Board is safe for concurrent use.
type Board struct {
	path     string
	onChange func()
	// Failures has the words of the latest failed requests.
	Failures Failures

	// saving keeps an older state from being written over a newer one.
	saving sync.Mutex

	mu       sync.Mutex // guards accounts
	accounts map[string]*account
}

// Open reads the board. OnChange is called when a state or a cause has changed, and must not block.
func Open(dir home.Dir, onChange func()) *Board {
	b := &Board{path: dir.File(File), onChange: onChange}
	data, _ := os.ReadFile(b.path) // without it, nothing has been tried
	if json.Unmarshal(data, &b.accounts) != nil {
		b.accounts = nil
	}
	return b
}

// Follow takes the present providers. One whose address or key has changed is untried again.
func (b *Board) Follow(providers []*provider.Provider) {
	b.mu.Lock()
	defer b.mu.Unlock()
	current := map[string]*account{}
	for _, p := range append([]*provider.Provider{nil}, providers...) {
		name := nameOf(p)
		kept := b.accounts[name]
		if kept == nil || kept.Models == nil || kept.Settings != digest(p) {
			kept = &account{Settings: digest(p), Models: map[string]fact{}}
		}
		kept.source = p
		current[name] = kept
	}
	b.accounts = current
}

func nameOf(p *provider.Provider) string {
	if p == nil {
		return catalog.NativeProvider
	}
	return p.Name
}

func digest(p *provider.Provider) string {
	if p == nil {
		return ""
	}
	c := &p.Config
	sum := sha256.Sum256(rawjson.Encode([]string{
		string(c.Adapter), c.BaseURL, c.APIKey, c.APIKeyTransport, c.AWSProfile, c.CredentialsFile, string(rawjson.Encode(c.Headers)),
	}))
	return hex.EncodeToString(sum[:4]) // too short to confirm a guess at the key
}

// edit changes a provider's facts, unless they are of settings that it no longer has.
func (b *Board) edit(p *provider.Provider, change func(*account) (isNews bool)) {
	b.mu.Lock()
	a := b.accounts[nameOf(p)]
	isNews := a != nil && (a.source == p || a.Settings == digest(p)) && change(a)
	b.mu.Unlock()
	if isNews {
		b.onChange()
	}
}

// KeyLocked reports whether the keychain has refused to give a provider's key.
func (b *Board) KeyLocked(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.accounts[name] != nil && b.accounts[name].keyLocked
}

// shared returns the failure that holds for all of the provider's models, if there is one.
func (a *account) shared(now time.Time) api.Condition {
	if a.keyLocked {
		return api.Condition{State: api.Failing, Code: string(llm.Locked)}
	}
	return a.Failure.condition(now)
}

func (a *account) of(slug string, now time.Time) api.Condition {
	if shared := a.shared(now); shared.State == api.Failing {
		return shared
	}
	return a.Models[slug].condition(now)
}

// overall is the newest fact about any model, but a model that works outweighs another that is missing or refuses.
func (a *account) overall(now time.Time) api.Condition {
	newest := a.shared(now)
	if newest.State == api.Failing {
		return newest
	}
	weight := func(c api.Condition) int64 {
		if c.Code == string(llm.NotFound) || c.Code == string(llm.Rejected) {
			return 1
		}
		return c.At
	}
	for _, seen := range a.Models {
		if c := seen.condition(now); weight(c) > weight(newest) {
			newest = c
		}
	}
	return newest
}

// Model returns the condition of one of a provider's models.
func (b *Board) Model(name, slug string) api.Condition {
	b.mu.Lock()
	defer b.mu.Unlock()
	if a := b.accounts[name]; a != nil {
		return a.of(slug, time.Now())
	}
	return api.Condition{State: api.Untried}
}

// Shared returns the failure that holds for all of a provider's models, or Untried if there is none.
func (b *Board) Shared(name string) api.Condition { return b.Model(name, "") }

// Provider returns all that is known of a provider.
func (b *Board) Provider(name string) api.ProviderHealth {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	a := cmp.Or(b.accounts[name], &account{})
	health := api.ProviderHealth{Provider: name, Condition: a.overall(now), Models: map[string]api.Condition{}}
	for slug := range maps.Keys(a.Models) {
		if c := a.of(slug, now); c.State != api.Untried {
			health.Models[slug] = c
		}
	}
	return health
}

// Save writes the board. If that fails, the next service knows less.
func (b *Board) Save() {
	b.saving.Lock()
	defer b.saving.Unlock()
	b.mu.Lock()
	tried := maps.Clone(b.accounts)
	maps.DeleteFunc(tried, func(_ string, a *account) bool { return len(a.Models) == 0 && a.Failure.At == 0 })
	data := rawjson.Encode(tried)
	b.mu.Unlock()
	if len(tried) == 0 {
		_ = os.Remove(b.path)
	} else {
		_ = atomicfile.WritePrivate(b.path, data)
	}
}
