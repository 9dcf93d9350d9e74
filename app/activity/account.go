package activity

import (
	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
)

// account is what a tree, a branch or a day has used.
type account struct {
	tokens int
	cost   cost.Sum
	saving cost.Saving
}

func accountOf(r *record.Record) account {
	total := account{tokens: r.Usage().Total(), cost: r.Cost()}
	for _, attempt := range r.Attempts {
		total.saving = total.saving.Plus(attempt.Saving)
	}
	return total
}

func (a account) plus(other account) account {
	return account{a.tokens + other.tokens, a.cost.Plus(other.cost), a.saving.Plus(other.saving)}
}

func (a account) minus(other account) account {
	return account{a.tokens - other.tokens, a.cost.Minus(other.cost), a.saving.Minus(other.saving)}
}

// showOn makes the account a node's total.
func (a account) showOn(node *api.Agent) {
	node.TotalTokens = a.tokens
	node.Whole = api.TotalCost(api.CostOf(a.cost, a.tokens))
}

// tally is the sums of one line of usage.
type tally struct {
	requests    int
	tokens      llm.Usage
	childTokens int
	cost        cost.Sum
	saving      cost.Saving
}

func (t tally) plus(other tally) tally {
	return tally{
		requests:    t.requests + other.requests,
		tokens:      t.tokens.Plus(other.tokens),
		childTokens: t.childTokens + other.childTokens,
		cost:        t.cost.Plus(other.cost),
		saving:      t.saving.Plus(other.saving),
	}
}

func (t tally) minus(other tally) tally {
	return tally{
		requests:    t.requests - other.requests,
		tokens:      t.tokens.Minus(other.tokens),
		childTokens: t.childTokens - other.childTokens,
		cost:        t.cost.Minus(other.cost),
		saving:      t.saving.Minus(other.saving),
	}
}

func (t tally) totals() api.Totals {
	return api.Totals{
		Requests:     t.requests,
		Usage:        t.tokens,
		TotalTokens:  t.tokens.Total(),
		ParentTokens: t.tokens.Total() - t.childTokens,
		ChildTokens:  t.childTokens,
		Cost:         api.CostOf(t.cost, t.tokens.Total()),
		Saving:       api.SavingOf(t.saving, t.childTokens),
	}
}

func (t *tally) columns() columns {
	list := append(tokenColumns(&t.tokens), column{"requests", &t.requests, add}, column{"child_tokens", &t.childTokens, add})
	return append(append(list, costColumns(&t.cost)...), savingColumns(&t.saving)...)
}

func costColumns(sum *cost.Sum) columns {
	return columns{
		{"paid", (*int64)(&sum.Paid), add},
		{"plan_value", (*int64)(&sum.PlanValue), add},
		{"priced_tokens", &sum.PricedTokens, add},
		{"unvalued_tokens", &sum.UnvaluedTokens, add},
	}
}

func savingColumns(saving *cost.Saving) columns {
	return columns{
		{"saved", (*int64)(&saving.Amount), add},
		{"compared_tokens", &saving.ComparedTokens, add},
	}
}
