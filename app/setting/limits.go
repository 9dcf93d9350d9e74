package setting

import "opencodex/proxy/effort"

// DefaultContextCap is the context cap of a user who has set none.
const DefaultContextCap = 350_000

// LeastSensibleWindow tells a number of tokens from one that was meant in thousands.
const LeastSensibleWindow = 2_000

// Limits bound what agents may use.
type Limits struct {
	TreeLimits     TreeLimits     `json:"subagentTreeLimits"`
	EffortCap      effort.Level   `json:"effortCap"`
	ChildEffortCap effort.Level   `json:"subagentEffortCap"`
	ContextCap     int            `json:"contextCapValue"`
	ContextCaps    map[string]int `json:"providerContextCaps"`
}

// TreeLimits bound each agent tree. Zero is no limit.
type TreeLimits struct {
	// MaxAgents is how many descendants may run at once.
	MaxAgents int `json:"maxAgents"`
	MaxTokens int `json:"maxTokens"`
	// The rows of these two are with the budgets.
	MaxCostUSD         float64 `json:"maxCostUsd"`
	MaxCostUSDPerAgent float64 `json:"maxCostUsdPerAgent"`
}

var limitRows = []Row{
	{
		Key: "subagentTreeLimits.maxAgents", Kind: Number, Max: 1_000_000, Section: InLimits,
		Title: "Running sub-agents per tree",
		Help:  "Counts every level. Past it sub-agents are refused, and the parent goes on.",
	},
	{
		Key: "subagentTreeLimits.maxTokens", Kind: Number, Max: 1 << 50, Section: InLimits,
		Title: "Tokens per tree",
		Help:  "The parent’s and all its sub-agents’ together. You are notified, and can let it continue.",
	},
	{Key: "effortCap", Kind: Effort, Section: InLimits, Title: "Highest effort of a parent"},
	{Key: "subagentEffortCap", Kind: Effort, Section: InLimits, Title: "Highest effort of a sub-agent"},
	{
		Key: "contextCapValue", Kind: Number, Default: DefaultContextCap, Min: 1, Max: MaxTokens,
		Help: "The context cap, in tokens.",
	},
	{Key: "providerContextCaps", Kind: Structure, Help: "An entry that holds the cap, for each provider that has it on."},
}
