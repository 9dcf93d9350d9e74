package provider

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
)

// Traits are what one model takes and demands. They are data, layered from
// general to particular, so that no adapter branches on a name.
type Traits struct {
	// ContextWindow, MaxInputTokens and MaxOutputTokens are 0 if unknown.
	ContextWindow   int `json:"contextWindow"`
	MaxInputTokens  int `json:"maxInputTokens"`
	MaxOutputTokens int `json:"maxOutputTokens"`
	// outputCeiling is the most that a caller may ask for. Unlike MaxOutputTokens it is not
	// sent unasked: many hosts refuse a limit that, with the prompt, is over the window.
	outputCeiling int

	// Efforts are those that it takes: null if unknown, and [] for none. DefaultEffort is what Codex starts with.
	Efforts       []effort.Level `json:"efforts"`
	DefaultEffort effort.Level   `json:"defaultEffort"`
	// EffortMap says what to send for each. "disabled" turns thinking off, and a number is a budget.
	EffortMap map[effort.Level]string `json:"effortMap"`
	// Thinking is how an effort is sent: "" for the protocol's own field, "budget", "toggle",
	// "toggle-effort", "enable-effort", "enable-budget" or "nested".
	Thinking Thinking `json:"thinking"`
	// Replay sends earlier reasoning back as it came (""), always ("required") or "never".
	Replay Replay `json:"replay"`

	// Images are read; ImagesInResults, also inside tool results; InlineImages, only as data and not by URL.
	Images          bool `json:"images"`
	ImagesInResults bool `json:"imagesInResults"`
	InlineImages    bool `json:"inlineImages"`
	// Past MaxImages the oldest are dropped. Past MaxImageSide or MaxImageBytes an image is shrunk.
	MaxImages     int `json:"maxImages"`
	MaxImageSide  int `json:"maxImageSide"`
	MaxImageBytes int `json:"maxImageBytes"`

	// CallIDs is "", "nine-characters" or "indexed".
	CallIDs llm.IDStyle `json:"callIds"`
	// Schemas is the JSON Schema that it takes: "", "identifiers", "typed" or "openapi".
	Schemas llm.Dialect `json:"schemas"`
	// A request with more than MaxTools is refused before it is sent.
	MaxTools int `json:"maxTools"`
	// DeferTools declares a tool where a search found it, and so keeps the cache.
	DeferTools bool `json:"deferTools"`
	// SingleCalls asks for one call at a time.
	SingleCalls bool `json:"singleCalls"`
	// SignedCalls demands Gemini's thought signature on Chat Completions.
	SignedCalls bool `json:"signedCalls"`
	// AssistantAfterTool puts an assistant line between a result and a user message.
	AssistantAfterTool bool `json:"assistantAfterTool"`
	// Format asks for structured output by schema (""), JSON mode ("object") or words alone ("prompt").
	Format Format `json:"format"`
	// StreamCalls asks Z.ai for a call's arguments as they are written, and not after a long silence.
	StreamCalls bool `json:"streamCalls"`
	// WebSearch is the provider's own search tool, as it is declared.
	WebSearch jsontext.Value `json:"webSearch"`

	// Caching sends cache marks, or a cache key.
	Caching bool `json:"caching"`
	// CacheMarks sends Anthropic's marks over Chat Completions, on what siblings share.
	CacheMarks bool `json:"cacheMarks"`
	// StreamUsage and Summaries ask for usage in the stream, and for summaries of reasoning.
	StreamUsage bool `json:"streamUsage"`
	Summaries   bool `json:"summaries"`
	// SessionHeader names a header that has one value for all requests of a conversation.
	SessionHeader string `json:"sessionHeader"`
	// KeepThinking asks that the reasoning of earlier turns stay in the prompt, and so in the cache.
	KeepThinking bool `json:"keepThinking"`
	// BindThinking lets Anthropic drop thinking whose prefix has changed.
	BindThinking bool `json:"bindThinking"`
	// Phases sends back the label of each earlier message, as commentary or as the answer.
	Phases bool `json:"phases"`
	// AcceptEOF takes a stream with no terminator for whole.
	AcceptEOF bool `json:"acceptEof"`
	// StripSuffix removes a trailing [1m] or the like from the model's id.
	StripSuffix bool `json:"stripSuffix"`
	// ExtraBody is added to every request.
	ExtraBody map[string]jsontext.Value `json:"extraBody"`
}

// Thinking is the form in which an effort is sent.
type Thinking string

// The forms. The empty one is the protocol's own effort field.
const (
	Budget       Thinking = "budget"        // a number of tokens
	Toggle       Thinking = "toggle"        // thinking.type alone
	ToggleEffort Thinking = "toggle-effort" // thinking.type and reasoning_effort
	EnableEffort Thinking = "enable-effort" // Alibaba's enable_thinking and reasoning_effort
	EnableBudget Thinking = "enable-budget" // Alibaba's enable_thinking and a number of tokens
	Nested       Thinking = "nested"        // OpenRouter's reasoning.effort
)

// Off is the wire effort that switches a Toggle off.
const Off = "disabled"

// Replay is what a model wants of its earlier reasoning.
type Replay string

// The demands. The empty one returns reasoning as it was received.
const (
	ReplayRequired Replay = "required"
	ReplayNever    Replay = "never"
)

