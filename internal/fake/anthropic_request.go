package fake

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type messagesRequest struct {
	Model     string              `json:"model"`
	MaxTokens int                 `json:"max_tokens"`
	Stream    bool                `json:"stream"`
	System    parts[messageBlock] `json:"system"`
	Messages  []struct {
		Role    string              `json:"role"`
		Content parts[messageBlock] `json:"content"`
	} `json:"messages"`
	Tools []struct {
		Type         string         `json:"type"`
		Name         string         `json:"name"`
		Description  string         `json:"description"`
		InputSchema  jsontext.Value `json:"input_schema"`
		Strict       bool           `json:"strict"`
		Eager        bool           `json:"eager_input_streaming"`
		MaxUses      int            `json:"max_uses"`
		Deferred     bool           `json:"defer_loading"`
		CacheControl *cacheMark     `json:"cache_control"`
	} `json:"tools"`
	ToolChoice struct {
		Type       string `json:"type"`
		Name       string `json:"name"`
		NoParallel bool   `json:"disable_parallel_tool_use"`
	} `json:"tool_choice"`
	Thinking struct {
		Type    string `json:"type"`
		Budget  int    `json:"budget_tokens"`
		Display string `json:"display"`
		Binding struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	} `json:"thinking"`
	OutputConfig struct {
		Effort string `json:"effort"`
		Format *struct {
			Type   string         `json:"type"`
			Schema jsontext.Value `json:"schema"`
		} `json:"format"`
	} `json:"output_config"`
	CacheControl *cacheMark     `json:"cache_control"`
	Temperature  *float64       `json:"temperature"`
	TopP         *float64       `json:"top_p"`
	Metadata     jsontext.Value `json:"metadata"`
}

type messageBlock struct {
	Type      string              `json:"type"`
	Text      string              `json:"text"`
	Thinking  string              `json:"thinking"`
	Signature string              `json:"signature"`
	Data      string              `json:"data"`
	ID        string              `json:"id"`
	Name      string              `json:"name"`
	Input     jsontext.Value      `json:"input"`
	ToolUseID string              `json:"tool_use_id"`
	ToolName  string              `json:"tool_name"`
	IsError   bool                `json:"is_error"`
	Content   parts[messageBlock] `json:"content"`
	Source    struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      string `json:"data"`
		URL       string `json:"url"`
	} `json:"source"`
	CacheControl *cacheMark `json:"cache_control"`
}

type cacheMark struct {
	Type string `json:"type"`
	TTL  string `json:"ttl"`
}

func blocksOf(content parts[messageBlock]) []messageBlock {
	if content.isText {
		return []messageBlock{{Type: "text", Text: content.text}}
	}
	return content.list
}

// flatten lists the blocks, each followed by those inside it.
func flatten(content parts[messageBlock]) []messageBlock {
	var all []messageBlock
	for _, b := range blocksOf(content) {
		all = append(all, b)
		if !b.Content.isText || b.Content.text != "" {
			all = append(all, flatten(b.Content)...)
		}
	}
	return all
}

// prefix is what a signature in message n is bound to. Cache marks, earlier
// thinking and the order of the tools are no part of it.
func (m *messagesRequest) prefix(n int) []string {
	var fields []string
	for _, tool := range m.Tools {
		fields = append(fields, tool.Name+tool.Description+canonical(tool.InputSchema))
	}
	slices.Sort(fields)
	blocks := flatten(m.System)
	for _, message := range m.Messages[:n] {
		blocks = append(blocks, flatten(message.Content)...)
	}
	for _, b := range blocks {
		if !strings.HasSuffix(b.Type, "thinking") {
			fields = append(fields, b.Type, b.Text, b.ID, b.Name, canonical(b.Input), b.ToolUseID, b.Source.Data)
		}
	}
	return fields
}

func (a anthropic) read(r *Request) *refusal {
	if len(r.Body) > 32<<20 {
		return refuse("Request exceeds the maximum allowed number of bytes.").as(http.StatusRequestEntityTooLarge, "")
	}
	var m messagesRequest
	if refused := decode(r.Body, &m, "%s: Extra inputs are not permitted"); refused != nil {
		return refused
	}
	m.view(r)
	return cmp.Or(
		rule(!m.Stream, "stream: this fake only streams"),
		rule(m.MaxTokens < 1, "max_tokens: Field required"),
		rule(m.MaxTokens > anthropicOutputLimit,
			"max_tokens: %d > %d, which is the maximum allowed number of output tokens for %s", m.MaxTokens, anthropicOutputLimit, m.Model),
		rule(len(m.Messages) == 0, "messages: at least one message is required"),
		m.checkThinking(r.Header),
		m.checkTools(),
		m.checkReferences(),
		m.checkBlocks(len(r.Of(Image))),
		m.checkTurns(),
		m.checkCache(),
		a.checkSignatures(&m),
	)
}

func (m *messagesRequest) view(r *Request) {
	r.Model = m.Model
	r.Effort = m.OutputConfig.Effort
	r.Structured = m.OutputConfig.Format != nil
	if r.Effort == "" && m.Thinking.Budget > 0 {
		r.Effort = strconv.Itoa(m.Thinking.Budget)
	}
	for _, tool := range m.Tools {
		if !tool.Deferred {
			r.Tools = append(r.Tools, Tool{Name: tool.Name})
		}
	}
	for _, b := range blocksOf(m.System) {
		r.add(Text, "system", b.Text)
	}
	for _, message := range m.Messages {
		for _, b := range blocksOf(message.Content) {
			switch b.Type {
			case "text":
				r.add(Text, message.Role, b.Text)
			case "image":
				r.add(Image, message.Role, b.Source.Data+b.Source.URL)
			case "thinking":
				r.add(Reasoning, message.Role, b.Thinking)
			case "tool_use":
				r.addCall(b.ID, b.Name, string(b.Input))
			case "tool_result":
				r.addResult(b.ToolUseID, "")
				result := len(r.Items) - 1
				for _, inner := range blocksOf(b.Content) {
					r.Items[result].Text += inner.Text
					if inner.Type == "tool_reference" {
						r.Tools = append(r.Tools, Tool{Name: inner.ToolName})
					}
					if inner.Type == "image" {
						r.add(Image, "tool", inner.Source.Data+inner.Source.URL)
					}
				}
			}
		}
	}
}
