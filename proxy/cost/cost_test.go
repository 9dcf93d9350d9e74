package cost

import (
	"testing"

	"opencodex/proxy/llm"
	"opencodex/proxy/modeltable"
)

func TestAnAttemptsCost(t *testing.T) {
	price := modeltable.Price{
		{Input: 2, CacheRead: 0.2, CacheWrite: 2.5, Output: 10},
		{Above: 200_000, Input: 4, CacheRead: 0.4, CacheWrite: 5, Output: 15},
	}
	small := llm.Usage{Input: 100_000, CachedInput: 50_000, CacheWrite: 20_000, Output: 1000, Reasoning: 900}
	large := llm.Usage{Input: 300_000, CachedInput: 250_000, Output: 1000}
	for name, c := range map[string]struct {
		rate   Rate
		tokens llm.Usage
		bill   Bill
		want   Sum
	}{
		"each kind of token":   {Rate{Price: price}, small, Bill{}, Sum{Paid: Dollars(0.13), PricedTokens: 101_000}},
		"the tier of its size": {Rate{Price: price}, large, Bill{}, Sum{Paid: Dollars(0.315), PricedTokens: 301_000}},
		"the provider's bill":  {Rate{Price: price}, small, Bill{7, true}, Sum{Paid: 7, PricedTokens: 101_000}},
		"a bill of nothing":    {Rate{}, small, Bill{0, true}, Sum{PricedTokens: 101_000}},
		"no price":             {Rate{}, small, Bill{}, Sum{}},
		"a plan":               {Rate{Price: price, OnPlan: true}, small, Bill{0, true}, Sum{PlanValue: Dollars(0.13), PricedTokens: 101_000}},
		"a plan with no price": {Rate{OnPlan: true}, small, Bill{}, Sum{PricedTokens: 101_000, UnvaluedTokens: 101_000}},
	} {
		if got := c.rate.Of(c.tokens, c.bill); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAmountsAreWrittenAndReadBack(t *testing.T) {
	for amount, want := range map[USD]string{
		0: "$0.00", 1: "<$0.0001", Dollars(0.0042): "$0.0042", Dollars(0.999): "$1.00", -Dollars(1234.5): "-$1,234.50", Unknown: "unknown",
	} {
		text, _ := amount.MarshalJSON()
		var back USD
		if err := back.UnmarshalJSON(text); err != nil || back != amount || amount.String() != want {
			t.Errorf("%s is written %s and read back as %d, %v; want %s", amount, text, back, err, want)
		}
	}
}
