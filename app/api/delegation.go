package api

import (
	"context"
	"net/url"
)

// Mode is the global choice of sub-agent surface.
type Mode string

// The modes. People see Base as "base".
const (
	V1   Mode = "v1"
	Base Mode = "default"
	V2   Mode = "v2"
)

// Label returns the mode as people see it.
func (m Mode) Label() string {
	if m == Base {
		return "base"
	}
	return string(m)
}

// Surface is the answer of GET /api/v2.
type Surface struct {
	Mode Mode `json:"multiAgentMode"`
	// Enabled is Codex's multi_agent_v2 flag, as Codex sees it now.
	Enabled bool `json:"enabled"`
	// ThreadLimit is how many children a thread may run; the root is not counted.
	ThreadLimit    *int `json:"maxConcurrentThreadsPerSession"`
	KeepNativeOnV1 bool `json:"keepNativeChatGptOnV1"`
	// OverriddenPins lists the models whose own v1 pin the flag beats.
	OverriddenPins []string `json:"overriddenPins,omitempty"`
}

// SurfaceUpdate is the body of PUT /api/v2.
type SurfaceUpdate struct {
	Mode           Field[Mode] `json:"multiAgentMode,omitzero"`
	Enabled        Field[bool] `json:"enabled,omitzero"`
	ThreadLimit    Field[int]  `json:"maxConcurrentThreadsPerSession,omitzero"`
	KeepNativeOnV1 Field[bool] `json:"keepNativeChatGptOnV1,omitzero"`
}

// SurfaceResult is the answer of PUT /api/v2.
type SurfaceResult struct {
	Outcome
	Surface
}

// Surface returns the mode and Codex's related settings.
func (c *Client) Surface(ctx context.Context) (Surface, error) {
	return get[Surface](ctx, c, "/api/v2")
}

// UpdateSurface changes the mode or Codex's related settings, for new threads.
func (c *Client) UpdateSurface(ctx context.Context, update SurfaceUpdate) (SurfaceResult, error) {
	return put[SurfaceResult](ctx, c, "/api/v2", update)
}

// Delegation holds the delegation settings.
type Delegation struct {
	Model        Nullable `json:"model"`
	Effort       Nullable `json:"effort"`
	Prompt       Nullable `json:"prompt"`
	Guidance     bool     `json:"multiAgentGuidanceEnabled"`
	SyncDefaults bool     `json:"syncCodexSubagentDefaults"`
	// Defaults are the [agents] defaults that Codex really has.
	Defaults AgentDefaults `json:"codexDefaults"`
}

// AgentDefaults are Codex's own defaults for a spawn.
type AgentDefaults struct {
	Model  Nullable `json:"model"`
	Effort Nullable `json:"effort"`
	// Owner is "user", "opencodex" or null.
	Owner Nullable `json:"owner"`
}

// DelegationChoices is the answer of GET /api/injection-model.
type DelegationChoices struct {
	Delegation
	Efforts   []string      `json:"efforts"`
	Available []ModelChoice `json:"available"`
}

// ModelChoice is a model that work can be delegated to.
type ModelChoice struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	// Slug is the name in Codex's catalog, which settings use.
	Slug string `json:"namespaced"`
}

// DelegationUpdate is the body of PUT /api/injection-model. Null or "" clears.
type DelegationUpdate struct {
	Model        Field[string] `json:"model,omitzero"`
	Effort       Field[string] `json:"effort,omitzero"`
	Prompt       Field[string] `json:"prompt,omitzero"`
	Guidance     Field[bool]   `json:"multiAgentGuidanceEnabled,omitzero"`
	SyncDefaults Field[bool]   `json:"syncCodexSubagentDefaults,omitzero"`
}

// DelegationResult is the answer of PUT /api/injection-model.
type DelegationResult struct {
	Outcome
	Delegation
}

// Delegation returns the delegation settings and what can be chosen.
func (c *Client) Delegation(ctx context.Context) (DelegationChoices, error) {
	return get[DelegationChoices](ctx, c, "/api/injection-model")
}

// UpdateDelegation changes some delegation settings.
func (c *Client) UpdateDelegation(ctx context.Context, update DelegationUpdate) (DelegationResult, error) {
	return put[DelegationResult](ctx, c, "/api/injection-model", update)
}

// PreviewRequest is the body of POST /api/guidance-preview.
type PreviewRequest struct {
	// Prompt stands in for the custom prompt; "" previews the built-in text.
	Prompt string `json:"prompt"`
}

// Preview is the exact guidance of a v2 turn, which is empty if there is none.
type Preview struct {
	Guidance string `json:"guidance"`
	Length   int    `json:"length"`
	// Budget is the limit on the built-in text. A custom prompt has none.
	Budget int `json:"budget"`
}

// PreviewGuidance returns what a v2 turn would get with that prompt. It changes nothing.
func (c *Client) PreviewGuidance(ctx context.Context, prompt string) (Preview, error) {
	return post[Preview](ctx, c, "/api/guidance-preview", PreviewRequest{prompt})
}

// MaxRoster is the most models that the roster holds.
const MaxRoster = 5

// Roster is the answer of GET /api/subagent-models.
type Roster struct {
	Chosen    []string `json:"chosen"`
	Available []string `json:"available"`
	// Excluded has the chosen models that guidance leaves out.
	Excluded []Exclusion `json:"excluded"`
}

