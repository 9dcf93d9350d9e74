package api

import (
	"context"
	"net/http"

	"opencodex/app/setting"
)

// State is the answer of GET /api/state: all that a client shows, as it was at one moment.
type State struct {
	Status Status `json:"status"`
	// Settings has the outbound proxy's password hidden.
	Settings setting.Values `json:"settings"`
	Surface  Surface        `json:"surface"`
	// CodexDefaults are the [agents] defaults that Codex really has.
	CodexDefaults AgentDefaults `json:"codexDefaults"`
	Available     []ModelChoice `json:"available"`
	// Excluded has the roster's models that guidance leaves out.
	Excluded  []Exclusion `json:"excluded"`
	Providers []Provider  `json:"providers"`
	Combos    []Combo     `json:"combos"`
	Roles     []Role      `json:"roles"`
	Teams
	// Verdict is the check of Codex's default model with the delegation model, if there is one.
	Verdict Verdict `json:"verdict,omitzero"`
	// Limited has the roots, without their children, of the recent trees that a limit holds back.
	Limited []Agent `json:"limited"`
	Money   Money   `json:"money"`
	// RecentModels are those that agents have lately run on.
	RecentModels []string `json:"recentModels"`
	// Models is there only if it was asked for, as it can be long.
	Models []Model `json:"models,omitzero"`
}

// State returns the state, with every model or without.
func (c *Client) State(ctx context.Context, withModels bool) (State, error) {
	if withModels {
		return get[State](ctx, c, "/api/state?models=true")
	}
	return get[State](ctx, c, "/api/state")
}

// Patch is some fields of a call that changes settings. Each value is one that the field's
// row in the table of settings takes, or nil to clear it.
type Patch map[string]any

// SettingsRoute is a route that shows and changes a few settings, as a T.
type SettingsRoute[T any] struct {
	Path string
	// Keys has the setting that each of its fields stands for.
	Keys map[string]string
}

// The routes of the settings.
var (
	AllSettings  = SettingsRoute[setting.Values]{Path: "/api/settings"}
	SurfaceRoute = SettingsRoute[Surface]{"/api/v2", map[string]string{
		"multiAgentMode":        "multiAgentMode",
		"keepNativeChatGptOnV1": "keepNativeChatGptOnV1",
		"plainV2Tasks":          "plainV2Tasks",
	}}
	DelegationRoute = SettingsRoute[DelegationChoices]{"/api/injection-model", map[string]string{
		"model":                     "injectionModel",
		"effort":                    "injectionEffort",
		"prompt":                    "injectionPrompt",
		"multiAgentGuidanceEnabled": "multiAgentGuidanceEnabled",
		"syncCodexSubagentDefaults": "syncCodexSubagentDefaults",
	}}
	RosterRoute = SettingsRoute[Roster]{"/api/subagent-models", map[string]string{
		"models": "subagentModels",
	}}
	FallbackRoute = SettingsRoute[Fallback]{"/api/subagent-model-fallback", map[string]string{
		"models": "subagentModelFallback",
		"pollMs": "subagentModelFallbackPollMs",
	}}
	EffortCapsRoute = SettingsRoute[EffortCaps]{"/api/effort-caps", map[string]string{
		"effortCap":         "effortCap",
		"subagentEffortCap": "subagentEffortCap",
	}}
	TreeLimitsRoute = SettingsRoute[setting.TreeLimits]{"/api/subagent-tree-limits", map[string]string{
		"maxAgents":          "subagentTreeLimits.maxAgents",
		"maxTokens":          "subagentTreeLimits.maxTokens",
		"maxCostUsd":         "subagentTreeLimits.maxCostUsd",
		"maxCostUsdPerAgent": "subagentTreeLimits.maxCostUsdPerAgent",
	}}
)

// The fields of SurfaceRoute that are Codex's own settings, and not ours.
const (
	FlagField        = "enabled"
	ThreadLimitField = "maxConcurrentThreadsPerSession"
)

// Get returns the route's settings.
func (r SettingsRoute[T]) Get(ctx context.Context, c *Client) (T, error) {
	return get[T](ctx, c, r.Path)
}

// Put is the call that changes some of the route's fields.
func (r SettingsRoute[T]) Put(patch Patch) Call { return newCall(http.MethodPut, r.Path, patch) }

// SetSetting is the call that changes one setting, by its key.
func SetSetting(key string, value any) Call { return AllSettings.Put(Patch{key: value}) }
