package health

import (
	"cmp"
	"net/http"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
)

// NoteAnswer records how a request to a model ended. P is nil for OpenAI, and failure for an answer.
func (b *Board) NoteAnswer(p *provider.Provider, slug string, failure *llm.Error) {
	if failure != nil && !saysSomething(p, failure) {
		return
	}
	now := time.Now()
	seen := factOf(failure, now)
	b.edit(p, func(a *account) bool {
		before := a.of(slug, now)
		if len(a.Models) >= maxModels && a.Models[slug].At == 0 {
			clear(a.Models)
		}
		switch {
		case failure == nil:
			a.Failure = fact{}
			a.Models[slug] = seen
		case isProviders(failure):
			a.Failure = seen
			delete(a.Models, slug)
		default:
			seen.Until = cmp.Or(seen.Until, now.Add(modelFailureLasts).UnixMilli())
			a.Models[slug] = seen
		}
		after := a.of(slug, now)
		return after.State != before.State || after.Code != before.Code
	})
}

// saysSomething is false for a failure that is one request's, or ours.
func saysSomething(p *provider.Provider, failure *llm.Error) bool {
	switch failure.Fault {
	case llm.Overflow, llm.OutputLimit, llm.Filtered, llm.Locked:
		return false
	case llm.Auth:
		return p != nil // Codex renews its login this way
	}
	return true
}

func isProviders(failure *llm.Error) bool {
	keyRefused := failure.Fault == llm.Auth && failure.Status != http.StatusForbidden
	return keyRefused || failure.Unreachable || failure.Fault == llm.Quota || failure.Fault == llm.NoLogin
}

func factOf(failure *llm.Error, now time.Time) fact {
	seen := fact{At: now.UnixMilli()}
	if failure == nil {
		return seen
	}
	seen.Code = string(failure.Fault)
	seen.Status = failure.Status
	seen.words = failure.Message
	if failure.Unreachable {
		seen.Code = api.Unreachable
	}
	if failure.RetryAfter > time.Minute {
		seen.Until = now.Add(failure.RetryAfter).UnixMilli()
	}
	return seen
}

// NoteList records how a reading of a provider's list ended. That can show that it is down,
// or no longer is, but never that it works.
func (b *Board) NoteList(p *provider.Provider, failure *llm.Error) {
	now := time.Now()
	b.edit(p, func(a *account) bool {
		before := a.Failure.Code
		// Some keys may ask for answers and not for the list.
		keyRefused := failure != nil && failure.Status == http.StatusUnauthorized && a.overall(now).State != api.Working
		switch {
		case failure != nil && failure.Fault == llm.Locked:
		case failure != nil && (failure.Unreachable || failure.Fault == llm.NoLogin), keyRefused && (before == "" || before == api.Unreachable):
			a.Failure = factOf(failure, now)
			a.Failure.OfList = true
		case before == api.Unreachable, before == string(llm.NoLogin), a.Failure.OfList && failure == nil:
			a.Failure = fact{}
			clear(a.Models) // what worked before it went down says nothing now
		}
		return a.Failure.Code != before
	})
}

// NoteKeychain records whether the keychain gave a provider's key.
func (b *Board) NoteKeychain(name string, locked bool) {
	b.mu.Lock()
	a := b.accounts[name]
	isNews := a != nil && a.keyLocked != locked
	if isNews && locked {
		a.keyLocked = true
	} else if isNews {
		for _, other := range b.accounts {
			other.keyLocked = false // it is open for them too
		}
	}
	b.mu.Unlock()
	if isNews {
		b.onChange()
	}
}
