package proxy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
)

// newLocalServer is one that, like Ollama, tells a model's window only once a request has loaded it.
func newLocalServer(t *testing.T, preset, listPath, list string) *picky {
	p := newPicky(t, fake.Chat)
	p.refuse(0, "")
	var loaded atomic.Bool
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		loaded.Store(true)
		p.serve(w, r)
	})
	routes.HandleFunc("GET "+listPath, func(w http.ResponseWriter, _ *http.Request) {
		if loaded.Load() {
			_, _ = fmt.Fprint(w, list)
		}
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	local := provider.New(preset, provider.Config{BaseURL: server.URL + "/v1"}, nil, func() (string, error) { return "", nil })
	local.Name = "p"
	p.snapshot.Providers = []*provider.Provider{local}
	return p
}

func TestAPromptThatALocalServerCutsIsNotAnswered(t *testing.T) {
	const advice = "OLLAMA_CONTEXT_LENGTH"
	for _, c := range []struct{ preset, path, list, want string }{
		{"ollama", "/api/ps", `{"models":[{"name":"m:latest","context_length":4096}]}`, advice},
		{"ollama", "/api/ps", `{"models":[{"name":"m","context_length":16384}]}`, "context_length_exceeded"},
		{"ollama", "/api/ps", `{"models":[{"name":"other","context_length":4096},{"name":"m","context_length":65536}]}`, completed},
		{"ollama", "/elsewhere", `{}`, completed},
		{"lm-studio", "/api/v0/models", `{"data":[{"id":"m","max_context_length":131072,"loaded_context_length":8192}]}`, advice},
	} {
		p := newLocalServer(t, c.preset, c.path, c.list)
		answer, sent := p.ask("", longHistory())
		if !strings.Contains(answer, c.want) || len(sent) != 1 || c.want != completed && strings.Contains(answer, `"done"`) {
			t.Errorf("%s: after %d requests, %s", c.list, len(sent), answer)
		}
		if answer, _ := p.ask("", hello); !strings.Contains(answer, completed) || p.lessons() != nil {
			t.Errorf("%s: a prompt that fits got %s", c.list, answer)
		}
	}
}

func TestACutThatOnlyTheServersCountShowsRunsNoCall(t *testing.T) {
	p := newLocalServer(t, "ollama", "/api/ps", `{"models":[{"name":"m","context_length":4096}]}`)
	for count, want := range map[int]string{4096: "OLLAMA_CONTEXT_LENGTH", 4000: completed} {
		p.refuse(http.StatusOK, fmt.Sprintf(`{"usage":{"prompt_tokens":%d,"completion_tokens":5},"choices":[{"finish_reason":"tool_calls",`+
			`"delta":{"tool_calls":[{"id":"c","function":{"name":"f","arguments":"{}"}}]}}]}`, count), longerThan(0))
		answer, _ := p.ask(toolWith(`{}`), hello)
		if !strings.Contains(answer, want) || strings.Contains(answer, "function_call") != (want == completed) {
			t.Errorf("%d tokens: %s", count, answer)
		}
	}
}
