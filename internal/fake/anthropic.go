package fake

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// anthropic is the Messages API.
type anthropic struct {
	*Server
	signer
}

const anthropicOutputLimit = 64000

func anthropicModels() []Model {
	return []Model{
		{"claude-sonnet-5", 1000000}, {"claude-opus-5-5", 1000000}, {"claude-fable-5-1", 1000000},
		{"claude-sonnet-4-6", 200000}, {"claude-haiku-4-5", 200000},
	}
}

// claude is what a model can do.
type claude struct {
	adaptive, budget bool
	alwaysThinks     bool
	bindsSignatures  bool
	efforts          []string
}

var (
	budgetOnlyClaude = regexp.MustCompile(`claude-3|-4-[015]`)
	alwaysClaude     = regexp.MustCompile(`fable|mythos|sonnet-5-5`)
	bindingClaude    = regexp.MustCompile(`(fable|mythos)-5-[1-9]|opus-5-5`)
)

func claudeOf(id string) claude {
	switch {
	case budgetOnlyClaude.MatchString(id):
		return claude{budget: true}
	case strings.Contains(id, "-4-6"):
		return claude{adaptive: true, budget: true, efforts: []string{"low", "medium", "high", "max"}}
	}
	return claude{
		adaptive: true, alwaysThinks: alwaysClaude.MatchString(id), bindsSignatures: bindingClaude.MatchString(id),
		efforts: []string{"low", "medium", "high", "xhigh", "max"},
	}
}

func (anthropic) generates(path string) bool { return path == "/v1/messages" }

func (a anthropic) authorize(h http.Header) *refusal {
	if h.Get("X-Api-Key") != a.Key && h.Get("Authorization") != "Bearer "+a.Key {
		return refuse("invalid x-api-key").as(http.StatusUnauthorized, "")
	}
	return rule(!slices.Contains([]string{"2023-06-01", "2026-10-21"}, h.Get("Anthropic-Version")), "anthropic-version: header is required")
}

func (anthropic) overflow(tokens, window int) *refusal {
	return refuse("prompt is too long: %d tokens > %d maximum", tokens, window)
}

func (anthropic) errorBody(r *refusal) []byte {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}[r.status]
	return fill(`{"type":"error","error":{"type":%s,"message":%s},"request_id":%s}`, cmp.Or(kind, "api_error"), r.message, newID("req_"))
}

func (a anthropic) other(in *http.Request) []byte {
	if in.URL.Path != "/v1/models" {
		return nil
	}
	models, next := a.page(in.URL.Query().Get("after_id"))
	var rows []jsontext.Value
	var first, last string
	for _, m := range models {
		c := claudeOf(m.ID)
		can := func(supported bool) jsontext.Value { return fill(`{"supported":%s}`, supported) }
		effort := func(name string) jsontext.Value { return can(slices.Contains(c.efforts, name)) }
		row := fill(`{"type":"model","id":%s,"display_name":%s,"created_at":"2026-01-01T00:00:00Z","max_input_tokens":%s,"max_tokens":%s,`+
			`"capabilities":{"image_input":{"supported":true},"structured_outputs":{"supported":true},`+
			`"thinking":{"supported":true,"types":{"adaptive":%s,"enabled":%s,"disabled":%s}},`+
			`"effort":{"supported":%s,"low":%s,"medium":%s,"high":%s,"xhigh":%s,"max":%s}}}`,
			m.ID, m.ID, m.Window, anthropicOutputLimit, can(c.adaptive), can(c.budget), can(!c.alwaysThinks),
			c.efforts != nil, effort("low"), effort("medium"), effort("high"), effort("xhigh"), effort("max"))
		rows = append(rows, row)
		first = cmp.Or(first, m.ID)
		last = m.ID
	}
	return fill(`{"data":%s,"has_more":%s,"first_id":%s,"last_id":%s}`, rows, next != "", first, last)
}

func (a anthropic) stream(r *Request, reply Reply) *stream {
	out := &stream{overloaded: event{name: "error", data: a.errorBody(refuse("Overloaded").as(529, ""))}}
	usage := reply.Usage
	const start = `{"type":"message_start","message":{"id":%s,"type":"message","role":"assistant","model":%s,"content":[],` +
		`"stop_reason":null,"stop_sequence":null,` +
		`"usage":{"input_tokens":%s,"cache_creation_input_tokens":%s,"cache_read_input_tokens":%s,"output_tokens":1}}}`
	uncached := usage.Input - usage.Cached
	written := uncached / 2
	out.add("message_start", fill(start, newID("msg_"), r.Model, uncached-written, written, usage.Cached))
	out.add("ping", fill(`{"type":"ping"}`))
	out.opened()
	index := 0
	block := func(start jsontext.Value, deltaTemplate, text string, last ...jsontext.Value) {
		out.add("content_block_start", fill(`{"type":"content_block_start","index":%s,"content_block":%s}`, index, start))
		var deltas []jsontext.Value
		for _, piece := range pieces(text) {
			deltas = append(deltas, fill(deltaTemplate, piece))
		}
		for _, delta := range append(deltas, last...) {
			out.piece("content_block_delta", fill(`{"type":"content_block_delta","index":%s,"delta":%s}`, index, delta))
		}
		out.add("content_block_stop", fill(`{"type":"content_block_stop","index":%s}`, index))
		index++
	}
	if reply.Reasoning != "" {
		var body messagesRequest
		_ = decode(r.Body, &body, "") // read has accepted it
		signature := a.sign(reply.Reasoning) + a.sign(body.prefix(len(body.Messages))...)
		block(fill(`{"type":"thinking","thinking":"","signature":""}`), `{"type":"thinking_delta","thinking":%s}`, reply.Reasoning,
			fill(`{"type":"signature_delta","signature":%s}`, signature))
		if reply.Redacted {
			block(fill(`{"type":"redacted_thinking","data":%s}`, a.sign("redacted after", signature)), "", "")
		}
	}
	if reply.Source != "" {
		anthropicSearch(reply.Source, block)
	}
	if reply.Text != "" {
		block(fill(`{"type":"text","text":""}`), `{"type":"text_delta","text":%s}`, reply.Text)
	}
	finished := "end_turn"
	for _, call := range reply.Calls {
		tool, args := r.resolve(call)
		if args == "{}" {
			args = ""
		}
		use := fill(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, newID("toolu_"), tool.Name)
		block(use, `{"type":"input_json_delta","partial_json":%s}`, args)
		finished = "tool_use"
	}
	const end = `{"type":"message_delta","delta":{"stop_reason":%s,"stop_sequence":null},` +
		`"usage":{"cache_read_input_tokens":%s,"output_tokens":%s}}`
	reason := []string{finished, "max_tokens", "refusal"}[reply.Stop]
	out.add("message_delta", fill(end, reason, usage.Cached, usage.Output))
	out.add("message_stop", fill(`{"type":"message_stop"}`))
	return out
}
