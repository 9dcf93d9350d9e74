package proxy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
)

// stoppable is a sink that hands a test the means to stop a child.
type stoppable struct {
	recordLog
	interrupts chan func(error)
}

func (s stoppable) Begin(r *record.Record) error {
	if r.Interrupt != nil {
		s.interrupts <- r.Interrupt
	}
	return nil
}

// Codex runs a call as soon as it arrives, however the stream then ends.
func TestAnAgentStoppedDuringASearchRunsNoFurtherCall(t *testing.T) {
	sink := stoppable{make(recordLog, 10), make(chan func(error), 1)}
	stopsTheAgent := func(r *fake.Request) fake.Reply {
		(<-sink.interrupts)(record.Stopped("stopped by the user"))
		return silent(r)
	}
	b := claudeLends(t, searchesOnce(fake.Chat, searchFor("q"), fake.Call{Tool: "shell"}), stopsTheAgent)
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/responses", strings.NewReader(b.request(cachedSearch, hello)))
	request.Header.Set("X-Openai-Subagent", "collab_spawn")
	answer := httptest.NewRecorder()
	New(b.proxy.snapshot, sink).ServeHTTP(answer, request)
	if stream := answer.Body.String(); !strings.Contains(stream, "stopped by the user") || holds(`"shell"`, "ocxr2:search")(stream) {
		t.Error(stream[strings.LastIndex(stream, "data:"):])
	}
}

func TestOneBadImageBlindsNoOtherThread(t *testing.T) {
	const bad = `{"role":"user","content":[{"type":"input_image","image_url":"https://images.example/bad.png"}]}`
	p := newPicky(t, fake.Chat)
	p.refuse(http.StatusBadRequest, errorOf("图片解析失败"), holds("bad.png"))
	p.ask("", withImage)
	if answer, _ := p.ask("", bad); !strings.Contains(answer, completed) {
		t.Fatal(answer)
	}
	if _, sent := p.ask("", withImage); !hasImage(sent[0]) {
		t.Errorf("learned %v", p.lessons())
	}
}

func TestOneFullWindowShortensNoOtherThreadsAnswers(t *testing.T) {
	p := newPicky(t, fake.Anthropic)
	tight := func(body string) bool {
		return strings.Contains(body, "xxx") && !strings.Contains(body, `"max_tokens":8192`)
	}
	p.refuse(http.StatusBadRequest, errorOf("The prompt plus max_tokens is over the context length of 131072"), tight)
	if answer, sent := p.ask(plainTool, longHistory()); !strings.Contains(answer, completed) || len(sent) != 2 {
		t.Fatal(len(sent), answer)
	}
	if lessons := p.lessons(); len(lessons) > 0 {
		t.Errorf("learned %v", lessons)
	}
}

func TestAnErrandDoesNotHideThatItsThreadOverflows(t *testing.T) {
	full := fake.Reply{Status: http.StatusBadRequest, Message: "prompt is too long"}
	worker := textOnly
	worker.Script = func(*fake.Request) fake.Reply { return full }
	b := claudeLends(t, worker, fake.Say("words"))
	var answer string
	for _, turn := range []string{"a", "b"} {
		body := strings.NewReader(b.request("", withImages(turn)))
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/responses", body)
		request.Header.Set("X-Codex-Turn-Metadata", fmt.Sprintf(`{"thread_id":"t","turn_id":%q}`, turn))
		recorder := httptest.NewRecorder()
		b.proxy.ServeHTTP(recorder, request)
		answer = recorder.Body.String()
	}
	if len(b.lender.Requests()) != 2 || !strings.Contains(answer, `"end_turn":false`) {
		t.Errorf("%d descriptions, and Codex is not made to compact: %s", len(b.lender.Requests()), answer)
	}
}

