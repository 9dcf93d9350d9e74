package api

import (
	"cmp"
	"context"

	"opencodex/proxy/llm"
)

// Usage is the answer of GET /api/usage.
type Usage struct {
	// Range is "today", "7d", "30d" or "all".
	Range string `json:"range"`
	// Since and GeneratedAt are in milliseconds since 1970.
	Since       int64  `json:"since"`
	GeneratedAt int64  `json:"generatedAt"`
	Summary     Totals `json:"summary"`
	// Failed counts the failed requests, as far back as the log goes.
	Failed int `json:"failedRequests"`
	// Days has every local day of the range, oldest first.
	Days []UsageDay `json:"days"`
	Breakdown
	Providers []UsageShare `json:"providers"`
	// MissingCache has a few recent threads that keep missing the cache, whatever the range.
	MissingCache []CacheMisses `json:"missingCache"`
	// Estimated is always true: no amount of money here is a bill.
	Estimated bool `json:"costsAreEstimates"`
}

// CacheMisses is a thread whose last turns, in a row, read little or nothing from a cache.
type CacheMisses struct {
	ThreadID string `json:"threadId"`
	Model    string `json:"model"`
	Misses   int    `json:"misses"`
}

// Breakdown groups the same requests in three ways, each with the largest first. A share
// with no name has those with no role, such as a root's, or with no project.
type Breakdown struct {
	Models   []UsageShare `json:"models"`
	Roles    []UsageShare `json:"roles"`
	Projects []UsageShare `json:"projects"`
}

// Groupings are the names that By takes.
func Groupings() []string { return []string{"model", "role", "project"} }

// By returns the shares of one of the Groupings.
func (b Breakdown) By(grouping string) []UsageShare {
	switch grouping {
	case "role":
		return b.Roles
	case "project":
		return b.Projects
	}
	return b.Models
}

// Totals sum some requests.
type Totals struct {
	Requests int `json:"requests"`
	llm.Usage
	// TotalTokens is ParentTokens and ChildTokens.
	TotalTokens  int `json:"totalTokens"`
	ParentTokens int `json:"parentTokens"`
	ChildTokens  int `json:"childTokens"`
	Cost
	Saving
}

// Used reports whether there is anything to show.
func (t Totals) Used() bool { return t.Requests > 0 || t.TotalTokens > 0 }

// UsageDay is one day.
type UsageDay struct {
	// Date is like 2027-01-31.
	Date   string `json:"date"`
	Failed int    `json:"failedRequests"`
	Totals
	Breakdown
}

// UsageShare is the part of one model, provider, role or project.
type UsageShare struct {
	Provider string `json:"provider,omitzero"`
	Model    string `json:"model,omitzero"`
	Role     string `json:"role,omitzero"`
	Project  string `json:"project,omitzero"`
	Totals
	ShareRatio float64 `json:"shareRatio"`
}

// Name returns what the share belongs to, or "".
func (s UsageShare) Name() string { return cmp.Or(s.Model, s.Provider, s.Role, s.Project) }

// Usage returns the tokens and the money spent in "7d", "30d" or "all".
func (c *Client) Usage(ctx context.Context, period string) (Usage, error) {
	return get[Usage](ctx, c, "/api/usage"+query("range", period))
}
