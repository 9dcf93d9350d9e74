package proxy

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"opencodex/internal/fake"
	"opencodex/proxy/llm"
	"opencodex/proxy/protocol"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/record"
	"opencodex/proxy/sse"
	"opencodex/proxy/upstream"
)

func (recordLog) Begin(*record.Record) error { return nil }

func (recordLog) ModelOf(string) string { return "" }

const (
	hello     = `{"role":"user","content":"hello"}`
	completed = `"type":"response.completed"`
)

func TestCompressedBodies(t *testing.T) {
	b := newBench(t, fake.Config{Protocol: fake.Chat}, nil)
	plain := []byte(b.request("", hello))
	var gzipped bytes.Buffer
	w := gzip.NewWriter(&gzipped)
	if _, err := w.Write(plain); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for encoding, body := range map[string][]byte{"gzip": gzipped.Bytes(), "zstd": zstd.EncodeTo(nil, plain)} {
		if answer := b.post(body, encoding); !strings.Contains(answer, completed) {
			t.Errorf("%s: %s", encoding, answer)
		}
	}
	if answer := b.post(plain, "br"); !strings.Contains(answer, "zstd, gzip or deflate") || len(b.upstream.Requests()) != 2 {
		t.Error(answer)
	}
}

func TestSilenceGetsRealEvents(t *testing.T) {
	heard := make(chan struct{})
	b := newBench(t, fake.Config{Protocol: fake.Anthropic, Script: func(*fake.Request) fake.Reply {
		<-heard
		return fake.Reply{Text: "at last"}
	}}, nil)
	stream := b.open([]byte(b.request("", hello)), "")
	defer stream.Close()
	var seen string
	for events := sse.NewReader(stream); !strings.Contains(seen, completed); {
		event, err := events.Next()
		if err != nil {
			t.Fatalf("%v after %s", err, seen)
		}
		seen += string(event.Data)
		if bytes.Contains(event.Data, []byte("response.in_progress")) && strings.Count(seen, "response.in_progress") == 2 {
			close(heard)
		}
	}
	if strings.Count(seen, "response.created") != 1 || !strings.Contains(seen, "at last") {
		t.Error(seen)
	}
}

func TestCompactionOfAHistoryThatNoLongerFits(t *testing.T) {
	b := newBench(t, fake.Config{Protocol: fake.Chat}, nil)
	b.upstream.SetScript(func(r *fake.Request) fake.Reply { return fake.Reply{Text: "the notes", Overflow: len(r.Body) > 30_000} })
	input := hello
	for i := range 20 {
		input += fmt.Sprintf(`,{"type":"function_call","call_id":"c%d","name":"f","arguments":"{}"}`, i)
		input += fmt.Sprintf(`,{"type":"function_call_output","call_id":"c%d","output":%q}`, i, strings.Repeat("x", 5000))
	}
	answer := b.post([]byte(b.request("", input+`,{"type":"compaction_trigger"}`)), "")
	if !strings.Contains(answer, "ocx1:"+base64.StdEncoding.EncodeToString([]byte("the notes"))) || !strings.Contains(answer, completed) {
		t.Error(answer)
	}
	b.upstream.SetScript(fake.Sequence(fake.Reply{Text: "half of the no", Stop: fake.OutOfTokens}))
	if answer := b.post([]byte(b.request("", hello+`,{"type":"compaction_trigger"}`)), ""); strings.Contains(answer, "ocx1:") ||
		strings.Contains(answer, completed) {
		t.Errorf("a cut summary would replace the thread: %s", answer)
	}
}

func TestCiphertextReachesNoProviderAnswerOrRecord(t *testing.T) {
	b := newBench(t, fake.Config{Protocol: fake.Chat}, nil)
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.SliceOfN(rapid.Byte(), 72, 72).Draw(t, "secret")
		blocks := make([]byte, 16*rapid.IntRange(0, 3).Draw(t, "blocks"))
		token := base64.URLEncoding.EncodeToString(slices.Concat([]byte{0x80}, secret, blocks))
		around := rapid.SampledFrom([]string{"", " ", `\n`, "see: ", "値"})
		item := rapid.Custom(func(t *rapid.T) string {
			text := around.Draw(t, "before") + token + strings.TrimPrefix(around.Draw(t, "after"), "see")
			return rapid.SampledFrom([]string{
				hello,
				`{"type":"agent_message","content":[{"type":"encrypted_content","encrypted_content":"` + text + `"}]}`,
				`{"type":"agent_message","content":[{"type":"input_text","text":"` + text + `"}]}`,
				`{"type":"function_call","call_id":"c","name":"spawn_agent","arguments":"{\"message\":\"` + token + `\"}"}`,
				`{"type":"reasoning","summary":[],"encrypted_content":"` + token + `"}`,
				`{"type":"compaction","encrypted_content":"` + token + `"}`,
			}).Draw(t, "item")
		})
		seen := b.post([]byte(b.request("", strings.Join(rapid.SliceOfN(item, 1, 5).Draw(t, "input"), ","))), "") + fmt.Sprint(*<-b.records)
		if sent := b.upstream.Requests(); len(sent) > 0 {
			seen += string(sent[len(sent)-1].Body)
		}
		if strings.Contains(seen, token[:60]) ||
			!strings.Contains(seen, completed) && !strings.Contains(seen, "unreadable_encrypted_agent_task") {
			t.Fatal(seen)
		}
	})
}

