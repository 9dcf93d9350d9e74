package e2e_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// awkwardTools are declarations as Codex and MCP servers really make them.
func awkwardTools() []string {
	return []string{
		`{"type":"function","name":"run","description":"Runs.","strict":false,"parameters":{"type":"object",` +
			`"properties":{"cmd":{"type":"string"}},"required":["cmd"],"additionalProperties":false}}`,
		`{"type":"custom","name":"apply_patch","description":"Patches.","format":{"type":"grammar","syntax":"lark","definition":"start: /.+/"}}`,
		`{"type":"function","name":"bare"}`,
		`{"type":"function","name":"9 lives.exe","parameters":{"type":"object","properties":{}}}`,
		`{"type":"function","name":"either","parameters":{"anyOf":[{"type":"object","properties":{"a":{"const":1}}},{"type":"object",` +
			`"properties":{"b c[]":{"type":["string","null"]}}}]}}`,
		`{"type":"function","name":"tree","parameters":{"$schema":"x","type":"object","properties":{"root":{"$ref":"#/$defs/n",` +
			`"description":"d"},"any":{},"encrypted":{"type":"boolean"},` +
			`"v":{"type":"string","anyOf":[{"minLength":1},{"maxLength":0}]}},"$defs":{"n":{"type":"object",` +
			`"properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/n"}}}}}}}`,
		`{"type":"namespace","name":"collaboration","description":"","tools":[{"type":"function","name":"spawn_agent",` +
			`"parameters":{"type":"object","properties":{"message":{"type":"string","encrypted":true}}}}]}`,
		`{"type":"namespace","name":"mcp__` + strings.Repeat("long", 16) + `","tools":[` +
			`{"type":"function","name":"one","defer_loading":true,"parameters":{"type":"object"}},` +
			`{"type":"function","name":"two","parameters":{"type":"object"}}]}`,
		`{"type":"tool_search","execution":"client","description":"Finds ` +
			`tools.","parameters":{"type":"object","properties":{"query":{"type":"string"}}}}`,
		`{"type":"web_search","external_web_access":true}`,
	}
}

