package google

import "opencodex/proxy/rawjson"

// chunk is one event of a stream, as far as the proxy reads it.
type chunk struct {
	Candidates rawjson.List[candidate]
	Feedback   struct {
		BlockReason rawjson.Text `json:"blockReason"`
	}
	Usage usage
	Error rawjson.Value
}

func (c *chunk) Field(name []byte) any {
	switch string(name) {
	case "candidates":
		return &c.Candidates
	case "promptFeedback":
		return &c.Feedback
	case "usageMetadata":
		return &c.Usage
	case "error":
		return &c.Error
	}
	return nil
}

type usage struct {
	Prompt     rawjson.Count
	Cached     rawjson.Count
	Candidates rawjson.Count
	Thoughts   rawjson.Count
}

func (u *usage) Field(name []byte) any {
	switch string(name) {
	case "promptTokenCount":
		return &u.Prompt
	case "cachedContentTokenCount":
		return &u.Cached
	case "candidatesTokenCount":
		return &u.Candidates
	case "thoughtsTokenCount":
		return &u.Thoughts
	}
	return nil
}

type candidate struct {
	Content      content
	FinishReason rawjson.Text
}

func (c *candidate) Field(name []byte) any {
	switch string(name) {
	case "content":
		return &c.Content
	case "finishReason":
		return &c.FinishReason
	}
	return nil
}

type content struct{ Parts rawjson.List[part] }

func (c *content) Field(name []byte) any {
	if string(name) == "parts" {
		return &c.Parts
	}
	return nil
}

// part has tags too, because one that holds a search is written into the state.
type part struct {
	Text      rawjson.Text `json:"text,omitzero"`
	Thought   bool         `json:"thought,omitzero"`
	Signature rawjson.Text `json:"thoughtSignature,omitzero"`
	Call      *struct {
		ID   string        `json:"id"`
		Name string        `json:"name"`
		Args rawjson.Value `json:"args"`
	} `json:"functionCall,omitzero"`
	ToolCall     rawjson.Value `json:"toolCall,omitzero"`
	ToolResponse rawjson.Value `json:"toolResponse,omitzero"`
}

func (p *part) Field(name []byte) any {
	switch string(name) {
	case "text":
		return &p.Text
	case "thought":
		return &p.Thought
	case "thoughtSignature":
		return &p.Signature
	case "functionCall":
		return &p.Call
	case "toolCall":
		return &p.ToolCall
	case "toolResponse":
		return &p.ToolResponse
	}
	return nil
}
