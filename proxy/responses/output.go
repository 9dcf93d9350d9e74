package responses

import (
	"fmt"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// Ids have OpenAI's own prefixes, because a thread may move to the native route.

func messageItem(id string, phase llm.Phase, text rawjson.Text) rawjson.Value {
	var b rawjson.Builder
	b.Raw(`{"type":"message","id":`).String(id).Raw(`,"role":"assistant","status":"completed","phase":`).String(phase.String())
	return b.Raw(`,"content":[{"type":"output_text","annotations":[],"text":`).Text(text).Raw(`}]}`).Bytes()
}

func reasoningItem(id string, text, state rawjson.Text) rawjson.Value {
	var b rawjson.Builder
	b.Raw(`{"type":"reasoning","id":`).String(id).Raw(`,"summary":[`)
	if len(text) > 0 {
		b.Raw(`{"type":"summary_text","text":`).Text(text).Raw(`}`)
	}
	return b.Raw(`],"encrypted_content":`).Text(state).Raw(`}`).Bytes()
}

func compactionItem(summary rawjson.Text) rawjson.Value {
	var b rawjson.Builder
	b.Raw(`{"type":"compaction","id":`).String(llm.NewID("cmp")).Raw(`,"encrypted_content":`).Text(encodeSummary(summary))
	return b.Raw(`}`).Bytes()
}

func searchItem(query rawjson.Text) rawjson.Value {
	var b rawjson.Builder
	b.Raw(`{"type":"web_search_call","id":`).String(llm.NewID("ws"))
	return b.Raw(`,"status":"completed","action":{"type":"search","query":`).Text(query.WellFormed()).Raw(`}}`).Bytes()
}

func callItem(call llm.ToolCall) rawjson.Value {
	var b rawjson.Builder
	switch call.Kind {
	case llm.Search:
		b.Raw(`{"type":"tool_search_call","id":`).String(llm.NewID("tsc"))
		b.Raw(`,"execution":"client","arguments":`).Value(rawjson.Encode(rawjson.Value(call.Input)))
	case llm.Freeform:
		b.Raw(`{"type":"custom_tool_call","id":`).String(llm.NewID("ctc")).Key("name").String(call.Name)
		b.Key("input").Text(rawjson.Escape(call.Input))
	case llm.Function, llm.Lent:
		b.Raw(`{"type":"function_call","id":`).String(llm.NewID("fc")).Key("name").String(call.Name)
		b.Key("arguments").Text(rawjson.Escape(call.Input))
		if CarriesTask(call.Name) {
			// Without this Codex labels the task as encrypted, which it is not.
			b.Raw(`,"encrypted_function_args":[]`)
		}
	}
	if call.Namespace != "" {
		b.Key("namespace").String(call.Namespace)
	}
	return b.Key("call_id").String(call.ID).Raw(`,"status":"completed"}`).Bytes()
}

// CarriesTask reports whether OpenAI's backend encrypts the tool's message.
func CarriesTask(tool string) bool {
	return tool == "spawn_agent" || tool == "send_message" || tool == "followup_task"
}

func usageJSON(u llm.Usage) string {
	return fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d,"cache_write_tokens":%d},`+
		`"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":%d},"total_tokens":%d}`,
		u.Input, u.CachedInput, u.CacheWrite, u.Output, u.Reasoning, u.Input+u.Output)
}

// ErrorBody returns the body of an HTTP error.
func ErrorBody(status int, code, message string) []byte {
	errorType := "invalid_request_error"
	if status >= 500 {
		errorType = "server_error"
	}
	var b rawjson.Builder
	return b.Raw(`{"error":{"message":`).String(message).Key("type").String(errorType).Key("code").String(code).Raw("}}").Bytes()
}
