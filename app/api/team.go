package api

import (
	"context"
	"net/http"

	"opencodex/app/setting"
	"opencodex/proxy/catalog"
)

// RoleOwner says where a role is defined.
type RoleOwner string

// The owners.
const (
	OurRole RoleOwner = "opencodex"
	// UsersRole is in Codex's own files, and is changed there.
	UsersRole RoleOwner = "user"
	// BuiltInRole is one of Codex's that nobody has set anything for.
	BuiltInRole RoleOwner = "codex"
)

// Role is one kind of sub-agent, as its owner has set it.
type Role struct {
	Name         string    `json:"name"`
	Model        Nullable  `json:"model"`
	Effort       Nullable  `json:"effort"`
	Description  Nullable  `json:"description"`
	Instructions Nullable  `json:"instructions"`
	Owner        RoleOwner `json:"owner"`
	// File is where a UsersRole is.
	File string `json:"file,omitzero"`
	// Check is what happens when Codex's default model spawns it.
	Check RoleVerdict `json:"check"`
}

// RoleVerdict is the delegation check of one role.
type RoleVerdict struct {
	Role string `json:"role"`
	OK   bool   `json:"ok"`
	Placement
	Problems []Problem `json:"problems"`
}

// Placement is where a child's first request would go.
type Placement struct {
	// RunsOn is empty if the request would be refused.
	RunsOn string `json:"runsOn,omitzero"`
	// Effort is empty if the parent chooses it, or the model has none.
	Effort string `json:"effort,omitzero"`
	// Health is the child's. A verdict can be OK for a model that has never been tried.
	Health Condition `json:"health,omitzero"`
}

// Roles is the answer of GET /api/subagent-roles.
type Roles struct {
	Roles []Role `json:"roles"`
}

// RoleUpdate is the body of PUT /api/subagent-roles, which makes or changes one role.
type RoleUpdate struct {
	Name         string        `json:"name"`
	Model        Field[string] `json:"model,omitzero"`
	Effort       Field[string] `json:"effort,omitzero"`
	Description  Field[string] `json:"description,omitzero"`
	Instructions Field[string] `json:"instructions,omitzero"`
}

// GetRoles returns every role.
func GetRoles(ctx context.Context, c *Client) (Roles, error) {
	return get[Roles](ctx, c, "/api/subagent-roles")
}

// SetRole makes or changes a role.
func SetRole(update RoleUpdate) Call { return newCall(http.MethodPut, "/api/subagent-roles", update) }

// RemoveRole removes a role of ours. A built-in one goes back to Codex's own.
func RemoveRole(name string) Call {
	return newCall(http.MethodDelete, "/api/subagent-roles"+query("name", name), nil)
}

// Policy is the answer of GET /api/subagent-policy.
type Policy struct {
	Policy setting.Policy `json:"policy"`
	// Team has the models that a child may run on.
	Team []string `json:"team"`
}

// PolicyRoute shows and changes the policy.
var PolicyRoute = SettingsRoute[Policy]{"/api/subagent-policy", map[string]string{"policy": "subagentPolicy"}}

// Teams is the answer of GET /api/teams.
type Teams struct {
	Teams []Team `json:"teams"`
	// Suggested is a first team, while there are providers and no role or team yet.
	Suggested *Team `json:"suggested,omitzero"`
}

// Team is the outline of a saved team.
type Team struct {
	Name string `json:"name"`
	// Active means that the settings are now exactly this team's.
	Active bool           `json:"active"`
	Mode   catalog.Mode   `json:"multiAgentMode"`
	Model  Nullable       `json:"injectionModel"`
	Policy setting.Policy `json:"subagentPolicy"`
	Roles  []TeamRole     `json:"roles"`
	// Error says why a team that was edited by hand cannot be used.
	Error string `json:"error,omitzero"`
}

// TeamRole is a role in the outline of a team.
type TeamRole struct {
	Name   string   `json:"name"`
	Model  Nullable `json:"model"`
	Effort Nullable `json:"effort"`
}

// GetTeams returns the saved teams.
func GetTeams(ctx context.Context, c *Client) (Teams, error) { return get[Teams](ctx, c, "/api/teams") }

// SaveTeam keeps the present settings under a name, in place of any team that has it.
func SaveTeam(name string) Call {
	return newCall(http.MethodPut, "/api/teams"+query("name", name), nil)
}

// UseTeam applies all of a team's settings, or none.
func UseTeam(name string) Call {
	return newCall(http.MethodPost, "/api/teams/use"+query("name", name), nil)
}

// UseSuggestedTeam applies the suggested team, and saves it.
func UseSuggestedTeam() Call { return newCall(http.MethodPost, "/api/teams/suggested", nil) }

// RemoveTeam forgets a team, and changes no other setting.
func RemoveTeam(name string) Call {
	return newCall(http.MethodDelete, "/api/teams"+query("name", name), nil)
}
