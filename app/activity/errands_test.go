package activity

import (
	"errors"
	"testing"

	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/record"
)

func errand(purpose string) func(*record.Record) {
	return func(r *record.Record) {
		r.Purpose = purpose
		r.Model = "two/lender"
		r.Attempts[0].Provider = "two"
		r.Attempts[0].Cost = cost.Sum{Paid: cost.Dollars(1)}
	}
}

func TestErrandsAreTheAgentsCostAndNotItsState(t *testing.T) {
	path := scratch(t)
	s := open(t, path)
	admit(t, s, turn("r", callsTools), turn("r/a", callsTools),
		turn("r/a", errand("search")), turn("r/a", errand("vision")), turn("r/a", errand("vision")), turn("r/a", errand("search"), fails))
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	s = open(t, path)
	wantTrees(t, s, "r:running:550(a:running:440)")
	a := s.Agents().Trees[0].Children[0]
	if a.Searches != 1 || a.Descriptions != 2 || a.Model != "combo/fast" || a.Provider != "one" || a.Error != "" {
		t.Errorf("got %+v", a)
	}

	s.SetLimits(setting.TreeLimits{MaxCostUSDPerAgent: 3})
	if serve(s, turn("r/a", errand("search"), fails)) == nil {
		t.Error("an errand past the budget was admitted")
	}
	wantTrees(t, s, "r:running:550(a:running:440)")
	if serve(s, turn("r/a")) == nil {
		t.Error("its errands did not count toward the budget")
	}
}

func TestAStoppedAgentRunsNoErrand(t *testing.T) {
	s := open(t, scratch(t))
	admit(t, s, turn("r", callsTools), turn("r/a", callsTools))
	if _, err := s.Stop("r"); err != nil {
		t.Fatal(err)
	}
	admit(t, s, turn("r", errand("search")))
	if _, stopped := errors.AsType[record.Stopped](serve(s, turn("r/a", errand("search")))); !stopped {
		t.Error("the errand was admitted")
	}
}
