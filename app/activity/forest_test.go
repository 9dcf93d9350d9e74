package activity

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/record"
)

func TestTreeSurvivesARestartAndGoesOn(t *testing.T) {
	path := scratch(t)
	s := open(t, path)
	prefers := func(r *record.Record) { r.Preferred = "two/cheap" }
	admit(t, s, turn("r", callsTools, prefers), turn("r/a", prefers), turn("r/b", callsTools), turn("r/b/c", fails),
		turn("r/d", prefers, func(r *record.Record) { r.Model = "two/other" }))
	wantTrees(t, s, "r:running:440(a:done:110 b:running:110(c:failed:0) d:done:110)")
	before := s.Agents()
	root := before.Trees[0]
	a := root.Children[0]
	if want := (api.Agent{
		ThreadID: "a", Name: "/r/a", Surface: "v2", Model: "combo/fast", ServedModel: "one/small",
		Provider: "one", RequestedEffort: "max", SentEffort: "high",
		State: api.Done, Requests: 1, Usage: turnUsage, TotalTokens: 110, Cost: unpriced(110), Whole: api.TotalCost(unpriced(110)),
		Inherited: true, PreferredModel: "two/cheap", StartedAt: a.StartedAt, UpdatedAt: a.UpdatedAt, Children: []api.Agent{},
	}); !reflect.DeepEqual(a, want) {
		t.Errorf("got %+v\nwant %+v", a, want)
	}
	if root.Inherited || root.Children[1].Inherited || root.Children[2].Inherited || root.Children[1].Children[0].Error != "upstream_error" {
		t.Errorf("wrong marks in %+v", root)
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if after := open(t, path).Agents(); !reflect.DeepEqual(after, before) {
		t.Errorf("after a restart:\n got %+v\nwant %+v", after, before)
	}

	// These requests come before the past has been read.
	s = open(t, path)
	admit(t, s, turn("r/b/c"), turn("r/a", prefers))
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s = open(t, path)
	wantTrees(t, s, "r:running:660(a:done:220 b:running:220(c:done:110) d:done:110)")
	if root := s.Agents().Trees[0]; root.Model != "combo/fast" || !root.Children[0].Inherited || s.RunningAgents() != 1 {
		t.Errorf("got %+v", root)
	}
}

func TestHelpersAndCompactionsLeaveATreeAsItWas(t *testing.T) {
	s := open(t, scratch(t))
	as := func(purpose string) func(*record.Record) {
		return func(r *record.Record) {
			r.Purpose = purpose
			r.Model = "mini"
			r.Attempts[0].Provider = "two"
			r.Surface = ""
			r.RequestedEffort = "low"
		}
	}
	admit(t, s,
		turn("r", callsTools),
		turn("r", as("helper"), fails), turn("r/review", as("helper")), turn("title", as("helper")), turn(""), turn("r", as("compaction")))
	wantTrees(t, s, "r:running:220")
	if r := s.Agents().Trees[0]; r.Model != "combo/fast" || r.Provider != "one" || r.Surface != "v2" || r.RequestedEffort != "max" {
		t.Errorf("got %+v", r)
	}
	wantTotal(t, s, 6)
}

func TestSilentAgentsExpireButNotWhileTheyWaitForAChild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, scratch(t))
		streaming := turn("r/d")
		admit(t, s, turn("r", callsTools), turn("r/a", callsTools), turn("r/b", callsTools))
		if err := s.Begin(streaming); err != nil {
			t.Fatal(err)
		}
		pass(toolPatience - time.Second)
		admit(t, s, turn("r/a/c"), turn("later"))
		pass(time.Minute)
		wantTrees(t, s, "r:running:440(a:running:220(c:done:110) b:interrupted:110 d:running:0) later:done:110")
		streaming.Status = record.StatusAbandoned
		s.End(streaming)
		pass(toolPatience)
		wantTrees(t, s, "r:interrupted:550(a:interrupted:220(c:done:110) b:interrupted:110 d:interrupted:110) later:done:110")
	})
}

func TestMaxAgents(t *testing.T) {
	var log eventLog
	path := scratch(t)
	s := Open(path, log.add)
	s.SetLimits(setting.TreeLimits{MaxAgents: 2})
	admit(t, s, turn("r", callsTools), turn("r/a", callsTools), turn("r/a/b", callsTools), turn("other/x"))
	for _, child := range []string{"r/c", "r/c", "r/a/d"} {
		err := serve(s, turn(child))
		for _, words := range []string{"opencodex", "maxAgents", "limit of 2", "ocx agent continue r"} {
			if err == nil || !strings.Contains(err.Error(), words) {
				t.Fatalf("%s: %v lacks %q", child, err, words)
			}
		}
	}
	if events := log.take(api.LimitReached); len(events) != 1 || events[0].ThreadID != "r" || events[0].RunningAgents != 2 {
		t.Errorf("events: %+v", events)
	}
	if got := s.Agents().Trees[0].LimitReached; got != "maxAgents" {
		t.Errorf("limitReached is %q", got)
	}
	// A failure frees the place, and yet its retry is let in.
	admit(t, s, turn("r"), turn("r/a", fails), turn("r/e", callsTools), turn("r/a", callsTools))
	wantTrees(t, s, "r:done:660(a:running:330(b:running:110 d:limited:0) c:limited:0 e:running:110) other:done:110(x:done:110)")
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}

	s = open(t, path)
	if lifts(s, "unknown") || lifts(s, "a") || !lifts(s, "r") {
		t.Fatal("Continue finds the wrong trees")
	}
	s = open(t, path)
	s.SetLimits(setting.TreeLimits{MaxAgents: 1, MaxTokens: 1})
	s.Agents()
	admit(t, s, turn("r/c"))
	if root := s.Agents().Trees[0]; root.LimitReached != "" || !root.LimitsLifted {
		t.Errorf("got %+v", root)
	}
}

