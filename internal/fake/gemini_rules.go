package fake

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type geminiRequest struct {
	Contents          []geminiContent `json:"contents"`
	SystemInstruction geminiContent   `json:"systemInstruction"`
	Tools             []struct {
		Declarations []struct {
			Name        string         `json:"name"`
			Description string         `json:"description"`
			Parameters  jsontext.Value `json:"parameters"`
			JSONSchema  jsontext.Value `json:"parametersJsonSchema"`
		} `json:"functionDeclarations"`
		Search *struct{} `json:"googleSearch"`
	} `json:"tools"`
	ToolConfig struct {
		Calling struct {
			Mode    string   `json:"mode"`
			Allowed []string `json:"allowedFunctionNames"`
		} `json:"functionCallingConfig"`
		ServerSide bool `json:"includeServerSideToolInvocations"`
	} `json:"toolConfig"`
	Generation struct {
		MaxOutputTokens int            `json:"maxOutputTokens"`
		Temperature     float64        `json:"temperature"`
		TopP            float64        `json:"topP"`
		MIMEType        string         `json:"responseMimeType"`
		Schema          jsontext.Value `json:"responseSchema"`
		JSONSchema      jsontext.Value `json:"responseJsonSchema"`
		Thinking        struct {
			Include bool   `json:"includeThoughts"`
			Level   string `json:"thinkingLevel"`
			Budget  *int   `json:"thinkingBudget"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`
	SafetySettings jsontext.Value `json:"safetySettings"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      string `json:"text"`
	Thought   bool   `json:"thought"`
	Signature string `json:"thoughtSignature"`
	Inline    *struct {
		MIMEType string `json:"mimeType"`
		Data     []byte `json:"data"`
	} `json:"inlineData"`
	Call *struct {
		ID   string `json:"id"`
		Name string `json:"name"`
		Args schema `json:"args"`
	} `json:"functionCall"`
	Response *struct {
		ID       string       `json:"id"`
		Name     string       `json:"name"`
		Response schema       `json:"response"`
		Parts    []geminiPart `json:"parts"`
	} `json:"functionResponse"`
}

const skipSignature = "skip_thought_signature_validator"

var (
	geminiFunction  = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$`)
	geminiParameter = regexp.MustCompile(`^[a-zA-Z_][a-zA-Z0-9_]{0,63}$`)
	geminiKeyword   = regexp.MustCompile(`^(type|format|title|description|nullable|enum|default|example|items|properties|` +
		`required|anyOf|pattern|propertyOrdering|(min|max)(imum|Items|Length|Properties))$`)
)

func (g gemini) read(r *Request) *refusal {
	var query string
	r.Model, query, _ = strings.Cut(strings.TrimPrefix(r.Path, "/v1beta/models/"), ":streamGenerateContent")
	var m geminiRequest
	if refused := decode(r.Body, &m, `Invalid JSON payload received. Unknown name "%s": Cannot find field.`); refused != nil {
		return refused
	}
	m.view(r)
	return cmp.Or(
		rule(!strings.Contains(query, "alt=sse"), "this fake only streams with alt=sse"),
		rule(len(m.Contents) == 0, "* GenerateContentRequest.contents: contents is not specified"),
		rule(m.Generation.MaxOutputTokens > geminiOutputLimit, "maxOutputTokens is out of the supported range"),
		m.checkThinking(r.Model), m.checkTools(r.Model), m.checkTurns(r.Model), g.checkSignatures(&m, r.Model),
	)
}

func (m *geminiRequest) view(r *Request) {
	thinking := m.Generation.Thinking
	r.Effort = strings.ToLower(thinking.Level)
	if thinking.Budget != nil {
		r.Effort = strconv.Itoa(*thinking.Budget)
	}
	r.Structured = m.Generation.Schema != nil || m.Generation.JSONSchema != nil
	for _, tool := range m.Tools {
		for _, declaration := range tool.Declarations {
			r.Tools = append(r.Tools, Tool{Name: declaration.Name})
		}
		if tool.Search != nil {
			r.Tools = append(r.Tools, Tool{Name: "googleSearch"})
		}
	}
	viewParts(r, "system", m.SystemInstruction.Parts)
	for _, content := range m.Contents {
		viewParts(r, strings.Replace(content.Role, "model", "assistant", 1), content.Parts)
	}
}

func viewParts(r *Request, role string, parts []geminiPart) {
	for _, p := range parts {
		switch {
		case p.Call != nil:
			r.addCall(p.Call.ID, p.Call.Name, string(fill("%s", p.Call.Args)))
		case p.Response != nil:
			var text string
			if output := p.Response.Response["output"]; decode(output, &text, "") != nil {
				text = string(fill("%s", p.Response.Response))
			}
			r.addResult(p.Response.ID, text)
			viewParts(r, "tool", p.Response.Parts)
		case p.Inline != nil:
			r.add(Image, role, base64.StdEncoding.EncodeToString(p.Inline.Data))
		case p.Thought:
			r.add(Reasoning, role, p.Text)
		case p.Text != "":
			r.add(Text, role, p.Text)
		}
	}
}

func isGemini2(model string) bool { return strings.HasPrefix(model, "gemini-2") }

func (m *geminiRequest) checkThinking(model string) *refusal {
	thinking := m.Generation.Thinking
	pro := strings.Contains(model, "-pro")
	level := strings.ToLower(thinking.Level)
	budget := -1
	if thinking.Budget != nil {
		budget = *thinking.Budget
	}
	least := 0
	most := 24576
	if pro {
		least = 128
		most = 32768
	}
	return cmp.Or(
		rule(level != "" && thinking.Budget != nil, "You can only set only one of thinking budget and thinking level."),
		rule(level != "" && isGemini2(model), "Thinking level is not supported for this model."),
		rule(!slices.Contains([]string{"", "minimal", "low", "medium", "high"}, level),
			"Invalid value at 'generation_config.thinking_config.thinking_level', %q", thinking.Level),
		rule(level == "minimal" && pro, "Thinking level MINIMAL is not supported for this model."),
		rule(budget != -1 && (budget < least || budget > most),
			"The thinking budget %d is invalid. Please choose a value between %d and %d.", budget, least, most),
	)
}

func (m *geminiRequest) checkTools(model string) (refused *refusal) {
	seen := map[string]bool{}
	searches := false
	for _, tool := range m.Tools {
		searches = searches || tool.Search != nil
		for i, d := range tool.Declarations {
			parameters := append(asSchema(d.Parameters).propertyNames(), asSchema(d.JSONSchema).propertyNames()...)
			misnamed := slices.ContainsFunc(parameters, func(name string) bool { return !geminiParameter.MatchString(name) })
			refused = cmp.Or(refused,
				rule(!geminiFunction.MatchString(d.Name),
					"* GenerateContentRequest.tools[0].function_declarations[%d].name: Invalid function name.", i),
				rule(seen[d.Name], "Duplicate function declaration found: %s", d.Name),
				rule(d.Parameters != nil && d.JSONSchema != nil, "parameters and parameters_json_schema are mutually exclusive"),
				rule(d.JSONSchema != nil && !asSchema(d.JSONSchema).isObject(), "parameters_json_schema must describe an object"),
				rule(misnamed, "function_declarations[%d].parameters: Invalid parameter name.", i),
				asSchema(d.JSONSchema).walk(withoutEncrypted),
				asSchema(d.Parameters).walk(checkGeminiSchema),
			)
			seen[d.Name] = true
		}
	}
	return cmp.Or(refused, asSchema(m.Generation.Schema).walk(checkGeminiSchema),
		rule(len(seen) == 0 && m.ToolConfig.Calling.Mode == "ANY", "Function calling config is set without function_declarations."),
		rule(len(seen) > 0 && searches && isGemini2(model), "Built-in tools and Function Calling cannot be combined in the same request."))
}

func checkGeminiSchema(s schema) (refused *refusal) {
	for _, keyword := range slices.Sorted(maps.Keys(s)) {
		refused = cmp.Or(refused,
			rule(!geminiKeyword.MatchString(keyword),
				"Invalid JSON payload received. Unknown name %q at 'tools[0].function_declarations': Cannot find field.", keyword))
	}
	return cmp.Or(refused,
		rule(s["type"].Kind() == '[', `Invalid JSON payload received. Unknown name "type": Proto field is not repeating, cannot start list.`),
		rule(strings.EqualFold(string(s["type"]), `"object"`) && len(s.propertyNames()) == 0,
			"parameters.properties: should be non-empty for OBJECT type"),
	)
}

func (c geminiContent) names() (calls, responses []string) {
	for _, p := range c.Parts {
		if p.Call != nil {
			calls = append(calls, p.Call.Name)
		} else if p.Response != nil {
			responses = append(responses, p.Response.Name)
		}
	}
	return calls, responses
}

func (m *geminiRequest) checkTurns(model string) (refused *refusal) {
	const unequal = "Please ensure that the number of function response parts is equal to the number of function call parts of the " +
		"function call turn."
	const endsOnModel = "Requests ending with a model turn are not supported."
	var waiting []string
	previous := ""
	for i, content := range m.Contents {
		calls, responses := content.names()
		refused = cmp.Or(refused,
			rule(content.Role != "user" && content.Role != "model", "Please use a valid role: user, model."),
			rule(len(content.Parts) == 0, "* GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i),
			rule(len(calls) > 0 && (previous != "user" || content.Role != "model"),
				"Please ensure that function call turn comes immediately after a user turn or after a function response turn."),
			rule(len(responses) > 0 && len(waiting) == 0, "Please ensure that function response turn comes immediately after a function call turn."),
			rule(!slices.Equal(waiting, responses), unequal),
			rule(len(responses) > 0 && len(responses) < len(content.Parts), endsOnModel),
		)
		for j, p := range content.Parts {
			refused = cmp.Or(refused,
				rule(p.Text+p.Signature == "" && p.Inline == nil && p.Call == nil && p.Response == nil,
					"* GenerateContentRequest.contents[%d].parts[%d].data: required oneof field 'data' must have one initialized field", i, j),
				rule(p.Call != nil && p.Call.Name == "" || p.Response != nil && p.Response.Name == "",
					"* GenerateContentRequest.contents[%d].parts[%d]: Name cannot be empty.", i, j),
				rule(p.Response != nil && p.Response.Response == nil,
					"* GenerateContentRequest.contents[%d].parts[%d].function_response.response: required", i, j),
				rule(p.Response != nil && len(p.Response.Parts) > 0 && isGemini2(model),
					"Multimodal function responses are not supported for this model."),
			)
		}
		waiting = calls
		previous = content.Role
	}
	return cmp.Or(refused, rule(len(waiting) > 0, unequal), rule(previous == "model" && model >= "gemini-3.6", endsOnModel))
}

func (g gemini) checkSignatures(m *geminiRequest, model string) (refused *refusal) {
	var missing *refusal
	for i, content := range m.Contents {
		// Only the current turn, which starts at the user's last own message, must be signed.
		if _, responses := content.names(); content.Role == "user" && len(responses) == 0 {
			missing = nil
		}
		first := true
		for _, p := range content.Parts {
			name := ""
			if p.Call != nil {
				name = p.Call.Name
				missing = cmp.Or(missing, rule(first && p.Signature == "" && !isGemini2(model),
					"Function call is missing a thought_signature in functionCall parts. Additional data, function call `default_api:%s` , position %d.",
					name, i+1))
				first = false
			}
			refused = cmp.Or(refused,
				rule(p.Signature != "" && p.Signature != skipSignature && p.Signature != g.sign(model, name), "Corrupted thought signature."))
		}
	}
	return cmp.Or(refused, missing)
}
