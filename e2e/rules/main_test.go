// Package rules tests the sub-agent surface of the built ocx, rule by rule,
// through REST, the command line and requests like Codex's.
package rules

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/pelletier/go-toml/v2"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestMain(m *testing.M) { rig.Main(m) }

// world has the native route and two routed providers, "a" and "b".
type world struct {
	*rig.World
	t    *testing.T
	a, b rig.Provider
}

func newWorld(t *testing.T) world { return newWorldWith(t, false) }

// newWorldWith may let the native route and "a" refuse requests.
func newWorldWith(t *testing.T, rejections bool) world {
	t.Parallel()
	w := world{World: rig.New(t, rig.Options{Native: fake.Config{AllowRejections: rejections}}), t: t}
	models := []fake.Model{{ID: "big", Window: 1_000_000}, {ID: "org/small", Window: 64_000}}
	w.a = w.AddProvider("a", fake.Config{Protocol: fake.Chat, AllowRejections: rejections, Models: models})
	w.b = w.AddProvider("b", fake.Config{Protocol: fake.Chat, Models: []fake.Model{{ID: "other", Window: 500_000}}})
	return w
}

func started(t *testing.T) world {
	w := newWorld(t)
	w.start()
	return w
}

func (w world) start() {
	w.Start()
	w.Ocx("sync")
}

// put makes a change that must succeed, and returns its warnings as one text.
func (w world) put(path, body string) string {
	w.t.Helper()
	var reply struct {
		OK       bool     `json:"ok"`
		Warnings []string `json:"warnings"`
	}
	w.API("PUT", path, body, &reply)
	if !reply.OK {
		w.t.Fatalf("PUT %s %s is not ok", path, body)
	}
	return strings.Join(reply.Warnings, "\n")
}

func (w world) get(path string) string { return w.TryAPI("GET", path, "").Body }

// refused checks that a call fails with the words, and changes no file.
func (w world) refused(status int, method, path, body string, words ...string) {
	w.t.Helper()
	files := func() string { return w.Read(w.ConfigJSON()) + w.Read(w.ConfigTOML()) + w.catalogText() }
	before := files()
	reply := w.TryAPI(method, path, body)
	if reply.Status != status || files() != before {
		w.t.Errorf("%s %s %s: got %v, want %d and no change", method, path, body, reply, status)
	}
	has(w.t, reply.Body, words...)
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be in:\n%.2000s", part, text)
		}
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

type row struct {
	Slug       string `json:"slug"`
	Priority   int    `json:"priority"`
	Visibility string `json:"visibility"`
	Surface    string `json:"multi_agent_version"`
	Window     int    `json:"context_window"`
	CompactAt  int    `json:"auto_compact_token_limit"`
	Default    string `json:"default_reasoning_level"`
	Levels     []struct {
		Effort string `json:"effort"`
	} `json:"supported_reasoning_levels"`
}

func (r row) efforts() string {
	var names []string
	for _, level := range r.Levels {
		names = append(names, level.Effort)
	}
	return strings.Join(names, " ")
}

func (w world) catalogText() string { return w.Read(w.CodexHome + "/opencodex-catalog.json") }

// rows returns the catalog file's rows by priority.
func (w world) rows() []row {
	var catalog struct {
		Models []row `json:"models"`
	}
	if err := json.Unmarshal([]byte(w.catalogText()), &catalog); err != nil {
		w.t.Fatal(err)
	}
	slices.SortStableFunc(catalog.Models, func(a, b row) int { return cmp.Compare(a.Priority, b.Priority) })
	return catalog.Models
}

// row returns the zero row for a slug that is not in the catalog.
func (w world) row(slug string) row {
	rows := w.rows()
	if i := slices.IndexFunc(rows, func(r row) bool { return r.Slug == slug }); i >= 0 {
		return rows[i]
	}
	return row{}
}

type codexConfig struct {
	Model    string `toml:"model"`
	BaseURL  string `toml:"openai_base_url"`
	Features struct {
		V2 bool `toml:"multi_agent_v2"`
	} `toml:"features"`
	Agents struct {
		Model   string `toml:"default_subagent_model"`
		Effort  string `toml:"default_subagent_reasoning_effort"`
		Threads int    `toml:"max_concurrent_threads_per_session"`
	} `toml:"agents"`
}

func (w world) codexConfig() (c codexConfig) {
	if err := toml.Unmarshal([]byte(w.Read(w.ConfigTOML())), &c); err != nil {
		w.t.Fatal(err)
	}
	return c
}

func function(name string) string {
	return `{"type":"function","name":"` + name + `","description":"d","parameters":{"type":"object",` +
		`"properties":{"message":{"type":"string"}}}}`
}

func namespace(name string, tools ...string) string {
	for i, tool := range tools {
		tools[i] = function(tool)
	}
	return `{"type":"namespace","name":"` + name + `","description":"d","tools":[` + strings.Join(tools, ",") + `]}`
}

var (
	v1Tools = namespace("multi_agent_v1", "spawn_agent", "send_input")
	// olderV2Tools lack list_agent_models.
	olderV2Tools = namespace("agents", "spawn_agent", "send_message", "followup_task")
	v2Tools      = olderV2Tools + "," + function("list_agent_models")
)

func message(role, text string) string {
	return `{"type":"message","role":"` + role + `","content":[{"type":"input_text","text":` + strconv.Quote(text) + `}]}`
}

// request is a turn as Codex sends it.
type request struct {
	model, effort, tools string
	// input is the items, and metadata the members of the turn's metadata.
	input, metadata string
	child           bool
}

func (w world) send(r request) rig.Stream {
	reasoning := ""
	subagent := ""
	if r.effort != "" {
		reasoning = `"effort":"` + r.effort + `"`
	}
	if r.child {
		subagent = "collab_spawn"
	}
	return w.Respond(fmt.Sprintf(`{"model":%q,"stream":true,"store":false,"input":[%s],"tools":[%s],"reasoning":{%s},`+
		`"client_metadata":{"x-openai-subagent":%q,"x-codex-turn-metadata":%q}}`,
		r.model, cmp.Or(r.input, message("developer", "rules")+","+message("user", "go")), r.tools, reasoning, subagent, "{"+r.metadata+"}"))
}

// seenBy sends a request that must succeed, and returns what the upstream got.
func (w world) seenBy(upstream *fake.Server, r request) *fake.Request {
	w.t.Helper()
	before := len(upstream.Requests())
	if answer := w.send(r); !answer.Completed() || len(upstream.Requests()) == before {
		w.t.Fatalf("%+v did not reach its upstream: %v", r, answer)
	}
	return upstream.Requests()[len(upstream.Requests())-1]
}

// ciphertext has the layout of a Fernet token.
var ciphertext = base64.URLEncoding.EncodeToString(append([]byte{0x80, 0, 0, 0, 0}, strings.Repeat("secret-task!", 7)...))

func task(slot string) string {
	return `{"type":"agent_message","author":"/root","recipient":"/root/w","content":[` +
		`{"type":"input_text","text":"Message Type: NEW_TASK\nTask name: /root/w\nSender: /root\nPayload:\n"},` +
		`{"type":"encrypted_content","encrypted_content":"` + slot + `"}]}`
}
