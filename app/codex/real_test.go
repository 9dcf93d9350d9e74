//go:build codex

package codex

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// eachCodex runs a test on both real versions, as a login service would: without node.
func eachCodex(t *testing.T, test func(t *testing.T, install Install, version string)) {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", t.TempDir())
	for _, version := range []string{"0.177.4", "0.146.0"} {
		t.Run(version, func(t *testing.T) {
			install, err := Find(filepath.Join("..", "..", ".tools", "codex-"+version, "node_modules", ".bin", "codex"))
			if err != nil {
				t.Fatalf("Codex %s is missing; run make test", version)
			}
			test(t, install, version)
		})
	}
}

func TestRealCodexAnswers(t *testing.T) {
	eachCodex(t, func(t *testing.T, install Install, version string) {
		probe, err := install.Probe(t.Context())
		must(t, err)
		if probe.Version != version || probe.ListsModels != (version == "0.177.4") || !bytes.Contains(probe.Models, []byte(`"gpt-5.6-sol"`)) {
			t.Errorf("got version %q, ListsModels %v and %d bytes", probe.Version, probe.ListsModels, len(probe.Models))
		}
		must(t, install.CheckCatalog(t.Context(), probe.Models))
		for catalog, want := range map[string]string{
			"":                          "EOF",
			`{"models":[]}`:             "at least one model",
			`{"models":[{"slug":"a"}]}`: "missing field `display_name`",
		} {
			err := install.CheckCatalog(t.Context(), []byte(catalog))
			if rejected, ok := errors.AsType[*RejectedError](err); !ok || !strings.Contains(rejected.Reason, want) {
				t.Errorf("%q: got %v, want %q", catalog, err, want)
			}
		}
	})
}

func TestRealCodexTellsItsLogin(t *testing.T) {
	eachCodex(t, func(t *testing.T, install Install, _ string) {
		for auth, want := range map[string]Login{
			"": NoLogin, `{"OPENAI_API_KEY":"sk-made-up-0123456789"}`: APIKey, `{"auth_mode":"chatgpt"}`: ChatGPT,
		} {
			h := homeWith(t, scratchConfig) // the same words as for a keyring, without touching one
			if auth != "" {
				put(t, h.AuthPath(), auth)
			}
			if got, ok := h.askLogin(t.Context(), install); !ok || got != want {
				t.Errorf("%q: got %q", auth, got)
			}
		}
	})
}

func TestRealCodexLoadsWhatWeWrite(t *testing.T) {
	eachCodex(t, func(t *testing.T, install Install, _ string) {
		// expectFlag has Codex load the home, which needs no network, and report the flag.
		expectFlag := func(h Home, want bool) {
			t.Helper()
			stdout, stderr, err := install.run(t.Context(), h, "features", "list")
			_, line, _ := strings.Cut(string(stdout), "\nmulti_agent_v2 ")
			line, _, _ = strings.Cut(line, "\n")
			if err != nil || strings.HasSuffix(line, "true") != want {
				t.Fatalf("%v: %s%s, on\n%s", err, line, complaint(stderr), configOf(t, h))
			}
		}
		for seed := range 16 {
			h := homeWith(t, rapid.Custom(drawConfig).Example(seed))
			w := rapid.Custom(drawWiring).Example(seed)
			put(t, h.file("mine.json"), testCatalog)
			wire(t, h, w)
			must(t, h.Edit(rapid.Custom(drawEdit).Example(seed)))
			flag := read(t, h).V2Flag
			expectFlag(h, flag && !w.SuppressV2Flag)
			restore(t, h)
			expectFlag(h, flag)
		}

		h := homeWith(t, "[features]\nmulti_agent_v2 = true\n")
		wire(t, h, fullWiring())
		_, _, err := install.run(t.Context(), h, "mcp", "add", "docs", "--", "serve")
		must(t, err)
		restore(t, h)
		if got := meaning(t, configOf(t, h)); len(got) != 2 || got["mcp_servers.docs.command"] != "serve" {
			t.Errorf("after an edit by Codex:\n%s", configOf(t, h))
		}
		expectFlag(h, true)
	})
}
