package responses

import (
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// heldAnswer is the end of an answer that calls a tool which we run, and not Codex.
// It waits until the results can go with it.
type heldAnswer struct {
	calls []llm.ToolCall
	usage llm.Usage
}

func callsLentTool(calls []llm.ToolCall) bool {
	return slices.ContainsFunc(calls, func(call llm.ToolCall) bool { return call.Kind == llm.Lent })
}

func (e *Encoder) hold(usage llm.Usage) {
	e.announce()
	e.phase = answering
	e.held = heldAnswer{calls: e.calls, usage: usage}
}

// HeldCalls returns the calls of an answer that is held, or nil.
func (e *Encoder) HeldCalls() []llm.ToolCall { return e.held.calls }

// SendCall sends one of them as it is.
func (e *Encoder) SendCall(call llm.ToolCall) { e.wholeItem(callItem(call)) }

// BeginSearch sends a search that is running, and returns the function that ends it.
func (e *Encoder) BeginSearch(query string) (end func()) {
	item := searchItem(rawjson.Escape(query))
	e.sendItem("response.output_item.added", item.Object().With("status", rawjson.String("in_progress")).Value())
	return func() { e.itemDone(item) }
}

// SendState sends reasoning that shows nothing, and holds data.
func (e *Encoder) SendState(issuer string, data []byte) {
	e.wholeItem(reasoningItem(llm.NewID("rs"), nil, encodeState(issuer, data)))
}

// CompleteHeld ends the stream so that Codex asks again, whether or not it has a call to run.
func (e *Encoder) CompleteHeld() { e.Complete(e.held.usage, true) }

// IsStateOf reports whether the item is one that SendState sent for the issuer.
func (item *Item) IsStateOf(issuer string) bool {
	return item.Encrypted.HasPrefix(reasoningMark + issuer + ":")
}
