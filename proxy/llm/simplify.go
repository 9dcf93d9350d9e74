package llm

import (
	"slices"

	"opencodex/proxy/rawjson"
)

// Simplification is a plainer way to put a request, for a provider that refuses the usual one.
type Simplification string

// The simplifications.
const (
	NoReasoning  Simplification = "no-reasoning"
	CallsAsText  Simplification = "calls-as-text"
	FreeChoice   Simplification = "free-choice"
	PlainSchemas Simplification = "plain-schemas"
)

// Apply changes a request and its rules. It writes into nothing that they share with others.
func (s Simplification) Apply(req *Request, rules *Rules) {
	switch s {
	case NoReasoning:
		rules.Origin = ""
	case CallsAsText:
		// A model that has tools would copy the text, and call nothing.
		if len(req.Tools) == 0 {
			req.History = callsAsText(req.History)
		}
	case FreeChoice:
		freeChoice(req)
	case PlainSchemas:
		rules.Schemas = plainDialect
	}
}

// callsAsText leaves each result without its call, so that Prepare passes it as quoted data.
func callsAsText(history []Block) []Block {
	history = slices.Clone(history)
	tools := map[string]ToolName{}
	for i, b := range history {
		if b.Kind == Call {
			tools[b.CallID] = b.Tool
			opening := rawjson.Escape("I called the tool " + flatName(b.Tool) + " with: ")
			history[i] = Block{Role: Assistant, Text: slices.Concat(opening, b.Text)}
		}
		if tool, called := tools[b.CallID]; called && b.Kind == Result {
			history[i].Tool = tool
		}
	}
	return history
}

func freeChoice(req *Request) {
	if req.Choice != AnyTool && req.ForcedTool.Name == "" {
		return
	}
	if forced := req.ForcedTool; forced.Name != "" {
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(t Tool) bool { return t.ToolName != forced })
	}
	req.Choice = Auto
	req.ForcedTool = ToolName{}
	req.History = append(slices.Clip(req.History), Say(User, "Answer by calling a tool."))
}

// Excerpt returns the request with only its instructions, and the start of its last
// message and result. A provider that takes this and refuses the whole objects to the size.
func (r *Request) Excerpt() *Request {
	excerpt := *r
	excerpt.History = nil
	var message, result Block
	for i, b := range r.History {
		switch {
		case b.Role == System && i == len(excerpt.History):
			excerpt.History = append(excerpt.History, b)
		case b.Role == User && b.Kind == Text:
			message = Block{Text: b.Text.Head(shrunkResultBytes)}
		case b.Kind == Result && len(b.Content) > 0:
			result = Block{Kind: Result, Content: []Block{{Text: headOf(b.Content)}}}
		}
	}
	excerpt.History = append(excerpt.History, result, message)
	return &excerpt
}

// ImageBytes returns the size of the history's images, as they are sent.
func (r *Request) ImageBytes() int { return imageBytes(r.History) }

func imageBytes(blocks []Block) (size int) {
	for i := range blocks {
		if blocks[i].Kind == Image {
			size += len(blocks[i].Text)
		}
		size += imageBytes(blocks[i].Content)
	}
	return size
}
