package fake_test

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"

	"opencodex/internal/fake"
)

func post(t *testing.T, server *fake.Server, key, body string) (int, string, error) {
	t.Helper()
	path := map[fake.Protocol]string{
		fake.Chat: "/chat/completions", fake.Anthropic: "/v1/messages", fake.Azure: "/v1/responses",
		fake.Gemini: "/v1beta/models/" + server.Model() + ":streamGenerateContent?alt=sse",
	}[server.Protocol]
	body = strings.NewReplacer("HEAD", `"model":"`+server.Model()+`","stream":true`,
		"USER", `{"role":"user","content":"hi"}`, "ASKS", `{"role":"user","parts":[{"text":"hi"}]}`).Replace(body)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+cmp.Or(path, "/responses"), strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + key}, "Api-Key": {key}, "X-Goog-Api-Key": {key},
		"Anthropic-Version": {"2023-06-01"}, "Chatgpt-Account-Id": {fake.ChatGPTAccount},
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return response.StatusCode, string(answer), err
}

func TestRulesAreEnforced(t *testing.T) {
	const (
		chatCall = `{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]}`
		chatPair = chatCall + `,{"role":"tool","tool_call_id":"c","content":"x"}`
		toolUse  = `{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{}}]}`
		claude   = `{HEAD,"max_tokens":2000,`
		response = `{"role":"user","parts":[{"functionResponse":{"name":"f","response":{}}}]}`
		openAI   = `{HEAD,"store":false,`
	)
	for _, c := range []struct {
		protocol   fake.Protocol
		flavour    fake.Flavour
		body, want string
	}{
		{fake.Chat, fake.Plain, `{HEAD,"messages":[{"role":"developer","content":"x"}]}`, "unknown variant `developer`"},
		{fake.Chat, fake.Plain, `{HEAD,"messages":[USER,` + chatCall + `,USER]}`, "insufficient tool messages"},
		{fake.Chat, fake.DeepSeek, `{HEAD,"messages":[USER,` + chatPair + `]}`, "must be passed back"},
		{fake.Chat, fake.Kimi, `{HEAD,"messages":[USER,` + chatPair + `]}`, "reasoning_content is missing"},
		{fake.Chat, fake.Kimi, `{HEAD,"messages":[USER],"tools":[{"type":"function","function":{"name":"f",` +
			`"parameters":{"type":"object","properties":{"a":{}}}}}]}`, "moonshot flavored"},
		{fake.Chat, fake.Mistral, `{HEAD,"messages":[USER,` + chatPair + `]}`, "length of 9"},
		{fake.Chat, fake.Mistral, `{HEAD,"messages":[USER],"max_completion_tokens":1}`, "extra_forbidden"},
		{fake.Chat, fake.Groq, `{HEAD,"messages":[USER,{"role":"assistant","content":"a","reasoning_content":"r"},USER]}`, "is unsupported"},
		{fake.Chat, fake.TextOnly, `{HEAD,"messages":[{"role":"user","content":[{"type":"image_url",` +
			`"image_url":{"url":"data:,"}}]}]}`, "unknown variant `image_url`"},
		{fake.Chat, fake.QwenTemplate, `{HEAD,"messages":[USER,{"role":"system","content":"x"}]}`, "must be at the beginning"},
		{fake.Chat, fake.Gemma, `{HEAD,"messages":[USER,USER]}`, "must alternate"},
		{fake.Chat, fake.OpenRouter, `{HEAD,"messages":[USER,{"role":"assistant","content":"a","reasoning_details":[{"text":"r",` +
			`"signature":"x"}]},USER]}`, "Invalid `signature`"},
		{fake.Chat, fake.XAI, `{HEAD,"messages":[USER],"reasoning_effort":"low"}`, "does not support parameter reasoningEffort"},
		{fake.Chat, fake.Plain, `{HEAD,"messages":[{"role":"user","content":"` + strings.Repeat("word", 200001) +
			`"}]}`, "maximum context length is"},
		{fake.Anthropic, "", `{HEAD,"messages":[USER]}`, "max_tokens: Field required"},
		{fake.Anthropic, "", claude + `"messages":[USER],"thinking":{"type":"adaptive","effort":"low"}}`, "thinking.effort: Extra inputs"},
		{fake.Anthropic, "", claude + `"messages":[{"role":"user","content":[{"type":"text","text":"a","stray":1}]}]}`, "stray: Extra inputs"},
		{fake.Anthropic, "", claude + `"messages":[USER],"thinking":{"type":"enabled","budget_tokens":1024}}`, "thinking.type.adaptive"},
		{fake.Anthropic, "", claude + `"messages":[{"role":"user","content":" "}]}`, "non-whitespace"},
		{fake.Anthropic, "", claude + `"messages":[USER,` + toolUse + `,USER]}`, "without `tool_result` blocks"},
		{fake.Anthropic, "", claude + `"messages":[USER,{"role":"assistant","content":"a"}]}`, "prefill"},
		{fake.Anthropic, "", claude + `"messages":[USER,{"role":"assistant","content":[{"type":"thinking","thinking":"t",` +
			`"signature":"x"}]},USER]}`, "Invalid `signature`"},
		{fake.Anthropic, "", claude + `"messages":[USER],"tools":[{"name":"f","input_schema":{"type":"object",` +
			`"anyOf":[]}}]}`, "at the top level"},
		{fake.Gemini, "", `{"contents":[ASKS,{"role":"model","parts":[{"functionCall":{"name":"f"}}]},` + response +
			`]}`, "missing a thought_signature"},
		{fake.Gemini, "", `{"contents":[ASKS,{"role":"model","parts":[{"functionCall":{"name":"f"},"thoughtSignature":"eA=="}]},` +
			response + `]}`, "Corrupted thought signature"},
		{fake.Gemini, "", `{"contents":[ASKS,{"role":"model",` +
			`"parts":[{"functionCall":{"name":"f"}}]},ASKS]}`, "number of function response parts is equal"},
		{fake.Gemini, "", `{"contents":[ASKS,{"role":"model","parts":[{"text":"a"}]}]}`, "ending with a model turn"},
		{fake.Gemini, "", `{"contents":[ASKS],"tools":[{"functionDeclarations":[{"name":"f","parameters":{"const":1}}]}]}`, "Cannot find field"},
		{fake.Responses, "", `{HEAD,"input":[{"type":"agent_message","content":[]}]}`, "unknown item type"},
		{fake.Responses, "", `{HEAD,"input":[{"type":"function_call","call_id":"c","name":"f","arguments":"{}"}]}`, "No tool output found"},
		{fake.Azure, "", `{HEAD,"input":[USER],"tools":[{"type":"namespace","name":"n","tools":[]}]}`, "empty_string"},
		{fake.Native, "", openAI + `"input":[USER],"max_output_tokens":1}`, `{"detail":"Unsupported parameter: max_output_tokens"}`},
		{fake.Native, "", openAI + `"input":[USER],"reasoning":{"effort":"max"}}`, "'max' is not supported"},
		{fake.Native, "", openAI + `"input":[{"type":"message","id":"fc_1","role":"user","content":"a"}]}`, "begins with 'msg'"},
		{fake.Native, "", openAI + `"input":[{"type":"reasoning","summary":[],"encrypted_content":"foreign"}]}`, "invalid_encrypted_content"},
		{fake.Native, "", openAI + `"input":[{"type":"function_call_output","call_id":"c","output":""}]}`, "No tool call found"},
	} {
		server := fake.Start(t, fake.Config{Protocol: c.protocol, Flavour: c.flavour, AllowRejections: true})
		key := server.Key
		if c.protocol == fake.Native {
			key = fake.ChatGPTToken()
		}
		if status, answer, _ := post(t, server, key, c.body); status < 400 || !strings.Contains(answer, c.want) || len(server.Rejections()) != 1 {
			t.Errorf("%s %s: got %d %.300s, want %q", c.protocol, c.flavour, status, answer, c.want)
		}
	}
}

