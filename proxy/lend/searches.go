package lend

import (
	"context"
	"slices"

	"opencodex/proxy/front"
	"opencodex/proxy/lend/search"
	"opencodex/proxy/llm"
	"opencodex/proxy/route"
)

// FinishSearches ends an answer that was held open because the model called the lent search.
// Its calls go out in their order, each search with its result, and Codex then asks again.
func (l *Loans) FinishSearches(ctx context.Context, answer *front.Answer) error {
	calls := answer.HeldCalls()
	if len(calls) == 0 {
		return nil
	}
	var queries []string
	for _, call := range calls {
		if call.Kind == llm.Lent {
			queries = append(queries, search.QueryOf(call))
		}
	}
	searches := l.startSearches(ctx, queries, *l.offer)
	// Each search must have ended before its request does.
	defer waitForAll(searches)
	for i, call := range calls {
		if call.Kind != llm.Lent {
			answer.SendCall(call)
			continue
		}
		next := searches[0]
		searches = searches[1:]
		if next.started {
			answer.ShowSearch(next.query, next.wait)
		}
		if ctx.Err() != nil {
			return ctx.Err() // Codex would run the remaining calls, even for an agent that was stopped
		}
		answer.SendState(search.Issuer, search.Keep(call, next.result, i == len(calls)-1))
	}
	answer.CompleteHeld()
	return nil
}

// runningSearch has its result once wait returns. One that was not started has it at once.
type runningSearch struct {
	query   string
	started bool
	done    chan struct{}
	result  string
}

func (s *runningSearch) wait() {
	if s.started {
		<-s.done
	}
}

func waitForAll(searches []*runningSearch) {
	for _, s := range searches {
		s.wait()
	}
}

// startSearches runs the queries side by side, as far as the turn's bound allows.
func (b borrower) startSearches(ctx context.Context, queries []string, offer search.Offer) (searches []*runningSearch) {
	for i, query := range queries {
		s := &runningSearch{query: query}
		searches = append(searches, s)
		err := search.Check(query)
		if offer.Used+i >= search.MaxPerTurn {
			err = search.ErrTooMany
		}
		if err != nil {
			s.result = search.Failed(err)
			continue
		}
		s.started = true
		s.done = make(chan struct{})
		go func() {
			defer close(s.done)
			s.result = b.search(ctx, query, offer.Scope)
		}()
	}
	return searches
}

// search returns the result for the model to read, however it went.
func (b borrower) search(ctx context.Context, query string, scope search.Scope) string {
	// Only OpenAI has a cache of the web to search in place of the web itself.
	candidates, _ := b.settings.Resolve(b.settings.SearchModel) // the errand reports a bad name
	scope.Live = scope.Live || slices.ContainsFunc(candidates, func(c route.Candidate) bool { return !c.Native() })

	var sources search.Sources
	answer, err := b.ask(ctx, search.Errand(query, scope), b.lender.SearchTimeout, sources.Hear)
	if err != nil {
		return search.Failed(err)
	}
	return search.Found(answer, &sources)
}
