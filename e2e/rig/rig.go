// Package rig runs the built ocx and the real Codex in a scratch world: a home
// of its own, made-up logins, a port of its own, and no network beyond loopback.
// Worlds share nothing, so tests can run in parallel.
//
//	w := rig.New(t, rig.Options{Login: rig.ChatGPT})
//	claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: fake.Say("hello")})
//	w.Start()
//	w.Exec("-m", claude.Slug(), "say hello").Answer // "hello"
//
// A package that uses it calls Main from TestMain. Methods end the test when
// they fail, so call them from the test's own goroutine unless they say otherwise.
package rig

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/fake"
)

// patience bounds every wait. It is generous because it only matters when a test fails.
var patience = 90 * time.Second

// BePatient sets that bound, for a slow machine. Call it from TestMain.
func BePatient(bound time.Duration) { patience = bound }

// Login is the kind of account that Codex is signed in with.
type Login string

// The kinds of user.
const (
	ChatGPT   Login = "chatgpt"
	APIKey    Login = "api-key"
	NoAccount Login = "no-account"
)

// Options describes a world. The zero value is a ChatGPT user of the current Codex.
type Options struct {
	Login  Login
	Codex  Version
	Native fake.Config // the stand-in for OpenAI; its Protocol is set for you
}

// World is one user's machine. It starts with no config.toml and no service.
type World struct {
	Login     Login
	Home      string // $HOME
	State     string // $OPENCODEX_HOME
	CodexHome string // $CODEX_HOME
	Project   string // where commands run
	CodexPath string
	Port      int
	URL       string // the service's origin
	Native    *fake.Server
	// Env is the whole environment of every program. Append to it before running them.
	Env []string

	t       testing.TB
	deadEnd string // a loopback origin that refuses everything
	service *process
	// systemConfig, if set, is laid over /etc for Codex.
	systemConfig string
	providers    []*fake.Server
}

// New makes a world, which is removed with all its processes when the test ends.
func New(t testing.TB, options Options) *World {
	t.Helper()
	home := t.TempDir()
	options.Native.Protocol = fake.Native
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deadEnd.Close)
	w := &World{
		Login: cmp.Or(options.Login, ChatGPT), Home: home, State: filepath.Join(home, ".opencodex"),
		CodexHome: filepath.Join(home, ".codex"), Project: filepath.Join(home, "project"),
		CodexPath: cmp.Or(options.Codex, Current).path(t), Port: reservePort(t), Native: fake.Start(t, options.Native),
		t: t, deadEnd: deadEnd.URL,
	}
	w.URL = fmt.Sprintf("http://127.0.0.1:%d", w.Port)
	for _, dir := range []string{w.State, w.CodexHome, w.Project} {
		w.check(os.Mkdir(dir, 0o700))
	}
	w.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "USERPROFILE=" + home, "LANG=C.UTF-8",
		"OPENCODEX_HOME=" + w.State, "CODEX_HOME=" + w.CodexHome,
		"OPENCODEX_NATIVE_BASE_URL=" + w.Native.URL,
		"CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + w.deadEnd,
		// With no address at all, a D-Bus client would look for the user's real bus and keychain.
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"),
		"NO_PROXY=127.0.0.1,localhost,::1", "HTTP_PROXY=" + w.deadEnd, "HTTPS_PROXY=" + w.deadEnd, "ALL_PROXY=" + w.deadEnd,
	}
	w.Write(w.ConfigJSON(), w.json(struct {
		Port      int    `json:"port"`
		CodexPath string `json:"codexPath"`
	}{w.Port, w.CodexPath}))
	w.SignIn(w.Login)
	return w
}

// reservePort finds a free port below the ephemeral range, so that it is still
// free after a restart. Holding the same UDP port keeps other worlds off it.
func reservePort(t testing.TB) int {
	t.Helper()
	for range 100 {
		port := 20000 + rand.IntN(12000)
		address := fmt.Sprintf("127.0.0.1:%d", port)
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return port
		}
	}
	t.Fatal("found no free port")
	return 0
}

// SignIn gives Codex a made-up login of the kind, or takes it away.
func (w *World) SignIn(login Login) {
	w.t.Helper()
	w.Login = login
	path := filepath.Join(w.CodexHome, "auth.json")
	switch login {
	case ChatGPT:
		const auth = `{"auth_mode":"chatgpt","last_refresh":%q,` +
			`"tokens":{"account_id":%q,"refresh_token":"made-up","id_token":%[3]q,"access_token":%[3]q}}`
		w.Write(path, fmt.Sprintf(auth, time.Now().UTC().Format(time.RFC3339), fake.ChatGPTAccount, fake.ChatGPTToken()))
	case APIKey:
		w.Write(path, fmt.Sprintf(`{"auth_mode":"apikey","OPENAI_API_KEY":%q}`, fake.OpenAIKey))
	case NoAccount:
		w.check(os.RemoveAll(path))
	}
}

// ConfigJSON is the path of opencodex's settings.
func (w *World) ConfigJSON() string { return filepath.Join(w.State, "config.json") }

// ConfigTOML is the path of Codex's settings.
func (w *World) ConfigTOML() string { return filepath.Join(w.CodexHome, "config.toml") }

// Set edits config.json as a user would. The path names a member, such as
// "multiAgentMode" or "providers/local/contextWindow".
func (w *World) Set(path string, value any) {
	w.t.Helper()
	w.Write(w.ConfigJSON(), w.with(w.Read(w.ConfigJSON()), path, w.json(value)))
}

func (w *World) with(object, path, value string) string {
	members := map[string]jsontext.Value{}
	w.check(json.Unmarshal([]byte(cmp.Or(object, "{}")), &members))
	name, rest, nested := strings.Cut(path, "/")
	if nested {
		value = w.with(string(members[name]), rest, value)
	}
	members[name] = jsontext.Value(value)
	return w.json(members)
}

// Provider is a fake that config.json names.
type Provider struct {
	*fake.Server
	Name string
}

// AddProvider starts a fake and writes it into config.json with its key and its models.
func (w *World) AddProvider(name string, config fake.Config) Provider {
	w.t.Helper()
	server := fake.Start(w.t, config)
	w.providers = append(w.providers, server)
	var ids []string
	for _, model := range server.Models {
		ids = append(ids, model.ID)
	}
	w.Set("providers/"+name, struct {
		Adapter fake.Protocol `json:"adapter"`
		BaseURL string        `json:"baseUrl"`
		Key     string        `json:"apiKey"`
		Models  []string      `json:"models"`
	}{server.Protocol, server.URL, server.Key, ids})
	return Provider{server, name}
}

// AllowRejections lets the providers added so far refuse requests without failing the test.
func (w *World) AllowRejections() {
	for _, provider := range w.providers {
		provider.AllowRejections = true
	}
}

// Slug is the catalog's name for the provider's first model.
func (p Provider) Slug() string { return p.Name + "/" + strings.ReplaceAll(p.Model(), "/", "-") }

// Read returns a file's content. A relative path is in the project.
func (w *World) Read(path string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.abs(path))
	w.check(err)
	return string(content)
}

// Write replaces a file's content. A relative path is in the project.
func (w *World) Write(path, content string) {
	w.t.Helper()
	w.check(os.WriteFile(w.abs(path), []byte(content), 0o600))
}

func (w *World) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(w.Project, path)
}

// Eventually polls until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (w *World) json(value any) string {
	w.t.Helper()
	text, err := json.Marshal(value, json.Deterministic(true))
	w.check(err)
	return string(text)
}

func (w *World) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}