func TestKeysAndFaults(t *testing.T) {
	for protocol, c := range map[fake.Protocol]struct{ body, ending string }{
		fake.Chat:      {`{HEAD,"messages":[USER]}`, "[DONE]"},
		fake.Anthropic: {`{HEAD,"max_tokens":9,"messages":[USER]}`, "message_stop"},
		fake.Gemini:    {`{"contents":[ASKS]}`, "finishReason"},
		fake.Responses: {`{HEAD,"input":[USER]}`, "response.completed"},
		fake.Azure:     {`{HEAD,"input":[USER]}`, "response.completed"},
		fake.Native:    {`{HEAD,"input":[USER]}`, "response.completed"},
	} {
		server := fake.Start(t, fake.Config{Protocol: protocol, AllowRejections: true})
		if status, _, _ := post(t, server, "wrong", c.body); status == http.StatusOK {
			t.Errorf("%s took a wrong key", protocol)
		}
		for _, fault := range []fake.Fault{"", fake.Cut, fake.EarlyEnd, fake.Garbage, fake.EndlessLine, fake.Overloaded} {
			for _, late := range []bool{false, true} {
				server.SetScript(fake.Sequence(fake.Reply{Text: "@@@@@@", Fault: fault, Late: late}))
				_, answer, err := post(t, server, server.Key, c.body)
				if strings.Contains(answer, c.ending) != (fault == "") || strings.Contains(answer, "@") != (late || fault == "") ||
					(err != nil) != (fault == fake.Cut) {
					t.Errorf("%s, fault %q, late %t: %v %.600s", protocol, fault, late, err, answer)
				}
			}
		}
	}
}

