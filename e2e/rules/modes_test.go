package rules

import (
	"strings"
	"testing"

	"opencodex/e2e/rig"
)

func TestModeIsSpelledFreelyAndReportedOneWay(t *testing.T) {
	w := started(t)
	has(t, w.get("/api/v2"),
		`"multiAgentMode":"default"`, `"enabled":false`, `"maxConcurrentThreadsPerSession":null`, `"keepNativeChatGptOnV1":false`)
	for spelled, reported := range map[string]string{"V1": "v1", "BaSe": "default", "v2": "v2", "DEFAULT": "default"} {
		has(t, w.TryAPI("PUT", "/api/v2", `{"multiAgentMode":"`+spelled+`"}`).Body,
			`"multiAgentMode":"`+reported+`"`, `"ok":true`, "new Codex threads")
		has(t, w.Ocx("v2", "mode", spelled), "multi_agent_mode: "+reported, "new Codex threads")
	}
	bad := w.TryOcx("v2", "mode", "v3")
	equal(t, "exit code", bad.Code, 1)
	has(t, bad.Stderr, "multiAgentMode", "v1", "default", "v2")
}

func TestModeIsTheLastPassOverEveryRow(t *testing.T) {
	w := started(t)
	base := w.catalogText()
	baseRows := w.rows()
	for slug, pin := range map[string]string{"gpt-5.6-sol": "v2", "gpt-5.6-terra": "v2", "gpt-5.6-luna": "v1", "gpt-5.5": "", "a/big": ""} {
		equal(t, "the pin of "+slug, w.row(slug).Surface, pin)
	}
	for _, mode := range []string{"v1", "v2"} {
		w.Ocx("v2", "mode", mode)
		for i, r := range w.rows() {
			equal(t, "the surface of "+r.Slug, r.Surface, mode)
			equal(t, "the efforts of "+r.Slug, r.efforts(), baseRows[i].efforts())
		}
		if w.get("/v1/models?client_version=0.177.4") != w.catalogText() {
			t.Errorf("in %s the live catalog is not the file", mode)
		}
	}
	w.Ocx("v2", "keep-native-v1", "on")
	equal(t, "a native row", w.row("gpt-5.6-sol").Surface, "v1")
	equal(t, "a routed row", w.row("a/big").Surface, "v2")
	w.Ocx("v2", "mode", "base")
	if w.catalogText() != base {
		t.Error("base is not what it was")
	}
	has(t, w.get("/v1/models"), `"object":"list"`, `"id":"a/org/small"`, `"id":"gpt-5.5","object":"model","created":0,"owned_by":"openai"`)
}

func TestNativeRowsFollowTheInstalledCodex(t *testing.T) {
	w := started(t)
	equal(t, "a new model's window", w.row("gpt-6.2-sol").Window, 500_000)
	w.Ocx("config", "set", "codexPath", strings.Replace(w.CodexPath, string(rig.Current), string(rig.Older), 1))
	equal(t, "a model that the older Codex lacks", w.row("gpt-6.2-sol").Slug, "")
	equal(t, "a model that only it has", w.row("gpt-5.2").Visibility, "list")
}

func TestFlagIsOffOnlyWhileV1IsInForce(t *testing.T) {
	w := newWorld(t)
	const own = "[features]\nmulti_agent_v2 = true # mine\n"
	w.Write(w.ConfigTOML(), own)
	w.start()
	has(t, w.Ocx("v2", "status"), "multi_agent_v2: ON", "overrides the v1 pin of gpt-5.6-luna")
	has(t, w.Ocx("status"), "overrides the v1 pin")
	for _, step := range []struct {
		body string
		flag bool
	}{
		{`{"multiAgentMode":"v1"}`, false}, {`{"multiAgentMode":"v2"}`, true}, {`{"keepNativeChatGptOnV1":true}`, false},
		{`{"multiAgentMode":"base"}`, true}, {`{"multiAgentMode":"v1"}`, false},
	} {
		w.put("/api/v2", step.body)
		equal(t, "the flag after "+step.body, w.codexConfig().Features.V2, step.flag)
	}
	w.refused(400, "PUT", "/api/v2", `{"enabled":true}`, "enabled")
	w.Stop()
	equal(t, "config.toml", w.Read(w.ConfigTOML()), own)
}

