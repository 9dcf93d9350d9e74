package codex

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

const (
	testURL     = "http://127.0.0.1:18123/v1"
	testCatalog = `{"models":[` +
		`{"slug":"acme/large",` + testRow + `},{"slug":"fast",` + testRow + `},{"slug":"gpt-5.5",` + testRow + `}]}`
	testRow = `"display_name":"Test","priority":1,"visibility":"list","supported_in_api":true,"shell_type":"unified_exec",` +
		`"support_verbosity":false,"supported_reasoning_levels":[],"experimental_supported_tools":[],` +
		`"supports_parallel_tool_calls":true,"truncation_policy":{"mode":"tokens","limit":1000},"base_instructions":"Help."`
)

// TestMain fixes the seed of the property tests. RAPID_SEED or -rapid.seed picks another.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // rapid defines it
	}
	os.Exit(m.Run())
}

// failer is a testing.T or a rapid.T.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func put(t failer, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func homeWith(t *testing.T, config string) Home {
	t.Helper()
	h := Home(filepath.Join(t.TempDir(), "my códex"))
	put(t, h.ConfigPath(), config)
	return h
}

func configOf(t failer, h Home) string {
	t.Helper()
	data, _, err := readFile(h.ConfigPath())
	must(t, err)
	return string(data)
}

func expectConfig(t failer, h Home, want string) {
	t.Helper()
	if got := configOf(t, h); got != want {
		t.Fatalf("config.toml is\n%q\nwant\n%q", got, want)
	}
}

// expectOnlyConfig checks config.toml, and that no file of ours is beside it.
func expectOnlyConfig(t failer, h Home, want string) {
	t.Helper()
	expectConfig(t, h, want)
	if files, _ := os.ReadDir(string(h)); len(files) > 1 || len(files) == 1 && !exists(h.ConfigPath()) {
		t.Fatalf("left behind: %v", files)
	}
}

// rewrite edits config.toml as a user or another program would.
func rewrite(t failer, h Home, old, replacement string) {
	t.Helper()
	config := configOf(t, h)
	if !strings.Contains(config, old) {
		t.Fatalf("no %q in %q", old, config)
	}
	put(t, h.ConfigPath(), strings.Replace(config, old, replacement, 1))
}

func decodeConfig(t failer, config string) map[string]any {
	t.Helper()
	tree := map[string]any{}
	must(t, toml.Unmarshal(bytes.TrimPrefix([]byte(config), []byte("\ufeff")), &tree))
	return tree
}

// reformat writes the file anew from its meaning: no comments, other quotes, other order.
func reformat(t failer, h Home) {
	t.Helper()
	data, err := toml.Marshal(decodeConfig(t, configOf(t, h)))
	must(t, err)
	put(t, h.ConfigPath(), string(data))
}

// meaning flattens a file to its values by dotted name.
func meaning(t failer, config string) map[string]any {
	t.Helper()
	flat := map[string]any{}
	var walk func(prefix string, table map[string]any)
	walk = func(prefix string, table map[string]any) {
		for name, value := range table {
			if inner, ok := value.(map[string]any); ok {
				walk(prefix+name+".", inner)
			} else {
				flat[prefix+name] = value
			}
		}
	}
	walk("", decodeConfig(t, config))
	return flat
}

func expectValue(t failer, h Home, name string, want any) {
	t.Helper()
	if got := meaning(t, configOf(t, h))[name]; got != want {
		t.Fatalf("%s is %#v, want %#v, in\n%s", name, got, want, configOf(t, h))
	}
}

func isRouted(slug string) bool { return hasSlash(slug) || slug == "fast" }

func plainWiring() Wiring {
	return Wiring{BaseURL: testURL, Catalog: []byte(testCatalog), Slugs: []string{"acme/large", "fast", "gpt-5.5"}, Routed: isRouted}
}

// fullWiring sets every key that we can, for a user without an account.
func fullWiring() Wiring {
	w := plainWiring()
	w.Provider = ProviderSelected
	w.WebSockets = true
	w.SuppressV2Flag = true
	w.DefaultModel = "acme/large"
	w.SubagentModel = "acme/small"
	w.SubagentEffort = "low"
	return w
}

func wire(t failer, h Home, w Wiring) bool {
	t.Helper()
	changed, err := h.Wire(w)
	must(t, err)
	return changed
}

func restore(t failer, h Home) bool {
	t.Helper()
	changed, err := h.Restore()
	must(t, err)
	return changed
}

func read(t failer, h Home) Settings {
	t.Helper()
	s, err := h.Read()
	must(t, err)
	return s
}
