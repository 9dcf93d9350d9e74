package api

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"opencodex/proxy/catalog"
)

// Health is the answer of /healthz and /readyz.
type Health struct {
	// Status is "ok", or for /readyz "ready", "pending" or "failed".
	Status  string  `json:"status"`
	Service string  `json:"service"`
	Version string  `json:"version"`
	Uptime  float64 `json:"uptime"`
	PID     int     `json:"pid"`
	Port    int     `json:"port"`
}

// Health asks whether the service is up.
func (c *Client) Health(ctx context.Context) (Health, error) { return get[Health](ctx, c, "/healthz") }

// Ready asks whether the service has wired Codex.
func (c *Client) Ready(ctx context.Context) (Health, error) { return get[Health](ctx, c, "/readyz") }

// Status is the state of the service and of Codex.
type Status struct {
	Running bool   `json:"running"`
	Version string `json:"version"`
	PID     int    `json:"pid,omitzero"`
	Port    int    `json:"port"`
	// Home is the state directory.
	Home            string       `json:"home"`
	DefaultProvider string       `json:"defaultProvider"`
	Mode            catalog.Mode `json:"multiAgentMode"`
	Codex           CodexStatus  `json:"codex"`
	// Providers counts the routed providers that can be used.
	Providers     int `json:"providers"`
	RunningAgents int `json:"runningAgents"`
	// Health has what real requests have shown of each provider.
	Health []ProviderHealth `json:"health"`
	// Problems are what needs the user's attention, the worst first.
	Problems []Problem `json:"problems"`
}

// CodexStatus describes the user's Codex.
type CodexStatus struct {
	// Path is empty if no Codex was found.
	Path    string `json:"path"`
	Version string `json:"version"`
	Home    string `json:"home"`
	// Login is "chatgpt", "api-key" or "none".
	Login string `json:"login"`
	// Routing is the user's switch, and Wired whether Codex really points at us.
	Routing bool `json:"routing"`
	Wired   bool `json:"wired"`
	// Held means that Codex fails each turn, because its default model needs the service.
	Held bool `json:"held,omitzero"`
	// DefaultModel is what a new thread runs on.
	DefaultModel string `json:"defaultModel"`
	// DefaultModelChosen is false for one that Codex or we picked.
	DefaultModelChosen bool `json:"defaultModelChosen"`
	// RestartNeeded means that a running Codex has an older catalog.
	RestartNeeded bool `json:"restartNeeded"`
}

// Status returns the state of the service and of Codex.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/api/status")
}

// Outcome is in the answer to every change.
type Outcome struct {
	OK      bool `json:"ok"`
	Success bool `json:"success"`
	// Warnings holds any notes, and then the sentence of each of Problems.
	Warnings []string `json:"warnings"`
	// Problems are those that the change brought about or bears on.
	Problems       []Problem      `json:"problems,omitempty"`
	CatalogRefresh CatalogRefresh `json:"catalogRefresh"`
}

// Changed is the answer to a change: how it went, and the new values.
type Changed[T any] struct {
	Outcome
	Value T `json:",embed"`
}

// CatalogRefresh says whether a change reached Codex.
type CatalogRefresh struct {
	// Status is "committed", "skipped" or "failed".
	Status  string `json:"status"`
	Changed bool   `json:"changed"`
	Reason  string `json:"reason,omitzero"`
}

// Synced is the answer of POST /api/sync.
type Synced struct {
	Outcome
	// Status is "applied" or "skipped".
	Status         string `json:"status"`
	Message        string `json:"message"`
	Added          int    `json:"added"`
	CatalogPath    string `json:"catalogPath"`
	CatalogExists  bool   `json:"catalogExists"`
	CatalogWritten bool   `json:"catalogWritten"`

	NativeSubagentDefaultsWarning string `json:"nativeSubagentDefaultsWarning,omitzero"`
}

// Sync asks the providers for their models, rebuilds the catalog and wires Codex.
func Sync() Call {
	return newCall(http.MethodPost, "/api/sync", nil)
}

// Stopped is the answer of POST /api/stop.
type Stopped struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
	// Takeover, which also ends Message, says which models take the place of routed ones.
	Takeover string `json:"takeover,omitzero"`
}

// NewStopped returns the answer to a stop that went well.
func NewStopped(message, takeover string) Stopped {
	return Stopped{Success: true, Message: strings.TrimSpace(message + " " + takeover), Takeover: takeover}
}

// Stop restores Codex and ends the service, which first lets streams finish.
func Stop() Call { return newCall(http.MethodPost, "/api/stop", nil) }

// HandOver ends the service and leaves Codex wired, for a caller that starts the next one.
func HandOver() Call { return newCall(http.MethodPost, "/api/stop?handover=true", nil) }

// CodexUpdate is the body of PUT /api/codex.
type CodexUpdate struct {
	// Routing switches whether Codex goes through us.
	Routing Field[bool] `json:"routing,omitzero"`
	// DefaultModel sets the user's own `model` in config.toml.
	DefaultModel Field[string] `json:"defaultModel,omitzero"`
}

// UpdateCodex switches the routing, or sets Codex's default model.
func UpdateCodex(update CodexUpdate) Call {
	return newCall(http.MethodPut, "/api/codex", update)
}

// Doctor is the answer of GET /api/doctor.
type Doctor struct {
	OK     bool          `json:"ok"`
	Checks []DoctorCheck `json:"checks"`
}

// NewDoctor returns the report of the checks, which notices alone do not fail.
func NewDoctor(checks []DoctorCheck) Doctor {
	return Doctor{Checks: checks, OK: !slices.ContainsFunc(checks, func(c DoctorCheck) bool { return !c.OK() })}
}

// DoctorCheck is one thing that was looked at.
type DoctorCheck struct {
	// Name is "service", "settings", "codex", "login", "wiring", "catalog",
	// "app-server", "proxy-variables", "keychain", "delegation" or "provider".
	Name string `json:"name"`
	// Detail is what was found, such as a version or a provider's name.
	Detail string `json:"detail"`
	// Health is a provider's.
	Health   Condition `json:"health,omitzero"`
	Problems []Problem `json:"problems"`
}

// Doctor checks everything, the providers too, so it may take half a minute.
func (c *Client) Doctor(ctx context.Context) (Doctor, error) {
	return get[Doctor](ctx, c, "/api/doctor")
}

// OK reports whether the check found nothing worse than notices.
func (c DoctorCheck) OK() bool {
	return !slices.ContainsFunc(c.Problems, func(p Problem) bool { return p.Severity != Notice })
}

// BugReport is the answer of GET /api/doctor/report.
type BugReport struct {
	// Text is Markdown with no key, prompt, path or address in it.
	Text string `json:"text"`
}

// BugReport is Doctor for strangers to read.
func (c *Client) BugReport(ctx context.Context) (BugReport, error) {
	return get[BugReport](ctx, c, "/api/doctor/report")
}

// RestoreSettings puts the last good settings in place of a broken config.json.
func RestoreSettings() Call { return newCall(http.MethodPost, "/api/settings/restore", nil) }
