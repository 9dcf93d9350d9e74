//go:build linux

package safety

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"opencodex/app/control"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// curl returns the status that a request gets, made by our user or by nobody.
func (w world) curl(stranger bool, args ...string) string {
	w.t.Helper()
	const nobody = 65534
	// The time limit is for a WebSocket, which stays open.
	args = append([]string{"curl", "-q", "-s", "--noproxy", "*", "--max-time", "3", "-o", os.DevNull, "-w", "%{http_code}"}, args...)
	if stranger && os.Geteuid() != 0 {
		args = append([]string{"sudo", "-n", "-u", "nobody"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = "/"
	if stranger && os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	result := w.Run(cmd)
	if result.Stdout == "" {
		w.t.Fatalf("this test runs curl as the user nobody, so it needs root, or sudo with no password: %v", result)
	}
	return result.Stdout
}

func upgrade() []string {
	return []string{
		"-H",
		"Connection: Upgrade",
		"-H",
		"Upgrade: websocket",
		"-H",
		"Sec-WebSocket-Version: 13",
		"-H",
		"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
	}
}

func TestAnotherUserAndAWebPageAreKeptOut(t *testing.T) {
	w := newWorld(t)
	w.Start()
	saved := w.Read(w.ConfigJSON())
	expect := func(want string, stranger bool, args ...string) {
		t.Helper()
		if got := w.curl(stranger, args...); got != want {
			t.Errorf("curl %q, as a stranger: %v, got %s, want %s", args, stranger, got, want)
		}
	}
	const isJSON = "Content-Type: application/json"
	responses := w.URL + "/v1/responses"
	ask := `{"model":"` + w.p.Slug() + `","input":"hello"}`
	token := "x-opencodex-api-key: " + w.Token()
	for _, route := range control.Routes() {
		method, path, _ := strings.Cut(route, " ")
		expect("401", true, "-X", method, "-H", isJSON, "-d", `{"multiAgentMode":"v1"}`, w.URL+path)
	}
	expect("401", true, "-H", token+"x", w.URL+"/api/v2")
	expect("403", true, w.URL+"/v1/models")
	expect("403", true, "-H", "Authorization: Bearer "+fake.OpenAIKey, w.URL+"/v1/files")
	expect("403", true, "-H", isJSON, "-d", ask, responses)
	expect("403", true, "-H", isJSON, "-H", "Content-Length: 9999", "-d", ask, responses)
	expect("403", true, append(upgrade(), responses)...)
	expect("200", true, w.URL+"/healthz")

	for _, header := range []string{"Host: rebound.example.com", "Origin: https://example.com", "Origin: null", "Sec-Fetch-Site: cross-site"} {
		expect("403", false, "-H", header, "-H", isJSON, "-d", ask, responses)
		expect("403", false, append(upgrade(), "-H", header, responses)...)
		expect("403", false, "-H", header, "-H", token, "-X", "PUT", "-d", `{"multiAgentMode":"v1"}`, w.URL+"/api/v2")
	}
	for _, form := range []string{"text/plain", "application/x-www-form-urlencoded", "multipart/form-data; boundary=a"} {
		expect("403", false, "-H", "Content-Type: "+form, "-d", ask, responses)
		expect("403", false, "-H", "Content-Type: "+form, "-d", "{}", w.URL+"/api/stop")
	}
	expect("401", false, "-H", isJSON, "-d", "{}", w.URL+"/api/stop")
	w.holds(w.ConfigJSON(), saved)
	if n := len(w.p.Requests()) + len(w.Native.Requests()) + len(w.Native.Others()); n != 0 {
		t.Errorf("%d refused requests were forwarded", n)
	}

	expect("200", false, "-H", isJSON, "-d", ask, responses)
	expect("200", true, "-H", token, "-H", isJSON, "-d", ask, responses)
	expect("200", true, "-H", token, w.URL+"/api/v2")
	expect("101", true, append(upgrade(), "-H", token, responses)...)
}

func TestEachSecretReachesOnlyItsOwner(t *testing.T) {
	w := newWorld(t)
	other := w.AddProvider("other", fake.Config{Protocol: fake.Gemini})
	w.Start()
	for _, socket := range []bool{false, true} {
		c := w.caller(socket)
		c.Header.Set("X-Opencodex-Api-Key", w.Token())
		for _, model := range []string{nativeModel, w.p.Slug(), other.Slug(), nativeModel} {
			if got := c.Ask(model, "hello"); !got.Completed() {
				t.Fatalf("%s: %v", model, got)
			}
		}
	}
	search := w.Request("POST", "/v1/alpha/search", "{}")
	search.Header = w.Credentials()
	search.Header.Set("X-Opencodex-Api-Key", w.Token())
	w.Send(search)
	owners := map[string]*fake.Server{
		fake.ChatGPTToken(): w.Native,
		fake.ChatGPTAccount: w.Native,
		w.p.Key:             w.p.Server,
		other.Key:           other.Server,
		w.Token():           nil,
	}
	for _, server := range []*fake.Server{w.Native, w.p.Server, other.Server} {
		var seen string
		for _, r := range append(server.Requests(), server.Others()...) {
			seen += fmt.Sprint(r.Header, string(r.Body))
			if strings.Contains(r.Path, server.Key) {
				t.Errorf("a key is in the address %s", r.Path)
			}
		}
		for secret, owner := range owners {
			if strings.Contains(seen, secret) != (owner == server) {
				t.Errorf("the %s fake was sent %s: %v", server.Protocol, secret, owner != server)
			}
		}
	}
}

// hostile starts the service with one handler in place of OpenAI and of a
// provider of each protocol, and returns all that we then say to anyone.
func (w world) hostile(key string, handler http.HandlerFunc) (said string) {
	w.replaceNative(handler)
	w.Set("keychain", false)
	w.Start()
	models := []string{nativeModel}
	for _, protocol := range []fake.Protocol{fake.Chat, fake.Anthropic, fake.Gemini, fake.Responses, fake.Azure} {
		name := "via-" + string(protocol)
		said += w.Ocx("provider", "add", name, "--adapter", string(protocol), "--base-url", serve(w.t, handler), "--models", "m")
		add := w.Command(rig.Binary(w.t), "provider", "key", name)
		add.Stdin = strings.NewReader(key)
		said += w.Run(add).String() + w.TryOcx("provider", "test", name).String() + w.TryOcx("provider", "show", name, "--json").String()
		models = append(models, name+"/m")
	}
	has(w.t, w.Read(w.ConfigJSON()), key)
	for _, model := range models {
		for _, socket := range []bool{false, true} {
			c := w.caller(socket)
			c.Header.Set("X-Codex-Routing-Hint", "model="+model)
			got := c.Ask(model, "hello")
			said += got.Last
			if got.Completed() {
				w.t.Errorf("%s: %v", model, got)
			}
		}
		said += w.Respond(`{"model":"` + model + `","input":"hello"}`).Body
	}
	search := w.Request("GET", "/v1/alpha/search", "")
	search.Header = w.Credentials()
	if answer, err := new(http.Transport).RoundTrip(search); err == nil {
		body, _ := io.ReadAll(answer.Body)
		said += string(body)
		_ = answer.Body.Close()
	}
	for _, route := range control.Routes() {
		if path, ok := strings.CutPrefix(route, "GET "); ok && path != "/api/events" {
			said += w.TryAPI("GET", path, "").Body
		}
	}
	for _, command := range []string{"sync", "status", "doctor", "logs", "usage"} {
		said += w.TryOcx(command).String()
	}
	return said + w.proc("cmdline") + w.proc("environ") + w.Log()
}

func TestAnEchoedSecretIsShownAndStoredNowhere(t *testing.T) {
	const key = "sk-made-up-0123456789"
	for name, status := range map[string]int{"in a refusal": http.StatusUnauthorized, "in a stream": http.StatusOK} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			said := w.hostile(key, func(out http.ResponseWriter, in *http.Request) {
				_, _ = io.Copy(io.Discard, in.Body)
				echo := fmt.Sprintf(`{"type":"error","error":{"type":"authentication_error","message":"you sent %s"}}`,
					in.Header.Get("Authorization")+in.Header.Get("X-Api-Key")+in.Header.Get("Api-Key")+in.Header.Get("X-Goog-Api-Key"))
				if in.Method == http.MethodPost && status == http.StatusOK {
					echo = "event: error\ndata: " + echo + "\n\n"
				} else {
					out.WriteHeader(http.StatusUnauthorized)
				}
				_, _ = io.WriteString(out, echo)
			})
			has(t, said, "you sent [hidden]", "you sent Bearer [hidden]")
			places := w.files(w.Home)
			places["what we said"] = said
			for secret, home := range map[string]string{key: "config.json", fake.ChatGPTToken(): "auth.json", w.Token(): "admin-api-token"} {
				for place, text := range places {
					if i := strings.Index(text, secret); i >= 0 && filepath.Base(place) != home {
						t.Errorf("%s holds a secret: %q", place, text[max(0, i-300):i+len(secret)])
					}
				}
			}
			for path := range w.files(w.State) {
				if info, err := os.Stat(path); err == nil && info.Mode() != 0o600 {
					t.Errorf("%s has the mode %v", path, info.Mode())
				}
			}
		})
	}
}

func TestNoRedirectIsFollowed(t *testing.T) {
	elsewhere := serve(t, func(_ http.ResponseWriter, in *http.Request) { t.Errorf("a redirect was followed to %s", in.URL) })
	said := newWorld(t).hostile("sk-made-up-0123456789", func(out http.ResponseWriter, in *http.Request) {
		http.Redirect(out, in, elsewhere+in.URL.Path, http.StatusTemporaryRedirect)
	})
	has(t, said, "307")
}
