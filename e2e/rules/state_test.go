package rules

import "testing"

func TestAnyAnswerCanBeSentBackAndChangesNothing(t *testing.T) {
	const own = "[features]\nmulti_agent_v2 = true\n"
	w := newWorld(t)
	w.Write(w.ConfigTOML(), own)
	w.Set("multiAgentMode", "v1")
	w.start()
	before := w.Read(w.ConfigJSON())
	for _, path := range []string{
		"/api/v2", injection, "/api/subagent-model-fallback", "/api/effort-caps", "/api/subagent-tree-limits",
		"/api/provider-context-caps", "/api/settings",
	} {
		w.put(path, w.get(path))
	}
	w.refused(400, "PUT", "/api/provider-context-caps", `{"value":350000,"caps":{"a":350000}}`, "caps")
	w.Stop()
	equal(t, "config.json", w.Read(w.ConfigJSON()), before)
	equal(t, "config.toml", w.Read(w.ConfigTOML()), own)
}

func TestSettingsAreAppliedTogetherOrNotAtAll(t *testing.T) {
	w := started(t)
	before := w.Read(w.ConfigJSON())
	w.refused(400, "PUT", "/api/settings", `{"multiAgentMode":"v1","stallTimeoutSec":0}`, "stallTimeoutSec")
	w.refused(400, "PUT", "/api/settings", `{"multiAgentMode":"v1","websocket":false}`, "websockets")
	w.refused(400, "PUT", "/api/settings", `{"multiAgentMode":"v1","combos":{"c":{"targets":[]}}}`, "targets")
	equal(t, "config.json", w.Read(w.ConfigJSON()), before)

	w.put("/api/settings", `{"multiAgentMode":"v1","subagentTreeLimits":{"maxAgents":2},"injectionModel":"a/big"}`)
	has(t, w.get("/api/state"), `"multiAgentMode":"v1"`, `"maxAgents":2`, `"child":"a/big"`)
	has(t, w.get("/api/subagent-tree-limits"), `"maxAgents":2`)
	w.Ocx("config", "set", "subagentTreeLimits.maxAgents", "5")
	equal(t, "the limit", w.Ocx("config", "get", "subagentTreeLimits.maxAgents"), "5\n")
}
