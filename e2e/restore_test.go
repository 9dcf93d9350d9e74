package e2e_test

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func handKeptConfig(mcpURL string) string {
	return strings.ReplaceAll(`# My settings. Keep this comment.
model_reasoning_effort   =   "high"   # aligned by hand

[features]
multi_agent_v2 = true # I like it

[mcp_servers.notes]
url = "`+mcpURL+`"

[mcp_servers."old one"]
enabled = false
command = 'C:\tools\old.exe'
args = [
  "--quiet", # for now
]
# the end, with no newline`, "\n", "\r\n")
}

// wireEverything starts the service with every setting that touches config.toml.
func wireEverything(t *testing.T, w *rig.World) {
	t.Helper()
	routed := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: fake.Say("routed")})
	w.Start()
	w.Ocx("v2", "mode", "v1")
	w.API(http.MethodPut, "/api/injection-model", `{"model":`+quoted(routed.Slug())+`,"effort":"low","syncCodexSubagentDefaults":true}`, nil)
	// Trusting the project up front keeps Codex from noting that in the file.
	trust := `projects={` + quoted(w.Project) + `={trust_level="trusted"}}`
	if turn := w.Exec("-c", trust, "-m", routed.Slug(), "hello"); turn.Answer != "routed" {
		t.Fatal(turn)
	}
}

func TestStopRestoresConfigByteForByte(t *testing.T) {
	t.Parallel()
	for _, login := range logins() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Login: login})
			original := handKeptConfig(fake.StartMCP(t))
			w.Write(w.ConfigTOML(), original)
			wireEverything(t, w)
			if wired := w.Read(w.ConfigTOML()); strings.Count(wired, "\n") != strings.Count(wired, "\r\n") {
				t.Errorf("the wired file mixes line ends: %q", wired)
			}
			w.Stop()
			if got := w.Read(w.ConfigTOML()); got != original {
				t.Errorf("after ocx stop the file is\n%q, want\n%q", got, original)
			}
		}, login)
	}
}

func TestStopKeepsEditsMadeMeanwhile(t *testing.T) {
	t.Parallel()
	edit := strings.NewReplacer(`"high"`, `"low"`, "# My settings.", "hide_agent_reasoning = true\r\n# Our settings.",
		"[mcp_servers.notes]", "[mcp_servers.new]\r\ncommand = \"new\"\r\n\r\n[mcp_servers.notes]").Replace
	for _, login := range logins() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Login: login})
			original := handKeptConfig(fake.StartMCP(t))
			w.Write(w.ConfigTOML(), original)
			wireEverything(t, w)
			w.Write(w.ConfigTOML(), edit(w.Read(w.ConfigTOML())))
			w.Stop()
			if got := w.Read(w.ConfigTOML()); got != edit(original) {
				t.Errorf("after ocx stop the file is\n%q, want\n%q", got, edit(original))
			}
		}, login)
	}
}

func TestStopLeavesNoConfigWhereThereWasNone(t *testing.T) {
	t.Parallel()
	for _, login := range logins() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Login: login})
			wireEverything(t, w)
			w.Stop()
			if left, err := os.ReadFile(w.ConfigTOML()); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("config.toml is left with %q (%v)", left, err)
			}
		}, login)
	}
}
