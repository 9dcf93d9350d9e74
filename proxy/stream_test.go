package proxy

import (
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"opencodex/proxy/provider"
)

func TestAnErrorInAnyShapeFailsTheAnswer(t *testing.T) {
	for protocol := range endings {
		for name, event := range map[string]string{
			"a named event":    "event: error\n" + frames(`{"message":"It broke","code":500}`),
			"named, in words":  "event: error\n" + frames(`It broke`),
			"an error field":   `error: {"message":"It broke"}` + "\n\n",
			"a string":         frames(`{"error":"It broke"}`),
			"an error object":  frames(`{"object":"error","message":"It broke"}`),
			"a status":         frames(`{"statusCode":503,"message":"It broke"}`),
			"no success":       frames(`{"success":false,"msg":"It broke"}`),
			"a list":           frames(`{"errors":[{"message":"It broke"}]}`),
			"MiniMax's":        frames(`{"choices":null,"base_resp":{"status_code":1013,"status_msg":"It broke"}}`),
			"words alone":      frames(`{"detail":"It broke"}`),
			"JSON in no event": `{"error":{"message":"It broke"}}` + "\n\n",
		} {
			t.Run(string(protocol)+"/"+name, func(t *testing.T) {
				got := ask(t, protocol, nil, body(saying(protocol, "Half of")+event+frames("[DONE]")))
				if got.told != "failed server_error" || !strings.Contains(got.last, "It broke") {
					t.Errorf("%+v", got)
				}
			})
		}
	}
}

func TestHalfACallIsNeverCompleted(t *testing.T) {
	const added = `{"type":"response.output_item.added","item":{"type":"function_call","name":"exec_command"}}`
	for name, c := range map[string]struct {
		protocol provider.Protocol
		stream   string
	}{
		"cut in a string":      {provider.Chat, frames(chatCall("exec_command", `{"cmd":"ls /tm`), "[DONE]")},
		"cut after a bracket":  {provider.Chat, frames(chatCall("exec_command", `{"cmd":"echo {}`), "[DONE]")},
		"cut after the name":   {provider.Chat, frames(chatCall("exec_command", ``), "[DONE]")},
		"cut and called whole": {provider.Chat, frames(chatCall("apply_patch", `{"input":"*** Beg`)) + endings[provider.Chat]},
		"a block closed early": {
			provider.Anthropic,
			messagesBlock(`{"type":"tool_use","name":"exec_command"}`, `{"partial_json":"{\"cmd\":"}`) + endings[provider.Anthropic],
		},
		"an item never done": {provider.Responses, frames(added) + endings[provider.Responses]},
	} {
		t.Run(name, func(t *testing.T) {
			got := ask(t, c.protocol, nil, body(c.stream), body(saying(c.protocol, "Again.")+endings[c.protocol]))
			if got.told != "final_answer: Again." {
				t.Errorf("with nothing shown yet: %+v", got)
			}
			if got := ask(t, c.protocol, nil, body(saying(c.protocol, "I will.")+c.stream)); got.told != "failed server_error" {
				t.Errorf("after some text: %+v", got)
			}
		})
	}
}

// dripping sends the event again and again, as often as times says or until the proxy leaves.
func dripping(first, event string, times int, last string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, first)
		ticker := time.NewTicker(10 * time.Millisecond)
		defer ticker.Stop()
		for i := 0; i != times && r.Context().Err() == nil; i++ {
			_, _ = io.WriteString(w, event)
			w.(http.Flusher).Flush()
			<-ticker.C
		}
		_, _ = io.WriteString(w, last)
	}
}

