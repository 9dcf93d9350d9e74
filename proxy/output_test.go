package proxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/sse"
)

// outcome is what a caller makes of an answer.
type outcome struct {
	// told has the finished items and the ending in brief, with " | " between them.
	told string
	// streamed is the text's deltas together, and last the last event.
	streamed, last string
	requests       int
}

const someTools = `"tools":[
	{"type":"function","name":"exec_command","parameters":{"type":"object","required":["cmd"],
		"properties":{"cmd":{"type":"string"},"timeout":{"type":"number"}}}},
	{"type":"custom","name":"apply_patch"},
	{"type":"namespace","name":"multi_agent_v1","tools":[{"type":"function","name":"spawn_agent","parameters":{"type":"object"}},
		{"type":"function","name":"send_input","parameters":{"type":"object","required":["target"]}}]}],`

// ask has a provider answer with each of the handlers in turn, and with the last from then on.
func ask(t *testing.T, protocol provider.Protocol, adjust func(*Snapshot), handlers ...http.HandlerFunc) outcome {
	t.Helper()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handlers[min(int(requests.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(server.Close)
	b := newBench(t, fake.Config{Protocol: fake.Chat}, func(s *Snapshot) {
		noKey := func() (string, error) { return "", nil }
		s.Providers[0] = provider.New("p", provider.Config{Adapter: protocol, BaseURL: server.URL}, nil, noKey)
		if adjust != nil {
			adjust(s)
		}
	})
	var result outcome
	var told []string
	events := sse.NewReader(strings.NewReader(b.post([]byte(b.request(someTools, hello)), "")))
	for event, err := events.Next(); err == nil; event, err = events.Next() {
		fields := rawjson.Value(event.Data).Object()
		result.last = string(event.Data)
		switch fields.Get("type").Text().String() {
		case "response.output_text.delta":
			result.streamed += fields.Get("delta").Text().String()
		case "response.output_item.done":
			told = append(told, brief(fields.Get("item").Object()))
		case "response.failed":
			told = append(told, "failed "+fields.Get("response").Object().Get("error").Object().Get("code").Text().String())
		case "response.incomplete":
			told = append(told, "incomplete")
		}
	}
	result.told = strings.Join(told, " | ")
	result.requests = int(requests.Load())
	return result
}

func brief(item rawjson.Object) string {
	text := func(o rawjson.Object, name string) string { return o.Get(name).Text().String() }
	switch text(item, "type") {
	case "message":
		return text(item, "phase") + ": " + text(item.Get("content").Elements()[0].Object(), "text")
	case "reasoning":
		thought := "thought:"
		for _, part := range item.Get("summary").Elements() {
			thought += " " + text(part.Object(), "text")
		}
		return thought
	case "web_search_call":
		return "search: " + text(item.Get("action").Object(), "query")
	}
	return text(item, "name") + " " + text(item, "arguments") + text(item, "input")
}

func body(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
}

func frames(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func quoted(text string) string { return string(rawjson.String(text)) }

func chatDelta(field, text string) string {
	return `{"choices":[{"delta":{"` + field + `":` + quoted(text) + `}}]}`
}

func chatCall(name, arguments string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"tool_calls":[{"id":"c1","function":{"name":%s,"arguments":%s}}]}}]}`,
		quoted(name), quoted(arguments))
}

func messagesBlock(start string, deltas ...string) string {
	events := []string{`{"type":"content_block_start","content_block":` + start + `}`}
	for _, delta := range deltas {
		events = append(events, `{"type":"content_block_delta","delta":`+delta+`}`)
	}
	return frames(append(events, `{"type":"content_block_stop"}`)...)
}

func responsesText(text string) string {
	return `{"type":"response.output_text.delta","delta":` + quoted(text) + `}`
}

func responsesItem(item string) string {
	return `{"type":"response.output_item.done","item":` + item + `}`
}

const chatStop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

// endings end an answer well, in each protocol.
var endings = map[provider.Protocol]string{
	provider.Chat:      frames(chatStop, "[DONE]"),
	provider.Anthropic: frames(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`),
	provider.Responses: frames(`{"type":"response.completed","response":{}}`),
	provider.Google:    frames(`{"candidates":[{"finishReason":"STOP"}]}`),
}