// Exclusion is why guidance leaves a model out.
type Exclusion struct {
	Model string `json:"model"`
	// Reason is "missing_catalog_entry", "picker_hidden", "surface_incompatible",
	// "outside_display_limit" or "over_budget".
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// ModelList is a body that replaces a list of models.
type ModelList struct {
	Models Field[[]string] `json:"models,omitzero"`
}

// RosterResult is the answer of PUT /api/subagent-models.
type RosterResult struct {
	Outcome
	Applied []string `json:"applied"`
}

// Roster returns the models that guidance offers to a v2 parent.
func (c *Client) Roster(ctx context.Context) (Roster, error) {
	return get[Roster](ctx, c, "/api/subagent-models")
}

// SetRoster replaces the roster.
func (c *Client) SetRoster(ctx context.Context, models []string) (RosterResult, error) {
	return put[RosterResult](ctx, c, "/api/subagent-models", ModelList{Set(models)})
}

// Fallback is the chain that a child moves along when its model is out of quota.
type Fallback struct {
	Models []string `json:"models"`
	// PollMs is how long a model that is out of quota is skipped.
	PollMs    int      `json:"pollMs"`
	Available []string `json:"available,omitzero"`
}

// FallbackUpdate is the body of PUT /api/subagent-model-fallback.
type FallbackUpdate struct {
	Models Field[[]string] `json:"models,omitzero"`
	PollMs Field[int]      `json:"pollMs,omitzero"`
}

// FallbackResult is the answer of PUT /api/subagent-model-fallback.
type FallbackResult struct {
	Outcome
	Fallback
}

// Fallback returns the children's fallback chain.
func (c *Client) Fallback(ctx context.Context) (Fallback, error) {
	return get[Fallback](ctx, c, "/api/subagent-model-fallback")
}

// UpdateFallback changes the children's fallback chain.
func (c *Client) UpdateFallback(ctx context.Context, update FallbackUpdate) (FallbackResult, error) {
	return put[FallbackResult](ctx, c, "/api/subagent-model-fallback", update)
}

// EffortCaps are the highest efforts of v2 parents and of children.
type EffortCaps struct {
	Parent  Nullable `json:"effortCap"`
	Child   Nullable `json:"subagentEffortCap"`
	Efforts []string `json:"efforts"`
}

// EffortCapsUpdate is the body of PUT /api/effort-caps. Null or "" clears.
type EffortCapsUpdate struct {
	Parent Field[string] `json:"effortCap,omitzero"`
	Child  Field[string] `json:"subagentEffortCap,omitzero"`
}

// EffortCapsResult is the answer of PUT /api/effort-caps.
type EffortCapsResult struct {
	Outcome
	EffortCaps
}

// EffortCaps returns the effort caps.
func (c *Client) EffortCaps(ctx context.Context) (EffortCaps, error) {
	return get[EffortCaps](ctx, c, "/api/effort-caps")
}

// UpdateEffortCaps changes the effort caps.
func (c *Client) UpdateEffortCaps(ctx context.Context, update EffortCapsUpdate) (EffortCapsResult, error) {
	return put[EffortCapsResult](ctx, c, "/api/effort-caps", update)
}

// TreeLimits bound each agent tree. Zero is no limit.
type TreeLimits struct {
	// MaxAgents is how many descendants may run at once.
	MaxAgents int `json:"maxAgents"`
	MaxTokens int `json:"maxTokens"`
}

// TreeLimitsUpdate is the body of PUT /api/subagent-tree-limits. Null or 0 clears.
type TreeLimitsUpdate struct {
	MaxAgents Field[int] `json:"maxAgents,omitzero"`
	MaxTokens Field[int] `json:"maxTokens,omitzero"`
}

// TreeLimitsResult is the answer of PUT /api/subagent-tree-limits.
type TreeLimitsResult struct {
	Outcome
	TreeLimits
}

// TreeLimits returns the limits on each agent tree.
func (c *Client) TreeLimits(ctx context.Context) (TreeLimits, error) {
	return get[TreeLimits](ctx, c, "/api/subagent-tree-limits")
}

// UpdateTreeLimits changes the limits on each agent tree.
func (c *Client) UpdateTreeLimits(ctx context.Context, update TreeLimitsUpdate) (TreeLimitsResult, error) {
	return put[TreeLimitsResult](ctx, c, "/api/subagent-tree-limits", update)
}

// Verdict is the answer of GET /api/delegation-check.
type Verdict struct {
	// OK means that no problem is a Failure.
	OK     bool   `json:"ok"`
	Parent string `json:"parent"`
	Child  string `json:"child"`
	// Surface is "v1", "v2", "v3" or "none".
	Surface  string    `json:"surface"`
	Guidance string    `json:"guidance"`
	Problems []Problem `json:"problems"`
}

// CheckDelegation says whether parent could hand work to child in a new thread.
// An empty parent is Codex's default model, and an empty child the delegation model.
func (c *Client) CheckDelegation(ctx context.Context, parent, child string) (Verdict, error) {
	return get[Verdict](ctx, c, "/api/delegation-check?"+url.Values{"parent": {parent}, "child": {child}}.Encode())
}
