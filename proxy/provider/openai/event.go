package openai

import (
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Event is an event of a Responses stream, as far as the proxy reads one.
type Event struct {
	Type         rawjson.Text
	Delta        rawjson.Text
	SummaryIndex rawjson.Count
	Item         rawjson.Value
	Response     *Response
	Error        rawjson.Value
	// Status belongs to a WebSocket's error frame.
	Status rawjson.Count
}

// Field names the members that we use.
func (e *Event) Field(name []byte) any {
	switch string(name) {
	case "type":
		return &e.Type
	case "delta":
		return &e.Delta
	case "summary_index":
		return &e.SummaryIndex
	case "item":
		return &e.Item
	case "response":
		return &e.Response
	case "error":
		return &e.Error
	case "status":
		return &e.Status
	}
	return nil
}

// Response is the summary that the first and the last event carry.
type Response struct {
	ID         rawjson.Text    `json:"id"`
	Status     rawjson.Text    `json:"status"`
	Output     []rawjson.Value `json:"output"`
	Error      rawjson.Value   `json:"error"`
	Incomplete struct {
		Reason rawjson.Text `json:"reason"`
	} `json:"incomplete_details"`
	Tokens struct {
		Input        rawjson.Count `json:"input_tokens"`
		Output       rawjson.Count `json:"output_tokens"`
		InputDetails struct {
			Cached     rawjson.Count `json:"cached_tokens"`
			CacheWrite rawjson.Count `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
		OutputDetails struct {
			Reasoning rawjson.Count `json:"reasoning_tokens"`
		} `json:"output_tokens_details"`
		provider.Billing
	} `json:"usage"`
}

// Usage returns the counts of r, which may be nil.
func (r *Response) Usage() llm.Usage {
	if r == nil {
		return llm.Usage{}
	}
	t := r.Tokens
	return llm.Usage{
		Input: int(t.Input), CachedInput: int(t.InputDetails.Cached), CacheWrite: int(t.InputDetails.CacheWrite),
		Output: int(t.Output), Reasoning: int(t.OutputDetails.Reasoning),
	}
}

// Failure returns the failure that the event reports, or nil. Data is its JSON.
func (e *Event) Failure(data []byte) *llm.Error {
	var failure *llm.Error
	switch {
	case e.Type.Is("error"), provider.IsError(e.Error):
		failure = provider.Failure(int(e.Status), nil, data)
	case e.Type.Is("response.failed") && e.Response != nil:
		failure = provider.Failure(0, nil, e.Response.Error)
	case e.Type.Is("response.incomplete") && e.Response != nil && e.Response.Incomplete.Reason.Is("content_filter"):
		failure = provider.Stopped(llm.Filtered, "content_filter", llm.Usage{})
	case e.Type.Is("response.incomplete"):
		failure = provider.Stopped(llm.OutputLimit, "max_output_tokens", llm.Usage{})
	case e.Type.Is("response.failed"):
		failure = provider.CutShort()
	default:
		return nil
	}
	failure.Usage = e.Response.Usage()
	return failure
}
