package fake

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"image"
	_ "image/gif" // the service measures images of these types
	_ "image/jpeg"
	_ "image/png"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (m *messagesRequest) checkThinking(h http.Header) *refusal {
	model := claudeOf(m.Model)
	kind := m.Thinking.Type
	effort := m.OutputConfig.Effort
	budgeted := kind == "enabled"
	thinks := kind == "enabled" || kind == "adaptive"
	return cmp.Or(
		rule(!slices.Contains([]string{"", "enabled", "adaptive", "disabled", "between_tools"}, kind),
			"thinking: Input tag '%s' does not match any of the expected tags", kind),
		rule(budgeted && !model.budget,
			`"thinking.type.enabled" is not supported for this model. `+
				`Use "thinking.type.adaptive" and "output_config.effort" to control thinking behavior.`),
		rule(kind == "adaptive" && !model.adaptive, "adaptive thinking is not supported on this model"),
		rule(kind == "disabled" && (model.alwaysThinks || strings.Contains(m.Model, "opus-5") && (effort == "xhigh" || effort == "max")),
			`"thinking.type.disabled" is not supported for this model.`),
		rule(budgeted && m.Thinking.Budget < 1024, "thinking.enabled.budget_tokens: Input should be greater than or equal to 1024"),
		rule(budgeted && m.Thinking.Budget >= m.MaxTokens, "`max_tokens` must be greater than `thinking.budget_tokens`."),
		rule(!budgeted && m.Thinking.Budget != 0, "thinking.%s.budget_tokens: Extra inputs are not permitted", kind),
		rule(effort != "" && model.efforts == nil, "This model does not support the effort parameter."),
		rule(effort != "" && !slices.Contains(model.efforts, effort), "output_config.effort: Input should be one of %q", model.efforts),
		rule(thinks && m.Temperature != nil && *m.Temperature != 1, "`temperature` may only be set to 1 when thinking is enabled."),
		rule(thinks && m.TopP != nil, "`top_p` must be unset when thinking is enabled."),
		rule(budgeted && (m.ToolChoice.Type == "any" || m.ToolChoice.Type == "tool"),
			"Thinking may not be enabled when tool_choice forces tool use."),
		rule(m.Thinking.Binding.OnMismatch != "" &&
			!strings.Contains(strings.Join(h.Values("Anthropic-Beta"), ","), "thinking-binding-controls-2026-08-01"),
			"thinking.%s.block_binding: Extra inputs are not permitted", kind),
	)
}

func (m *messagesRequest) checkTools() *refusal {
	refused := rule(len(m.Tools) == 0 && m.ToolChoice.Type != "" && m.ToolChoice.Type != "none",
		"tool_choice may only be specified while providing tools")
	seen := map[string]bool{}
	for i, tool := range m.Tools {
		root := asSchema(tool.InputSchema)
		custom := tool.Type == "" || tool.Type == "custom"
		refused = cmp.Or(refused,
			rule(!identifier.MatchString(tool.Name), "tools.%d.custom.name: String should match pattern '%s'", i, identifier),
			rule(seen[tool.Name], "tools: Tool names must be unique."),
			rule(custom && !root.isObject(), "tools.%d.custom.input_schema.type: Input should be 'object'", i),
			rule(root.has("oneOf", "anyOf", "allOf"),
				"tools.%d.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level", i),
			root.walk(withoutEncrypted),
			root.walk(func(s schema) *refusal {
				return rule(slices.ContainsFunc(s.propertyNames(), func(key string) bool { return !propertyKey.MatchString(key) }),
					"tools.%d.custom.input_schema.properties: Property keys should match pattern '%s'", i, propertyKey)
			}),
		)
		seen[tool.Name] = true
	}
	return refused
}

// checkReferences applies the rules for deferred tools, which the model sees only where a result refers to them.
func (m *messagesRequest) checkReferences() (refused *refusal) {
	declared := map[string]bool{}
	allDeferred := len(m.Tools) > 0
	for _, tool := range m.Tools {
		declared[tool.Name] = true
		allDeferred = allDeferred && tool.Deferred
	}
	for _, message := range m.Messages {
		for _, b := range blocksOf(message.Content) {
			inner := b.Content.list
			for _, part := range inner {
				refers := part.Type == "tool_reference"
				refused = cmp.Or(refused,
					rule(refers && !declared[part.ToolName], "Tool reference '%s' not found in available tools", part.ToolName),
					rule(refers != (inner[0].Type == "tool_reference"), "Tool definitions cannot be mixed with other content"))
			}
		}
	}
	return cmp.Or(refused, rule(allDeferred, "At least one tool must have defer_loading=false. All tools cannot be deferred."))
}