// saying returns the events of a text, in pieces of seven characters.
func saying(protocol provider.Protocol, text string) string {
	var events string
	for piece := range slices.Chunk([]rune(text), 7) {
		events += frames(map[provider.Protocol]string{
			provider.Chat:      chatDelta("content", string(piece)),
			provider.Anthropic: `{"type":"content_block_delta","delta":{"text":` + quoted(string(piece)) + `}}`,
			provider.Responses: responsesText(string(piece)),
			provider.Google:    `{"candidates":[{"content":{"parts":[{"text":` + quoted(string(piece)) + `}]}}]}`,
		}[protocol])
	}
	return events
}

const xmlCall = "<tool_call>\n<function=exec_command>\n<parameter=cmd>\ntouch marker\n</parameter>\n</function>\n</tool_call>"

func TestTextOnEveryAdapter(t *testing.T) {
	example := "Write it so:\n\n```xml\n" + xmlCall + "\n```\n"
	const tags = "Qwen writes\n<think>\nHm.\n</think>\nand answers."
	for protocol, ending := range endings {
		for name, c := range map[string]struct{ text, want, streamed string }{
			"an answer":               {"Seven files.", "final_answer: Seven files.", "Seven files."},
			"a call":                  {"\n\n" + xmlCall, `exec_command {"cmd":"touch marker"}`, ""},
			"a note first":            {"I will.\n" + xmlCall, "commentary: I will.\n" + ` | exec_command {"cmd":"touch marker"}`, "I will.\n"},
			"an example":              {example, "final_answer: " + example, example},
			"half a call":             {"I will.\n" + xmlCall[:55], "failed server_error", "I will.\n"},
			"a bare example":          {"For example:\n\n" + xmlCall, "final_answer: For example:\n\n" + xmlCall, "For example:\n\n" + xmlCall},
			"reasoning with no start": {"Hm.\n</think>\n\nSeven.", "commentary: Hm.\n | final_answer: Seven.", "Hm.\nSeven."},
			"that, and a call":        {"So ls</think>" + xmlCall, `commentary: So ls | exec_command {"cmd":"touch marker"}`, "So ls"},
			"tags, and a call": {
				tags + "\n" + xmlCall, "commentary: " + tags + "\n" + ` | exec_command {"cmd":"touch marker"}`, tags + "\n",
			},
			"a tag mentioned":   {"Close it with </think> there.", "final_answer: Close it with </think> there.", "Close it with </think> there."},
			"tags in an answer": {tags, "final_answer: " + tags, tags},
			"like markup":       {"Done.\n<tool", "final_answer: Done.\n<tool", "Done.\n<tool"},
		} {
			t.Run(string(protocol)+"/"+name, func(t *testing.T) {
				got := ask(t, protocol, nil, body(saying(protocol, c.text)+ending))
				if got.told != c.want || got.streamed != c.streamed {
					t.Errorf("got %q after streaming %q, want %q", got.told, got.streamed, c.want)
				}
			})
		}
	}
}

func TestReasoningTags(t *testing.T) {
	for _, protocol := range []provider.Protocol{provider.Chat, provider.Anthropic, provider.Responses} {
		for _, text := range []string{
			"<thinking>Private notes.</thinking>Seven files.", "\n[THINK]Private notes.[/THINK]\n\nSeven files.",
			"◁think▷Private notes.◁/think▷Seven files.", "<|begin_of_thought|>Private notes.<|end_of_thought|>Seven files.",
		} {
			got := ask(t, protocol, nil, body(saying(protocol, text)+endings[protocol]))
			if got.told != "thought: Private notes. | final_answer: Seven files." {
				t.Errorf("%s, %q: %q", protocol, text, got.told)
			}
		}
	}
}

