package chat

import (
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// chunk is one event of a stream, as far as the proxy reads it.
type chunk struct {
	Object  rawjson.Text
	Choices rawjson.List[choice]
	Usage   rawjson.Value
	Error   rawjson.Value
}

func (c *chunk) Field(name []byte) any {
	switch string(name) {
	case "object":
		return &c.Object
	case "choices":
		return &c.Choices
	case "usage":
		return &c.Usage
	case "error":
		return &c.Error
	}
	return nil
}

type choice struct {
	Delta message
	// Message comes from hosts that answer in one piece although asked to stream.
	Message      rawjson.Value
	FinishReason rawjson.Text
	Error        rawjson.Value
}

func (c *choice) Field(name []byte) any {
	switch string(name) {
	case "delta":
		return &c.Delta
	case "message":
		return &c.Message
	case "finish_reason":
		return &c.FinishReason
	case "error":
		return &c.Error
	}
	return nil
}

type message struct {
	Content          rawjson.Value
	Refusal          rawjson.Text
	ReasoningContent rawjson.Text
	Reasoning        rawjson.Text
	Details          []rawjson.Value
	ToolCalls        []callFragment
	// FunctionCall is the form that came before ToolCalls.
	FunctionCall *function
}

func (m *message) Field(name []byte) any {
	switch string(name) {
	case "content":
		return &m.Content
	case "refusal":
		return &m.Refusal
	case "reasoning_content":
		return &m.ReasoningContent
	case "reasoning":
		return &m.Reasoning
	case "reasoning_details":
		return &m.Details
	case "tool_calls":
		return &m.ToolCalls
	case "function_call":
		return &m.FunctionCall
	}
	return nil
}

type callFragment struct {
	Index    *rawjson.Count `json:"index"`
	ID       rawjson.Text   `json:"id"`
	Function function       `json:"function"`
	Extra    rawjson.Value  `json:"extra_content"`
}

type function struct {
	Name      rawjson.Text  `json:"name"`
	Arguments rawjson.Value `json:"arguments"`
}

type usage struct {
	Prompt        rawjson.Count `json:"prompt_tokens"`
	Completion    rawjson.Count `json:"completion_tokens"`
	Total         rawjson.Count `json:"total_tokens"`
	CacheHit      rawjson.Count `json:"prompt_cache_hit_tokens"`
	Cached        rawjson.Count `json:"cached_tokens"`
	PromptDetails struct {
		Cached     rawjson.Count `json:"cached_tokens"`
		CacheWrite rawjson.Count `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning rawjson.Count `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	provider.Billing
}