// checkBlocks applies the rules that concern one block at a time.
func (m *messagesRequest) checkBlocks(images int) *refusal {
	refused := rule(images > 100, "too many images: %d > 100", images)
	for _, b := range blocksOf(m.System) {
		refused = cmp.Or(refused, rule(strings.TrimSpace(b.Text) == "", "system: text content blocks must be non-empty"))
	}
	ids := map[string]bool{}
	for i, message := range m.Messages {
		blocks := flatten(message.Content)
		allowed := map[string][]string{
			"user":      {"text", "image", "tool_result", "tool_reference"},
			"assistant": {"text", "thinking", "redacted_thinking", "tool_use"},
		}[message.Role]
		refused = cmp.Or(refused,
			rule(allowed == nil, `messages: Unexpected role %q. Allowed roles are "user" or "assistant"`, message.Role),
			rule(len(blocks) == 0, "messages.%d: all messages must have non-empty content except for the optional final assistant message", i))
		for j, b := range blocks {
			at := fmt.Sprintf("messages.%d.content.%d", i, j)
			call := b.Type == "tool_use"
			refused = cmp.Or(refused,
				rule(!slices.Contains(allowed, b.Type), "%s: `%s` blocks cannot be in `%s` messages", at, b.Type, message.Role),
				rule(b.Type == "text" && b.Text == "" && b.CacheControl != nil, "%s.text: cache_control cannot be set for empty text blocks", at),
				rule(b.Type == "text" && b.Text == "", "messages: text content blocks must be non-empty"),
				rule(b.Type == "text" && strings.TrimSpace(b.Text) == "", "messages: text content blocks must contain non-whitespace text"),
				rule(strings.HasSuffix(b.Type, "thinking") && b.CacheControl != nil, "%s.thinking.cache_control: Extra inputs are not permitted", at),
				rule(call && !identifier.MatchString(b.ID), "%s.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'", at),
				rule(call && ids[b.ID], "%s: `tool_use` ids must be unique", at),
				rule(call && !identifier.MatchString(b.Name), "%s.tool_use.name: String should match pattern '%s'", at, identifier),
				rule(call && b.Input.Kind() != '{', "%s.tool_use.input: Input should be a valid dictionary", at),
				b.checkImage(at, images))
			ids[b.ID] = true
		}
	}
	return refused
}

func (b messageBlock) checkImage(at string, images int) *refusal {
	if b.Type != "image" || b.Source.Type == "url" {
		return nil
	}
	limit := 8000
	if images > 20 {
		limit = 2000
	}
	size, format, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(b.Source.Data)))
	measured := b.Source.MediaType != "image/webp"
	return cmp.Or(
		rule(len(b.Source.Data) > 5<<20, "%s.image.source.base64: image exceeds 5 MB maximum: %d bytes > 5242880 bytes", at, len(b.Source.Data)),
		rule(measured && err != nil, "Could not process image"),
		rule(measured && b.Source.MediaType != "image/"+format,
			"%s.image.source.base64.data: Image does not match the provided media type %s", at, b.Source.MediaType),
		rule(max(size.Width, size.Height) > limit,
			"%s.image.source.base64.data: At least one of the image dimensions exceed max allowed size: %d pixels", at, limit),
	)
}

// checkTurns pairs calls with results. Like the service, it reads neighbours of one role as one message.
func (m *messagesRequest) checkTurns() (refused *refusal) {
	waiting := map[string]bool{}
	role := ""
	unanswered := func(i int) *refusal {
		return rule(len(waiting) > 0, "messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
			"Each `tool_use` block must have a corresponding `tool_result` block in "+
			"the next message.", i, strings.Join(slices.Sorted(maps.Keys(waiting)), ", "))
	}
	for i, message := range m.Messages {
		if role == "user" && message.Role == "assistant" {
			refused = cmp.Or(refused, unanswered(i))
		}
		role = message.Role
		for _, b := range blocksOf(message.Content) {
			switch b.Type {
			case "tool_use":
				waiting[b.ID] = true
			case "tool_result":
				refused = cmp.Or(refused, rule(!waiting[b.ToolUseID], "messages.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
					"Each `tool_result` block must have a corresponding `tool_use` block in the previous message.", i, b.ToolUseID))
				delete(waiting, b.ToolUseID)
			case "text", "image":
				refused = cmp.Or(refused, unanswered(i))
			}
		}
	}
	return cmp.Or(refused, unanswered(len(m.Messages)-1),
		rule(role == "assistant", "This model does not support assistant message prefill. The conversation must end with a user message."))
}

func (m *messagesRequest) checkCache() *refusal {
	var marks []*cacheMark
	for _, tool := range m.Tools {
		marks = append(marks, tool.CacheControl)
	}
	blocks := flatten(m.System)
	for _, message := range m.Messages {
		blocks = append(blocks, flatten(message.Content)...)
	}
	for _, b := range blocks {
		marks = append(marks, b.CacheControl)
	}
	marks = slices.DeleteFunc(append(marks, m.CacheControl), func(mark *cacheMark) bool { return mark == nil })
	refused := rule(len(marks) > 4, "A maximum of 4 blocks with cache_control may be provided. Found %d.", len(marks))
	for i, mark := range marks {
		refused = cmp.Or(refused,
			rule(mark.Type != "ephemeral", "cache_control.type: Input should be 'ephemeral'"),
			rule(i > 0 && mark.TTL == "1h" && marks[i-1].TTL != "1h",
				"a ttl='1h' cache_control block must not come after a ttl='5m' cache_control block"),
		)
	}
	return refused
}

func (a anthropic) checkSignatures(m *messagesRequest) (refused *refusal) {
	bound := claudeOf(m.Model).bindsSignatures && m.Thinking.Binding.OnMismatch != "drop_block"
	for i, message := range m.Messages {
		previous := ""
		for j, b := range blocksOf(message.Content) {
			switch b.Type {
			case "thinking":
				binding, genuine := strings.CutPrefix(b.Signature, a.sign(b.Thinking))
				refused = cmp.Or(refused,
					rule(!genuine || len(binding) != len(a.sign()), "messages.%d.content.%d: Invalid `signature` in `thinking` block", i, j),
					rule(bound && binding != a.sign(m.prefix(i)...),
						"messages.%d.content.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", i, j),
				)
			case "redacted_thinking":
				refused = cmp.Or(refused, rule(b.Data != a.sign("redacted after", previous),
					"messages.%d.content.%d: `thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.", i, j))
			}
			previous = b.Signature
		}
	}
	return refused
}
