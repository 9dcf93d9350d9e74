package responses

import (
	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// idPrefixes are how OpenAI wants the id of each type of item to begin.
var idPrefixes = map[string]string{
	"": "msg", "message": "msg", "reasoning": "rs", "web_search_call": "ws", "tool_search_call": "ts",
	"function_call": "fc", "function_call_output": "fc", "custom_tool_call": "ctc", "custom_tool_call_output": "ctc",
}

// withOpenAINames mends the ids and names that another gateway or model left in an
// item, which OpenAI refuses for the rest of the thread. Nil drops the item.
func withOpenAINames(item *Item) *Item {
	const maxIDBytes, maxNameBytes = 64, 128
	prefix, known := idPrefixes[string(item.Type)]
	if known && item.ID != nil && (!item.ID.HasPrefix(prefix) || !isPlainName(item.ID, maxIDBytes)) {
		if item.Type.Is("reasoning") {
			return nil // its content is bound to its id
		}
		item = item.With("id", nil)
	}
	if len(item.CallID) > maxIDBytes {
		item = item.With("call_id", rawjson.String(llm.SafeName(item.CallID.String())))
	}
	if known && item.Name != nil && !isPlainName(item.Name, maxNameBytes) {
		item = item.With("name", rawjson.String(llm.SafeName(item.Name.String())))
	}
	return item
}

func isPlainName(name rawjson.Text, maxBytes int) bool {
	return len(name) > 0 && len(name) <= maxBytes && llm.IsWord(name)
}
