package fake

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type chatRequest struct {
	Model    string        `json:"model"`
	Stream   bool          `json:"stream"`
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Type     string `json:"type"`
		Function struct {
			Name       string         `json:"name"`
			Parameters jsontext.Value `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
	ToolChoice jsontext.Value `json:"tool_choice"`
	Parallel   *bool          `json:"parallel_tool_calls"`
	MaxTokens  int            `json:"max_tokens"`
	Effort     string         `json:"reasoning_effort"`
	Reasoning  struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking"`
	Format struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

type chatStreamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type chatMessage struct {
	Role    string `json:"role"`
	Content parts[struct {
		Type     string `json:"type"`
		Text     string `json:"text"`
		ImageURL struct {
			URL string `json:"url"`
		} `json:"image_url"`
	}] `json:"content"`
	Reasoning *string `json:"reasoning_content"`
	Details   []struct {
		Text      string `json:"text"`
		Signature string `json:"signature"`
	} `json:"reasoning_details"`
	CallID string `json:"tool_call_id"`
	Calls  []struct {
		ID       string `json:"id"`
		Type     string `json:"type"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
		Extra struct {
			Google struct {
				Signature string `json:"thought_signature"`
			} `json:"google"`
		} `json:"extra_content"`
	} `json:"tool_calls"`
}

func (m chatMessage) content() (text string, images []string) {
	text = m.Content.text
	for _, p := range m.Content.list {
		text += p.Text
		if p.Type == "image_url" {
			images = append(images, p.ImageURL.URL)
		}
	}
	return text, images
}

func (m chatMessage) reasoning() (text string) {
	for _, detail := range m.Details {
		text += detail.Text
	}
	if m.Reasoning != nil {
		text = cmp.Or(text, *m.Reasoning)
	}
	return text
}

// signedDetails checks each block of reasoning, which may come whole or in the fragments that were streamed.
func (c chat) signedDetails(m chatMessage) bool {
	block := ""
	for _, detail := range m.Details {
		block += detail.Text
		if detail.Signature == c.sign(block) {
			block = ""
		} else if detail.Signature != "" {
			return false
		}
	}
	return block == ""
}

var mistralID = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)

func (c chat) read(r *Request) *refusal {
	var m chatRequest
	if refused := decode(r.Body, &m, ""); refused != nil {
		return refused
	}
	m.view(r)
	refused := cmp.Or(
		rule(!m.Stream, "this fake only streams"),
		rule(len(m.Messages) == 0, "messages: at least one message is required"),
		c.checkFields(r.Body), c.checkOptions(&m, r), c.checkTools(&m), m.checkPairs())
	for i := range m.Messages {
		refused = cmp.Or(refused, c.checkMessage(&m, i), c.checkOrder(&m, i), c.checkCalls(&m, i))
	}
	return refused
}

func (m *chatRequest) view(r *Request) {
	r.Model = m.Model
	r.Effort = cmp.Or(m.Effort, m.Reasoning.Effort)
	r.Structured = strings.HasPrefix(m.Format.Type, "json")
	for _, tool := range m.Tools {
		r.Tools = append(r.Tools, Tool{Name: cmp.Or(tool.Function.Name, tool.Type)})
	}
	for _, message := range m.Messages {
		if reasoning := message.reasoning(); reasoning != "" {
			r.add(Reasoning, message.Role, reasoning)
		}
		text, images := message.content()
		if message.Role == "tool" {
			r.addResult(message.CallID, text)
		} else if text != "" {
			r.add(Text, message.Role, text)
		}
		for _, url := range images {
			r.add(Image, message.Role, url)
		}
		for _, call := range message.Calls {
			r.addCall(call.ID, call.Function.Name, call.Function.Arguments)
		}
	}
}

// checkFields plays the hosts that refuse what they do not know.
func (c chat) checkFields(body []byte) *refusal {
	if c.Flavour != Mistral && c.Flavour != Groq {
		return nil
	}
	known := strings.Fields(
		"model messages stream stream_options tools tool_choice parallel_tool_calls max_tokens temperature top_p stop response_format " +
			"reasoning_effort",
	)
	if c.Flavour == Groq {
		known = append(known, "max_completion_tokens", "reasoning_format", "include_reasoning", "user")
	}
	for _, field := range slices.Sorted(maps.Keys(asSchema(body))) {
		if slices.Contains(known, field) {
			continue
		}
		if c.Flavour == Mistral {
			return extraForbidden(field)
		}
		return refuse("property '%s' is unsupported", field)
	}
	return nil
}

func extraForbidden(field string) *refusal {
	return refuse("extra_forbidden: %s", field).as(http.StatusUnprocessableEntity, field)
}

func (c chat) checkOptions(m *chatRequest, r *Request) *refusal {
	f := c.Flavour
	if f == GLM && strings.HasSuffix(m.Model, "[1m]") {
		return refuse("Unknown Model, please check the model code.").coded("1211")
	}
	if window := c.Models[0].Window; (f == OpenRouter || f == QwenTemplate) && m.MaxTokens > 0 && r.tokens()+m.MaxTokens > window {
		return c.overflow(r.tokens()+m.MaxTokens, window)
	}
	return cmp.Or(
		rule(!slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, r.Effort),
			"reasoning_effort: unknown variant `%s`", r.Effort),
		rule(f == Groq && (r.Effort == "xhigh" || r.Effort == "max"), "`reasoning_effort` must be one of `low`, `medium`, or `high`"),
		rule(f == XAI && r.Effort != "" && strings.Contains(m.Model, "non-reasoning"),
			"Model %s does not support parameter reasoningEffort.", m.Model),
		rule(f == GLM && m.MaxTokens > 131072, "The max_tokens parameter is illegal: the range is [1,131072]"),
		rule(f == NVIDIA && len(m.Tools) > 0 && (m.Parallel == nil || *m.Parallel), "This model only supports single tool-calls at once!"),
		rule(f == Kimi && m.ToolChoice != nil && string(m.ToolChoice) != `"auto"` && string(m.ToolChoice) != `"none"`,
			"tool_choice 'specified' is incompatible with thinking enabled"),
		rule(len(m.Tools) == 0 && m.ToolChoice != nil,
			"Invalid value for 'tool_choice': 'tool_choice' is only allowed when 'tools' are specified."),
	)
}

func (c chat) checkTools(m *chatRequest) *refusal {
	refused := cmp.Or(
		rule(c.Flavour == Groq && len(m.Tools) > 128, "'tools' : maximum number of items is 128"),
		rule(c.Flavour == XAI && len(m.Tools) > 200,
			"Maximum tools limit reached. %d tools have been provided but the maximum is 200.", len(m.Tools)),
	)
	seen := map[string]bool{}
	for i, tool := range m.Tools {
		if c.Flavour == OpenRouter && strings.HasPrefix(tool.Type, "openrouter:") {
			continue // a tool that the host runs
		}
		root := asSchema(tool.Function.Parameters)
		refused = cmp.Or(refused,
			rule(tool.Type != "function", "tools[%d].type: unknown variant `%s`, expected `function`", i, tool.Type),
			rule(seen[tool.Function.Name], "Tool names must be unique."),
			root.walk(withoutEncrypted))
		if c.Flavour == Kimi && root != nil {
			refused = cmp.Or(refused, notMoonshot(!root.isObject(), "the root must be an object"), root.walk(checkMoonshotSchema))
		}
		seen[tool.Function.Name] = true
	}
	return refused
}

func notMoonshot(broken bool, why string) *refusal {
	return rule(broken, "Invalid request: tools.function.parameters is not a valid moonshot flavored json schema, details: <%s>", why)
}

func checkMoonshotSchema(s schema) *refusal {
	refused := cmp.Or(
		notMoonshot(s.has("$ref") && len(s) > 1, "conflicting keywords found after $ref expansion"),
		notMoonshot(s.has("anyOf") && s.has("type"), "when using anyOf, type should be defined in anyOf items instead of the parent schema"))
	for _, property := range asSchema(s["properties"]) {
		refused = cmp.Or(refused, notMoonshot(!asSchema(property).has("type", "anyOf", "$ref"), "type is not defined"))
	}
	return refused
}

func (m *chatRequest) checkPairs() (refused *refusal) {
	const insufficient = "An assistant message with 'tool_calls' must be followed by tool messages responding to each " +
		"'tool_call_id'. (insufficient tool messages following tool_calls message)"
	waiting := map[string]bool{}
	for _, message := range m.Messages {
		if message.Role == "tool" {
			refused = cmp.Or(refused,
				rule(!waiting[message.CallID], "Messages with role 'tool' must be a response to a preceding message with 'tool_calls'"))
			delete(waiting, message.CallID)
			continue
		}
		refused = cmp.Or(refused, rule(len(waiting) > 0, insufficient))
		for _, call := range message.Calls {
			refused = cmp.Or(refused, rule(call.ID == "" || waiting[call.ID], "Duplicate or empty value for 'tool_call_id': %q", call.ID))
			waiting[call.ID] = true
		}
	}
	return cmp.Or(refused, rule(len(waiting) > 0, insufficient))
}

func (c chat) checkMessage(m *chatRequest, i int) *refusal {
	f := c.Flavour
	message := m.Messages[i]
	text, images := message.content()
	reasoning := message.reasoning()
	if f == Mistral && message.Reasoning != nil {
		return extraForbidden("reasoning_content")
	}
	unexplained := len(message.Calls) > 0 && m.Thinking.Type != "disabled" && reasoning == ""
	empty := message.Role == "assistant" && text == "" && len(message.Calls) == 0
	return cmp.Or(
		rule(!slices.Contains([]string{"system", "user", "assistant", "tool"}, message.Role),
			"Failed to deserialize the JSON body into the target type: messages[%d].role: unknown variant `%s`, expected one of "+
				"`system`, `user`, `assistant`, `tool`", i, message.Role),
		rule(len(images) > 0 && (f == TextOnly || f == DeepSeek),
			"Failed to deserialize the JSON body into the target type: messages[%d]: unknown variant `image_url`, expected `text`", i),
		rule(len(images) > 0 && message.Role != "user", "Invalid 'messages[%d]'. Image URLs are only allowed for messages with role 'user'.", i),
		rule(f == DeepSeek && unexplained, "The `reasoning_content` in the thinking mode must be passed back to the API."),
		rule(f == Kimi && unexplained, "thinking is enabled but reasoning_content is missing in assistant tool call message at index %d", i),
		rule(f == Kimi && empty, "Invalid request: the message at position %d with role 'assistant' must not be empty", i),
		rule(f == Mistral && empty, "Assistant message must have either content or tool_calls, but not none."),
		rule(f == Groq && message.Reasoning != nil,
			"'messages.%d' : for 'role:assistant' the following must be satisfied[('messages.%[1]d' : property 'reasoning_content' is unsupported)]",
			i),
		rule(f != OpenRouter && len(message.Details) > 0, "messages.%d: property 'reasoning_details' is unsupported", i),
		rule(!c.signedDetails(message), "messages.%d.content.0: Invalid `signature` in `thinking` block", i),
	)
}

func (c chat) checkOrder(m *chatRequest, i int) *refusal {
	f := c.Flavour
	role := m.Messages[i].Role
	previous := ""
	if i > 0 {
		previous = m.Messages[i-1].Role
	}
	if f == QwenTemplate && role == "system" && i > 0 {
		return refuse("System message must be at the beginning.").as(http.StatusInternalServerError, "")
	}
	outOfTurn := role == previous ||
		role == "user" && previous == "tool" ||
		role == "system" && i > 0 ||
		role == "assistant" && (previous == "" || previous == "system")
	return cmp.Or(
		rule(f == Mistral && previous == "tool" && (role == "user" || role == "system"), "Unexpected role '%s' after role 'tool'", role),
		rule(f == Mistral && role == "assistant" && i == len(m.Messages)-1,
			"Expected last role User or Tool (or Assistant with prefix True) for serving but got assistant"),
		rule(f == Gemma && role != "tool" && outOfTurn, "Conversation roles must alternate user/assistant/user/assistant/..."),
	)
}

func (c chat) checkCalls(m *chatRequest, i int) (refused *refusal) {
	currentTurn := !slices.ContainsFunc(m.Messages[i:], func(later chatMessage) bool { return later.Role == "user" })
	for j, call := range m.Messages[i].Calls {
		signature := call.Extra.Google.Signature
		refused = cmp.Or(refused,
			rule(call.Type != "function" || call.Function.Name == "", "messages[%d].tool_calls[%d]: a function with a name is required", i, j),
			rule(!jsontext.Value(call.Function.Arguments).IsValid(), "messages[%d].tool_calls[%d].function.arguments must be valid JSON", i, j),
			rule(c.Flavour == Mistral && !mistralID.MatchString(call.ID),
				"Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID),
			rule(c.Flavour == GeminiChat && j == 0 && currentTurn && signature == "",
				"Function call is missing a thought_signature in functionCall parts."),
			rule(signature != "" && signature != skipSignature && signature != c.sign(call.Function.Name), "Corrupted thought signature."),
		)
	}
	return refused
}
