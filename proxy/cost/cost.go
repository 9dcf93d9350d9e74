// Package cost turns tokens into money. Every amount is an estimate of a provider's bill.
//
// usd.go is the unit. Here a Rate prices one attempt, and a Sum adds attempts up.
package cost

import (
	"opencodex/proxy/llm"
	"opencodex/proxy/modeltable"
)

// Source says where a price comes from.
type Source string

// The sources, the strongest first.
const (
	FromUser  Source = "modelCosts"
	FromList  Source = "list"
	FromTable Source = "table"
	Local     Source = "local"
)

// Rate is how one model is charged for.
type Rate struct {
	// Price is nil if unknown.
	Price  modeltable.Price
	Source Source
	// OnPlan means that a subscription covers its use.
	OnPlan bool
}

// Value returns what the tokens come to at the tier of their size, or Unknown.
func (r Rate) Value(tokens llm.Usage) USD {
	if r.Price == nil {
		return Unknown
	}
	tier := r.Price.At(tokens.Input)
	uncached := max(0, tokens.Input-tokens.CachedInput-tokens.CacheWrite)
	millionths := float64(uncached)*tier.Input +
		float64(tokens.CachedInput)*tier.CacheRead +
		float64(tokens.CacheWrite)*tier.CacheWrite +
		float64(tokens.Output)*tier.Output
	return Dollars(max(0, millionths) / 1e6)
}

// Bill is a cost as a provider reported it.
type Bill struct {
	Amount USD
	Stated bool
}

// Of prices one attempt. The provider's own bill wins.
func (r Rate) Of(tokens llm.Usage, bill Bill) Sum {
	value := r.Value(tokens)
	// A plan's bill of nothing says nothing of the work's worth.
	if bill.Stated && (bill.Amount > 0 || !r.OnPlan) {
		value = bill.Amount
	}
	switch {
	case r.OnPlan && value == Unknown:
		return Sum{PricedTokens: tokens.Total(), UnvaluedTokens: tokens.Total()}
	case r.OnPlan:
		return Sum{PlanValue: value, PricedTokens: tokens.Total()}
	case value == Unknown:
		return Sum{}
	}
	return Sum{Paid: value, PricedTokens: tokens.Total()}
}

// Sum is the cost of some attempts. The zero value has priced nothing.
type Sum struct {
	// Paid is money. PlanValue is what plans covered, at the API's prices.
	Paid      USD
	PlanValue USD
	// PricedTokens are those whose part in Paid is known, which for a plan's is nothing.
	PricedTokens int
	// UnvaluedTokens are a plan's that PlanValue lacks, as their model has no price.
	UnvaluedTokens int
}

// Plus returns the two together.
func (s Sum) Plus(other Sum) Sum {
	return Sum{
		Paid:           s.Paid + other.Paid,
		PlanValue:      s.PlanValue + other.PlanValue,
		PricedTokens:   s.PricedTokens + other.PricedTokens,
		UnvaluedTokens: s.UnvaluedTokens + other.UnvaluedTokens,
	}
}

// Minus returns how much s is over other.
func (s Sum) Minus(other Sum) Sum {
	return s.Plus(Sum{-other.Paid, -other.PlanValue, -other.PricedTokens, -other.UnvaluedTokens})
}

// Saving compares sub-agents' work with what it would have cost on their root's model.
type Saving struct {
	// Amount is negative if they cost more.
	Amount USD
	// ComparedTokens are those that had a price on both models.
	ComparedTokens int
}

// Plus returns the two together.
func (s Saving) Plus(other Saving) Saving {
	return Saving{s.Amount + other.Amount, s.ComparedTokens + other.ComparedTokens}
}

// Minus returns how much s is over other.
func (s Saving) Minus(other Saving) Saving {
	return s.Plus(Saving{-other.Amount, -other.ComparedTokens})
}

// SavedBy returns what one attempt on another model saved, against this rate.
func (r Rate) SavedBy(tokens llm.Usage, spent Sum) Saving {
	if r.Price == nil || spent.PricedTokens == 0 || spent.UnvaluedTokens > 0 {
		return Saving{}
	}
	return Saving{Amount: r.Value(tokens) - spent.Paid - spent.PlanValue, ComparedTokens: tokens.Total()}
}