func TestTheStallTimeoutCountsTimeWithNoOutput(t *testing.T) {
	const forEver = -1
	impatient := func(s *Snapshot) { s.Upstream.StallTimeout = time.Second }
	for name, c := range map[string]struct {
		protocol provider.Protocol
		handler  http.HandlerFunc
		want     string
	}{
		"comments":     {provider.Chat, dripping("", ": keep-alive\n\n", forEver, ""), "failed"},
		"empty deltas": {provider.Chat, dripping(saying(provider.Chat, "So"), frames(chatDelta("content", "")), forEver, ""), "failed"},
		"pings":        {provider.Anthropic, dripping("", frames(`{"type":"ping"}`), forEver, ""), "failed"},
		"in progress":  {provider.Responses, dripping("", frames(`{"type":"response.in_progress"}`), forEver, ""), "failed"},
		"a long call": {
			provider.Chat,
			dripping(frames(chatCall("exec_command", `{"cmd":"`)), frames(chatCall("", "a")), 150, frames(chatCall("", `"}`), "[DONE]")),
			`exec_command {"cmd":"aaa`,
		},
		"comments after the end": {
			provider.Chat, dripping(frames(chatDelta("content", "Yes."), chatStop), ":\n\n", forEver, ""), "final_answer: Yes.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := ask(t, c.protocol, impatient, c.handler); !strings.HasPrefix(got.told, c.want) {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestAWholeAnswerIsPaidForOnce(t *testing.T) {
	yes := chatDelta("content", "Yes.")
	gzipped := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			w.Header().Set("Content-Type", "text/event-stream")
			packer := gzip.NewWriter(w)
			_, _ = io.WriteString(packer, text)
			_ = packer.Close()
		}
	}
	dropped := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "99999")
			_, _ = io.WriteString(w, text)
		}
	}
	const wholeResponse = `{"object":"response","status":"completed","error":null,"output":[{"type":"message","content":[{"text":"Yes."}]}]}`
	for name, c := range map[string]struct {
		protocol provider.Protocol
		handler  http.HandlerFunc
	}{
		"a stream in gzip":  {provider.Chat, gzipped(frames(yes, "[DONE]"))},
		"an object in gzip": {provider.Responses, gzipped(wholeResponse)},
		"one message": {
			provider.Anthropic, body("{\n  \"type\": \"message\",\n  \"content\": [{\"type\":\"text\",\"text\":\"Yes.\"}]\n}\n"),
		},
		"one completion": {provider.Chat, body("\n\n" + `{"object":"chat.completion","choices":[{"message":{"content":"Yes."}}]}`)},
		"one list of chunks": {provider.Google, body(`[{"candidates":[{"content":{"parts":[{"text":"Yes."}]}}]},` + "\n" +
			`{"candidates":[{"finishReason":"STOP"}]}]`)},
		"unknown fields":     {provider.Chat, body("x-trace: 7\ndata: " + yes + "\nstatus:200\n\nping\n\n" + frames("[DONE]"))},
		"no blank lines":     {provider.Chat, body("data: " + yes + "\ndata: " + chatStop + "\ndata: [DONE]\n")},
		"pings in words":     {provider.Chat, body(frames(yes, "keep-alive") + "event: ping\n" + frames("Mon 10:00", "[DONE]"))},
		"harmless notes":     {provider.Chat, body(frames(`{"message":"queued","error":{}}`, yes, `{"type":"ping","message":"hi"}`, "[DONE]"))},
		"Chat's terminator":  {provider.Google, body(saying(provider.Google, "Yes.") + endings[provider.Google] + frames("[DONE]"))},
		"a drop at the end":  {provider.Chat, dropped(frames(yes, chatStop))},
		"half of the counts": {provider.Chat, body(frames(yes, chatStop) + `data: {"usage":{"prom`)},
		"no message_stop": {
			provider.Anthropic, dropped(saying(provider.Anthropic, "Yes.") + frames(`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`)),
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := ask(t, c.protocol, nil, c.handler); got.told != "final_answer: Yes." || got.requests != 1 {
				t.Errorf("%+v", got)
			}
		})
	}
}

func TestOddCounts(t *testing.T) {
	for usage, want := range map[string]string{
		`{"prompt_tokens":100.0,"completion_tokens":2e1}`:                   `"total_tokens":120`,
		`{"prompt_tokens":"100","completion_tokens":-5}`:                    `"total_tokens":100`,
		`{"prompt_tokens":100,"completion_tokens":9223372036854775807}`:     `"total_tokens":100`,
		`{"prompt_tokens":100,"cached_tokens":900}`:                         `"cached_tokens":100,`,
		`{"prompt_tokens":100,"total_tokens":1,"prompt_tokens_details":[]}`: `"total_tokens":100`,
	} {
		got := ask(t, provider.Chat, nil, body(frames(chatDelta("content", "Yes."), chatStop, `{"usage":`+usage+`}`, "[DONE]")))
		if got.requests != 1 || !strings.Contains(got.last, want) {
			t.Errorf("%s: %+v", usage, got)
		}
	}
}
