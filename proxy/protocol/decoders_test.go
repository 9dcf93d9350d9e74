package protocol

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// transcript decodes a stream, and tells its events in brief.
func transcript(protocol provider.Protocol, chunks ...string) string {
	decoder := Adapter(protocol).Codec.Decoder(provider.Traits{})
	last := llm.Finished
	var told strings.Builder
	for i := 0; ; i++ {
		events := decoder.End
		if i < len(chunks) {
			events = func(list []llm.Event) ([]llm.Event, error) { return decoder.Decode([]byte(chunks[i]), list) }
		}
		list, err := events(nil)
		if err != nil {
			return told.String() + " !" + string(llm.AsError(err).Fault)
		}
		for _, e := range list {
			switch {
			case e.Kind == llm.Finished:
				return told.String() + fmt.Sprintf(" end%v", e.Usage) + map[bool]string{true: " paused"}[e.Paused]
			case e.Kind == llm.Called:
				fmt.Fprintf(&told, " call(%s %s %s)", e.CallID, e.Name, e.Data)
			case e.Kind == llm.ReasoningDone:
				fmt.Fprintf(&told, " keep%s", e.Data)
			case len(e.Text) == 0:
				continue
			case e.Kind != last:
				told.WriteString(map[llm.EventKind]string{llm.TextDelta: " say:", llm.ReasoningDelta: " think:", llm.Searched: " search:"}[e.Kind])
				fallthrough
			default:
				told.WriteString(e.Text.String())
			}
			last = e.Kind
		}
	}
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func fragment(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }

const noUsage = " end{0 0 0 0 0}"

func TestHabitsOfChatHosts(t *testing.T) {
	for want, chunks := range map[string][]string{
		` call(a f {"x":1}) call(b g {})` + noUsage: {
			fragment(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}`), fragment(`"index":1,"id":"b","function":{"arguments":"{"}`),
			fragment(`"index":0,"id":null,"function":{"name":null,"arguments":":1}"}`), fragment(`"index":1,"function":{"name":"g",` +
				`"arguments":"}"}`), finish("stop"),
		},
		` call(a f {"x":1}) call(b f {"x":2})` + noUsage: {
			fragment(`"index":0,"id":"a","function":{"name":"f","arguments":{"x":1}}`), fragment(`"index":0,"id":"b",` +
				`"function":{"name":"f","arguments":"{\"x\":2}"}`), "[DONE]",
		},
		` call( f {"x":1}) call( g {"y":2})` + noUsage: {
			fragment(`"function":{"name":"f","arguments":"{\"x\":1}"}`), fragment(`"function":{"name":"g","arguments":"{\"y\":2}"}`), "[DONE]",
		},
		` think:hm keep{"field":"parts"} say:so` + noUsage: {
			delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"so"}]`), "null", finish("stop"),
		},
		` think:ab keep{"field":"reasoning"} say:c keep{"details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"}]}` + noUsage: {
			delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]`),
			delta(`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b",` +
				`"signature":"s"}]`), delta(`"content":"c"`), "[DONE]",
		},
		" say:a end{10 4 0 9 6}": {
			`{"choices":[],"prompt_filter_results":[]}`, delta(`"content":"a"`), finish("stop"),
			`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":3,"total_tokens":19,"prompt_cache_hit_tokens":4,` +
				`"completion_tokens_details":{"reasoning_tokens":6}}}`,
		},
		" say:whole" + noUsage:  {`{"choices":[{"message":{"content":"whole"},"finish_reason":"stop"}]}`},
		" !max_output_tokens":   {fragment(`"id":"a","function":{"name":"f","arguments":"{"}`), finish("length"), "[DONE]"},
		" !broken_stream":       {fragment(`"id":"a","function":{"arguments":"{}"}`), "[DONE]"},
		" say:a !broken_stream": {delta(`"content":"a"`)},
		" say:a !unavailable":   {delta(`"content":"a"`), finish("something_new"), "[DONE]"},
		" !content_filter":      {finish("sensitive")},
	} {
		if got := transcript(provider.Chat, chunks...); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestThinkTagsSplitAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		thought := rapid.StringMatching(`[a値</th>]{1,12}`).Draw(t, "thought")
		answer := rapid.StringMatching(`[ab]([ab値]|<think>){0,5}`).Draw(t, "answer")
		text := []rune(answer)
		want := " say:" + answer + noUsage
		if rapid.Bool().Draw(t, "thinks") {
			text = []rune("\n<think>" + thought + "</think>\n\n" + answer)
			want = " think:" + thought + ` keep{"field":"tags"}` + want
		}
		var chunks []string
		for len(text) > 0 {
			n := rapid.IntRange(1, len(text)).Draw(t, "n")
			piece := strings.ReplaceAll(string(rawjson.String(string(text[:n]))), "<", `\u003c`)
			chunks = append(chunks, delta(`"content":`+piece))
			text = text[n:]
		}
		if got := transcript(provider.Chat, append(chunks, "[DONE]")...); got != want {
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	})
}

