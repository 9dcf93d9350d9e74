package activity

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"opencodex/app/setting"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/modeltable"
	"opencodex/proxy/record"
)

func costing(dollars float64) func(*record.Record) {
	return func(r *record.Record) {
		r.Attempts[0].Cost = cost.Sum{Paid: cost.Dollars(dollars), PricedTokens: turnUsage.Total()}
	}
}

func alertsOf(s *Store) (text string) {
	for _, alert := range s.Money().Alerts {
		text += fmt.Sprintf("[%s %s %v]", alert.Limit, alert.ThreadID, alert.Reached)
	}
	return text
}

func TestTheDailyBudgetWarnsHoldsAndStartsOverAtMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := open(t, scratch(t))
		s.SetDailyBudget(10)
		for _, step := range []struct {
			dollars float64
			want    string
		}{{7.99, ""}, {0.01, "[dailyBudgetUsd  false]"}, {2, "[dailyBudgetUsd  true]"}} {
			admit(t, s, turn("r/a", costing(step.dollars)))
			if got := alertsOf(s); got != step.want {
				t.Errorf("at %s the alerts are %q, want %q", s.Money().Today.CostUSD, got, step.want)
			}
		}
		if serve(s, turn("r/a")) == nil {
			t.Error("a child was admitted past the budget")
		}
		pass(time.Until(time.UnixMilli(s.Money().StaleAt)))
		admit(t, s, turn("r/a", costing(1)))
		if today := s.Money().Today.CostUSD; today != cost.Dollars(1) || alertsOf(s) != "" {
			t.Errorf("the next day has cost %s, with the alerts %q", today, alertsOf(s))
		}
	})
}

func TestTreesAndAgentsWarnAtEightyPercent(t *testing.T) {
	s := open(t, scratch(t))
	s.SetLimits(setting.TreeLimits{MaxCostUSD: 10, MaxCostUSDPerAgent: 5})
	admit(t, s, turn("r", costing(4), callsTools), turn("r/a", costing(4), callsTools), turn("q/b", costing(3.99), callsTools))
	if got := alertsOf(s); got != "[maxCostUsd r false][maxCostUsdPerAgent a false]" {
		t.Errorf("the alerts are %s", got)
	}
}

func TestPlanValueAndUnknownPricesSpendNoBudget(t *testing.T) {
	s := open(t, scratch(t))
	s.SetLimits(setting.TreeLimits{MaxCostUSD: 1})
	onPlan := func(r *record.Record) {
		r.Attempts[0].Cost = cost.Sum{PlanValue: cost.Dollars(50), PricedTokens: turnUsage.Total()}
	}
	admit(t, s, turn("r", onPlan), turn("r/a"), turn("r/b", onPlan))
	if whole := s.Agents().Trees[0].Whole; whole.CostUSD != cost.Unknown || whole.PlanValueUSD != cost.Dollars(100) {
		t.Errorf("the tree shows %+v", whole)
	}
}

func TestTwoProcessesShareADaysBudget(t *testing.T) {
	path := scratch(t)
	leaving, next := open(t, path), open(t, path)
	next.SetDailyBudget(10)
	admit(t, next, turn("r/a", costing(4)))
	admit(t, leaving, turn("q", costing(5)))
	must(t, leaving.Close())
	admit(t, next, turn("r/a", costing(1)))
	must(t, next.flush())
	if serve(next, turn("r/a")) == nil || next.Money().Today.CostUSD != cost.Dollars(10) {
		t.Errorf("a child was admitted, or the day is not whole: %+v", next.Money())
	}
}

func TestDelegatingToADearerModelIsANegativeSaving(t *testing.T) {
	s := open(t, scratch(t))
	s.SetRates(func(string) cost.Rate { return cost.Rate{Price: modeltable.Price{{Output: 100_000}}} })
	admit(t, s, turn("r", costing(1)), turn("r/a", costing(3)), turn("r/unpriced"))
	tree := *s.Agents().Trees[0].Saving
	week := checked(s.Usage(t.Context(), "7d")).Summary.Saving
	if tree.SavedUSD != -cost.Dollars(2) || tree.UncomparedTokens != turnUsage.Total() || week != tree {
		t.Errorf("the tree saved %+v, and the week %+v", tree, week)
	}
}

func TestOnlyMissesThatCouldHaveBeenHitsAreCounted(t *testing.T) {
	for name, c := range map[string]struct {
		tokens llm.Usage
		gap    time.Duration
		free   bool
		want   int
	}{
		"a long history, never cached": {tokens: llm.Usage{Input: 20_000}, want: 4},
		"only its start is cached":     {tokens: llm.Usage{Input: 20_000, CachedInput: 3000}, want: 4},
		"most of it is cached":         {tokens: llm.Usage{Input: 20_000, CachedInput: 18_000}},
		"too short to be cached":       {tokens: llm.Usage{Input: 900}},
		"the cache has expired":        {tokens: llm.Usage{Input: 20_000}, gap: time.Hour},
		"a free model":                 {tokens: llm.Usage{Input: 20_000}, free: true},
	} {
		var watch cacheWatch
		for i := range 5 {
			r := turn("r")
			r.Started = r.Started.Add(time.Duration(i) * c.gap)
			r.Attempts[0].Usage = c.tokens
			if c.free {
				r.Attempts[0].Cost.PricedTokens = c.tokens.Total()
			}
			watch.note(r)
		}
		if got := watch.missing(); got != c.want {
			t.Errorf("%s: %d misses, want %d", name, got, c.want)
		}
	}
}
