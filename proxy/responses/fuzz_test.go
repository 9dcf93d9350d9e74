package responses_test

import (
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/protocol"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/subagent"
)

func fuzzSeeds() []string {
	return []string{
		`{"model":"m","input":"hi \ud83d\ude00 \"\\"}`,
		`{"type":"response.create", "model" : "m", "generate":false, "input":null, "tools":7, "input":[1,[],{}]}`,
		`{"model":"m","instructions":"be brief","store":false,"reasoning":{"effort":"ultra"},"max_output_tokens":9,"prompt_cache_key":"k",
		"client_metadata":{"x-codex-turn-metadata":"{\"thread_id\":\"t\"}"},"tool_choice":{"type":"function","name":"f"},
		"text":{"format":{"type":"json_schema","schema":{"type":"object"}}},
		"tools":[{"type":"function","name":"f","description":"d","parameters":{"type":["object","null"],
		"required":["a"],"$defs":{"d":{"enum":[1,"a"]}},
		"properties":{"a":{"$ref":"#/$defs/d"},"b":{"anyOf":[{"const":1},{"type":"array","items":{"$ref":"#"}}]}}}},
		{"type":"namespace","name":"n","tools":[{"type":"custom","name":"c",
		"format":{"definition":"start: /a/"}}]},{"type":"tool_search"},{"type":"web_search"}],
		"input":[{"role":"user","content":"a"}]}`,
		`{"model":"m","input":[{"type":"message","role":"developer","content":[{"type":"input_text","text":"a"},{"type":"input_file"}]},
		{"type":"reasoning","id":"rs","summary":[{"text":"s"}],"encrypted_content":"x"},{"role":"assistant","content":"b"},
		{"type":"function_call","call_id":"1","name":"spawn_agent",
		"arguments":"{\"a\":1"},{"type":"custom_tool_call","call_id":"2","name":"c","input":"\n"},
		{"type":"function_call_output","call_id":"1","output":[{"type":"input_image","image_url":"data:image/png;base64,AAAA"}]},
		{"type":"custom_tool_call_output","call_id":"3","output":"o"},{"type":"tool_search_call","call_id":"4","arguments":{"q":"x"}},
		{"type":"tool_search_output","call_id":"4","tools":[{"type":"function","name":"g"}]}]}`,
		`{"model":"m","input":[{"type":"additional_tools","tools":[{"type":"function",
		"name":"spawn_agent"}]},{"type":"compaction","encrypted_content":"x"},
		{"type":"configuration_update","reasoning":{"effort":"max"}},{"role":"user",
		"content":[{"type":"input_image","image_url":"https://example.com/a.png"}]},
		{"type":"agent_message","content":[{"type":"encrypted_content","encrypted_content":"do it"}]},{"type":"compaction_trigger"}]}`,
	}
}

// FuzzParse takes any body along every route. Only valid JSON may be accepted,
// and all that would be sent on must be valid JSON.
func FuzzParse(f *testing.F) {
	for _, body := range fuzzSeeds() {
		f.Add([]byte(body))
	}
	var targets []provider.Target
	for protocol, model := range map[provider.Protocol]string{
		provider.Chat: "deepseek-reasoner", provider.Anthropic: "claude-sonnet-5", provider.Google: "gemini-3-pro", provider.Responses: "gpt-5.5",
	} {
		targets = append(targets, provider.New("p", provider.Config{Adapter: protocol, BaseURL: "http://127.0.0.1:1"}, nil, nil).Target(model))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		valid := func(what string, data []byte) {
			if !jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true)) {
				t.Fatalf("%s is not valid JSON: %s", what, data)
			}
		}
		original := bytes.Clone(body)
		request, err := responses.Parse(body)
		if err != nil {
			return
		}
		valid("an accepted body", body)
		subagent.Detect(request, request.Metadata(nil))
		input := subagent.Inject(subagent.RevealPlain(request.Input), "guidance")
		for _, target := range targets {
			if prompt, err := new(llm.Preparer).Prepare(request.ToNeutral(subagent.HideCiphertext(input)), target.Rules()); err == nil {
				prompt.Effort = target.Traits.WireEffort(request.EffectiveEffort())
				valid(string(target.Protocol), protocol.Adapter(target.Protocol).Codec.Encode(target, prompt).Body.Bytes())
			}
		}
		if sent, same := request.Rewrite(request.Input).Document(); !same || !bytes.Equal(sent.Bytes(), original) {
			t.Fatalf("an untouched request became %s", sent.Bytes())
		}
		rewrite := request.Rewrite(input)
		rewrite.Set("model", rawjson.String("other"))
		rewrite.MapEffort(func(effort.Level) effort.Level { return "low" })
		rewrite.RemoveForeign()
		rewrite.RemoveEncrypted()
		sent, _ := rewrite.Document()
		valid("the native request", sent.Bytes())
	})
}
