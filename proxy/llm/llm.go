// Package llm is the one neutral model of a request and of its answer.
//
// Codex's wire format is converted to a Request, which may be ill-formed in
// every way that a real history can be. Prepare repairs it into a Prompt that
// every provider accepts. Adapters write Prompts and read Events, and so know
// nothing of Codex.
package llm

import "opencodex/proxy/rawjson"

// Role is who a block comes from.
type Role uint8

// The roles. System covers Codex's developer messages.
const (
	User Role = iota
	Assistant
	System
)

// Kind is what a block holds.
type Kind uint8

// The kinds of block.
const (
	Text Kind = iota
	Image
	Reasoning
	Call
	Result
	// Offer names a tool, in the Content of the search that found it. A Prompt has one only
	// for a Deferred tool, with its description as Text and its schema as Arguments.
	Offer
)

// Block is one piece of a history.
type Block struct {
	Kind Kind
	Role Role
	// Freeform marks a Call whose Text is raw input and not JSON arguments.
	Freeform bool
	// verbatim marks a Call whose Text holds just its Arguments.
	verbatim bool
	// Failed marks a Result that stands in for one that never came.
	Failed bool
	// Phase labels an assistant's Text.
	Phase Phase
	// Text is the text, the image's URL, the reasoning shown to the user, or
	// the call's arguments.
	Text rawjson.Text
	// CallID pairs a Call with its Result.
	CallID string
	// Tool is what a Call or a Result names. Prepare replaces it by the name
	// that the provider sees, with no namespace.
	Tool ToolName
	// Arguments is a Call's arguments as a valid object. Prepare sets it.
	Arguments rawjson.Value
	// Content is a Result's Text and Image blocks.
	Content []Block
	// State is what the provider asked to get back with its Reasoning.
	State *State
}

// ArgumentsText returns a prepared Call's Arguments as the inside of a string.
func (b *Block) ArgumentsText() rawjson.Text {
	if b.verbatim {
		return b.Text
	}
	return rawjson.Escape(b.Arguments)
}

// State is data that only its issuer can read, such as a signature.
type State struct {
	// Origin identifies the issuer.
	Origin string
	// Data is JSON of the issuing adapter's choice.
	Data rawjson.Value
}

// ToolName names a tool as Codex does.
type ToolName struct{ Namespace, Name string }

// ToolKind is how Codex wants a tool to be called.
type ToolKind uint8

// The kinds of tool. Providers see all of them as functions.
const (
	Function ToolKind = iota
	Freeform          // takes raw text, as apply_patch does
	Search            // Codex's tool_search
	Lent              // one that the proxy runs, and Codex knows nothing of
)

// Tool is a tool that the model may call.
type Tool struct {
	ToolName
	Kind        ToolKind
	Description rawjson.Text
	// Schema is the JSON Schema of a Function's or a Search's arguments.
	Schema rawjson.Value
	// Grammar is the syntax of a Freeform tool's input, if it has one.
	Grammar rawjson.Text
	// Found marks a tool that the model searched for.
	Found bool
}

// Choice says whether the model must call a tool.
type Choice uint8

// The choices.
const (
	Auto Choice = iota
	NoTool
	AnyTool
)

// Options are the parts of a request that need no repair.
type Options struct {
	Choice        Choice
	ParallelCalls bool
	// Format, when present, is the JSON Schema that the answer must follow.
	Format rawjson.Value
	// WebSearch allows the provider's own live search.
	WebSearch bool
	// CacheKey is the same for requests that share a prefix.
	CacheKey string
	// MaxOutputTokens is the caller's limit, or 0.
	MaxOutputTokens int
}

// Request is what the caller asked, before any repair.
type Request struct {
	Options
	History []Block
	Tools   []Tool
	// ForcedTool, when named, is the one tool that must be called.
	ForcedTool ToolName
}

// Turn is a run of blocks from one side.
type Turn struct {
	Role   Role
	Blocks []Block
	// Filler marks a user turn that Prepare added to keep the alternation.
	Filler bool
}

// Declaration is a tool as the provider sees it.
type Declaration struct {
	Name        string
	Description rawjson.Text
	// Schema has an object at its root.
	Schema rawjson.Value
	// HasParameters is false when Schema names no property.
	HasParameters bool
	// Deferred means that the model is to see it only from its Offer on, so that the cache before that holds.
	Deferred bool
}

// Prompt is a repaired request.
//
// Turns alternate, and begin and end with the user. No text is blank. In an
// assistant turn no text follows a call, and the next turn begins with exactly
// one result for each call, in order. Call ids are unique. Ids and tool names
// are valid everywhere. Reasoning is present only if this provider issued it.
type Prompt struct {
	Options
	System []rawjson.Text
	Turns  []Turn
	Tools  []Declaration
	// MayDefer means that this prompt, or a later one of its thread, may have Deferred tools.
	MayDefer bool
	// Effort is the provider's own word for the reasoning effort, or "".
	Effort string
	// Toolbox turns the provider's calls back into Codex's.
	Toolbox *Toolbox
}

// SharedBlocks returns how many blocks of the first turn precede the task, and so are the same for
// a child's siblings. It is 0 after a thread's first request, when they are in the cache already.
func (p *Prompt) SharedBlocks() int {
	if len(p.Turns) != 1 {
		return 0
	}
	return len(p.Turns[0].Blocks) - 1
}

// Say returns a text block.
func Say(role Role, text string) Block { return Block{Role: role, Text: rawjson.Escape(text)} }
