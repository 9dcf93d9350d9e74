package fake

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Flavour adds one host's rules and streaming habits to those that all Chat
// Completions services share. Where opencodex has a preset for the host, the value is its name.
type Flavour string

// The flavours.
const (
	Plain        Flavour = ""
	DeepSeek     Flavour = "deepseek"   // wants its reasoning back; text only
	Kimi         Flavour = "moonshot"   // wants its reasoning back, its own schema dialect, and repeats call ids
	Mistral      Flavour = "mistral"    // nine-character ids, no user after tool, no unknown fields
	Groq         Flavour = "groq"       // refuses reasoning in the history, and more than 128 tools
	OpenRouter   Flavour = "openrouter" // signs reasoning_details
	XAI          Flavour = "xai"        // no effort on a non-reasoning model, at most 200 tools
	GLM          Flavour = "zai"        // limits max_tokens, refuses a [1m] suffix
	NVIDIA       Flavour = "nvidia"     // one call at a time
	TextOnly     Flavour = "text-only"
	QwenTemplate Flavour = "qwen-template"     // one system message, first; thinks in <think> tags
	Gemma        Flavour = "gemma-template"    // user and assistant must alternate
	GeminiChat   Flavour = "gemini-compatible" // signs calls in extra_content; every call has index 0
)

// Flavours lists every flavour.
func Flavours() []Flavour {
	return []Flavour{Plain, DeepSeek, Kimi, Mistral, Groq, OpenRouter, XAI, GLM, NVIDIA, TextOnly, QwenTemplate, Gemma, GeminiChat}
}

func (f Flavour) models() []Model {
	id := map[Flavour]string{
		DeepSeek: "deepseek-v4-pro", Kimi: "kimi-k2.6", Mistral: "mistral-large-latest", Groq: "openai/gpt-oss-120b",
		OpenRouter: "anthropic/claude-sonnet-5", XAI: "grok-4-fast-non-reasoning", GLM: "glm-5.3", NVIDIA: "moonshotai/kimi-k2.6",
		QwenTemplate: "qwen3.6-coder", Gemma: "gemma-3-27b-it", GeminiChat: "gemini-3.6-flash",
	}[f]
	return []Model{{cmp.Or(id, "coder"), 200000}, {"helper", 131072}}
}

// chat is the Chat Completions API.
type chat struct {
	*Server
	signer
}

func (chat) generates(path string) bool { return path == "/v1/chat/completions" }

func (c chat) authorize(h http.Header) *refusal {
	return badKey(h.Get("Authorization") != "Bearer "+c.Key)
}

func badKey(bad bool) *refusal {
	if !bad {
		return nil
	}
	return refuse("Incorrect API key provided.").as(http.StatusUnauthorized, "invalid_api_key")
}

func (c chat) overflow(tokens, window int) *refusal {
	switch c.Flavour {
	case XAI:
		return refuse("This model's maximum prompt length is %d but the request contains %d tokens.", window, tokens)
	case Groq:
		return refuse("Please reduce the length of the messages or completion.")
	case Kimi:
		return refuse("Invalid request: Your request exceeded model token limit: %d", window)
	case QwenTemplate:
		return refuse("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", tokens, window)
	case Gemma:
		return refuse("The number of tokens to keep from the initial prompt is greater than the context length.")
	default:
		return refuse("This model's maximum context length is %d tokens. However, you requested %d tokens.", window, tokens)
	}
}

func (c chat) errorBody(r *refusal) []byte {
	switch c.Flavour {
	case XAI:
		return fill(`{"code":%s,"error":%s}`, cmp.Or(r.code, "Client specified an invalid argument"), r.message)
	case Mistral:
		if r.status == http.StatusUnprocessableEntity {
			return fill(`{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body",%s],"msg":"Extra inputs are not `+
				`permitted"}]},"type":"invalid_request_error"}`, r.code)
		}
		return fill(`{"object":"error","message":%s,"type":"invalid_request_error","code":%s}`, r.message, r.code)
	case OpenRouter:
		return fill(`{"error":{"code":%s,"message":"Provider returned error","metadata":{"raw":%s}}}`, r.status, string(openAIError(r)))
	default:
		return openAIError(r)
	}
}

func openAIError(r *refusal) []byte { return fill(`{"error":%s}`, openAIErrorObject(r)) }

func openAIErrorObject(r *refusal) jsontext.Value {
	kind := "invalid_request_error"
	if r.status >= http.StatusInternalServerError {
		kind = "server_error"
	} else if r.status == http.StatusTooManyRequests {
		kind = cmp.Or(r.code, "rate_limit_error")
	}
	var code *string
	if r.code != "" {
		code = &r.code
	}
	return fill(`{"message":%s,"type":%s,"param":null,"code":%s}`, r.message, kind, code)
}

func (c chat) other(in *http.Request) []byte {
	if in.URL.Path != "/v1/models" {
		return nil
	}
	windowMember := map[Flavour]string{Groq: "context_window", Mistral: "max_context_length", QwenTemplate: "max_model_len"}[c.Flavour]
	return c.openAIModels(cmp.Or(windowMember, "context_length"))
}

