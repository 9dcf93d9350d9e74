// Package balance asks routed providers what is left of their plans and accounts.
//
// Nothing is asked unless someone is looking, and a key goes only to its own vendor's
// address. vendors.go has each vendor's address and the form of its answer.
package balance

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"opencodex/app/api"
	"opencodex/proxy/provider"
	"opencodex/proxy/quota"
	"opencodex/proxy/rawjson"
)

const (
	// freshFor is how long an answer, or a failure, is given again without asking.
	freshFor       = time.Minute
	askTimeout     = 5 * time.Second
	maxAnswerBytes = 1 << 20
)

// statement is what a vendor said, before it has its provider's name.
type statement struct {
	windows  []quota.Window
	balances []quota.Balance
}

// account changes with a provider's address or key, so that one's answer is never shown for another.
type account struct{ name, address, key string }

func accountOf(p *provider.Provider) account {
	return account{p.Name, p.Config.BaseURL, p.Config.APIKey}
}

type answer struct {
	statement
	err error
	at  time.Time
}

// Book keeps the providers' last answers. It is safe for concurrent use, and the zero value is ready.
type Book struct {
	// asking makes those who look at the same time share one round of questions.
	asking sync.Mutex

	mu      sync.Mutex // guards answers, which is replaced and never edited
	answers map[account]answer
}

func (b *Book) last() map[account]answer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.answers
}

// Refresh asks, all at once, the providers whose answers are no longer fresh.
func (b *Book) Refresh(ctx context.Context, client *http.Client, providers []*provider.Provider) {
	b.asking.Lock()
	defer b.asking.Unlock()
	// Others share the answers, so they must not fail because this asker left.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
	defer cancel()
	answers := make([]answer, len(providers))
	var questions sync.WaitGroup
	for i, p := range providers {
		answers[i] = b.last()[accountOf(p)]
		v, known := vendorOf(p)
		if known && p.Usable() && time.Since(answers[i].at) >= freshFor {
			questions.Go(func() {
				said, err := ask(ctx, client, p, v)
				answers[i] = answer{said, err, time.Now()}
			})
		}
	}
	questions.Wait()
	byAccount := map[account]answer{}
	for i, p := range providers {
		byAccount[accountOf(p)] = answers[i]
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.answers = byAccount
}

// AddTo adds what the providers last said to a report.
func (b *Book) AddTo(report *api.Quota, providers []*provider.Provider, now time.Time) {
	for _, p := range providers {
		if !p.Usable() {
			continue
		}
		last := b.last()[accountOf(p)]
		if last.err != nil {
			report.Failures = append(report.Failures, api.QuotaFailure{Provider: p.Name, Error: last.err.Error()})
		}
		for _, window := range last.windows {
			window.Provider = p.Name
			window.UsedPercent = min(max(window.UsedPercent, 0), 100)
			report.Windows = append(report.Windows, window.At(now))
		}
		for _, balance := range last.balances {
			balance.Provider = p.Name
			report.Balances = append(report.Balances, balance)
		}
	}
}

// ask returns errors that never hold the key.
func ask(ctx context.Context, client *http.Client, p *provider.Provider, v vendor) (statement, error) {
	key, err := p.Key()
	if err != nil {
		return statement{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Config.Origin()+v.path, nil)
	if err != nil {
		return statement{}, err
	}
	request.Header.Set("User-Agent", "opencodex")
	request.Header.Set("Authorization", "Bearer "+key)
	if v.bareKey {
		request.Header.Set("Authorization", key)
	}
	response, err := client.Do(request)
	if err != nil {
		return statement{}, p.Scrubbed(provider.Unreachable(err), key)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return statement{}, p.Scrubbed(provider.Refusal(response), key)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil || !rawjson.Value(body).IsObject() {
		return statement{}, errors.New("its answer could not be read")
	}
	return v.read(rawjson.Value(body).Object()), nil
}