// historyItem draws one input item, or a few that belong together. Ids come from
// a small set, so that they pair up, repeat and go missing.
func historyItem(signed [][]string) *rapid.Generator[[]string] {
	oneOf := func(texts ...string) *rapid.Generator[string] { return rapid.Map(rapid.SampledFrom(texts), quoted) }
	text := oneOf("", " \n", "plain", `"quoted" \ back`, "ünï 🙂 \x00", "<think>tag</think>", `{"json":1}`)
	id := oneOf("call_1", "call_2", "abcdefghi", "functions.run:0", "", strings.Repeat("x", 90), "ü id")
	name := rapid.SampledFrom([]string{
		`"name":"run"`,
		`"name":"gone.tool"`,
		`"name":"9 lives.exe"`,
		`"name":"spawn_agent","namespace":"collaboration","encrypted_function_args":[]`,
	})
	args := oneOf(`{"cmd":"ls"}`, "{}", "", `{"cmd":`, "[1]", "null", `{"a":1,"a":2}`)
	image := `{"type":"input_image","image_url":"` + pictureURL() + `"}`
	return rapid.Custom(func(t *rapid.T) []string {
		callID := id.Draw(t, "id")
		words := text.Draw(t, "text")
		part := `{"type":"input_text","text":` + words + `}`
		contents := []string{words, "[]", "[" + part + "]", "[" + image + "]", "[" + part + "," + image + "," + part + "]"}
		content := rapid.SampledFrom(contents).Draw(t, "content")
		call := `{"type":"function_call","id":"fc_1","call_id":` + callID + `,` + name.Draw(t, "name") +
			`,"arguments":` + args.Draw(t, "args") + `}`
		output := `{"type":"function_call_output","call_id":` + callID + `,"output":` + content + `}`
		if whole := rapid.SampledFrom(signed).Draw(t, "signed"); rapid.IntRange(0, 4).Draw(t, "replay") == 4 {
			from := rapid.IntRange(0, len(whole)-1).Draw(t, "from")
			return whole[from : len(whole)-rapid.IntRange(0, len(whole)-from-1).Draw(t, "cut")]
		}
		return rapid.SampledFrom([][]string{
			{`{"type":"message","role":"user","content":` + content + `}`},
			{`{"type":"message","role":"assistant","id":"foreign-id","content":[{"type":"output_text","text":` + words + `}]}`},
			{`{"type":"message","role":"developer","content":` + content + `}`},
			{`{"role":"system","content":` + words + `}`},
			{call}, {output}, {call, output},
			{`{"type":"function_call_output","name":"page","namespace":"host","output":` + words + `}`},
			{`{"type":"custom_tool_call","call_id":` + callID + `,"name":"apply_patch","input":` + words + `}`},
			{`{"type":"custom_tool_call_output","call_id":` + callID + `,"output":` + content + `}`},
			{`{"type":"tool_search_call","call_id":` + callID + `,"execution":"client","arguments":{"query":"x"}}`},
			{`{"type":"tool_search_output","call_id":` + callID + `,"status":"completed","execution":"client","tools":[` + awkwardTools()[7] + `]}`},
			{
				`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":` + words +
					`}],"content":null,"encrypted_content":"foreign"}`,
			},
			{`{"type":"reasoning","id":"rs_2","summary":[],"content":[{"type":"reasoning_text","text":` + words + `}]}`},
			{`{"type":"compaction","encrypted_content":"foreign"}`},
			{
				`{"type":"agent_message","author":"/root","recipient":"/root/w","content":[` + part +
					`,{"type":"encrypted_content","encrypted_content":` + words + `}]}`,
			},
			{`{"type":"web_search_call","id":"ws_1","status":"completed","action":{"type":"search","query":"q"}}`},
			{`{"type":"additional_tools","role":"developer","tools":[` + awkwardTools()[0] + `]}`},
			{`{"type":"configuration_update","reasoning":{"effort":"ultra"}}`},
			{`{"type":"from_the_future","payload":[1]}`},
		}).Draw(t, "item")
	})
}

func requestBody(model, rest string, input ...string) string {
	return `{"model":` + quoted(model) + `,"stream":true,"store":false,"include":["reasoning.encrypted_content"],` +
		rest + `"input":[` + strings.Join(input, ",") + `]}`
}

const (
	userSaysGo = `{"type":"message","role":"user","content":[{"type":"input_text","text":"go"}]}`
	// Characters of two, three and four bytes, and escapes, for a split to fall into.
	awkwardText = "é€🙂 \"q\" \\ \r\n data: x"
)

func richReply() fake.Reply {
	return fake.Reply{
		Reasoning: "Thinking " + awkwardText, Redacted: true, Text: "Saying " + awkwardText,
		Calls: []fake.Call{{Tool: "run", Args: `{"cmd":` + quoted(awkwardText) + `}`}, {Tool: "apply_patch", Input: awkwardText}, {Tool: "bare"}},
		Usage: fake.Usage{Input: 1000, Cached: 600, Output: 300, Reasoning: 100},
	}
}

func askWithTools(w *rig.World, p rig.Provider) rig.Stream {
	rest := `"reasoning":{"effort":"high","summary":"auto"},"tools":[` + strings.Join(awkwardTools()[:3], ",") + `],`
	return w.Respond(requestBody(p.Slug(), rest, userSaysGo))
}

// signedTurns gets a real answer from each provider, as the items that Codex would replay.
func signedTurns(t *testing.T, w *rig.World, providers []rig.Provider) (turns [][]string) {
	t.Helper()
	for _, p := range providers {
		p.SetScript(fake.Sequence(richReply(), fake.Reply{Text: "ok"}))
		answer := askWithTools(w, p)
		if !answer.Completed() {
			t.Fatalf("%s: %s", p.Name, answer.Response)
		}
		var items []string
		for _, item := range answer.Items() {
			items = append(items, string(item))
		}
		turns = append(turns, items)
	}
	return turns
}

