// Package search lends web search to a model that has none. It does no I/O.
//
// The model is offered a function (tool.go). When it calls that, the proxy asks the user's
// search model (query.go), which is sent the query alone, and notes the pages that it cites
// (sources.go). Codex is shown an ordinary search, is handed the result to keep in the thread
// (history.go), and is told to ask again. Where Codex offers a search tool that it runs
// itself, its requests are answered from the same model (standalone.go).
package search

import (
	"fmt"
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

const (
	// MaxPerTurn bounds the searches between two messages to an agent.
	MaxPerTurn = 10
	// maxRefusals is how often a model is told of that bound before it loses the tool.
	// Taking a tool away costs the prompt cache, so it is the last resort.
	maxRefusals = 3

	toolName        = "search_web"
	toolDescription = "Search the web. Returns a short answer and its sources. The search sees only the query, so make it " +
		"complete, and keep secrets out of it. To read a page, give its URL and what you want from it."
	toolSchema = `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"],"additionalProperties":false}`
)

// Scope is what the user's Codex settings allow a search to reach.
type Scope struct {
	// Live is false if only a cache of the web is wanted.
	Live bool
	// Domains, if there are any, are the only ones to search.
	Domains []string
}

// Offer is the search that one request may be lent. It holds no part of the request.
type Offer struct {
	Scope
	// Used counts the calls of this turn so far.
	Used int
}

// OfferFor returns nil for a request that asks for no search, as when Codex's web_search is disabled.
func OfferFor(request *responses.Request) *Offer {
	// Only Codex states the access, and another caller would not ask again for the rest of the answer.
	isCodexSearch := func(t responses.Tool) bool { return t.Type.Is("web_search") && t.LiveWeb.Present() }
	i := slices.IndexFunc(request.Tools, isCodexSearch)
	if i < 0 || request.WantsCompaction() {
		return nil
	}
	hosted := request.Tools[i]
	scope := Scope{Live: hosted.LiveWeb.Kind() != 'f'}
	for _, domain := range hosted.Filters.Object().Get("allowed_domains").Elements() {
		scope.Domains = append(scope.Domains, domain.Text().String())
	}
	return &Offer{Scope: scope, Used: usedInTurn(request.Input)}
}

// AddTool offers the function to the model.
func (o *Offer) AddTool(request *llm.Request) {
	if o.Used >= MaxPerTurn+maxRefusals {
		return
	}
	request.Tools = append(request.Tools, llm.Tool{
		ToolName:    llm.ToolName{Name: toolName},
		Kind:        llm.Lent,
		Description: rawjson.Escape(toolDescription),
		Schema:      rawjson.Value(toolSchema),
	})
}

// QueryOf returns the query of a call to the function, or "" if it has none.
func QueryOf(call llm.ToolCall) string {
	arguments := rawjson.Value(call.Input)
	if !arguments.IsObject() {
		return ""
	}
	return arguments.Object().Get("query").Text().String()
}

// ErrTooMany is the failure of a search past MaxPerTurn.
var ErrTooMany = fmt.Errorf("a turn may search %d times, and this one has. Go on with what you have found", MaxPerTurn)

// Failed returns the result that tells the model why it has no other.
func Failed(cause error) string { return "The search failed: " + cause.Error() }