func TestSurfaceUpdateIsAllOrNothing(t *testing.T) {
	w := started(t)
	w.refused(400, "PUT", "/api/v2", `{"multiAgentMode":"v2","maxConcurrentThreadsPerSession":0}`, "maxConcurrentThreadsPerSession")
	w.refused(400, "PUT", "/api/v2", `{"maxConcurrentThreadsPerSession":3,"multiAgentMode":"v9"}`, "multiAgentMode", "v1")
	w.refused(400, "PUT", "/api/v2", `{"multiAgentMode":"v1","enabled":true,"maxConcurrentThreadsPerSession":3}`, "enabled")
	w.refused(400, "PUT", "/api/v2", `{"enabled":"yes"}`, "enabled must be true or false")
	w.refused(400, "PUT", "/api/v2", `{"maxConcurrentThreadsPerSession":2.5}`, "whole number")
	w.refused(400, "PUT", "/api/v2", `{"multiAgentMode":"v1","keepNative":true}`, "keepNative is not a known field")
	for _, body := range []string{`{}`, `[]`, `{"multiAgentMode":`, `{"multiAgentMode":null}`} {
		w.refused(400, "PUT", "/api/v2", body)
	}
	w.put("/api/v2", `{"multiAgentMode":"v2"}`)
	equal(t, "the flag in mode v2", w.codexConfig().Features.V2, false)
}

func TestFlagAndThreadLimitAreTheUsersOwn(t *testing.T) {
	w := newWorld(t)
	w.Ocx("v2", "threads", "4")
	w.Ocx("v2", "mode", "v2")
	has(t, w.Ocx("v2", "status"), "multi_agent_mode: v2", "max_threads: 4", "multi_agent_v2: OFF")
	equal(t, "the base URL while stopped", w.codexConfig().BaseURL, "")
	w.start()
	w.Ocx("v2", "on")
	w.put("/api/v2", `{"maxConcurrentThreadsPerSession":2}`)
	equal(t, "Codex's answer", w.Exec("hello").Answer, "ok")
	w.Stop()
	equal(t, "the flag", w.codexConfig().Features.V2, true)
	equal(t, "the limit", w.codexConfig().Agents.Threads, 2)
}

func TestAdvertisedEfforts(t *testing.T) {
	w := newWorld(t)
	w.Set("providers/a/modelReasoningEfforts", map[string][]string{"big": {"low", "high"}, "org/small": {}})
	w.start()
	w.Ocx("combo", "set", "both", "--targets", "a/big,b/other")
	for slug, want := range map[string]string{
		"a/big": "low high max ultra", "a/org-small": "", "b/other": "low medium high xhigh max ultra", "combo/both": "low high max ultra",
		"gpt-5.5": "low medium high xhigh max ultra", "gpt-5.6-luna": "low medium high xhigh max",
	} {
		equal(t, "the efforts of "+slug, w.row(slug).efforts(), want)
	}
}

func TestContextCap(t *testing.T) {
	w := started(t)
	const path = "/api/provider-context-caps"
	windows := func(want ...int) {
		t.Helper()
		for i, slug := range []string{"a/big", "a/org-small", "b/other", "gpt-6.2-sol"} {
			equal(t, "the window of "+slug, w.row(slug).Window, want[i])
		}
	}
	has(t, w.get(path), `"value":350000`, `"caps":{}`)
	w.Ocx("models", "context", "provider", "a", "on")
	windows(350_000, 64_000, 500_000, 500_000)
	equal(t, "the compaction limit", w.row("a/big").CompactAt, 315_000)
	w.Ocx("provider", "add", "c", "--adapter", "openai-chat", "--base-url", w.b.URL, "--api-key", w.b.Key)
	equal(t, "a new provider beside one without the cap", w.row("c/other").Window, 500_000)
	w.put(path, `{"setAll":true}`)
	w.Ocx("models", "context", "value", "200000")
	windows(200_000, 64_000, 200_000, 500_000)
	w.Ocx("provider", "add", "d", "--adapter", "openai-chat", "--base-url", w.b.URL, "--api-key", w.b.Key)
	equal(t, "a new provider when all have the cap", w.row("d/other").Window, 200_000)
	w.refused(400, "PUT", path, `{"provider":"openai","enabled":true}`, "native")
	w.refused(400, "PUT", path, `{"value":0}`, "value")
	w.refused(400, "PUT", path, `{"provider":"a"}`, "enabled")
	w.refused(404, "PUT", path, `{"provider":"nobody","enabled":true}`, "nobody")
	w.Ocx("models", "context", "all", "off")
	windows(1_000_000, 64_000, 500_000, 500_000)
}