func TestSignaturesAreBoundToTheirTextAndConversation(t *testing.T) {
	server := fake.Start(t, fake.Config{
		Protocol: fake.Anthropic, Models: []fake.Model{{ID: "claude-opus-5-5"}}, AllowRejections: true,
		Script: fake.Sequence(fake.Reply{Reasoning: "thought", Text: "a"}),
	})
	_, answer, _ := post(t, server, server.Key, `{HEAD,"max_tokens":9,"system":"rules","messages":[USER]}`)
	_, signature, _ := strings.Cut(answer, `"signature_delta","signature":"`)
	signature, _, _ = strings.Cut(signature, `"`)
	replay := `{HEAD,"max_tokens":9,"system":"rules","messages":[USER,{"role":"assistant","content":[{"type":"thinking",` +
		`"thinking":"thought","signature":"` + signature + `"}]},USER]}`
	for edited, want := range map[string]string{
		"nothing": "message_stop", "thought": "Invalid `signature`", "rules": "bound to a different conversation",
	} {
		if _, answer, _ := post(t, server, server.Key, strings.Replace(replay, edited, "edited", 1)); !strings.Contains(answer, want) {
			t.Errorf("with %s edited: %s", edited, answer)
		}
	}
}

func TestSocketKnowsOnlyItsLastResponse(t *testing.T) {
	server := fake.Start(t, fake.Config{Protocol: fake.Native, AllowRejections: true})
	address := "ws" + strings.TrimPrefix(server.URL, "http") + "/responses"
	conn, handshake, err := websocket.DefaultDialer.Dial(address, http.Header{"Authorization": {"Bearer " + fake.OpenAIKey}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = handshake.Body.Close(), conn.Close() }()
	if err := conn.WriteMessage(websocket.TextMessage, []byte(`{"type":"response.create","model":"gpt-5.5",`+
		`"previous_response_id":"resp_other","input":[]}`)); err != nil {
		t.Fatal(err)
	}
	if _, frame, err := conn.ReadMessage(); !strings.Contains(string(frame), "previous_response_not_found") {
		t.Errorf("got %s, %v", frame, err)
	}
}