func (s *Server) openAIModels(windowField string) []byte {
	var rows []jsontext.Value
	for _, m := range s.Models {
		rows = append(rows, fill(`{"id":%s,"object":"model","created":1767225600,"owned_by":"fake",%s:%s}`, m.ID, windowField, m.Window))
	}
	return fill(`{"object":"list","data":%s}`, rows)
}

// chatStream writes the chunks of one answer.
type chatStream struct {
	signer
	*stream
	flavour Flavour
	request *Request
}

func (c chat) stream(r *Request, reply Reply) *stream {
	out := &stream{
		id:         newID("chatcmpl-"),
		overloaded: event{data: openAIError(refuse("The server is overloaded.").as(http.StatusServiceUnavailable, "server_is_overloaded"))},
	}
	s := chatStream{c.signer, out, c.Flavour, r}
	if c.Flavour == OpenRouter {
		out.events = append(out.events, event{comment: true, data: []byte("OPENROUTER PROCESSING")})
	}
	out.add("", s.chunk(`[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]`))
	out.opened()
	s.reasoning(reply.Reasoning)
	s.deltas(`{"content":%s}`, reply.Text)
	if reply.Source != "" {
		s.search(reply.Source)
	}
	finished := "stop"
	for i, call := range reply.Calls {
		s.call(i, call)
		if c.Flavour != GeminiChat {
			finished = "tool_calls"
		}
	}
	out.add("", s.chunk(`[{"index":0,"delta":{},"finish_reason":%s}]`, []string{finished, "length", "content_filter"}[reply.Stop]))
	s.usage(reply.Usage)
	out.add("", []byte("[DONE]"))
	return out
}

// chunk takes the value of "choices", which further members may follow.
func (s chatStream) chunk(choices string, values ...any) []byte {
	return fill(
		`{"id":%s,"object":"chat.completion.chunk","created":1767225600,"model":%s,"choices":`+choices+`}`,
		append([]any{s.id, s.request.Model}, values...)...)
}

func (s chatStream) delta(template string, values ...any) {
	s.piece("", s.chunk(`[{"index":0,"delta":%s,"finish_reason":null}]`, fill(template, values...)))
}

func (s chatStream) deltas(template, text string) {
	for _, piece := range pieces(text) {
		s.delta(template, piece)
	}
}

func (s chatStream) reasoning(text string) {
	if text == "" {
		return
	}
	switch s.flavour {
	case Groq:
		s.deltas(`{"reasoning":%s}`, text)
	case Mistral:
		s.deltas(`{"content":[{"type":"thinking","thinking":[{"type":"text","text":%s}]}]}`, text)
	case QwenTemplate:
		for _, piece := range []string{"<thi", "nk>" + text + "</th", "ink>"} {
			s.delta(`{"content":%s}`, piece)
		}
	case OpenRouter:
		s.deltas(`{"reasoning":%[1]s,"reasoning_details":[{"type":"reasoning.text","text":%[1]s,"format":"anthropic-claude-v1","index":0}]}`,
			text)
		s.delta(`{"reasoning_details":[{"type":"reasoning.text","signature":%s,"format":"anthropic-claude-v1","index":0}]}`, s.sign(text))
	default:
		s.deltas(`{"reasoning_content":%s}`, text)
	}
}

func (s chatStream) call(index int, call Call) {
	tool, args := s.request.resolve(call)
	id := newID("call_")
	switch s.flavour {
	case Kimi:
		id = fmt.Sprintf("functions.%s:%d", tool.Name, index)
	case Mistral:
		id = newID("")[:9]
	case GeminiChat:
		extra := ""
		if index == 0 {
			extra = `,"extra_content":{"google":{"thought_signature":` + strconv.Quote(s.sign(tool.Name)) + `}}`
		}
		s.delta(`{"tool_calls":[{"index":0,"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`+extra+`}]}`, id, tool.Name, args)
		return
	default:
	}
	s.delta(`{"tool_calls":[{"index":%s,"id":%s,"type":"function","function":{"name":%s,"arguments":""}}]}`, index, id, tool.Name)
	s.deltas(`{"tool_calls":[{"index":`+strconv.Itoa(index)+`,"function":{"arguments":%s}}]}`, args)
}

func (s chatStream) usage(u Usage) {
	var body struct {
		Options chatStreamOptions `json:"stream_options"`
	}
	// Mistral always reports usage; the others only when asked.
	_ = decode(s.request.Body, &body, "")
	if !body.Options.IncludeUsage && s.flavour != Mistral {
		return
	}
	completion := u.Output
	cached := `"prompt_tokens_details":{"cached_tokens":%s}`
	if s.flavour == XAI {
		completion -= u.Reasoning
	}
	if s.flavour == DeepSeek {
		cached = `"prompt_cache_hit_tokens":%s`
	}
	usage := `[],"usage":{"prompt_tokens":%s,"completion_tokens":%s,"total_tokens":%s,` +
		`"completion_tokens_details":{"reasoning_tokens":%s},` + cached + `}`
	s.add("", s.chunk(usage, u.Input, completion, u.Input+u.Output, u.Reasoning, u.Cached))
}
