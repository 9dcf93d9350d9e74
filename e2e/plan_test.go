package e2e_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestChildrenLeaveThePlanAndReturnAfterTheReset(t *testing.T) {
	t.Parallel()
	for _, sockets := range []bool{true, false} {
		parallel(t, func(t *testing.T) { leaveAndReturn(t, sockets) }, front(sockets))
	}
}

func leaveAndReturn(t *testing.T, sockets bool) {
	w := rig.New(t, rig.Options{})
	tm := &team{surface: "v1", lead: member{name: "lead", reports: []member{{name: "child"}}}}
	w.Native.SetScript(tm.script)
	spare := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: tm.script})
	w.Set("multiAgentMode", "v1")
	w.Set("websockets", sockets)
	w.Set("subagentModelFallback", []string{spare.Slug()})
	w.Set("subagentQuotaThreshold", 80)
	w.Start()
	report := func(percent float64, resetsIn time.Duration) {
		w.Native.SetPlan(
			fake.PlanWindow{UsedPercent: 10, Minutes: 300, ResetsAt: time.Now().Add(time.Hour)},
			fake.PlanWindow{UsedPercent: percent, Minutes: 10080, ResetsAt: time.Now().Add(resetsIn)})
	}
	wantMoved := func(when string, moved int) {
		t.Helper()
		if len(spare.Requests()) != moved {
			t.Fatalf("%s, the fallback has had %d requests, want %d", when, len(spare.Requests()), moved)
		}
	}
	report(79.9, time.Hour)
	w.Exec("-m", plainNative, "ROLE-lead")
	wantMoved("below the threshold", 0)

	report(80, time.Hour)
	if turn := w.Exec("-m", plainNative, "ROLE-lead"); turn.Answer != "DONE-lead." {
		t.Fatal(turn)
	}
	wantMoved("at the threshold", 1)
	w.Stop()
	if shown := w.Ocx("quota"); !strings.Contains(shown, "openai, 7 days") || !strings.Contains(shown, "80% used") {
		t.Errorf("ocx quota shows\n%s", shown)
	}
	w.Start()
	askAs(w, plainNative, "r", "early")
	wantMoved("after a restart", 2)

	report(95, 2*time.Second)
	if passed := askAs(w, plainNative, "r", "r").Header.Get("X-Codex-Secondary-Used-Percent"); passed != "95" {
		t.Errorf("Codex was told of %q percent", passed)
	}
	rig.Eventually(t, "the window has reset", func() bool {
		var quota api.Quota
		w.API(http.MethodGet, "/api/quota", "", &quota)
		return quota.Windows[1].UsedPercent == 0
	})
	if answer := askAs(w, plainNative, "r", "early"); !answer.Completed() {
		t.Fatal(answer)
	}
	wantMoved("after the reset", 2)
}

func TestApprovalReviewsGoOnWhenThePlanIsSpent(t *testing.T) {
	t.Parallel()
	w, p := dollarWorld(t, "dailyBudgetUsd", 1)
	w.Native.SetPlan(fake.PlanWindow{UsedPercent: 100, Minutes: 300, ResetsAt: time.Now().Add(time.Hour)})
	w.Native.SetScript(fake.Sequence(fake.Reply{Status: http.StatusTooManyRequests, Code: "usage_limit_reached", Message: "No more."}))
	askAs(w, p.Slug(), "r", "r")
	review := w.Respond(`{"model":"` + plainNative + `","stream":true,"store":false,"input":"May it?","client_metadata":` +
		`{"x-openai-subagent":"guardian","x-codex-turn-metadata":"{\"session_id\":\"r\",\"thread_id\":\"g\",\"parent_thread_id\":\"r\"}"}}`)
	var state api.State
	w.API(http.MethodGet, "/api/state", "", &state)
	if spent, _ := state.Money.Fullest(); !review.Completed() || len(p.Requests()) != 2 || spent.UsedPercent != 100 {
		t.Errorf("the review got %s\nand the state has %+v", review, state.Money)
	}
}