func TestEveryProviderAcceptsAnyHistory(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{})
	list := upstreams()
	for i := range list {
		list[i].config.AllowRejections = true // the property reports them, with the history that caused them
	}
	providers := addProviders(w, list)
	w.Start()
	signed := signedTurns(t, w, providers)
	item := historyItem(signed)
	rapid.Check(t, func(t *rapid.T) {
		chunks := rapid.SliceOfN(item, 1, 12).Draw(t, "input")
		torn := slices.ContainsFunc(chunks, func(chunk []string) bool {
			return strings.Contains(chunk[0], `"type":"reasoning"`) &&
				slices.ContainsFunc(signed, func(turn []string) bool { return slices.Index(turn, chunk[0]) > 0 })
		})
		tools := rapid.SliceOfN(rapid.SampledFrom(awkwardTools()), 0, 6).Draw(t, "tools")
		effort := rapid.SampledFrom([]string{"medium", "none", "minimal", "low", "high", "xhigh", "max", "ultra", "disabled"}).Draw(t, "effort")
		const titleFormat = `"text":{"format":{"type":"json_schema","name":"title","strict":true,"schema":{"type":"object",` +
			`"properties":{"title":{"type":"string"}},"required":["title"],"additionalProperties":false}}},`
		format := rapid.SampledFrom([]string{"", titleFormat}).Draw(t, "format")
		rest := `"tools":[` + strings.Join(tools, ",") + `],"tool_choice":"auto","parallel_tool_calls":true,` +
			`"reasoning":{"summary":"auto","effort":` + quoted(effort) + `},` + format
		for _, p := range providers {
			body := requestBody(p.Slug(), rest, slices.Concat(chunks...)...)
			first := accepted(t, w, p, body, torn)
			second := accepted(t, w, p, body, torn)
			if string(first.Body) != string(second.Body) {
				t.Fatalf("%s: one history was repaired in two ways:\n%s\n%s", p.Name, first.Body, second.Body)
			}
			wantSDKAccepts(t, p, []*fake.Request{first})
		}
	})
}

// accepted posts a request that must succeed, and returns what the provider was sent.
// Only if signed reasoning was torn apart, which its issuer alone can tell, may that take a second try.
func accepted(t *rapid.T, w *rig.World, p rig.Provider, body string, torn bool) *fake.Request {
	before := len(p.Requests())
	answer := w.Respond(body)
	sent := p.Requests()[before:]
	if torn && len(sent) == 2 && strings.Contains(sent[0].Rejection, "cannot be modified") {
		sent = sent[1:]
	}
	if len(sent) > 0 && sent[0].Rejection != "" {
		t.Fatalf("%s refused: %s\n%s", p.Name, sent[0].Rejection, sent[0].Outline())
	}
	if !answer.Completed() || len(sent) != 1 {
		t.Fatalf("%s got %d requests, and the answer is %s", p.Name, len(sent), answer.Response)
	}
	return sent[0]
}

func TestUnknownProviderIsLearnedFromItsRefusals(t *testing.T) {
	t.Parallel()
	history := []string{
		userSaysGo,
		`{"type":"function_call","call_id":"call_from_elsewhere","name":"run","arguments":"{}"}`,
		`{"type":"function_call_output","call_id":"call_from_elsewhere","output":[{"type":"input_image","image_url":"` + pictureURL() + `"}]}`,
		userSaysGo,
		`{"type":"function_call","call_id":"call_running","name":"run","arguments":"{}"}`,
		`{"type":"function_call_output","call_id":"call_running","output":"done"}`,
	}
	for _, flavour := range []fake.Flavour{
		fake.TextOnly, fake.DeepSeek, fake.Kimi, fake.Mistral, fake.Groq, fake.NVIDIA, fake.Gemma, fake.GeminiChat,
	} {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{})
			p := w.AddProvider("unknown", fake.Config{
				Protocol: fake.Chat, Flavour: flavour, Models: []fake.Model{{ID: "house-model", Window: 100000}}, AllowRejections: true,
				Script: fake.Sequence(fake.Reply{Reasoning: "Hm.", Text: "ok"}),
			})
			w.Start()
			body := requestBody(
				p.Slug(),
				`"reasoning":{"effort":"max"},"parallel_tool_calls":true,"tools":[`+strings.Join(awkwardTools(), ",")+`],`,
				history...)
			first := w.Respond(body)
			learned := len(p.Rejections())
			if second := w.Respond(body); !first.Completed() || !second.Completed() {
				t.Fatalf("after %d refusals:\n%s\n%s", learned, first.Response, second.Response)
			}
			if learned == 0 || len(p.Rejections()) != learned {
				t.Errorf("the first turn met %d refusals and both met %d; want some, and then no more", learned, len(p.Rejections()))
			}
		}, flavour)
	}
}