// Format is how structured output is asked for.
type Format string

// The ways. The empty one sends the schema in the protocol's own field.
const (
	FormatObject Format = "object" // JSON mode, with the schema in words
	FormatPrompt Format = "prompt" // in words alone
)

// Rule sets some traits of some models.
type Rule struct {
	// Models are patterns, matched against an id in lower case and against its
	// part after the last slash. None means every model.
	Models []string `json:"models,omitempty"`
	// Adapter, if set, limits the rule to one protocol.
	Adapter Protocol `json:"adapter,omitzero"`
	// Set holds the traits, under their JSON names.
	Set jsontext.Value `json:",embed"`
}

func (r Rule) validate() error {
	for _, pattern := range r.Models {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("models: %q is not a valid pattern", pattern)
		}
	}
	var t Traits
	if len(r.Set) == 0 {
		return nil
	}
	if err := json.Unmarshal(r.Set, &t, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("%w; `ocx help provider-keys` lists the traits", err)
	}
	if t.SessionHeader != "" && !httpguts.ValidHeaderFieldName(t.SessionHeader) {
		return fmt.Errorf("sessionHeader must be the name of a header, not %q", t.SessionHeader)
	}
	for _, err := range []error{
		oneOf("thinking", t.Thinking, Budget, Toggle, ToggleEffort, EnableEffort, EnableBudget, Nested),
		oneOf("replay", t.Replay, ReplayRequired, ReplayNever),
		oneOf("format", t.Format, FormatObject, FormatPrompt),
		oneOf("callIds", t.CallIDs, llm.NineCharacterIDs, llm.IndexedIDs),
		oneOf("schemas", t.Schemas, llm.IdentifierDialect, llm.TypedDialect, llm.OpenAPIDialect),
	} {
		if err != nil {
			return err
		}
	}
	return nil
}

func oneOf[T ~string](field string, value T, valid ...T) error {
	if value == "" || slices.Contains(valid, value) {
		return nil
	}
	return fmt.Errorf("%s must be empty or one of %v, not %q", field, valid, value)
}

func (r Rule) covers(protocol Protocol, id string) bool {
	if r.Adapter != "" && r.Adapter != protocol && r.Adapter != protocol.Dialect() {
		return false
	}
	if len(r.Models) == 0 || matchesAny(r.Models, id) {
		return true
	}
	name := makersName(id)
	return name != id && matchesAny(r.Models, name)
}

// makersName undoes the clouds' spellings of Claude: us.anthropic.claude-x and claude-x@20250101.
func makersName(id string) string {
	if _, name, onBedrock := strings.Cut(id, "anthropic."); onBedrock {
		return name
	}
	return strings.ReplaceAll(id, "@", "-")
}

func matchesAny(patterns []string, id string) bool {
	id = strings.ToLower(id)
	name := id[strings.LastIndexByte(id, '/')+1:]
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.ToLower(pattern)
		subject := name
		if strings.Contains(pattern, "/") {
			subject = id
		}
		// Most patterns differ at once, and path.Match would go on to check their syntax.
		if first := pattern[:min(1, len(pattern))]; !strings.ContainsAny(first, `*?[\`) && !strings.HasPrefix(subject, first) {
			return false
		}
		matched, _ := path.Match(pattern, subject) // a bad pattern matches nothing
		return matched || pattern == subject
	})
}

// With returns t with the rule's traits set.
func (t Traits) With(r Rule) Traits {
	// Decoding would write into these, which t shares with its source.
	t.Efforts = slices.Clone(t.Efforts)
	t.EffortMap = maps.Clone(t.EffortMap)
	t.WebSearch = slices.Clone(t.WebSearch)
	t.ExtraBody = maps.Clone(t.ExtraBody)
	_ = json.Unmarshal(r.Set, &t) // validated when it was loaded, or empty
	if t.WebSearch.Kind() != '{' {
		t.WebSearch = nil
	}
	return t
}

// Ladder returns the efforts that the model is known to take, or nil.
func (t Traits) Ladder() []effort.Level {
	if len(t.Efforts) == 0 {
		return t.Efforts
	}
	levels := slices.Clone(t.Efforts)
	for _, wire := range t.EffortMap {
		levels = append(levels, effort.Level(wire).Wire())
	}
	return effort.Sorted(levels)
}

// WireEffort returns what is sent for level, or "" for nothing.
func (t Traits) WireEffort(level effort.Level) string {
	if t.Efforts != nil && len(t.Efforts) == 0 {
		return ""
	}
	level = level.Wire()
	if _, mapped := t.EffortMap[level]; !mapped {
		if level == effort.Minimal {
			level = effort.Low
		}
		if !level.OnLadder() {
			return ""
		}
		level = level.Clamp(t.Ladder())
	}
	if wire, mapped := t.EffortMap[level]; mapped {
		level = effort.Level(wire)
	}
	return string(level.Wire())
}

// ThinkingTokens returns the budget for a wire effort, which may be a number.
func ThinkingTokens(wire string) int {
	if n, err := strconv.Atoi(wire); err == nil {
		return n
	}
	return map[effort.Level]int{
		effort.Low: 4096, effort.Medium: 8192, effort.High: 16384, effort.XHigh: 24576, effort.Max: 32000,
	}[effort.Level(wire)]
}