func TestErrorsInEnvelopesFailTheAnswer(t *testing.T) {
	for _, event := range []string{
		`{"type":"timeout","message":"It broke"}`,
		`{"header":{"code":10013,"message":"It broke"}}`,
		`{"Response":{"Error":{"Code":"InternalError","Message":"It broke"}}}`,
		`{"fault":{"faultstring":"It broke","detail":{"errorcode":"gateway.timeout"}}}`,
		`{"data":{"error":"It broke"}}`,
		`{"choices":[{"delta":{}}],"base_resp":{"status_code":1013,"status_msg":"It broke"}}`,
		`{"choices":[{"delta":{"content":""}}],"error_code":336100,"error_msg":"It broke"}`,
	} {
		got := ask(t, provider.Chat, nil, body(saying(provider.Chat, "Half of")+frames(event, "[DONE]")))
		if got.told != "failed server_error" {
			t.Errorf("%s: %q", event, got.told)
		}
	}
	for _, event := range []string{
		`{"choices":[],"usage":{"prompt_tokens":3}}`, `{"code":0,"message":"Success","choices":[{"delta":{}}]}`, `{"type":"ping"}`,
		`{"choices":[{"delta":{}}],"base_resp":{"status_code":0,"status_msg":""}}`,
	} {
		if got := ask(t, provider.Chat, nil, body(saying(provider.Chat, "All.")+frames(event, "[DONE]"))); got.told != "final_answer: All." {
			t.Errorf("%s: %q", event, got.told)
		}
	}
}

func TestAnUnfinishedResponseIsNeverCompleted(t *testing.T) {
	const half = `"output":[{"type":"message","content":[{"text":"Half of"}]}]`
	for _, stream := range []string{
		`{"object":"response","status":"in_progress",` + half + `}`,
		frames(`{"type":"response.completed","response":{"incomplete_details":{"reason":"max_output_tokens"},` + half + `}}`),
		frames(`{"type":"response.completed","response":{"error":{"message":"It broke"},` + half + `}}`),
	} {
		if got := ask(t, provider.Responses, nil, body(stream)); strings.Contains(got.last, completed) {
			t.Errorf("%s: %q", stream, got.told)
		}
	}
}

func TestATokenInAHeaderIsHiddenWithoutItsScheme(t *testing.T) {
	p := newPicky(t, fake.Chat)
	config := p.snapshot.Providers[0].Config
	config.Headers = map[string]string{"Helicone-Auth": "Bearer made-up-token"}
	p.snapshot.Providers[0] = provider.New("p", config, nil, p.snapshot.Providers[0].Key)
	p.refuse(http.StatusUnauthorized, errorOf("made-up-token has expired"), holds("hello"))
	if answer, _ := p.ask("", hello); !strings.Contains(answer, "[hidden] has expired") {
		t.Error(answer)
	}
}

func TestHiddenToolsComeIntoViewOverASocket(t *testing.T) {
	const (
		create = `"type":"response.create","tools":[{"type":"tool_search","description":"- Multi-agent tools: these",` +
			`"parameters":{"type":"object","properties":{"limit":{"type":"number"}}}}],`
		found = `{"type":"tool_search_output","call_id":%s,"tools":[{"type":"namespace","name":"multi_agent_v1",` +
			`"tools":[{"type":"function","name":"spawn_agent"}]}]}`
	)
	b := newBench(t, fake.Config{Protocol: fake.Chat}, nil)
	conn, resp, err := websocket.DefaultDialer.Dial("ws"+b.url[len("http"):], nil)
	if err != nil || conn.SetReadDeadline(time.Now().Add(time.Minute)) != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	defer conn.Close()
	first := talk(t, conn, b.request(create, hello), completed).Get("response").Object()
	callID := first.Get("output").Elements()[0].Object().Get("call_id")
	talk(t, conn, b.request(create+`"previous_response_id":`+string(first.Get("id"))+",", fmt.Sprintf(found, callID)), completed)
	sent := b.upstream.Requests()
	if len(sent) != 1 || len(sent[0].Items) != 1 || !strings.Contains(string(sent[0].Body), "spawn_agent") {
		t.Errorf("%d requests; the first: %s", len(sent), sent[0].Body)
	}
}