func TestMaxTokensCountsWhatWasSpentBeforeARestart(t *testing.T) {
	// This clock stands still for the disk, however slow that is.
	synctest.Test(t, func(t *testing.T) {
		path := scratch(t)
		s := open(t, path)
		s.SetLimits(setting.TreeLimits{MaxTokens: 300})
		admit(t, s, turn("r"), turn("r/a", callsTools), turn("r/a", callsTools))
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
		s = open(t, path)
		s.SetLimits(setting.TreeLimits{MaxTokens: 300})
		if err := serve(s, turn("r/a")); err == nil || !strings.Contains(err.Error(), "330 tokens, and its limit is 300 (maxTokens)") {
			t.Fatalf("got %v", err)
		}
		admit(t, s, turn("r"))
		wantTrees(t, s, "r:done:440(a:limited:220)")
	})
}

func flatten(agents []api.Agent) (all []api.Agent) {
	for _, a := range agents {
		all = append(append(all, a), flatten(a.Children)...)
	}
	return all
}

func TestAnyIdsGiveTreesThatShowEachThreadOnce(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := Open(scratch(t), nil)
		defer func() { _ = s.Close() }()
		id := rapid.SampledFrom([]string{"", "a", "b", "c", "d", "e", "f"})
		spent := map[string]int{}
		total := 0
		for range rapid.IntRange(1, 30).Draw(rt, "requests") {
			r := turn(id.Draw(rt, "thread"))
			r.RootID = id.Draw(rt, "root")
			r.ParentID = id.Draw(rt, "parent")
			r.Child = rapid.Bool().Draw(rt, "child")
			admit(t, s, r)
			if r.ThreadID != "" {
				spent[r.ThreadID] += 100
				total += 110
			}
		}
		trees := s.Agents().Trees
		for _, a := range flatten(trees) {
			own := a.Total()
			for _, child := range a.Children {
				own += child.TotalTokens
			}
			if a.Input != spent[a.ThreadID] || a.TotalTokens != own {
				rt.Fatalf("%s is wrong in %s", a.ThreadID, sketch(trees))
			}
			spent[a.ThreadID] = -1
		}
		for _, root := range trees {
			total -= root.TotalTokens
		}
		if total != 0 {
			rt.Fatalf("%d tokens are missing from %s", total, sketch(trees))
		}
	})
}

func TestAChainOfThousandsIsValidJSON(t *testing.T) {
	s := open(t, scratch(t))
	for i := range 3000 {
		admit(t, s, turn(fmt.Sprintf("r/%04d/%04d", i, i+1)))
	}
	var back api.Agents
	text, err := json.Marshal(s.Agents())
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	if err != nil || len(flatten(back.Trees)) != 3001 || back.Trees[0].TotalTokens != 330000 {
		t.Fatalf("%d agents, %v", len(flatten(back.Trees)), err)
	}
}

func TestMemoryIsBoundedAndForgottenTreesComeBack(t *testing.T) {
	s := open(t, scratch(t))
	admit(t, s, turn("0"), turn("0/child"))
	for i := range 2 * recentTrees {
		admit(t, s, turn(fmt.Sprint("later", i)))
	}
	wantTotal(t, s, 2+2*recentTrees)
	if len(s.forest.trees) != recentTrees || s.forest.trees["0"] != nil {
		t.Fatalf("%d trees are in memory", len(s.forest.trees))
	}
	admit(t, s, turn("0", callsTools))
	if got := sketch(s.Agents().Trees[:1]); got != "0:running:330(child:done:110)" {
		t.Errorf("got %s", got)
	}

	// With no disk, nothing is ever stored and so safe to forget.
	s = open(t, t.TempDir())
	for i := range 3 * maxLiveAgents {
		admit(t, s, turn(fmt.Sprint("huge/", i), callsTools), turn(fmt.Sprint("lone", i)))
		s.mu.Lock()
		if len(s.forest.threads) > maxLiveAgents+1 || len(s.queue) > maxQueued {
			t.Errorf("%d agents and %d records are in memory", len(s.forest.threads), len(s.queue))
		}
		s.mu.Unlock()
	}
	if root := s.Agents().Trees[0]; root.TotalTokens != 3*maxLiveAgents*110 {
		t.Errorf("%s has %d tokens", root.ThreadID, root.TotalTokens)
	}
}
