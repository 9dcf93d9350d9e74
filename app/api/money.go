package api

import (
	"context"
	"net/http"

	"opencodex/proxy/cost"
	"opencodex/proxy/provider"
	"opencodex/proxy/quota"
)

// Cost is an estimate of what some requests cost. An amount is null if there is
// nothing to show but tokens with no price.
type Cost struct {
	// CostUSD is money. It lacks that of UnpricedTokens.
	CostUSD        cost.USD `json:"costUsd"`
	UnpricedTokens int      `json:"unpricedTokens"`
	// PlanValueUSD is what plans covered, at the API's prices. It lacks that of UnvaluedTokens.
	PlanValueUSD   cost.USD `json:"planValueUsd"`
	UnvaluedTokens int      `json:"unvaluedTokens"`
}

// CostOf reports the sum of attempts that used so many tokens.
func CostOf(sum cost.Sum, tokens int) Cost {
	unpriced := max(0, tokens-sum.PricedTokens)
	return Cost{
		CostUSD:        orUnknown(sum.Paid, unpriced),
		UnpricedTokens: unpriced,
		PlanValueUSD:   orUnknown(sum.PlanValue, sum.UnvaluedTokens),
		UnvaluedTokens: sum.UnvaluedTokens,
	}
}

func orUnknown(amount cost.USD, lackingTokens int) cost.USD {
	if amount == 0 && lackingTokens > 0 {
		return cost.Unknown
	}
	return amount
}

// OnPlan reports whether a plan covered any of it.
func (c Cost) OnPlan() bool { return c.PlanValueUSD != 0 }

// Paid writes the money for people. A plus marks an amount that lacks some prices.
func (c Cost) Paid() string { return marked(c.CostUSD, c.UnpricedTokens) }

// PlanValue writes what plans covered, as Paid does.
func (c Cost) PlanValue() string { return marked(c.PlanValueUSD, c.UnvaluedTokens) }

func marked(amount cost.USD, lackingTokens int) string {
	if amount != cost.Unknown && lackingTokens > 0 {
		return amount.String() + "+"
	}
	return amount.String()
}

// Worth returns all that is known of money and plan value together, to size a chart by.
func (c Cost) Worth() cost.USD { return c.CostUSD.Known() + c.PlanValueUSD.Known() }

// TotalCost is the Cost of an agent with all its descendants.
type TotalCost struct {
	CostUSD        cost.USD `json:"totalCostUsd"`
	UnpricedTokens int      `json:"totalUnpricedTokens"`
	PlanValueUSD   cost.USD `json:"totalPlanValueUsd"`
	UnvaluedTokens int      `json:"totalUnvaluedTokens"`
}

// Saving is an estimate of what sub-agents' tokens would have cost on their root's model,
// less their own cost or plan value.
type Saving struct {
	// SavedUSD may be negative. It lacks that of UncomparedTokens, for which a price is missing.
	SavedUSD         cost.USD `json:"savedUsd"`
	UncomparedTokens int      `json:"uncomparedTokens"`
}

// SavingOf reports the saving of sub-agents that used so many tokens.
func SavingOf(saving cost.Saving, childTokens int) Saving {
	uncompared := max(0, childTokens-saving.ComparedTokens)
	return Saving{SavedUSD: orUnknown(saving.Amount, uncompared), UncomparedTokens: uncompared}
}

// Money is the part of cost and quota that is always on show. The state and each event have it.
type Money struct {
	Today Cost `json:"today"`
	// Windows are those of the ChatGPT plan.
	Windows []quota.Window `json:"windows"`
	Alerts  []Alert        `json:"alerts"`
	// StaleAt is when the day ends or a window resets, in milliseconds since 1970. No event comes then.
	StaleAt int64 `json:"staleAt"`
}

// Money returns the part that is always on show, with no list of models beside it.
func (c *Client) Money(ctx context.Context) (Money, error) { return get[Money](ctx, c, "/api/money") }

// Fullest returns the window that is most used, if there is one.
func (m Money) Fullest() (fullest quota.Window, found bool) {
	for _, window := range m.Windows {
		if !found || window.UsedPercent > fullest.UsedPercent {
			fullest = window
			found = true
		}
	}
	return fullest, found
}

// Alert says that a budget, or a window of the plan, is used up or nearly.
type Alert struct {
	// Limit is the name of a budget, "plan" or "subagentQuotaThreshold".
	Limit string `json:"limit"`
	// Reached is false from 80% up to the limit itself.
	Reached bool `json:"reached"`
	// ThreadID is the tree's root or the agent, for their budgets.
	ThreadID  string   `json:"threadId,omitzero"`
	SpentUSD  cost.USD `json:"spentUsd,omitzero"`
	BudgetUSD cost.USD `json:"budgetUsd,omitzero"`
	// Window is set for the plan.
	Window quota.Window `json:"window,omitzero"`
}

// WarningPercent is how much of a budget or a window is used when its user is first told.
const WarningPercent = 80

// The limits of the alerts about the plan.
const (
	PlanWindow    = "plan"
	PlanThreshold = "subagentQuotaThreshold"
)

// Quota is the answer of GET /api/quota.
type Quota struct {
	Windows  []quota.Window  `json:"windows"`
	Balances []quota.Balance `json:"balances"`
	// Failures has the providers that were asked and did not say.
	Failures []QuotaFailure `json:"failures"`
}

// QuotaFailure says why a provider's quota is not known.
type QuotaFailure struct {
	Provider string `json:"provider"`
	Error    string `json:"error"`
}

// Quota returns the plans' windows and the balances. It has the routed providers asked, at most once a minute.
func (c *Client) Quota(ctx context.Context) (Quota, error) {
	return get[Quota](ctx, c, "/api/quota?refresh=true")
}

// ModelPrice is what one model costs, in dollars for a million tokens.
type ModelPrice struct {
	// Model is the catalog's slug, and ID the provider's own name for it.
	Model    string `json:"model"`
	Provider string `json:"provider"`
	ID       string `json:"id"`
	// Cost is null if unknown. Of a price with tiers it is the first.
	Cost   *provider.ModelCost `json:"cost"`
	Source cost.Source         `json:"source,omitzero"`
	OnPlan bool                `json:"onPlan"`
}

// ModelPrices is the answer of GET /api/model-costs.
type ModelPrices struct {
	Models []ModelPrice `json:"models"`
}

// ModelPrices returns the price of each model in the catalog.
func (c *Client) ModelPrices(ctx context.Context) (ModelPrices, error) {
	return get[ModelPrices](ctx, c, "/api/model-costs")
}

// PriceUpdate is the body of PUT /api/model-costs. A null cost removes the user's own price.
type PriceUpdate struct {
	Model string                    `json:"model"`
	Cost  Field[provider.ModelCost] `json:"cost,omitzero"`
}

// SetPrice gives a model the user's own price, or with nil takes that away.
func SetPrice(model string, price *provider.ModelCost) Call {
	update := PriceUpdate{Model: model, Cost: Clear[provider.ModelCost]()}
	if price != nil {
		update.Cost = Set(*price)
	}
	return newCall(http.MethodPut, "/api/model-costs", update)
}
