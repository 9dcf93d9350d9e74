package setting

import (
	"fmt"

	"opencodex/proxy/cost"
)

// Budgets are the limits in money and quota that are not a tree's. Zero is no limit.
type Budgets struct {
	DailyBudgetUSD float64 `json:"dailyBudgetUsd"`
	QuotaThreshold int     `json:"subagentQuotaThreshold"`
}

// The names of the budgets, as a tree's limitReached and an alert have them.
const (
	TreeBudget  = "maxCostUsd"
	AgentBudget = "maxCostUsdPerAgent"
	DailyBudget = "dailyBudgetUsd"
)

var budgetRows = []Row{
	{
		Key: DailyBudget, Kind: Dollars, Section: InBudgets,
		Title: "Dollars per day",
		Help:  "All threads together, from local midnight.",
	},
	{
		Key: "subagentTreeLimits." + TreeBudget, Kind: Dollars, Section: InBudgets,
		Title: "Dollars per tree",
		Help:  "What the parent and all its sub-agents cost together.",
	},
	{
		Key: "subagentTreeLimits." + AgentBudget, Kind: Dollars, Section: InBudgets,
		Title: "Dollars per sub-agent",
		Help:  "What one sub-agent costs by itself. The others go on.",
	},
	{
		Key: "subagentQuotaThreshold", Kind: Number, Max: 100, Section: InBudgets,
		Title: "Percent of the ChatGPT plan at which sub-agents leave it",
		Help:  "They move to the first routed model of the fallback, and return when the window resets. With none, they stay.",
	},
}

func checkDollars(name string, dollars float64) error {
	if dollars < 0 || dollars > cost.MaxDollars {
		return fmt.Errorf("%s must be from 0 to %d dollars, not %v", name, cost.MaxDollars, dollars)
	}
	return nil
}