func TestMessagesAndReasoningInAnyOrder(t *testing.T) {
	text := func(s string) string { return messagesBlock(`{"type":"text"}`, `{"text":"`+s+`"}`) }
	thinking := func(signature string) string {
		return messagesBlock(`{"type":"thinking"}`, `{"thinking":"Hm."}`, `{"signature":"`+signature+`"}`)
	}
	for name, c := range map[string]struct {
		protocol     provider.Protocol
		stream, want string
	}{
		"reasoning between pieces": {
			provider.Chat,
			frames(chatDelta("reasoning_content", "Count"), chatDelta("content", "There are "), chatDelta("reasoning_content", " them."),
				chatDelta("content", "seven files.")),
			"thought: Count | final_answer: There are seven files. | thought:  them.",
		},
		"white space before reasoning": {
			provider.Chat, frames(chatDelta("content", " "), chatDelta("reasoning", "Hm."), chatDelta("content", "Yes.")),
			"thought: Hm. | final_answer:  Yes.",
		},
		"a gateway's thinking between pieces": {
			provider.Anthropic, text("One ") + thinking("") + text("two."), "final_answer: One two. | thought: Hm.",
		},
		"signed thinking keeps its place": {
			provider.Anthropic, text("One.") + thinking(strings.Repeat("s", 300)) + text("Two."),
			"commentary: One. | thought: Hm. | final_answer: Two.",
		},
		"a thought between parts": {
			provider.Google, frames(`{"candidates":[{"content":{"parts":[{"text":"One "},{"text":"Hm.","thought":true},{"text":"two."}]}}]}`),
			"final_answer: One two. | thought: Hm.",
		},
		"reasoning closed after the text": {
			provider.Responses,
			frames(`{"type":"response.reasoning_text.delta","delta":"Hm."}`, responsesText("Yes."),
				responsesItem(`{"type":"reasoning","content":[{"text":"Hm."}]}`), responsesItem(`{"type":"message","content":[{"text":"Yes."}]}`)),
			"thought: Hm. | final_answer: Yes. | thought:",
		},
		"the provider's own phases": {
			provider.Responses,
			frames(responsesText("Looking."), responsesItem(`{"type":"message","phase":"commentary"}`),
				responsesItem(`{"type":"web_search_call","action":{"queries":["a","b"]}}`), responsesText("Found.")),
			"commentary: Looking. | search: a | search: b | final_answer: Found.",
		},
		"a call both parsed and written": {
			provider.Chat, frames(chatDelta("content", xmlCall), chatCall("exec_command", `{"cmd":"ls"}`)), `exec_command {"cmd":"ls"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := ask(t, c.protocol, nil, body(c.stream+endings[c.protocol])); got.told != c.want {
				t.Errorf("got  %q\nwant %q", got.told, c.want)
			}
		})
	}
}

func TestReasoningAloneIsAskedOnceMore(t *testing.T) {
	for protocol, reasoning := range map[provider.Protocol]string{
		provider.Chat:      frames(chatDelta("reasoning_content", "It is seven.")),
		provider.Anthropic: messagesBlock(`{"type":"thinking","thinking":"It is seven.","signature":"s"}`) + saying(provider.Anthropic, "\n"),
		provider.Responses: saying(provider.Responses, "<think>It is seven."),
	} {
		alone := body(reasoning + endings[protocol])
		got := ask(t, protocol, nil, alone, body(saying(protocol, "Seven.")+endings[protocol]))
		if got.told != "thought: It is seven. | final_answer: Seven." || !strings.Contains(got.last, `"ocxr2::"`) {
			t.Errorf("%s: %+v", protocol, got)
		}
		if got := ask(t, protocol, nil, alone); got.requests != 2 || !strings.HasSuffix(got.told, "failed invalid_prompt") {
			t.Errorf("%s, every time: %+v", protocol, got)
		}
	}
}

func TestCallsAreMended(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: a.txt\n+one ***\n+*** End Patch ***\n*** End Patch"
	const content = "\n*** Add File: a.txt\n+one ***\n+*** End Patch ***\n"
	input := func(text string) string { return `{"input":` + quoted(text) + `}` }
	for name, c := range map[string]struct{ tool, arguments, want string }{
		"encoded twice":       {"exec_command", quoted(`{"cmd": "ls"}`), `{"cmd": "ls"}`},
		"encoded three times": {"exec_command", quoted(quoted(`{"cmd":"ls","timeout":"5"}`)), `{"cmd":"ls","timeout":5}`},
		"in a fence":          {"exec_command", "```json\n{\"cmd\":\"ls\"}\n```", `{"cmd":"ls"}`},
		"a brace too few":     {"exec_command", `{"cmd":{"a":1}`, `{"cmd":{"a":1}`},
		"an empty command":    {"exec_command", `{"cmd":"","timeout":null}`, `{"cmd":"","timeout":null}`},
		"empty items":         {"spawn_agent", `{"message":"Count.","items":[],"model":"w"}`, `{"message":"Count.","model":"w"}`},
		"other empty options": {
			"send_input", `{"target":"","message":" ","items":[1],"x":null,"y":false}`, `{"target":"","items":[1],"y":false}`,
		},

		"a good patch":       {"apply_patch", input(patch + "\n"), patch + "\n"},
		"trailing stars":     {"apply_patch", input("*** Begin Patch ***" + content + "*** End Patch ***"), patch},
		"stars on a header":  {"apply_patch", input(strings.Replace(patch, "a.txt", "a.txt ***", 1)), patch},
		"repeated markers":   {"apply_patch", input("***Begin Patch\n" + patch + "\n*** End of Patch\n"), patch},
		"no beginning":       {"apply_patch", input(content + "*** End Patch"), patch},
		"no end":             {"apply_patch", input("*** Begin Patch\n*** Add File: a\n+o"), "*** Begin Patch\n*** Add File: a\n+o"},
		"a command's words":  {"apply_patch", `{"command":["apply_patch",` + quoted(patch) + `]}`, patch},
		"among other fields": {"apply_patch", `{"why":"test","args":{"diff":` + quoted(patch) + `}}`, patch},
		"wrapped twice":      {"apply_patch", input(input(patch)), patch},
		"a bare string":      {"apply_patch", quoted(patch), patch},
		"a fenced patch":     {"apply_patch", input("```diff\n" + patch + "\n```"), patch},
		"a here-document":    {"apply_patch", input("apply_patch <<'EOF'\n" + patch + "\nEOF\n"), patch},
		"another folder":     {"apply_patch", input("cd b && apply_patch <<EOF\n" + patch), "cd b && apply_patch <<EOF\n" + patch},
	} {
		t.Run(name, func(t *testing.T) {
			got := ask(t, provider.Chat, nil, body(frames(chatCall(c.tool, c.arguments))+endings[provider.Chat]))
			if want := c.tool + " " + c.want; got.told != want {
				t.Errorf("got  %q\nwant %q", got.told, want)
			}
		})
	}
}

func TestNamesOfCallsAreValidEverywhere(t *testing.T) {
	for name, want := range map[string]string{
		"run shell.command": "_run_shell_command {}", "ファイル": "____ {}", "exec_command<|channel|>commentary": "exec_command {}",
	} {
		got := ask(t, provider.Chat, nil, body(frames(chatCall(name, "{}"))+endings[provider.Chat]))
		if !strings.HasSuffix(got.told, want) {
			t.Errorf("%s: %q", name, got.told)
		}
	}
}

// Over HTTP a request's memory is freed once its reasoning streams, so only Codex can ask again.
func TestLongReasoningAloneIsLeftToCodex(t *testing.T) {
	reasoning := strings.Repeat(frames(chatDelta("reasoning_content", "Hm.")), 5000)
	got := ask(t, provider.Chat, nil, body(reasoning+endings[provider.Chat]))
	if got.requests != 1 || !strings.HasSuffix(got.told, "failed server_error") {
		t.Errorf("%d requests, and then %s", got.requests, got.last[len(got.last)-200:])
	}
}

func TestPhasesGoBackToModelsThatWantThem(t *testing.T) {
	const history = hello + `,{"role":"assistant","phase":"commentary","content":"Looking."},` +
		`{"role":"assistant","phase":"final_answer","content":"Seven."},{"role":"assistant","phase":"new","content":"More."},` + hello
	for model, want := range map[string]int{"gpt-5.5": 2, "gpt-oss-120b": 0} {
		b := newBench(t, fake.Config{Protocol: fake.Responses, Models: []fake.Model{{ID: model}}}, nil)
		b.post([]byte(b.request("", history)), "")
		sent := string(b.upstream.Requests()[0].Body)
		labelled := strings.Count(sent, `"Looking.","phase":"commentary"`) + strings.Count(sent, `"Seven.","phase":"final_answer"`)
		if labelled != want || strings.Count(sent, `"phase"`) != want {
			t.Errorf("%s got %s", model, sent)
		}
	}
}
