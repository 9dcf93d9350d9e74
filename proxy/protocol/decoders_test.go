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

func checkTranscript(t *testing.T, protocol provider.Protocol, chunks []string, want string) {
	t.Helper()
	if got := transcript(protocol, chunks...); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func delta(fields string) string { return `{"choices":[{"delta":{` + fields + `}}]}` }

func finish(reason string) string {
	return `{"choices":[{"delta":{},"finish_reason":"` + reason + `"}]}`
}

func fragment(fields string) string { return delta(`"tool_calls":[{` + fields + `}]`) }

const noUsage = " end{0 0 0 0 0}"

func TestHabitsOfChatHosts(t *testing.T) {
	for name, c := range map[string]struct {
		want   string
		chunks []string
	}{
		"calls interleaved by index": {` call(a f {"x":1}) call(b g {})` + noUsage, []string{
			fragment(`"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}`), fragment(`"index":1,"id":"b","function":{"arguments":"{"}`),
			fragment(`"index":0,"id":null,"function":{"name":null,"arguments":":1}"}`), fragment(`"index":1,"function":{"name":"g",` +
				`"arguments":"}"}`), finish("stop"),
		}},
		"one index for every call": {` call(a f {"x":1}) call(b f {"x":2})` + noUsage, []string{
			fragment(`"index":0,"id":"a","function":{"name":"f","arguments":{"x":1}}`), fragment(`"index":0,"id":"b",` +
				`"function":{"name":"f","arguments":"{\"x\":2}"}`), "[DONE]",
		}},
		"no index and no id": {` call( f {"x":1}) call( g {"y":2})` + noUsage, []string{
			fragment(`"function":{"name":"f","arguments":"{\"x\":1}"}`), fragment(`"function":{"name":"g","arguments":"{\"y\":2}"}`), "[DONE]",
		}},
		"thinking as a part of the content": {` think:hm keep{"field":"parts"} say:so` + noUsage, []string{
			delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},{"type":"text","text":"so"}]`), "null", finish("stop"),
		}},
		"reasoning details in fragments": {
			` think:ab keep{"field":"reasoning"} say:c ` +
				`keep{"details":[{"type":"reasoning.text","index":0,"text":"ab","signature":"s"}]}` + noUsage,
			[]string{
				delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]`),
				delta(`"reasoning":"b","reasoning_details":[{"type":"reasoning.text","index":0,"text":"b",` +
					`"signature":"s"}]`), delta(`"content":"c"`), "[DONE]",
			},
		},
		"usage after the finish": {" say:a end{10 4 0 9 6}", []string{
			`{"choices":[],"prompt_filter_results":[]}`, delta(`"content":"a"`), finish("stop"),
			`{"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":3,"total_tokens":19,"prompt_cache_hit_tokens":4,` +
				`"completion_tokens_details":{"reasoning_tokens":6}}}`,
		}},
		"an answer in one piece": {
			" say:whole" + noUsage, []string{`{"choices":[{"message":{"content":"whole"},"finish_reason":"stop"}]}`},
		},
		"the output limit inside a call": {
			" !max_output_tokens", []string{fragment(`"id":"a","function":{"name":"f","arguments":"{"}`), finish("length"), "[DONE]"},
		},
		"a call with no name":         {" !broken_stream", []string{fragment(`"id":"a","function":{"arguments":"{}"}`), "[DONE]"}},
		"no finish and no terminator": {" say:a !broken_stream", []string{delta(`"content":"a"`)}},
		"an unknown finish reason":    {" say:a !unavailable", []string{delta(`"content":"a"`), finish("something_new"), "[DONE]"}},
		"the older form of a call":    {` call( f {})` + noUsage, []string{delta(`"function_call":{"name":"f","arguments":"{}"}`), "[DONE]"}},
		"a filter by another name":    {" !content_filter", []string{finish("sensitive")}},
	} {
		t.Run(name, func(t *testing.T) { checkTranscript(t, provider.Chat, c.chunks, c.want) })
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
	for name, c := range map[string]struct {
		protocol provider.Protocol
		want     string
		chunks   []string
	}{
		"usage in two reports": {provider.Anthropic, " call( f {}) end{15 4 1 7 0}", []string{
			`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":4,"cache_creation_input_tokens":1,` +
				`"output_tokens":1}}}`,
			`{"type":"ping"}`, "null", start(`{"type":"tool_use","id":"","name":"f","input":{}}`), stop,
			`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":7}}`,
		}},
		"a search and a pause": {
			provider.Anthropic, ` search:q keep{"type":"server_tool_use","id":"s","input":{"query":"q"}}` + noUsage + " paused",
			[]string{
				start(`{"type":"server_tool_use","id":"s","input":{}}`), `{"type":"content_block_delta","index":0,` +
					`"delta":{"partial_json":"{\"query\":\"q\"}"}}`, stop, stopped("pause_turn"),
			},
		},
		"a call never closed": {
			provider.Anthropic, " !broken_stream", []string{start(`{"type":"tool_use","id":"a","name":"f"}`), `{"type":"message_stop"}`},
		},
		"a refusal":       {provider.Anthropic, " !content_filter", []string{stopped("refusal")}},
		"a failed schema": {provider.Anthropic, " !unavailable", []string{stopped("schema_enforcement_failed")}},
		"a full window":   {provider.Anthropic, " !context_overflow", []string{stopped("model_context_window_exceeded")}},
		"a signature on the first call": {
			provider.Google, ` call( f {}) call( g {}) keep{"calls":["sig",""],"tools":["f","g"]} end{9 2 0 7 4}`,
			[]string{
				`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","args":{}},"thoughtSignature":"sig"}]}}]}`,
				`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"g","args":{}}}]},"finishReason":"STOP"}]}`,
				`{"usageMetadata":{"promptTokenCount":9,"cachedContentTokenCount":2,"candidatesTokenCount":3,"thoughtsTokenCount":4}}`,
			},
		},
		"a blocked prompt":   {provider.Google, " !content_filter", []string{`{"promptFeedback":{"blockReason":"OTHER"}}`}},
		"one request's cap":  {provider.Google, " !max_output_tokens", []string{`{"candidates":[{"finishReason":"CONTINUATION"}]}`}},
		"an escalation":      {provider.Google, " !content_filter", []string{`{"candidates":[{"finishReason":"ESCALATION"}]}`}},
		"a refused language": {provider.Google, " !content_filter", []string{`{"candidates":[{"finishReason":"LANGUAGE"}]}`}},
		"a malformed call":   {provider.Google, " !unavailable", []string{`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`}},
		"an error in a list": {provider.Google, " !rate_limited", []string{`[{"error":{"code":429,"message":"slow"}}]`}},
		"items only in the summary": {
			provider.Responses, ` think:t keep{"type":"reasoning","content":[{"text":"t"}],"summary":[]} say:a` + noUsage,
			[]string{
				`{"type":"response.completed","response":{"output":[{"type":"reasoning","id":"rs_1","status":"completed",` +
					`"content":[{"text":"t"}]},{"type":"message","content":[{"text":"a"}]}]}}`,
			},
		},
		"one response, incomplete": {provider.Responses, " !max_output_tokens", []string{`{"status":"incomplete","output":[]}`}},
		"an overflow as a failure": {provider.Responses, " !context_overflow", []string{`{"type":"response.failed",` +
			`"response":{"error":{"code":"context_length_exceeded","message":"long"}}}`}},
	} {
		t.Run(name, func(t *testing.T) { checkTranscript(t, c.protocol, c.chunks, c.want) })
	}
}
