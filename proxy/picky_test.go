package proxy

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"opencodex/internal/fake"
	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
	"opencodex/proxy/route"
	"opencodex/proxy/upstream"
)

// picky is a provider that refuses by a rule of the test's own, and otherwise gives a short answer.
type picky struct {
	protocol fake.Protocol
	proxy    *Proxy
	snapshot *Snapshot

	mu sync.Mutex // guards the rest
	// refuses returns the status and body of a refusal, or 0.
	refuses func(body string) (int, string)
	bodies  []string
}

func newPicky(t *testing.T, protocol fake.Protocol) *picky {
	p := &picky{protocol: protocol}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(server.Close)
	network, err := upstream.NewNetwork("", "")
	if err != nil {
		t.Fatal(err)
	}
	config := provider.Config{Adapter: provider.Protocol(protocol), BaseURL: server.URL}
	p.snapshot = &Snapshot{
		Settings: route.Settings{
			Catalog:        catalog.Build(catalog.Input{}),
			Providers:      []*provider.Provider{provider.New("p", config, nil, func() (string, error) { return "", nil })},
			NativeDisabled: true,
		},
		Upstream: upstream.Client{Network: network, HeaderTimeout: time.Minute, StallTimeout: time.Minute},
	}
	p.restart()
	return p
}

func (p *picky) restart() {
	p.proxy = New(func() *Snapshot { return p.snapshot }, make(recordLog, 100))
	p.proxy.firstBackoff = time.Millisecond
}

var shortAnswers = map[fake.Protocol][]string{
	fake.Chat: {`{"choices":[{"delta":{"content":"done"},"finish_reason":"stop"}]}`, "[DONE]"},
	fake.Anthropic: {
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"done"}}`, `{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`,
	},
	fake.Responses: {`{"type":"response.output_text.delta","delta":"done"}`, `{"type":"response.completed","response":{}}`},
	fake.Gemini:    {`{"candidates":[{"content":{"parts":[{"text":"done"}]},"finishReason":"STOP"}]}`},
}

func (p *picky) serve(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bodies = append(p.bodies, string(body))
	status, refusal := p.refuses(string(body))
	if status > http.StatusOK {
		http.Error(w, refusal, status)
		return
	}
	events := shortAnswers[p.protocol]
	if status == http.StatusOK {
		events = []string{refusal}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

// refuse has the provider give one refusal to each request that any of the tests objects to.
func (p *picky) refuse(status int, refusal string, objections ...func(body string) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refuses = func(body string) (int, string) {
		if slices.ContainsFunc(objections, func(objects func(string) bool) bool { return objects(body) }) {
			return status, refusal
		}
		return 0, ""
	}
}

// ask returns the proxy's answer, and the requests that it made for it.
func (p *picky) ask(fields string, input ...string) (answer string, sent []string) {
	body := fmt.Sprintf(`{%s"model":"p/m","stream":true,"input":[%s]}`, fields, strings.Join(input, ","))
	server := httptest.NewServer(p.proxy)
	defer server.Close()
	response, err := http.Post(server.URL+"/v1/responses", "application/json", strings.NewReader(body)) //nolint:noctx // loopback
	if err != nil {
		return err.Error(), nil
	}
	defer response.Body.Close()
	stream, _ := io.ReadAll(response.Body)
	p.mu.Lock()
	defer p.mu.Unlock()
	sent = p.bodies
	p.bodies = nil
	return string(stream), sent
}

func (p *picky) lessons() (ids []string) {
	for _, lesson := range p.proxy.Lessons().Of(p.snapshot.Providers[0]) {
		ids = append(ids, lesson.Remedy)
	}
	return ids
}

func (p *picky) refuseInRandomWords(t *rapid.T, objects ...func(body string) bool) {
	letters := rapid.RuneFrom([]rune{' '}, unicode.Latin, unicode.Cyrillic, unicode.Han, unicode.Arabic, unicode.Hangul, unicode.Devanagari)
	words := rapid.StringOfN(letters, 0, 40, -1).Draw(t, "words")
	refusal := rapid.SampledFrom([]string{words, errorOf(words), `{"detail":"` + words + `"}`, "<p>" + words + "</p>"}).Draw(t, "shape")
	p.refuse(rapid.SampledFrom([]int{400, 415, 422}).Draw(t, "status"), refusal, objects...)
}
