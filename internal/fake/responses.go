package fake

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// The made-up logins that the native fake accepts, besides its Key.
const (
	OpenAIKey      = "sk-made-up-openai-key"
	ChatGPTAccount = "account-made-up"
)

// ChatGPTToken is a made-up ChatGPT login: an unsigned JWT that Codex can read.
func ChatGPTToken() string {
	encode := base64.RawURLEncoding.EncodeToString
	claims := fill(`{"exp":4102444800,"email":"someone@example.com","https://api.openai.com/auth":{"chatgpt_account_id":%s,`+
		`"chatgpt_user_id":"user-made-up","chatgpt_plan_type":"pro"}}`, ChatGPTAccount)
	return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "." + encode([]byte("unsigned"))
}

// responses is the Responses API of a third party, of Azure, or of OpenAI itself.
type responses struct {
	*Server
	signer
}

func responsesModels() []Model { return []Model{{"gpt-5.5", 272000}, {"gpt-5.6-terra", 272000}} }

func (p responses) generates(path string) bool {
	if p.Protocol == Azure {
		return path == "/openai/v1/responses" || path == "/openai/responses"
	}
	return path == "/v1/responses"
}

func isChatGPT(h http.Header) bool { return h.Get("Authorization") == "Bearer "+ChatGPTToken() }

func (p responses) authorize(h http.Header) *refusal {
	switch {
	case p.Protocol == Azure:
		return badKey(h.Get("Api-Key") != p.Key)
	case p.Protocol == Native && isChatGPT(h):
		return badKey(h.Get("Chatgpt-Account-Id") != ChatGPTAccount)
	case p.Protocol == Native && h.Get("Authorization") == "Bearer "+OpenAIKey:
		return nil
	}
	return badKey(h.Get("Authorization") != "Bearer "+p.Key)
}

func (responses) overflow(int, int) *refusal {
	const message = "Your input exceeds the context window of this model. Please adjust your input and try again."
	return refuse(message).coded("context_length_exceeded")
}

func (responses) errorBody(r *refusal) []byte {
	if strings.HasPrefix(r.message, unsupportedParameter) {
		return fill(`{"detail":%s}`, r.message)
	}
	return openAIError(r)
}

func (p responses) other(in *http.Request) []byte {
	switch path := in.URL.Path; {
	case p.Protocol == Native && path == "/v1/models" && in.URL.Query().Has("client_version"):
		return p.Catalog
	case p.Protocol == Native && path == "/v1/alpha/search":
		return fill(`{"output":"search results"}`)
	case p.Protocol == Native && path == "/v1/images/generations":
		return fill(`{"created":1767225600,"data":[]}`)
	case strings.HasSuffix(path, "/models") && p.generates(strings.TrimSuffix(path, "models")+"responses"):
		return p.openAIModels("context_window")
	}
	return nil
}

// responseStream writes the events of one answer.
type responseStream struct {
	signer
	*stream
	config  *Config
	request *Request
}

func (p responses) stream(r *Request, reply Reply) *stream {
	out := &stream{id: newID("resp_")}
	s := responseStream{p.signer, out, &p.Config, r}
	const overloaded = `,"error":{"code":"server_is_overloaded","message":"Our servers are currently overloaded. Please try again later."}`
	out.overloaded = event{name: "response.failed", data: s.event("response.failed", `"response":%s`, s.response("failed", overloaded))}
	s.emit("response.created", `"response":%s`, s.response("in_progress", ""))
	out.opened()
	if r.Compact {
		item := fill(`{"type":"compaction","id":%s,"encrypted_content":%s}`, newID("cmp_"), p.encrypt(reply.Text))
		s.item(item, item, func() {})
	} else {
		s.reasoning(reply.Reasoning)
		if reply.Source != "" {
			s.search()
		}
		s.message(reply.Text, reply.Source)
		for _, call := range reply.Calls {
			s.call(call)
		}
	}
	u := reply.Usage
	const counts = `,"usage":{"input_tokens":%s,"input_tokens_details":{"cached_tokens":%s},"output_tokens":%s,` +
		`"output_tokens_details":{"reasoning_tokens":%s},"total_tokens":%s}`
	usage := string(fill(counts, u.Input, u.Cached, u.Output, u.Reasoning, u.Input+u.Output))
	if reason := []string{"", "max_output_tokens", "content_filter"}[reply.Stop]; reason != "" {
		s.emit("response.incomplete", `"response":%s`, s.response("incomplete", usage+`,"incomplete_details":{"reason":"`+reason+`"}`))
	} else {
		s.emit("response.completed", `"response":%s`, s.response("completed", usage))
	}
	return out
}