func TestHabitsOfTheOtherProtocols(t *testing.T) {
	start := func(block string) string {
		return `{"type":"content_block_start","index":0,"content_block":` + block + `}`
	}
	stopped := func(reason string) string { return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"}}` }
	const stop = `{"type":"content_block_stop","index":0}`
	for _, c := range []struct {
		protocol provider.Protocol
		want     string
		chunks   []string
	}{
		{provider.Anthropic, " call( f {}) end{15 4 1 7 0}", []string{
			`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":4,"cache_creation_input_tokens":1,` +
				`"output_tokens":1}}}`,
			`{"type":"ping"}`, "null", start(`{"type":"tool_use","id":"","name":"f","input":{}}`), stop,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
		}},
		{provider.Anthropic, ` search:q keep{"type":"server_tool_use","id":"s","input":{"query":"q"}}` + noUsage + " paused", []string{
			start(`{"type":"server_tool_use","id":"s","input":{}}`), `{"type":"content_block_delta","index":0,` +
				`"delta":{"partial_json":"{\"query\":\"q\"}"}}`, stop, stopped("pause_turn"),
		}},
		{provider.Anthropic, " !broken_stream", []string{start(`{"type":"tool_use","id":"a","name":"f"}`), `{"type":"message_stop"}`}},
		{provider.Anthropic, " !content_filter", []string{stopped("refusal")}},
		{provider.Anthropic, " !context_overflow", []string{stopped("model_context_window_exceeded")}},
		{provider.Google, ` call( f {}) call( g {}) keep{"calls":["sig",""],"tools":["f","g"]} end{9 2 0 7 4}`, []string{
			`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","args":{}},"thoughtSignature":"sig"}]}}]}`,
			`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"g","args":{}}}]},"finishReason":"STOP"}]}`,
			`{"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":2,"candidatesTokenCount":3,"thoughtsTokenCount":4}}`,
		}},
		{provider.Google, " !content_filter", []string{`{"promptFeedback":{"blockReason":"OTHER"}}`}},
		{provider.Google, " !unavailable", []string{`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`}},
		{provider.Google, " !rate_limited", []string{`[{"error":{"code":429,"message":"slow"}}]`}},
		{provider.Responses, ` keep{"type":"reasoning","content":[{"text":"t"}],"summary":[]} say:a` + noUsage, []string{
			`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1","status":"completed",` +
				`"content":[{"text":"t"}]},{"type":"message","content":[{"text":"a"}]}]}}`,
		}},
		{provider.Responses, " !context_overflow", []string{`{"type":"response.failed",` +
			`"response":{"error":{"code":"context_length_exceeded","message":"long"}}}`}},
	} {
		if got := transcript(c.protocol, c.chunks...); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.protocol, got, c.want)
		}
	}
}
