package activity

import (
	"testing"

	"opencodex/app/setting"
)

func TestNoticeOfALimitEndsWithItsCause(t *testing.T) {
	for name, makeRoom := range map[string]func(*Store){
		"the limit is removed": func(s *Store) { s.SetLimits(setting.TreeLimits{}) },
		"a child is admitted":  func(s *Store) { admit(t, s, turn("r/a"), turn("r/b")) },
	} {
		s := open(t, scratch(t))
		s.SetLimits(setting.TreeLimits{MaxAgents: 1})
		admit(t, s, turn("r", callsTools), turn("r/a", callsTools))
		if serve(s, turn("r/b")) == nil || s.Agents().Trees[0].LimitReached != "maxAgents" {
			t.Fatal("the second child was not refused")
		}
		s.Flush()
		makeRoom(s)
		if limit := s.Agents().Trees[0].LimitReached; limit != "" {
			t.Errorf("%s, but limitReached is %q", name, limit)
		}
	}
}

func TestMaxAgentsCountsThePredecessorsChildren(t *testing.T) {
	path := scratch(t)
	predecessor := open(t, path)
	successor := open(t, path)
	predecessor.SetLimits(setting.TreeLimits{MaxAgents: 2})
	successor.SetLimits(setting.TreeLimits{MaxAgents: 2})
	first := turn("r/a")
	second := turn("r/b")
	if predecessor.Begin(first) != nil || predecessor.Begin(second) != nil {
		t.Fatal("a child within the limit was refused")
	}
	predecessor.Flush()
	if serve(successor, turn("r/c")) == nil {
		t.Error("a third child ran while two were in their first request")
	}

	predecessor.End(first)
	predecessor.Flush()
	admit(t, successor, turn("r/c"))
}