// response leaves "output" empty, as some services do: the items are in their own events.
func (s responseStream) response(status, members string) jsontext.Value {
	return fill(`{"id":%s,"object":"response","created_at":1767225600,"model":%s,"status":%s,"output":[]`+members+`}`,
		s.id, s.request.Model, status)
}

func (s responseStream) event(kind, members string, values ...any) []byte {
	return fill(`{"type":%s,"sequence_number":%s,`+members+`}`, append([]any{kind, len(s.events)}, values...)...)
}

func (s responseStream) emit(kind, members string, values ...any) {
	s.add(kind, s.event(kind, members, values...))
}

func (s responseStream) item(added, done jsontext.Value, between func()) {
	s.emit("response.output_item.added", `"output_index":%s,"item":%s`, len(s.output), added)
	between()
	s.emit("response.output_item.done", `"output_index":%s,"item":%s`, len(s.output), done)
	s.output = append(s.output, done)
}

// deltas streams one text of an item, and repeats it whole in the named member of the done event.
func (s responseStream) deltas(kind, id, index, member, text string) {
	for _, piece := range pieces(text) {
		s.piece(kind+".delta", s.event(kind+".delta", index+`"item_id":%s,"output_index":%s,"delta":%s`, id, len(s.output), piece))
	}
	s.emit(kind+".done", index+`"item_id":%s,"output_index":%s,%s:%s`, id, len(s.output), member, text)
}

func (s responseStream) reasoning(text string) {
	if text == "" {
		return
	}
	id := newID("rs_")
	s.item(fill(`{"type":"reasoning","id":%s,"summary":[]}`, id),
		fill(`{"type":"reasoning","id":%s,"summary":[{"type":"summary_text","text":%s}],"encrypted_content":%s}`, id, text, s.encrypt(text)),
		func() {
			s.emit("response.reasoning_summary_part.added",
				`"item_id":%s,"output_index":%s,"summary_index":0,"part":{"type":"summary_text","text":""}`, id, len(s.output))
			s.deltas("response.reasoning_summary_text", id, `"summary_index":0,`, "text", text)
		})
}

func (s responseStream) message(text, source string) {
	if text == "" {
		return
	}
	id := newID("msg_")
	added := fill(`{"type":"message","id":%s,"role":"assistant","status":"in_progress","content":[]}`, id)
	done := fill(`{"type":"message","id":%s,"role":"assistant","status":"completed",`+
		`"content":[{"type":"output_text","text":%s,"annotations":%s}]}`, id, text, responsesCitations(source))
	s.item(added, done, func() {
		const part = `"item_id":%s,"output_index":%s,"content_index":0,"part":{"type":"output_text","text":"","annotations":[]}`
		s.emit("response.content_part.added", part, id, len(s.output))
		s.deltas("response.output_text", id, `"content_index":0,`, "text", text)
	})
}

func (s responseStream) call(call Call) {
	tool, text := s.request.resolve(call)
	kind := "function_call"
	id := newID("fc_")
	member := "arguments"
	deltas := "response.function_call_arguments"
	extra := ""
	if tool.Freeform {
		kind = "custom_tool_call"
		id = newID("ctc_")
		member = "input"
		deltas = "response.custom_tool_call_input"
		text = call.Input
	}
	if tool.Namespace != "" {
		extra = string(fill(`,"namespace":%s`, tool.Namespace))
	}
	if args := asSchema([]byte(text)); s.config.Protocol == Native && tool.Namespace == "collaboration" && args.has("message") {
		if s.config.EncryptTasks {
			var task string
			_ = decode(args["message"], &task, "")
			args["message"] = fill("%s", s.encrypt(task))
			text = string(fill("%s", args))
		} else {
			extra += `,"encrypted_function_args":[]`
		}
	}
	template := `{"type":%s,"id":%s,"call_id":%s,"name":%s,"status":%s,%s:%s` + extra + `}`
	callID := newID("call_")
	added := fill(template, kind, id, callID, tool.Name, "in_progress", member, "")
	done := fill(template, kind, id, callID, tool.Name, "completed", member, text)
	s.item(added, done, func() { s.deltas(deltas, id, "", member, cmp.Or(text, "{}")) })
}
