package e2e_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

const guidanceTag = "<opencodex_delegation>"

// eachParent runs a test on both fronts and both versions, with a native lite parent and a routed one.
// The worker is the preferred sub-agent, at high effort.
func eachParent(t *testing.T, surface string, test func(t *testing.T, w *rig.World, parent party, worker rig.Provider)) {
	t.Helper()
	for _, version := range versions() {
		for _, sockets := range []bool{true, false} {
			for _, route := range []string{"native", "routed"} {
				parallel(t, func(t *testing.T) {
					w := rig.New(t, rig.Options{Codex: version})
					routed := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
					worker := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic})
					w.Set("websockets", sockets)
					w.Set("multiAgentMode", surface)
					w.Start()
					w.API(http.MethodPut, "/api/injection-model", `{"model":`+quoted(worker.Slug())+`,"effort":"high"}`, nil)
					parent := party{routed.Slug(), routed.Model(), routed.Server}
					if route == "native" {
						parent = party{liteNative, liteNative, w.Native}
					}
					test(t, w, parent, worker)
					if r := lastRequest(t, parent.server); route == "native" && r.WebSocket != sockets {
						t.Errorf("the native turn went over %s", front(r.WebSocket))
					}
				}, surface, version, front(sockets), route)
			}
		}
	}
}

// threeTurns gives the requests of a thread that calls a tool and then talks on.
func threeTurns(w *rig.World, parent party, effort string) []*fake.Request {
	parent.server.SetScript(fake.Sequence(calls(shell("echo hi")), fake.Reply{Reasoning: "Easy.", Text: "done"}))
	thread := w.AppServer().Thread(parent.slug)
	thread.Effort = effort
	for _, prompt := range []string{"FIRST-PROMPT", "second", "third"} {
		thread.Say(prompt)
	}
	return parent.server.Requests()
}

func promptText(r *fake.Request) string {
	text := r.System
	for _, item := range r.Items {
		text += item.Text + "\n"
	}
	return text
}

// wantGuidanceOnce checks every request of a thread, and returns the guidance.
func wantGuidanceOnce(t *testing.T, requests []*fake.Request) (guidance string) {
	t.Helper()
	if len(requests) != 4 {
		t.Fatalf("got %d requests, want 4", len(requests))
	}
	for i, r := range requests {
		before, after, _ := strings.Cut(promptText(r), guidanceTag)
		if r.Count(guidanceTag) != 1 || strings.Contains(after, "<multi_agent_mode>") || strings.Contains(before, "FIRST-PROMPT") {
			t.Fatalf("request %d must hold the guidance once, after Codex's mode message and before the prompt: %s", i, r.Outline())
		}
		if r.Has("<multi_agent_mode>") && !strings.HasSuffix(strings.TrimSpace(before), "</multi_agent_mode>") {
			t.Errorf("request %d has something between Codex's mode message and the guidance: %s", i, r.Outline())
		}
		if previous := requests[max(i-1, 0)]; r.System != previous.System || len(r.Items) < len(previous.Items) ||
			!slices.Equal(r.Items[:len(previous.Items)], previous.Items) {
			t.Errorf("request %d does not extend the one before:\n%s\n%s", i, previous.Outline(), r.Outline())
		}
		guidance, _, _ = strings.Cut(after, "</"+guidanceTag[1:])
	}
	return guidance
}

func TestV2GuidanceArrivesOnceAndInputOnlyGrows(t *testing.T) {
	t.Parallel()
	eachParent(t, "v2", func(t *testing.T, w *rig.World, parent party, worker rig.Provider) {
		if guidance := wantGuidanceOnce(t, threeTurns(w, parent, "")); !strings.Contains(guidance, worker.Slug()) ||
			!strings.Contains(guidance, `"high"`) {
			t.Errorf("the guidance does not name the worker and its effort: %s", guidance)
		}
	})
}

func TestV1GuidanceArrivesOnceAtUltra(t *testing.T) {
	t.Parallel()
	eachParent(t, "v1", func(t *testing.T, w *rig.World, parent party, worker rig.Provider) {
		if guidance := wantGuidanceOnce(t, threeTurns(w, parent, "ultra")); strings.Contains(guidance, worker.Slug()) {
			t.Errorf("v1 guidance names a model: %s", guidance)
		}
		w.Exec("-m", parent.slug, "-c", `model_reasoning_effort="high"`, "hello")
		if r := lastRequest(t, parent.server); r.Has(guidanceTag) {
			t.Errorf("guidance at high effort: %s", r.Outline())
		}
	})
}

func TestSpawnWithoutAModelRunsOnTheSyncedDefault(t *testing.T) {
	t.Parallel()
	for _, surface := range []string{"v1", "v2"} {
		eachParent(t, surface, func(t *testing.T, w *rig.World, parent party, worker rig.Provider) {
			w.API(http.MethodPut, "/api/injection-model", `{"effort":"low","syncCodexSubagentDefaults":true}`, nil)
			d := delegation{surface: surface, file: "child.txt"}
			parent.server.SetScript(d.script)
			worker.SetScript(d.script)
			d.check(t, w, w.Exec("-m", parent.slug, "-c", `model_reasoning_effort="high"`, "PARENT, delegate").Answer, worker.Model())
			if child, own := lastRequest(t, worker.Server).Effort, lastRequest(t, parent.server).Effort; child != "low" || own != "high" {
				t.Errorf("the child ran at %q and the parent at %q, want low and high", child, own)
			}
		})
	}
}
