package search

import (
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// Issuer marks the reasoning items that hold a Kept. Codex stores those without reading
// them, while its own search item has no room for a result.
const Issuer = "search"

// Kept is a call and its result, as a thread holds them. Threads outlive releases, so
// its JSON may only gain members.
type Kept struct {
	CallID    string       `json:"callId"`
	Arguments rawjson.Text `json:"arguments"`
	Result    rawjson.Text `json:"result"`
	// Last means that the model made no further call in the same answer.
	Last bool `json:"last,omitzero"`
}

// Keep returns the state to leave in the thread.
func Keep(call llm.ToolCall, result string, last bool) []byte {
	return rawjson.Encode(Kept{CallID: call.ID, Arguments: rawjson.Escape(call.Input), Result: rawjson.Escape(result), Last: last})
}

func usedInTurn(input responses.Items) (used int) {
	for _, item := range slices.Backward(input) {
		if item.Role.Is("user") || item.Type.Is("agent_message") {
			break
		}
		if item.IsStateOf(Issuer) {
			used++
		}
	}
	return used
}

// Restore turns what a thread has kept back into the calls that the model made and their results.
func Restore(history []llm.Block) []llm.Block {
	if !slices.ContainsFunc(history, isKept) {
		return history
	}
	restored := make([]llm.Block, 0, len(history)+MaxPerTurn)
	// The results of one answer follow all of its calls.
	var results []llm.Block
	endAnswer := func() {
		restored = append(restored, results...)
		results = nil
	}
	for _, block := range history {
		var kept Kept
		if !isKept(block) || rawjson.Decode(block.State.Data, &kept) != nil {
			if block.Kind != llm.Call {
				endAnswer()
			}
			restored = append(restored, block)
			continue
		}
		tool := llm.ToolName{Name: toolName}
		restored = append(restored, llm.Block{Kind: llm.Call, Role: llm.Assistant, CallID: kept.CallID, Tool: tool, Text: kept.Arguments})
		results = append(results, llm.Block{Kind: llm.Result, CallID: kept.CallID, Tool: tool, Content: []llm.Block{{Text: kept.Result}}})
		if kept.Last {
			endAnswer()
		}
	}
	endAnswer()
	return restored
}

func isKept(block llm.Block) bool { return block.State != nil && block.State.Origin == Issuer }
