package rules

import (
	"strings"
	"testing"

	"opencodex/internal/fake"
)

func TestComboHopsOnlyBeforeOutputAndOnlyWhereAnotherMayServe(t *testing.T) {
	w := started(t)
	for name, c := range map[string]struct {
		fake.Reply
		hops bool
	}{
		"auth": {fake.Reply{Status: 401}, true}, "missing": {fake.Reply{Status: 404}, true}, "limited": {fake.Reply{Status: 429}, true},
		"worded": {fake.Reply{Status: 500, Message: "invalid request or model"}, true}, "empty": {fake.Reply{}, true},
		"cut": {fake.Reply{Text: "hi", Fault: fake.Cut}, true}, "overloaded": {fake.Reply{Text: "hi", Fault: fake.Overloaded}, true},
		"late": {fake.Reply{Text: "half an answer", Fault: fake.Cut, Late: true}, false},
		"bad":  {fake.Reply{Status: 400, Message: "the quota field is overloaded"}, false}, "overflow": {fake.Reply{Overflow: true}, false},
	} {
		w.Ocx("combo", "set", name, "--targets", "a/big,b/other")
		w.a.SetScript(fake.Sequence(c.Reply))
		first := len(w.a.Requests())
		second := len(w.b.Requests())
		answer := w.Ask("combo/"+name, "go")
		equal(t, name+": completed", answer.Completed(), c.hops)
		equal(t, name+": reached the second", len(w.b.Requests()) > second, c.hops)
		if c.hops && name != "empty" { // one empty answer says nothing of the model
			w.Ask("combo/"+name, "again")
			equal(t, name+": requests to the first, which then rests", len(w.a.Requests())-first, 1)
		}
		w.Stop() // a model cools down for all combos, until the service ends
		w.Start()
	}
}

func TestNativeTargetHopsWhenItFailsInsideItsStream(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "c", "--targets", "gpt-5.5,b/other")
	w.Native.SetScript(fake.Sequence(fake.Reply{Text: "no", Fault: fake.Overloaded}))
	answer := w.Ask("combo/c", "go")
	equal(t, "the answer", answer.Text(), "ok")
	equal(t, "endings", len(answer.Endings()), 1)
	has(t, w.get("/api/logs"), `"attempts":[{"provider":"openai","model":"gpt-5.5"`)
}

func TestBrokenNativeStreamFailsAsTheSameResponse(t *testing.T) {
	w := started(t)
	w.Native.SetScript(fake.Sequence(fake.Reply{Text: "half an answer", Fault: fake.EarlyEnd, Late: true}))
	answer := w.Ask("gpt-5.5", "go")
	equal(t, "openings", strings.Count(answer.Body, `"type":"response.created"`), 1)
	equal(t, "the ending", answer.Endings()[0].Type+" "+answer.Endings()[0].Response.ID, "response.failed "+answer.Events[0].Response.ID)
}

func TestComboWithEveryTargetCoolingDownIsStillTried(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "c", "--targets", "a/big,a/org/small")
	w.a.SetScript(fake.Sequence(fake.Reply{Status: 402, Message: "out of credit"}))
	has(t, w.Ask("combo/c", "go").Body, "out of credit")
	w.a.SetScript(fake.Sequence(fake.Reply{Text: "topped up"}))
	equal(t, "the answer", w.Ask("combo/c", "go").Text(), "topped up")
	equal(t, "an unknown combo", w.Ask("combo/none", "go").Status, 404)
}

func TestRoundRobinKeepsItsWeights(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "c", "--targets", "a/big:3,b/other", "--strategy", "round-robin", "--alias", "pool", "--effort", "high")
	for range 8 {
		w.Ask("pool", "go")
	}
	equal(t, "the heavy target", len(w.a.Requests()), 6)
	equal(t, "the light target", len(w.b.Requests()), 2)
	row := w.row("pool")
	equal(t, "the smallest window", row.Window, 500_000)
	equal(t, "the default effort", row.Default, "high")
}

func TestComboRenameCarriesOverAndBadCombosAreRefused(t *testing.T) {
	w := started(t)
	w.Ocx("combo", "set", "old", "--targets", "a/big,b/other")
	w.Ocx("agent", "injection", "set", "--model", "combo/old")
	w.Ocx("models", "default", "combo/old")
	w.Ocx("combo", "set", "new", "--rename-from", "old")
	has(t, w.get(injection), `"model":"combo/new"`)
	equal(t, "Codex's model", w.codexConfig().Model, "combo/new")
	const target = `"targets":[{"provider":"a","model":"big"}]`
	for body, field := range map[string]string{
		`"targets":[]`: "targets", `"targets":[{"provider":"nobody","model":"x"}]`: "provider", target + `,"strategy":"random"`: "round-robin",
		`"targets":[{"provider":"a","model":"big","weight":0}]`: "weight", target + `,"stickyLimit":0`: "stickyLimit", target +
			`,"sticky":2`: "sticky is not",
		`"targets":7`:                 "combo.targets must be a list",
		target + `,"stickyLimit":101`: "stickyLimit", target + `,"alias":"gpt-5.5"`: "nativeAlias", target + `,"alias":"combo/x"`: "alias",
	} {
		w.refused(400, "PUT", "/api/combos", `{"id":"c","combo":{`+body+`}}`, field)
	}
	w.refused(400, "PUT", "/api/combos", `{"id":"a","combo":{`+target+`}}`, "provider")
	w.refused(409, "DELETE", "/api/providers?name=b", "", `"code":"provider_has_dependent_combos"`, `"combos":["new"]`)
	equal(t, "the exit code without --yes", w.TryOcx("combo", "remove", "new").Code, 2)
	equal(t, "the exit code for an unknown combo", w.TryOcx("combo", "remove", "old", "--yes").Code, 4)
	w.Ocx("combo", "remove", "new", "--yes")
	equal(t, "Codex's model once it is gone", w.codexConfig().Model, "combo/new")
	has(t, w.Ocx("status"), "default model, combo/new, is not available")
}

func TestChildOutOfQuotaMovesOnWithinItsRequest(t *testing.T) {
	w := started(t)
	w.refused(400, "PUT", "/api/subagent-model-fallback", `{"models":["b/other",""]}`, `"index":1`)
	w.refused(400, "PUT", "/api/subagent-model-fallback", `{"pollMs":10}`, "pollMs", "5000")
	w.Ocx("agent", "fallback", "set", "b/other")
	w.a.SetScript(fake.Sequence(fake.Reply{Status: 429, Code: "insufficient_quota", Message: "spent"}))
	has(t, w.send(request{model: "a/big"}).Body, "spent", "invalid_prompt")
	equal(t, "requests of a parent to the fallback", len(w.b.Requests()), 0)
	w.seenBy(w.b.Server, request{model: "a/big", child: true})
	w.seenBy(w.b.Server, request{model: "a/big", child: true})
	equal(t, "requests to the spent model", len(w.a.Requests()), 2)
}
