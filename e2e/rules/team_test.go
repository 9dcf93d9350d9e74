package rules

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"opencodex/e2e/rig"
)

func TestRolesAreCheckedBeforeTheyAreSaved(t *testing.T) {
	w := started(t)
	has(t, w.get("/api/subagent-roles"), `"name":"default"`, `"name":"explorer"`, `"name":"worker"`)
	for body, words := range map[string]string{
		`{"name":"../x"}`: "name", `{"model":"a/big"}`: "name", `{"name":"x","effort":"huge"}`: "effort", `{"name":"x","size":"a/big"}`: "size",
		`{"name":"x","description":"` + strings.Repeat("d", 5000) + `"}`: "4 KiB",
	} {
		w.refused(400, "PUT", "/api/subagent-roles", body, words)
	}
	w.refused(400, "PUT", "/api/settings", `{"multiAgentMode":"v1","subagentRoles":{"x":{"size":"a/big"}}}`, "size")
	w.refused(404, "DELETE", "/api/subagent-roles?name=explorer", "")

	has(t, w.put("/api/subagent-roles", `{"name":"x","model":"a/bug"}`), "Did you mean a/big?")
	has(t, w.put("/api/subagent-roles", `{"name":"x","model":"a/big","effort":"low"}`), "The role x cannot read v2 tasks", "ocx v2 mode v1")
	w.put("/api/subagent-roles", `{"name":"x","effort":null}`)
	has(t, w.get("/api/subagent-roles"), `"name":"x","model":"a/big","effort":null`)
}

func TestTheUsersOwnRolesAreListedCheckedAndLeftAlone(t *testing.T) {
	w := started(t)
	const text = "name = 'scout'\ndescription = 'Looks.'\ndeveloper_instructions = 'Look.'\nmodel = 'b/other'\n"
	path := filepath.Join(w.CodexHome, "agents", "mine.toml")
	equal(t, "making the directory", os.Mkdir(filepath.Dir(path), 0o700), nil)
	w.Write(path, text)
	rig.Eventually(t, "status names the role", func() bool {
		return strings.Contains(w.get("/api/status"), "The role scout cannot read v2 tasks")
	})
	has(t, w.get("/api/subagent-roles"), `"owner":"user"`)
	has(t, w.get("/api/subagent-policy"), "b/other")
	w.refused(409, "DELETE", "/api/subagent-roles?name=scout", "", "mine.toml")
	has(t, w.put("/api/subagent-roles", `{"name":"scout","model":"a/big"}`), "Your own role scout wins")
	lacks(t, w.Read(w.ConfigTOML()), "scout")

	w.Ocx("models", "disable", "b/other")
	has(t, w.catalogText(), `"slug":"b/other"`)
	w.put("/api/subagent-roles", `{"name":"worker","model":"a/big"}`)
	has(t, w.Ocx("stop"), "parent's model: worker", "would ask OpenAI for a routed model: scout")
	equal(t, "the user's file", w.Read(path), text)
}

func TestEnforceNeedsADelegationModel(t *testing.T) {
	w := started(t)
	w.refused(400, "PUT", "/api/subagent-policy", `{"policy":"enforce"}`, "needs a delegation model")
	w.put("/api/settings", `{"injectionModel":"a/big","subagentPolicy":"enforce"}`)
	has(t, w.Ocx("agent", "policy"), "policy: enforce", "team: a/big")
	w.refused(400, "PUT", "/api/settings", `{"injectionModel":null,"subagentPolicy":"enforce"}`, "needs a delegation model")
	has(t, w.put("/api/injection-model", `{"model":null}`), "The policy is now suggest")
}

func TestATeamAppliesWholeOrNotAtAll(t *testing.T) {
	w := started(t)
	w.Ocx("team", "save", "plain")
	plain := w.get("/api/settings")
	w.put("/api/settings", `{"multiAgentMode":"v1","injectionModel":"a/big","injectionEffort":"low","syncCodexSubagentDefaults":true,
		"subagentPolicy":"enforce","subagentRoles":{"explorer":{"model":"b/other"}},"subagentModels":["b/other"],"effortCap":"high",
		"subagentModelFallbackByModel":{"a/big":["b/other"]},"subagentTreeLimits":{"maxAgents":3,"maxCostUsd":1.5}}`)
	w.Ocx("team", "save", "cheap")
	cheap := w.get("/api/settings")
	withoutTeams := func(settings string) string {
		before, rest, _ := strings.Cut(settings, `"savedTeams"`)
		return before + rest[strings.Index(rest, `"searchModel"`):]
	}

	has(t, w.Ocx("team", "use", "plain"), "plain (in use)", "new Codex threads")
	equal(t, "the plain team", withoutTeams(w.get("/api/settings")), withoutTeams(plain))
	lacks(t, w.Read(w.ConfigTOML()), "agents")
	w.Ocx("team", "use", "cheap")
	equal(t, "the cheap team", withoutTeams(w.get("/api/settings")), withoutTeams(cheap))
	has(t, w.Read(w.ConfigTOML()), "opencodex-role-explorer.toml", `default_subagent_model = "a/big"`)

	w.put("/api/settings", `{"savedTeams":{"torn":{"multiAgentMode":"v2","effortCap":"huge"},"idle":{"subagentPolicy":"enforce"}}}`)
	w.refused(400, "POST", "/api/teams/use?name=torn", "", "effortCap")
	w.refused(400, "POST", "/api/teams/use?name=idle", "", "needs a delegation model")
	w.refused(404, "POST", "/api/teams/use?name=none", "", "ocx team list")
	w.refused(400, "PUT", "/api/teams?name=two+words", "", "name")
	lacks(t, w.Ocx("team", "remove", "cheap"), "cheap")
	has(t, w.Ocx("agent", "policy"), "enforce")
}

func TestARenamedComboStaysInRolesAndTeams(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "old", "--targets", "a/big")
	w.Ocx("agent", "role", "set", "worker", "--model", "combo/old")
	w.Ocx("team", "save", "mine")
	w.Ocx("combo", "set", "new", "--rename-from", "old")
	has(t, w.Ocx("team", "list"), "mine (in use)", "worker: combo/new")
}

func TestTheSuggestedTeamPassesTheCheck(t *testing.T) {
	w := started(t)
	has(t, w.Ocx("team"), "ocx team start", "explorer: a/big low", "reviewer: b/other high")
	has(t, w.Ocx("team", "start"), "first (in use)")
	has(t, w.Ocx("agent", "check"), "surface: v1", "role explorer: a/big, effort low")
	w.refused(409, "POST", "/api/teams/suggested", "")
}
