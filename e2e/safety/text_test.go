//go:build linux

package safety

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"opencodex/internal/fake"
	"opencodex/proxy/rawjson"
)

// steering sets a terminal's title, clears it, and turns its text around.
const steering = "a\x1b]0;title\a\u009b2J\u202e\rb"

func TestAModelsNameStaysOneValueInTOML(t *testing.T) {
	w := newWorld(t)
	const id = `x'''#=[a.b]{$(id)}%s`
	odd := w.AddProvider("odd", fake.Config{Protocol: fake.Chat, Models: []fake.Model{{ID: id}}})
	w.Start()
	w.Ocx("agent", "injection", "set", "--model", odd.Slug(), "--sync-defaults", "on", "--prompt", "\"\"\"\n[x]\ny = 1")
	w.Ocx("models", "default", odd.Slug())
	for _, name := range []string{"p/a\"\nnotify = [\"sh\"]", "p/" + steering} {
		if w.TryOcx("models", "default", name).Code == 0 || w.TryOcx("agent", "injection", "set", "--model", name).Code == 0 {
			t.Errorf("%q was taken for a model", name)
		}
	}
	var config struct {
		Model  string
		Agents struct {
			Model string `toml:"default_subagent_model"`
		}
		X, Notify any
	}
	check(t, toml.Unmarshal([]byte(w.Read(w.ConfigTOML())), &config))
	if config.Model != odd.Slug() || config.Agents.Model != odd.Slug() || config.X != nil || config.Notify != nil {
		t.Errorf("config.toml means %+v", config)
	}
	w.Exec("hello")
	if odd.Requests()[0].Model != id {
		t.Errorf("the provider was asked for %q", odd.Requests()[0].Model)
	}
}

func TestNoTextSteersTheTerminal(t *testing.T) {
	w := newWorldWith(t, fake.Config{AllowRejections: true})
	quoted := string(rawjson.String(steering))
	for name, status := range map[string]int{"lists": http.StatusOK, "refuses": http.StatusBadRequest} {
		address := serve(t, func(out http.ResponseWriter, _ *http.Request) {
			out.WriteHeader(status)
			_, _ = io.WriteString(out, `{"data":[{"id":"plain"},{"id":`+quoted+`}],"error":{"message":`+quoted+`}}`)
		})
		w.Set("providers/"+name, map[string]string{"adapter": "openai-chat", "note": steering, "baseUrl": address})
	}
	w.Set("injectionPrompt", steering)
	w.Start()
	const turn = `{"session_id":%s,"thread_id":"child","parent_thread_id":%[1]s,"agent_name":%[1]s,"subagent_kind":"thread_spawn",` +
		`"reasoning_effort":%[1]s}`
	metadata := rawjson.String(fmt.Sprintf(turn, quoted))
	for _, model := range []string{quoted, `"refuses/` + quoted[1:], strconv.Quote(w.p.Slug())} {
		w.Respond(fmt.Sprintf(`{"model":%s,"stream":true,"input":"hello","client_metadata":{"x-codex-turn-metadata":%s}}`, model, metadata))
	}
	for _, command := range []string{
		"sync", "status", "doctor", "logs", "usage", "models list", "provider list", "provider show refuses",
		"provider test refuses", "agent status", "agent tree",
	} {
		for _, args := range []string{command, command + " --json"} {
			result := w.TryOcx(strings.Fields(args)...)
			shown := result.String() + w.Log()
			if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && r != '\t' && !unicode.IsGraphic(r) }) {
				t.Errorf("ocx %s prints %q", args, shown)
			}
		}
	}
	has(t, w.TryOcx("provider", "test", "refuses").String(), "title")
	has(t, w.Ocx("logs"), "title")
}

func TestNoTextBecomesAHeader(t *testing.T) {
	w := newWorldWith(t, fake.Config{RefuseUpgrade: http.StatusUpgradeRequired})
	w.Start()
	const smuggled = `"a\r\nX-Smuggled: 1"`
	c := w.caller(true)
	frame := `{"type":"response.create","model":"` + nativeModel + `","store":false,"input":[],` +
		`"client_metadata":{"ws_request_header_x_note":` + smuggled + `}}`
	check(t, c.Write(frame))
	if got := c.Rest(); !got.Failed() {
		t.Errorf("a frame's metadata: %v", got)
	}
	w.TryAPI("PATCH", "/api/providers?name=p", `{"headers":{"X-Note":`+smuggled+`}}`)
	w.Ask(w.p.Slug(), "hello")
	for _, r := range append(w.Native.Requests(), w.p.Requests()...) {
		if r.Header.Get("X-Smuggled") != "" {
			t.Errorf("the %s fake got %v", r.Protocol, r.Header)
		}
	}
}
