package anthropic

import (
	"cmp"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// event is one event of a stream, as far as the proxy reads it.
type event struct {
	Type    rawjson.Text
	Index   rawjson.Count
	Block   rawjson.Value
	Delta   delta
	Message rawjson.Value
	Usage   usage
	Error   rawjson.Value
	// Content and StopReason come from hosts that answer in one piece although asked to stream.
	Content    rawjson.Value
	StopReason rawjson.Text
}

func (e *event) Field(name []byte) any {
	switch string(name) {
	case "type":
		return &e.Type
	case "index":
		return &e.Index
	case "content_block":
		return &e.Block
	case "delta":
		return &e.Delta
	case "message":
		return &e.Message
	case "usage":
		return &e.Usage
	case "error":
		return &e.Error
	case "content":
		return &e.Content
	case "stop_reason":
		return &e.StopReason
	}
	return nil
}

type delta struct {
	Text       rawjson.Text
	Thinking   rawjson.Text
	Signature  rawjson.Text
	JSON       rawjson.Text
	StopReason rawjson.Text
}

func (d *delta) Field(name []byte) any {
	switch string(name) {
	case "text":
		return &d.Text
	case "thinking":
		return &d.Thinking
	case "signature":
		return &d.Signature
	case "partial_json":
		return &d.JSON
	case "stop_reason":
		return &d.StopReason
	}
	return nil
}

type usage struct {
	Input      rawjson.Count `json:"input_tokens"`
	CacheRead  rawjson.Count `json:"cache_read_input_tokens"`
	CacheWrite rawjson.Count `json:"cache_creation_input_tokens"`
	Output     rawjson.Count `json:"output_tokens"`
	Details    struct {
		Thinking rawjson.Count `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

// update overwrites, because each report is cumulative.
func (u *usage) update(next usage) {
	u.Input = cmp.Or(next.Input, u.Input)
	u.Output = cmp.Or(next.Output, u.Output)
	u.CacheRead = cmp.Or(next.CacheRead, u.CacheRead)
	u.CacheWrite = cmp.Or(next.CacheWrite, u.CacheWrite)
	u.Details.Thinking = cmp.Or(next.Details.Thinking, u.Details.Thinking)
}

func (u *usage) neutral() llm.Usage {
	return llm.Usage{
		Input: int(u.Input + u.CacheRead + u.CacheWrite), CachedInput: int(u.CacheRead), CacheWrite: int(u.CacheWrite),
		Output: int(u.Output), Reasoning: int(u.Details.Thinking),
	}
}
