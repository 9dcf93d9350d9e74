package lend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"opencodex/proxy/front"
	"opencodex/proxy/lend/search"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
)

const (
	// StandalonePath is where Codex sends the calls of its own search tool, web.run.
	StandalonePath = "/v1/alpha/search"
	// maxStandaloneBytes is far above the two messages that such a request holds.
	maxStandaloneBytes = 8 << 20
)

// ServeStandalone answers a call of Codex's own search tool. Its body holds part of the
// conversation, so it is given to toOpenAI only for a thread that runs there.
func (l *Lender) ServeStandalone(w http.ResponseWriter, r *http.Request, settings *route.Settings, toOpenAI http.HandlerFunc) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxStandaloneBytes))
	var call search.Standalone
	if err == nil {
		err = rawjson.DecodeLenient(body, &call)
	}
	if err != nil {
		front.WriteError(w, http.StatusBadRequest, "invalid_request", "the search request must be plain JSON of at most 8 MiB")
		return
	}
	meta := new(responses.Request).Metadata(r.Header)
	meta.ThreadID = cmp.Or(meta.ThreadID, call.Thread)
	plan := route.Make(settings, route.Facts{Model: call.Model, Purpose: responses.Turn, Child: meta.IsChild(), HasLogin: true})
	if call.Model == "" || plan.StartsNatively() {
		r.Body = io.NopCloser(bytes.NewReader(body))
		toOpenAI(w, r)
		return
	}
	agent := borrower{lender: l, settings: settings, header: r.Header, meta: meta, helper: meta.IsHelper()}
	result := agent.searchStandalone(r.Context(), &call)
	// Any status but 200 would end the agent's turn.
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(search.StandaloneAnswer(result)) // the caller may be gone
}

func (b borrower) searchStandalone(ctx context.Context, call *search.Standalone) string {
	if b.settings.SearchModel == "" {
		return search.Failed(errors.New("this model has no search. The user can lend it one with `ocx lend set --search`"))
	}
	queries := call.Queries()
	if len(queries) == 0 {
		return search.Failed(errors.New("only search_query, and open with a URL, work for this model"))
	}
	queries = queries[:min(len(queries), search.MaxPerTurn+1)] // one is enough to be told of the bound
	offer := search.Offer{Scope: call.Scope(), Used: b.lender.turns.Add(record.Clip(b.meta.TurnID), len(queries))}
	var results []string
	for _, s := range b.startSearches(ctx, queries, offer) {
		s.wait()
		results = append(results, s.result)
	}
	return strings.Join(results, "\n\n")
}
