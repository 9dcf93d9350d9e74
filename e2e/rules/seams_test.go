package rules

import (
	"os"
	"strings"
	"testing"
	"time"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func (w world) usePlan(percent float64) {
	w.t.Helper()
	w.Native.SetPlan(fake.PlanWindow{UsedPercent: percent, Minutes: 300, ResetsAt: time.Now().Add(time.Hour)})
	w.seenBy(w.Native, request{model: "gpt-5.5"})
}

func TestAChildOnTheModelOfReviewsIsStillAChild(t *testing.T) {
	w := started(t)
	w.put("/api/settings", `{"injectionModel":"a/big","subagentPolicy":"enforce"}`)
	child := request{model: "codex-auto-review", child: true, metadata: `"session_id":"root","thread_id":"kid"`}
	equal(t, "its model", w.seenBy(w.a.Server, child).Model, "big")
	w.Ocx("agent", "stop", "kid")
	has(t, w.send(child).Body, "The user stopped this sub-agent")
	w.seenBy(w.Native, request{model: "codex-auto-review"})
}

func TestTheCheckKnowsOfTheThresholdAndOfTheDaysBudget(t *testing.T) {
	w := started(t)
	w.put("/api/settings", `{"multiAgentMode":"v1","subagentModelFallback":["a/big"],"subagentQuotaThreshold":80,"dailyBudgetUsd":0.01}`)
	w.Ocx("models", "price", "a/big", "--input", "1000", "--output", "1000")
	has(t, w.Ocx("agent", "check", "gpt-5.5", "gpt-5.5"), "runs on: gpt-5.5")

	w.usePlan(90)
	has(t, w.Ocx("agent", "check", "gpt-5.5", "gpt-5.5"), "runs on: a/big", "reached your threshold")
	child := request{model: "gpt-5.5", child: true, metadata: `"session_id":"root","thread_id":"kid"`}
	w.seenBy(w.a.Server, child)

	rig.Eventually(t, "the check fails", func() bool { return w.TryOcx("agent", "check", "gpt-5.5", "gpt-5.5").Code == 1 })
	has(t, w.get("/api/subagent-roles"), "daily_budget_reached")
	equal(t, "the child is served", w.send(child).Completed(), false)
	w.Ocx("config", "set", "dailyBudgetUsd", "-")
	w.Ocx("agent", "check", "gpt-5.5", "gpt-5.5")
}

func TestAPlanGoesWithItsLoginAndWithAPurge(t *testing.T) {
	w := started(t)
	w.put("/api/settings", `{"subagentModelFallback":["a/big"],"subagentQuotaThreshold":80}`)
	w.usePlan(90)
	for _, login := range []rig.Login{rig.APIKey, rig.ChatGPT, rig.NoAccount, rig.ChatGPT} {
		w.SignIn(login)
		rig.Eventually(t, "only a ChatGPT login has a plan", func() bool {
			return strings.Contains(w.Ocx("status"), "left the plan") == (login == rig.ChatGPT)
		})
		equal(t, "a window is reported", strings.Contains(w.get("/api/quota"), "usedPercent"), login == rig.ChatGPT)
	}
	w.Ocx("uninstall", "--purge")
	left, _ := os.ReadDir(w.State)
	equal(t, "files left", len(left), 0)
}

//nolint:misspell // the typos are what is tested
func TestAMistypedKeyIsNamedAtAnyDepth(t *testing.T) {
	w := newWorld(t)
	w.Set("subagentTreeLimits", map[string]int{"maxCostUSD": 1, "maxAgents": 2})
	w.Set("subagentRoles/reviewer/modle", "a/big")
	w.Set("savedTeams/cheap/injectionModle", "a/big")
	w.Set("savedTeams/cheap/subagentTreeLimits/maxToken", 5)
	w.Set("providers/a/modelCosts/big", map[string]int{"input": 1, "ouput": 2})
	w.Set("customModels", []map[string]string{{"provider": "a", "modelId": "x", "displayNam": "X"}})
	w.Set("combos/c/targets", []map[string]string{{"provider": "a", "model": "big", "wieght": "2"}})
	w.start()
	w.Ocx("agent", "limits", "set", "--max-agents", "3")
	status := w.Ocx("status")
	has(t, status, `subagentTreeLimits.maxCostUSD in config.json has no effect. Did you mean "maxCostUsd"?`,
		"subagentRoles.reviewer.modle", "savedTeams.cheap.injectionModle", "savedTeams.cheap.subagentTreeLimits.maxToken",
		"modelCosts.big.ouput", "a price needs both", "customModels.0.displayNam", "combos.c.targets.0.wieght")
	lacks(t, status, "maxAgents")
}

func TestARenamedProviderKeepsItsBareNamesAcrossARestart(t *testing.T) {
	w := newWorld(t)
	w.Set("providers/b/models", []string{"other", "big"})
	w.start()
	w.API("PATCH", "/api/providers?name=a", `{"name":"first"}`, nil)
	w.Stop()
	w.Start()
	w.seenBy(w.a.Server, request{model: "big"})
}

func TestAPriceForAMistypedModelIsNamed(t *testing.T) {
	w := started(t)
	has(t, w.put("/api/model-costs", `{"model":"a/bug","cost":{"input":1,"output":2}}`), "The nearest is a/big")
	equal(t, "warnings", w.put("/api/model-costs", `{"model":"a/big","cost":{"input":1,"output":2}}`), "")
}

func TestSettingsFollowARenamedComboUnderEitherOfItsNames(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "old", "--targets", "a/big", "--alias", "work")
	w.put("/api/settings", `{"injectionModel":"work","subagentRoles":{"worker":{"model":"combo/old"}}}`)
	w.Ocx("team", "save", "t")
	w.Ocx("combo", "set", "new", "--rename-from", "old", "--alias", "job")
	lacks(t, w.Read(w.ConfigJSON()), "combo/old", `"work"`)
	has(t, w.Ocx("team", "list"), "t (in use)", "worker: job")
}
