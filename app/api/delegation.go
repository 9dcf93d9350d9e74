package api

import (
	"context"
	"net/http"
	"net/url"

	"opencodex/proxy/catalog"
)

// Surface is the answer of GET /api/v2.
type Surface struct {
	Mode catalog.Mode `json:"multiAgentMode"`
	// Enabled is Codex's multi_agent_v2 flag, as Codex sees it now.
	Enabled bool `json:"enabled"`
	// ThreadLimit is how many children a thread may run; the root is not counted.
	ThreadLimit    *int `json:"maxConcurrentThreadsPerSession"`
	KeepNativeOnV1 bool `json:"keepNativeChatGptOnV1"`
	PlainTasks     bool `json:"plainV2Tasks"`
	// PlainTaskModels are those that PlainTasks applies to.
	PlainTaskModels []string `json:"plainTaskModels,omitempty"`
	// OverriddenPins lists the models whose own v1 pin the flag beats.
	OverriddenPins []string `json:"overriddenPins,omitempty"`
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
	// Searches and Sees mean that it can lend that to other models.
	Searches bool `json:"searches,omitzero"`
	Sees     bool `json:"sees,omitzero"`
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
	return Send[Preview](ctx, c, newCall(http.MethodPost, "/api/guidance-preview", PreviewRequest{prompt}))
}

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

// RosterResult is in the answer of PUT /api/subagent-models.
type RosterResult struct {
	Applied []string `json:"applied"`
}

// Fallback is the chain that a child moves along when its model fails.
type Fallback struct {
	Models []string `json:"models"`
	// PollMs is how long a model that has failed is skipped.
	PollMs    int      `json:"pollMs"`
	Available []string `json:"available,omitzero"`
}

// EffortCaps are the highest efforts of parents and of children.
type EffortCaps struct {
	Parent  Nullable `json:"effortCap"`
	Child   Nullable `json:"subagentEffortCap"`
	Efforts []string `json:"efforts"`
}

// Verdict is the answer of GET /api/delegation-check.
type Verdict struct {
	// OK means that no problem is a Failure.
	OK     bool   `json:"ok"`
	Parent string `json:"parent"`
	Child  string `json:"child"`
	// Surface is "v1", "v2", "v3" or "none".
	Surface  string `json:"surface"`
	Guidance string `json:"guidance"`
	Placement
	// Roles has the check of each role, if the query named neither a child nor a role.
	Roles []RoleVerdict `json:"roles,omitempty"`
	// Layers are the files of the profile and the project that were taken into account.
	Layers []string `json:"layers,omitempty"`
	// Problems has those of the roles too.
	Problems []Problem `json:"problems"`
}

// CheckQuery is a spawn in a new thread. Every field is optional.
type CheckQuery struct {
	// Parent is by default Codex's default model, and Child the delegation model.
	Parent, Child string
	Role          string
	// Profile is what `codex -p` is given, and Project the directory that it is run in.
	Profile, Project string
}

// CheckDelegation says whether the spawn would work.
func (c *Client) CheckDelegation(ctx context.Context, q CheckQuery) (Verdict, error) {
	values := url.Values{"parent": {q.Parent}, "child": {q.Child}, "role": {q.Role}, "profile": {q.Profile}, "project": {q.Project}}
	return get[Verdict](ctx, c, "/api/delegation-check?"+values.Encode())
}
