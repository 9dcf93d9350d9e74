package e2e_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// offeredSurface starts a thread and tells which agent tools its model was offered.
func offeredSurface(t *testing.T, codex *rig.AppServer, server *fake.Server, model string) string {
	t.Helper()
	codex.Thread(model).Say("hello")
	switch r := lastRequest(t, server); {
	case r.Offers("collaboration__spawn_agent"):
		return "v2"
	// Deferred tools are only named: in developer text, inside code mode, or in what tool_search can find.
	case r.Has("multi_agent_v1") || strings.Contains(string(r.Body), "multi_agent_v1") ||
		strings.Contains(string(r.Body), "- Multi-agent tools:"):
		return "v1"
	default:
		return "none"
	}
}

func TestModeReachesTheNextThreadOfARunningCodex(t *testing.T) {
	t.Parallel()
	// In base a routed model follows the user's flag.
	for config, base := range map[string]string{
		"":                                    "v1",
		"[features]\nmulti_agent_v2 = true\n": "v2",
		"[features.multi_agent_v2]\nenabled = true\nmax_concurrent_threads_per_session = 3\n": "v2",
	} {
		for _, version := range versions() {
			parallel(t, func(t *testing.T) {
				w := rig.New(t, rig.Options{Codex: version})
				routed := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
				w.Write(w.ConfigTOML(), config)
				w.Start()
				codex := w.AppServer()
				want := func(after, onRouted, onNative string) {
					t.Helper()
					if version == rig.Older && after != "the start" {
						codex = restartWhenTold(t, w, codex)
					}
					if got := offeredSurface(t, codex, routed.Server, routed.Slug()); got != onRouted {
						t.Errorf("after %s a routed model is offered %s, want %s", after, got, onRouted)
					}
					if got := offeredSurface(t, codex, w.Native, liteNative); got != onNative {
						t.Errorf("after %s %s is offered %s, want %s", after, liteNative, got, onNative)
					}
				}
				want("the start", base, "v2")
				for _, mode := range []string{"v1", "v2"} {
					w.Ocx("v2", "mode", mode)
					want("ocx v2 mode "+mode, mode, mode)
				}
				// As curl would send it: with no token.
				if answer := w.Send(w.Request(http.MethodPut, "/api/v2", `{"multiAgentMode":"v1"}`)); answer.Status != http.StatusOK {
					t.Fatal(answer)
				}
				want("PUT /api/v2", "v1", "v1")
				w.Ocx("v2", "mode", "default")
				want("ocx v2 mode default", base, "v2")
			}, version, strings.SplitN(config, "\n", 2)[0])
		}
	}
}

// restartWhenTold is for the older Codex, which reads its catalog once: no change can reach
// it while it runs, so the user has to be told to restart it.
func restartWhenTold(t *testing.T, w *rig.World, codex *rig.AppServer) *rig.AppServer {
	t.Helper()
	var status struct {
		Codex struct {
			RestartNeeded bool `json:"restartNeeded"`
		} `json:"codex"`
	}
	w.API(http.MethodGet, "/api/status", "", &status)
	if !status.Codex.RestartNeeded {
		t.Error("the status does not ask for a restart of Codex")
	}
	codex.Close()
	return w.AppServer()
}

func TestBaseKeepsEachNativePin(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			own := pins(t, w.Run(w.CodexCommand("debug", "models", "--bundled")))
			w.Start()
			w.Ocx("v2", "mode", "v1")
			w.Ocx("v2", "mode", "base")
			loaded := pins(t, w.Run(w.CodexCommand("debug", "models")))
			for slug, pin := range own {
				if got, listed := loaded[slug]; !listed || got != pin {
					t.Errorf("%s: listed %t with pin %q, want its own %q", slug, listed, got, pin)
				}
			}
			codex := w.AppServer()
			for model, want := range map[string]string{"gpt-5.6-sol": "v2", "gpt-5.6-terra": "v2", "gpt-5.6-luna": "v1", "gpt-5.5": "v1"} {
				if got := offeredSurface(t, codex, w.Native, model); got != want {
					t.Errorf("%s is offered %s, want %s", model, got, want)
				}
			}
		}, version)
	}
}

func pins(t *testing.T, listing rig.Result) map[string]string {
	t.Helper()
	var catalog struct {
		Models []struct {
			Slug string `json:"slug"`
			Pin  string `json:"multi_agent_version"`
		} `json:"models"`
	}
	if err := json.Unmarshal([]byte(listing.Stdout), &catalog); err != nil || len(catalog.Models) == 0 {
		t.Fatalf("Codex lists no models: %v\n%.2000s", err, listing)
	}
	bySlug := map[string]string{}
	for _, row := range catalog.Models {
		bySlug[row.Slug] = row.Pin
	}
	return bySlug
}