// withoutIDs writes events with what is random in them left out.
func withoutIDs(stream rig.Stream) []string {
	var events []string
	for _, event := range stream.Events {
		item := jsontext.Value(randomMember.ReplaceAll(event.Item, []byte(`"$1":""`)))
		events = append(events, fmt.Sprintf("%s %q %s %s\n", event.Type, event.Delta, item, event.Response.Usage))
	}
	return events
}

var randomMember = regexp.MustCompile(`"(id|call_id|encrypted_content)":"[^"]*"`)

func TestStreamsSplitAnywhereGiveTheSameEvents(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{})
	providers := addProviders(w, upstreams())
	w.Start()
	whole := map[string][]string{}
	for _, p := range providers {
		p.SetScript(fake.Sequence(richReply()))
		answer := askWithTools(w, p)
		wantRichReply(t, p, answer)
		whole[p.Name] = withoutIDs(answer)
	}
	rapid.Check(t, func(t *rapid.T) {
		p := providers[rapid.IntRange(0, len(providers)-1).Draw(t, "provider")]
		reply := richReply()
		reply.Split = append(rapid.SliceOfN(rapid.IntRange(1, 40), 1, 6).Draw(t, "writes"), rapid.IntRange(60, 400).Draw(t, "long write"))
		p.SetScript(fake.Sequence(reply))
		if got := withoutIDs(askWithTools(w, p)); !slices.Equal(got, whole[p.Name]) {
			t.Fatalf("%s gives\n%s\nwant\n%s", p.Name, got, whole[p.Name])
		}
	})
}

// wantRichReply checks that richReply reached Codex's side whole.
func wantRichReply(t *testing.T, p rig.Provider, answer rig.Stream) {
	t.Helper()
	if !answer.Completed() || answer.Text() != richReply().Text {
		t.Fatalf("%s said %q: %s", p.Name, answer.Text(), answer.Response)
	}
	var got struct {
		Summary []struct {
			Text string `json:"text"`
		} `json:"summary"`
		Type      string `json:"type"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Input     string `json:"input"`
	}
	var thought string
	var made []string
	for _, item := range answer.Items() {
		if err := json.Unmarshal(item, &got); err != nil {
			t.Fatal(err)
		}
		switch got.Type {
		case "reasoning":
			for _, part := range got.Summary {
				thought += part.Text
			}
		case "function_call":
			made = append(made, got.Name+" "+got.Arguments)
		case "custom_tool_call":
			made = append(made, got.Name+" "+got.Input)
		}
	}
	if want := []string{"run " + richReply().Calls[0].Args, "apply_patch " + awkwardText, "bare {}"}; thought != richReply().Reasoning ||
		!slices.Equal(made, want) {
		t.Errorf("%s thought %q and called %q, want %q", p.Name, thought, made, want)
	}
	usage := string(answer.Endings()[0].Response.Usage)
	for _, count := range []string{`"input_tokens":1000`, `"cached_tokens":600`, `"output_tokens":300`, `"total_tokens":1300`} {
		if !strings.Contains(usage, count) {
			t.Errorf("%s: the usage %s lacks %s", p.Name, usage, count)
		}
	}
}
