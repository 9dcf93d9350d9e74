package fake

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type responsesRequest struct {
	Model        string                `json:"model"`
	Stream       bool                  `json:"stream"`
	Store        *bool                 `json:"store"`
	Generate     *bool                 `json:"generate"`
	Previous     string                `json:"previous_response_id"`
	Instructions string                `json:"instructions"`
	Input        parts[jsontext.Value] `json:"input"`
	Tools        []responsesTool       `json:"tools"`
	Reasoning    effortSetting         `json:"reasoning"`
	Text         struct {
		Format struct {
			Type string `json:"type"`
		} `json:"format"`
	} `json:"text"`
	Rest schema `json:",embed"`
}

type effortSetting struct {
	Effort string `json:"effort"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  jsontext.Value  `json:"parameters"`
	Tools       []responsesTool `json:"tools"`
	Rest        schema          `json:",embed"`
}

type responsesItem struct {
	Type      string               `json:"type"`
	ID        string               `json:"id"`
	Role      string               `json:"role"`
	Content   parts[responsesPart] `json:"content"`
	Output    parts[responsesPart] `json:"output"`
	CallID    string               `json:"call_id"`
	Name      string               `json:"name"`
	Namespace string               `json:"namespace"`
	Arguments jsontext.Value       `json:"arguments"`
	Input     string               `json:"input"`
	Encrypted string               `json:"encrypted_content"`
	Tools     []responsesTool      `json:"tools"`
	Reasoning effortSetting        `json:"reasoning"`
	Rest      schema               `json:",embed"`
}

type responsesPart struct {
	Type      string `json:"type"`
	Text      string `json:"text"`
	ImageURL  string `json:"image_url"`
	Encrypted string `json:"encrypted_content"`
}

const unsupportedParameter = "Unsupported parameter: "

func (p responses) read(r *Request) *refusal {
	var m responsesRequest
	if refused := decode(r.Body, &m, ""); refused != nil {
		return refused
	}
	return cmp.Or(p.readRequest(r, &m), rule(!m.Stream, "Stream must be set to true"),
		rule(m.Previous != "" && isChatGPT(r.Header), unsupportedParameter+"previous_response_id"),
		rule(m.Previous != "", "Previous response with id '%s' not found.", m.Previous))
}

// readRequest takes a request whose input is whole.
func (p responses) readRequest(r *Request, m *responsesRequest) *refusal {
	r.Model = m.Model
	r.Effort = m.Reasoning.Effort
	r.Structured = m.Text.Format.Type == "json_schema"
	if m.Instructions != "" {
		r.add(Text, "system", m.Instructions)
	}
	if m.Input.isText {
		r.add(Text, "user", m.Input.text)
	}
	refused := cmp.Or(p.checkParameters(r, m), checkEffort(r), p.readTools(r, "", m.Tools))
	items := make([]responsesItem, len(m.Input.list))
	for i, raw := range m.Input.list {
		item := &items[i]
		refused = cmp.Or(refused, decode(raw, item, ""))
		item.Type = cmp.Or(item.Type, "message")
		refused = cmp.Or(refused, p.checkItem(r, i, item), p.readItem(r, item, len(m.Tools) > 0))
	}
	return cmp.Or(refused, p.checkPairs(items), rule(len(items) == 0 && !m.Input.isText && !r.Prewarm, "Missing required parameter: 'input'."))
}

func (p responses) checkParameters(r *Request, m *responsesRequest) (refused *refusal) {
	if isChatGPT(r.Header) {
		for _, name := range strings.Fields("max_output_tokens metadata temperature top_p user truncation prompt_cache_retention") {
			refused = cmp.Or(refused, rule(m.Rest.has(name), unsupportedParameter+"%s", name))
		}
		return cmp.Or(refused, rule(m.Store == nil || *m.Store, "Store must be set to false"))
	}
	if p.Protocol == Native {
		return nil
	}
	known := strings.Fields(
		"tool_choice parallel_tool_calls include prompt_cache_key prompt_cache_retention max_output_tokens temperature top_p metadata " +
			"user truncation service_tier",
	)
	for _, name := range slices.Sorted(maps.Keys(m.Rest)) {
		refused = cmp.Or(refused, rule(!slices.Contains(known, name), "Unknown parameter: '%s'.", name))
	}
	versioned := strings.Contains(r.Path, "api-version=20")
	if p.Protocol == Azure && !versioned && !strings.HasPrefix(r.Path, "/openai/v1/") {
		return refuse("Resource not found").as(http.StatusNotFound, "404")
	}
	return cmp.Or(refused, rule(versioned && strings.HasPrefix(r.Path, "/openai/v1/"), "API version not supported"))
}

func checkEffort(r *Request) *refusal {
	ladder := []string{"", "none", "disabled", "minimal", "low", "medium", "high", "xhigh", "max"}
	if strings.HasPrefix(r.Model, "gpt-5.5") || strings.HasPrefix(r.Model, "gpt-5.4") {
		ladder = ladder[:len(ladder)-1]
	}
	return rule(!slices.Contains(ladder, r.Effort),
		"Unsupported value: '%s' is not supported with the '%s' model. Supported values are: %s.",
		r.Effort, r.Model, strings.Join(ladder[4:], ", "))
}

func (p responses) readTools(r *Request, namespace string, tools []responsesTool) (refused *refusal) {
	for i, tool := range tools {
		root := asSchema(tool.Parameters)
		if p.Protocol != Native {
			allowed := tool.Type == "function" || tool.Type == "web_search" ||
				p.Protocol == Azure && (tool.Type == "custom" || tool.Type == "namespace")
			refused = cmp.Or(refused,
				rule(!allowed, "tools[%d].type: unknown variant `%s`", i, tool.Type),
				rule(tool.Rest.has("defer_loading"), "Unknown parameter: 'tools[%d].defer_loading'.", i),
				rule(tool.Rest.has("external_web_access"), "Argument not supported: external_web_access"),
				rule(tool.Type == "namespace" && tool.Description == "", "Invalid 'tools[%d].description': empty string. (empty_string)", i),
				rule(tool.Type == "function" && !identifier.MatchString(tool.Name),
					"Invalid 'tools[%d].name': string does not match pattern '%s'.", i, identifier),
				rule(root != nil && (!root.isObject() || root.has("oneOf", "anyOf", "allOf")),
					"Invalid schema for function '%s': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.",
					tool.Name),
				root.walk(withoutEncrypted),
			)
		} else if message := asSchema(asSchema(root["properties"])["message"]); namespace == "collaboration" && message != nil {
			refused = cmp.Or(refused, rule(!message.has("encrypted"), "Invalid Value: 'tools'. Function 'collaboration.%s' is reserved "+
				"for use by this model and must match the configured schema.", tool.Name))
		}
		if tool.Type == "namespace" {
			refused = cmp.Or(refused, p.readTools(r, strings.TrimPrefix(tool.Name, "functions"), tool.Tools))
		} else {
			r.Tools = append(r.Tools, Tool{Namespace: namespace, Name: cmp.Or(tool.Name, tool.Type), Freeform: tool.Type == "custom"})
		}
	}
	return refused
}

func (p responses) checkItem(r *Request, i int, item *responsesItem) *refusal {
	prefix := map[string]string{
		"message": "msg", "reasoning": "rs", "function_call": "fc", "custom_tool_call": "ctc",
		"custom_tool_call_output": "ctco", "agent_message": "amsg",
	}[item.Type]
	reasoning := item.Type == "reasoning"
	refused := cmp.Or(
		rule(item.ID != "" && !strings.HasPrefix(item.ID, prefix),
			"Invalid 'input[%d].id': '%s'. Expected an ID that begins with '%s'.", i, item.ID, prefix),
		rule(len(item.ID) > 64, "Invalid 'input[%d].id': string too long. Expected a string with maximum length 64.", i),
		rule(len(item.CallID) > 64, "Invalid 'input[%d].call_id': string too long. Expected a string with maximum length 64.", i),
		rule(strings.HasSuffix(item.Type, "tool_call") && item.CallID == "" || item.Type == "function_call" && item.CallID == "",
			"Invalid 'input[%d].call_id': empty string.", i),
		rule(item.Role == "system" && isChatGPT(r.Header), "System messages are not allowed"),
		rule(reasoning && len(item.Content.list) > 0, "Invalid 'input[%d].content': array too long. Expected an array with maximum length 0.", i),
		rule(reasoning && item.Rest.has("status"), "Unknown parameter: 'input[%d].status'.", i),
		rule(reasoning && !item.Rest.has("summary"), "Missing required parameter: 'input[%d].summary'.", i),
		rule(reasoning && item.ID != "" && item.Encrypted == "",
			"Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID),
	)
	for _, part := range item.Content.list {
		refused = cmp.Or(refused,
			rule(item.Type == "message" && (part.Type == "output_text") != (item.Role == "assistant"),
				"Invalid value: '%s' in a message of role '%s' (input[%d]).", part.Type, item.Role, i))
	}
	if p.Protocol == Native {
		return refused
	}
	known := []string{"message", "reasoning", "function_call", "function_call_output", "web_search_call"}
	if strings.HasPrefix(r.Model, "gpt-") {
		known = append(known, "additional_tools")
	}
	if p.Protocol == Azure {
		known = append(known, "custom_tool_call", "custom_tool_call_output")
	}
	return cmp.Or(refused,
		rule(!slices.Contains(known, item.Type), "input[%d]: unknown item type `%s`", i, item.Type),
		rule(item.Type == "function_call" && !identifier.MatchString(item.Name),
			"Invalid 'input[%d].name': string does not match pattern '%s'.", i, identifier),
		rule(item.Rest.has("internal_chat_message_metadata_passthrough", "encrypted_function_args"), "Unknown parameter in 'input[%d]'.", i),
	)
}

// open decrypts a blob, which only its issuer can do.
func (p responses) open(r *Request, kind Kind, role, blob string) *refusal {
	text, ok := p.decrypt(blob)
	if !ok {
		const message = "The encrypted content %.4s... could not be verified. Reason: Encrypted content could not be decrypted or parsed."
		return refuse(message, blob).coded("invalid_encrypted_content")
	}
	r.add(kind, role, text)
	return nil
}

func (p responses) readItem(r *Request, item *responsesItem, hasTools bool) *refusal {
	r.Compact = item.Type == "compaction_trigger"
	switch item.Type {
	case "message", "agent_message":
		return p.readContent(r, cmp.Or(item.Role, "user"), item.Content)
	case "reasoning":
		if item.Encrypted != "" {
			return p.open(r, Reasoning, "assistant", item.Encrypted)
		}
	case "compaction":
		return p.open(r, Summary, "assistant", item.Encrypted)
	case "function_call", "custom_tool_call", "tool_search_call":
		args := item.Input
		if item.Arguments != nil && decode(item.Arguments, &args, "") != nil {
			args = string(item.Arguments)
		}
		r.addCall(item.CallID, Tool{Namespace: item.Namespace, Name: item.Name}.flatName(), args)
	case "function_call_output", "custom_tool_call_output", "tool_search_output":
		r.addResult(item.CallID, item.Output.text)
		result := len(r.Items) - 1
		for _, part := range item.Output.list {
			r.Items[result].Text += part.Text
			if part.Type == "input_image" {
				r.add(Image, "tool", part.ImageURL)
			}
		}
		return p.readTools(r, "", item.Tools)
	case "additional_tools":
		if !hasTools || p.Protocol != Native {
			return p.readTools(r, "", item.Tools)
		}
	case "configuration_update":
		r.Effort = cmp.Or(item.Reasoning.Effort, r.Effort)
		return checkEffort(r)
	}
	return nil
}

func (p responses) readContent(r *Request, role string, content parts[responsesPart]) (refused *refusal) {
	if content.isText {
		r.add(Text, role, content.text)
	}
	for _, part := range content.list {
		switch part.Type {
		case "input_image":
			r.add(Image, role, part.ImageURL)
		case "encrypted_content":
			refused = cmp.Or(refused, p.open(r, Text, role, part.Encrypted))
		default:
			r.add(Text, role, part.Text)
		}
	}
	return refused
}

func (p responses) checkPairs(items []responsesItem) (refused *refusal) {
	waiting := map[string]bool{}
	unanswered := func() *refusal {
		return rule(len(waiting) > 0, "No tool output found for tool call %s.", strings.Join(slices.Sorted(maps.Keys(waiting)), ", "))
	}
	for _, item := range items {
		switch item.Type {
		case "function_call", "custom_tool_call", "tool_search_call":
			refused = cmp.Or(refused, rule(waiting[item.CallID], "Duplicate item found with call_id %s.", item.CallID))
			waiting[item.CallID] = true
		case "function_call_output", "custom_tool_call_output", "tool_search_output":
			// OpenAI alone takes the output without a call by which a host app adds context.
			injected := p.Protocol == Native && item.CallID == "" && item.Name != ""
			refused = cmp.Or(refused,
				rule(!waiting[item.CallID] && !injected, "No tool call found for function call output with call_id %s.", item.CallID))
			delete(waiting, item.CallID)
		default:
			// Some third parties allow nothing between calls and their outputs.
			if p.Protocol == Responses {
				refused = cmp.Or(refused, unanswered())
			}
		}
	}
	return cmp.Or(refused, unanswered())
}
