package retry

import (
	"slices"
	"sync"
	"time"

	"opencodex/proxy/route"
)

const (
	maxCooldown = 10 * time.Minute
	// Callers choose the model names that are remembered, so their number is bounded.
	maxRemembered = 4096
)

// Cooldowns remembers which models have failed lately. It is safe for concurrent
// use, and the zero value is ready.
type Cooldowns struct {
	mu      sync.Mutex // guards byModel
	byModel map[model]cooldown
}

// model names one model of a provider, or with no id, all of them.
type model struct {
	account
	id string
}

// account changes with a provider's address or key, so that mending either starts afresh.
type account struct{ name, address, key string }

func accountOf(d route.Destination) account {
	if d.Native() {
		return account{name: d.ProviderName()}
	}
	return account{d.Provider.Name, d.Provider.Config.BaseURL, d.Provider.Config.APIKey}
}

type cooldown struct {
	failedAt time.Time
	// Until skipUntil, a request that has another candidate takes that one.
	skipUntil time.Time
	// Until waitUntil, the provider has asked for no request at all.
	waitUntil time.Time
}

// Avoid makes requests avoid a model that has just failed, for a while.
func (c *Cooldowns) Avoid(d route.Destination, length time.Duration, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := model{accountOf(d), d.ID}
	entry := c.byModel[key]
	entry.failedAt = now
	entry.skipUntil = now.Add(min(length, maxCooldown))
	c.store(key, entry)
}

// HoldOff notes a rate limit. Limits are commonly per model, so it covers the whole
// provider only while a second of its models is limited too.
func (c *Cooldowns) HoldOff(d route.Destination, length time.Duration, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	limited := model{accountOf(d), d.ID}
	until := now.Add(length)
	c.extendWait(limited, until)
	for other, entry := range c.byModel {
		if other.account == limited.account && other.id != "" && other.id != limited.id && entry.waitUntil.After(now) {
			bothUntil := slices.MinFunc([]time.Time{until, entry.waitUntil}, time.Time.Compare)
			c.extendWait(model{account: limited.account}, bothUntil)
			return
		}
	}
}

func (c *Cooldowns) extendWait(key model, until time.Time) {
	entry := c.byModel[key]
	if until.After(entry.waitUntil) {
		entry.waitUntil = until
		c.store(key, entry)
	}
}

func (c *Cooldowns) store(key model, entry cooldown) {
	if c.byModel == nil || len(c.byModel) >= maxRemembered {
		c.byModel = map[model]cooldown{}
	}
	c.byModel[key] = entry
}

// NoteServed notes that a model has answered, so that nobody skips it any more.
func (c *Cooldowns) NoteServed(d route.Destination) {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := model{accountOf(d), d.ID}
	if entry, known := c.byModel[key]; known {
		c.byModel[key] = cooldown{waitUntil: entry.waitUntil}
	}
}

// Wait returns how much longer the provider has asked for no request to the model.
func (c *Cooldowns) Wait(d route.Destination, now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.wait(d, now)
}

func (c *Cooldowns) wait(d route.Destination, now time.Time) time.Duration {
	own := c.byModel[model{accountOf(d), d.ID}].waitUntil.Sub(now)
	shared := c.byModel[model{account: accountOf(d)}].waitUntil.Sub(now)
	return max(0, own, shared)
}

// Ready returns the candidates that are not cooling down. If all of them are, it
// returns all, the one that failed longest ago first: a blip must not shut a combo.
func (c *Cooldowns) Ready(candidates route.Candidates, now time.Time) route.Candidates {
	if len(candidates) == 1 {
		return candidates
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entryOf := func(candidate route.Candidate) cooldown {
		return c.byModel[model{accountOf(candidate.Destination), candidate.ID}]
	}
	var ready route.Candidates
	for _, candidate := range candidates {
		if !now.Before(entryOf(candidate).skipUntil) && c.wait(candidate.Destination, now) == 0 {
			ready = append(ready, candidate)
		}
	}
	if len(ready) > 0 {
		return ready
	}
	return slices.SortedStableFunc(slices.Values(candidates), func(a, b route.Candidate) int {
		return entryOf(a).failedAt.Compare(entryOf(b).failedAt)
	})
}
