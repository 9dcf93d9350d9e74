//go:build linux

// Package desktop_test works the real tray and window against a real service.
package desktop_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/internal/home"
)

func TestMain(m *testing.M) {
	rig.Main(m)
	_ = os.RemoveAll(programDir())
}

const (
	sonnet = "anthropic/claude-sonnet-5"
	haiku  = "anthropic/claude-haiku-4-5"
	// nativeV2 is a native model that is pinned to v2, and nativePlain one that has no pin.
	nativeV2    = "gpt-5.6-sol"
	nativePlain = "gpt-5.5"
)

func programDir() string {
	return filepath.Join(os.TempDir(), fmt.Sprintf("ocx-desktop-e2e-%d", os.Getpid()))
}

var build = sync.OnceValues(func() ([]byte, error) {
	// Listing the sources tells go test's cache that the results depend on them.
	for _, dir := range []string{"tray", "tray/menu", "tray/system"} {
		_, _ = os.ReadDir(filepath.Join(rig.Root(), dir))
	}
	cmd := exec.Command("go", "build", "-o", filepath.Join(programDir(), "ocx-desktop"), "./cmd/ocx-desktop")
	cmd.Dir = rig.Root()
	return cmd.CombinedOutput()
})

// desktopBinary is the path of ocx-desktop, which has ocx beside it.
func desktopBinary(t *testing.T) string {
	t.Helper()
	if output, err := build(); err != nil {
		t.Fatalf("building ocx-desktop: %v\n%s", err, output)
	}
	if err := os.Symlink(rig.Binary(t), filepath.Join(programDir(), "ocx")); !os.IsExist(err) {
		must(t, err)
	}
	return filepath.Join(programDir(), "ocx-desktop")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func client(w *rig.World) *api.Client { return api.NewClient(home.Dir(w.State)) }

func claudeConfig() fake.Config {
	return fake.Config{
		Protocol: fake.Anthropic,
		Models:   []fake.Model{{ID: "claude-sonnet-5", Window: 1_000_000}, {ID: "claude-haiku-4-5", Window: 200_000}},
	}
}

// newWorld has one provider, and a native v2 model as Codex's default. Its service is not started.
func newWorld(t *testing.T) (*rig.World, rig.Provider) {
	t.Helper()
	w := rig.New(t, rig.Options{})
	w.Write(w.ConfigTOML(), "model = \""+nativeV2+"\"\n")
	claude := w.AddProvider("anthropic", claudeConfig())
	w.Set("providers/anthropic/modelContextWindows", map[string]int{"claude-sonnet-5": 1_000_000, "claude-haiku-4-5": 200_000})
	t.Cleanup(func() { stopService(t, w, func() { w.TryOcx("stop") }) })
	return w, claude
}

// stopService ends a service that the app started, and that the world does not know of.
// It waits for the process, which writes its log after it has stopped answering.
func stopService(t *testing.T, w *rig.World, stop func()) {
	t.Helper()
	if service, running := home.Dir(w.State).Running(); running {
		stop()
		rig.Eventually(t, "the service has exited", func() bool {
			_, err := os.Readlink(fmt.Sprintf("/proc/%d/exe", service.PID))
			return err != nil
		})
	}
}

func manyModels(count int) fake.Config {
	config := fake.Config{Protocol: fake.Chat}
	for i := range count {
		config.Models = append(config.Models, fake.Model{ID: fmt.Sprintf("model-%04d", i), Window: 128_000})
	}
	return config
}

type catalogRow struct {
	Slug       string `json:"slug"`
	Version    string `json:"multi_agent_version"`
	Window     int    `json:"context_window"`
	Visibility string `json:"visibility"`
}

// catalog returns the row that Codex reads for a model, or the zero row.
func catalog(t *testing.T, w *rig.World, slug string) catalogRow {
	t.Helper()
	var file struct {
		Models []catalogRow `json:"models"`
	}
	must(t, json.Unmarshal([]byte(w.Read(filepath.Join(w.CodexHome, "opencodex-catalog.json"))), &file))
	for _, row := range file.Models {
		if row.Slug == slug {
			return row
		}
	}
	return catalogRow{}
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s is %v, want %v", what, got, wanted)
	}
}

// wantIn checks whether a file holds a text, leaving aside white space.
func wantIn(t *testing.T, w *rig.World, path, text string, present bool) {
	t.Helper()
	if content := w.Read(path); strings.Contains(squeeze(content), squeeze(text)) != present {
		t.Fatalf("want %s present: %t, in %s:\n%s", text, present, filepath.Base(path), content)
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

// delegating plays a v2 parent that spawns one child on the model and waits for it,
// and that child, which works until release is closed.
func delegating(model string, release <-chan struct{}) fake.Script {
	return func(r *fake.Request) fake.Reply {
		switch results := len(r.Of(fake.ToolResult)); {
		case !r.Has("PARENT"):
			select {
			case <-release:
			case <-r.Done:
			}
			return fake.Reply{Text: "helped"}
		case results == 0:
			return fake.Reply{
				Calls: []fake.Call{{Tool: "spawn_agent", Args: `{"task_name":"helper","message":"help","fork_turns":"none","model":"` + model + `"}`}},
			}
		case results == 1:
			return fake.Reply{Calls: []fake.Call{{Tool: "wait_agent", Args: `{"timeout_ms":30000}`}}}
		}
		return fake.Reply{Text: "finished"}
	}
}