// talk sends a frame, and returns the first frame after it that holds the words.
func talk(t *testing.T, conn *websocket.Conn, frame, words string) rawjson.Object {
	t.Helper()
	err := conn.WriteMessage(websocket.TextMessage, []byte(frame))
	for data := []byte(nil); err == nil; {
		_, data, err = conn.ReadMessage()
		if bytes.Contains(data, []byte(words)) {
			return rawjson.Value(data).Object()
		}
	}
	t.Fatalf("no frame with %s: %v", words, err)
	return nil
}

func TestSocketHoldsItsThreadAndSurvivesErrorsAndCancels(t *testing.T) {
	b := newBench(t, fake.Config{Protocol: fake.Anthropic}, nil)
	conn, resp, err := websocket.DefaultDialer.Dial("ws"+b.url[len("http"):], nil)
	if err != nil || conn.SetReadDeadline(time.Now().Add(time.Minute)) != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	defer conn.Close()
	const create = `"type":"response.create",`
	after := func(frame rawjson.Object) string {
		return create + `"previous_response_id":` + string(frame.Get("response").Object().Get("id")) + ","
	}
	warm := talk(t, conn, b.request(create+`"generate":false,`, `{"role":"developer","content":"the rules"}`), completed)
	first := talk(t, conn, b.request(after(warm), hello), completed)
	if stale := talk(t, conn, b.request(after(warm), hello), "previous_response_not_found"); stale.Get("status").Count() != 400 {
		t.Errorf("%s", stale.Value())
	}
	talk(t, conn, `{"type":`, `"status":400`)
	talk(t, conn, b.request(after(first), `{"role":"user","content":"more"}`), completed)
	if sent := b.upstream.Requests(); len(sent) != 2 || !sent[1].Has("the rules") || len(sent[1].Items) != 3 {
		t.Fatalf("%d requests; the last: %s", len(sent), sent[len(sent)-1].Outline())
	}

	b.upstream.SetScript(fake.Sequence(fake.Reply{Text: "so far so good", Fault: fake.Stall, Late: true}, fake.Reply{Text: "fresh"}))
	talk(t, conn, b.request(create, hello), "output_text.delta")
	talk(t, conn, `{"type":"response.cancel"}`, `"reason":"cancelled"`)
	<-b.upstream.Requests()[2].Done
	talk(t, conn, b.request(create, hello), "fresh")
}

func TestSocketsOffSendsCodexToHTTP(t *testing.T) {
	b := newBench(t, fake.Config{Protocol: fake.Chat}, func(s *Snapshot) { s.WebSockets = false })
	_, resp, _ := websocket.DefaultDialer.Dial("ws"+b.url[len("http"):], nil)
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusUpgradeRequired {
		t.Error(resp.Status)
	}
}

func TestHostedSearchIsTheProvidersOwnOrLeftOut(t *testing.T) {
	for _, c := range []struct{ name, model, want string }{
		{"anthropic", "claude-sonnet-5", `{"type":"web_search_20250305"`}, {"google", "gemini-3-flash", `{"googleSearch":{}}`},
		{"openai-apikey", "gpt-5.5", `{"type":"web_search"}`}, {"openrouter", "x", `"openrouter:web_search"`}, {"groq", "x", ""},
	} {
		target := provider.New(c.name, provider.Config{}, nil, nil).Target(c.model)
		for _, allowed := range []bool{true, false} {
			req := &llm.Request{Options: llm.Options{WebSearch: allowed}, Tools: []llm.Tool{{ToolName: llm.ToolName{Name: "f"}}}}
			prompt, _ := new(llm.Preparer).Prepare(req, target.Rules())
			body := strings.ReplaceAll(string(protocol.Adapter(target.Protocol).Codec.Encode(target, prompt).Body.Bytes()), " ", "")
			if searches := allowed && c.want != ""; strings.Contains(body, "earch") != searches || searches && !strings.Contains(body, c.want) {
				t.Errorf("%s, allowed %v: %s", c.name, allowed, body)
			}
		}
	}
}

func TestOutboundProxyAndExtraCA(t *testing.T) {
	outbound := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "via the proxy to "+r.Host)
	}))
	defer outbound.Close()
	private := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "direct") }))
	defer private.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("NO_PROXY", "none.invalid")
	t.Setenv("HTTP_PROXY", outbound.URL)
	for _, c := range []struct{ proxy, ca, url, want string }{
		{outbound.URL, "", "http://provider.invalid", "via the proxy to provider.invalid"}, {"", "", "http://provider.invalid", "via the proxy"},
		{outbound.URL, caFile, private.URL, "direct"}, {"", "", private.URL, "caFile"},
	} {
		network, err := upstream.NewNetwork(c.proxy, c.ca)
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		if resp, err := network.HTTP.Get(c.url); err != nil {
			got = []byte(provider.Unreachable(err).Message)
		} else {
			got, _ = io.ReadAll(resp.Body)
			_ = resp.Body.Close()
		}
		if !strings.Contains(string(got), c.want) {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
