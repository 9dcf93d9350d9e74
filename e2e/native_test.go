package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// tap stands between Codex and the service, and keeps what Codex posts.
type tap struct {
	mu      sync.Mutex
	headers []http.Header
	bodies  [][]byte
}

func startTap(t *testing.T, w *rig.World) (*tap, string) {
	t.Helper()
	seen := &tap{}
	service := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: strings.TrimPrefix(w.URL, "http://")})
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if in.Method == http.MethodPost {
			body, err := io.ReadAll(in.Body)
			in.Body = io.NopCloser(bytes.NewReader(body))
			if in.Header.Get("Content-Encoding") == "zstd" {
				body, err = zstd.DecodeTo(nil, body)
			}
			if err != nil {
				t.Error(err)
			}
			seen.mu.Lock()
			seen.headers = append(seen.headers, in.Header.Clone())
			seen.bodies = append(seen.bodies, body)
			seen.mu.Unlock()
		}
		in.Host = strings.TrimPrefix(w.URL, "http://")
		service.ServeHTTP(out, in)
	}))
	t.Cleanup(server.Close)
	return seen, server.URL
}

func TestNativeRequestsArriveUnchanged(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for login, model := range map[rig.Login]string{rig.ChatGPT: liteNative, rig.APIKey: plainNative} {
			parallel(t, func(t *testing.T) {
				script := fake.Sequence(calls(shell("echo hi")), fake.Reply{Text: "done"})
				w := rig.New(t, rig.Options{Login: login, Codex: version, Native: fake.Config{Script: script}})
				w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
				w.Set("websockets", false)
				w.Start()
				sent, address := startTap(t, w)
				w.Exec("-c", "openai_base_url="+strconv.Quote(address+"/v1"), "-m", model, "work")

				sent.mu.Lock()
				defer sent.mu.Unlock()
				arrived := w.Native.Requests()
				if len(arrived) != 2 || len(sent.bodies) != 2 {
					t.Fatalf("Codex sent %d requests and %d arrived, want 2", len(sent.bodies), len(arrived))
				}
				for i, r := range arrived {
					if !bytes.Equal(r.Body, sent.bodies[i]) {
						t.Errorf("request %d changed on its way: %s", i, r.Outline())
					}
					for name, values := range sent.headers[i] {
						// How the bytes are packed is each hop's own business.
						if !slices.Contains([]string{"Content-Length", "Content-Encoding", "Accept-Encoding"}, name) &&
							!slices.Equal(r.Header[name], values) {
							t.Errorf("%s arrived as %q, want %q", name, r.Header[name], values)
						}
					}
				}
			}, version, login)
		}
	}
}

func TestNativeRoutePassesWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{})
	w.Start()
	const body = `{ "model":"gpt-5.5", "stream":true,"store":false,"future":{"n":1.50e3,"s":"\u00e9\/"},` + "\n" +
		`"input":[{"type":"future_item","x":[]},{"role":"user","content":"hi"}]}`
	if answer := w.Respond(body); !answer.Completed() || answer.Text() != "ok" {
		t.Fatal(answer.Response)
	}
	if arrived := lastRequest(t, w.Native).Body; string(arrived) != body {
		t.Errorf("the body arrived as %s", arrived)
	}
	search := w.Request(http.MethodPost, "/v1/alpha/search?a=b", `{"q":1}`)
	search.Header = w.Credentials()
	if answer := w.Send(search); answer.Body != `{"output":"search results"}` {
		t.Errorf("the search was answered with %s", answer)
	}
}

func TestNativeTurnsUseAWebSocketUnlessItIsRefused(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, refusal := range []int{0, http.StatusUpgradeRequired, http.StatusNotFound} {
			parallel(t, func(t *testing.T) {
				script := fake.Sequence(calls(shell("echo $((6*7))00")), fake.Reply{Text: "done"})
				w := rig.New(t, rig.Options{Codex: version, Native: fake.Config{RefuseUpgrade: refusal, Script: script}})
				w.Start()
				if turn := w.Exec("-m", plainNative, "work"); turn.Answer != "done" {
					t.Fatal(turn)
				}
				last := lastRequest(t, w.Native)
				wantTexts(t, last, "work", "I need a tool.", "4200")
				if incremental := bytes.Contains(last.Body, []byte(`"previous_response_id"`)); last.WebSocket != (refusal == 0) ||
					incremental != last.WebSocket {
					t.Errorf("over a WebSocket: %t; incremental: %t", last.WebSocket, incremental)
				}
			}, version, refusal)
		}
	}
}

func TestDefaultModelStaysWhatItWas(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, login := range []rig.Login{rig.ChatGPT, rig.APIKey} {
			parallel(t, func(t *testing.T) {
				w := rig.New(t, rig.Options{Login: login, Codex: version})
				current := func() string {
					w.Exec("hello")
					r := lastRequest(t, w.Native)
					return fmt.Sprintf("%s at %s, as request %d", r.Model, r.Effort, len(w.Native.Requests()))
				}
				before := strings.TrimSuffix(current(), "1")
				routed := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
				w.Start()
				if got := current(); got != before+"2" {
					t.Errorf("with the service on Codex runs %s, want %s2", got, before)
				}
				w.API(http.MethodPut, "/api/injection-model", `{"model":`+quoted(routed.Slug())+`}`, nil)
				if got := current(); got != before+"3" {
					t.Errorf("with a preferred sub-agent Codex runs %s, want %s3", got, before)
				}
			}, version, login)
		}
	}
}

func TestUserWithNoAccountGetsARoutedDefault(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Login: rig.NoAccount, Codex: version})
			w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: fake.Say("routed")})
			w.Start()
			if turn := w.Exec("hello"); turn.Answer != "routed" {
				t.Error(turn)
			}
		}, version)
	}
}
