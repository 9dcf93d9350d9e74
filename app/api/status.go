package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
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
	Home            string      `json:"home"`
	DefaultProvider string      `json:"defaultProvider"`
	Mode            Mode        `json:"multiAgentMode"`
	Codex           CodexStatus `json:"codex"`
	// Providers counts the routed providers that can be used.
	Providers     int `json:"providers"`
	RunningAgents int `json:"runningAgents"`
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
	// DefaultModel is what a new thread runs on.
	DefaultModel string `json:"defaultModel"`
	// RestartNeeded means that a running Codex has an older catalog.
	RestartNeeded bool `json:"restartNeeded"`
}

// Status returns the state of the service and of Codex.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/api/status")
}

// Severity is how much a Problem matters.
type Severity string

// The severities.
const (
	Failure Severity = "error"   // something does not work
	Warning Severity = "warning" // it works, but not as was asked
	Notice  Severity = "info"
)

// Code identifies a kind of Problem, so that an interface can translate it.
type Code string

// The codes. The comment says what Problem.Subject holds.
const (
	ConfigBroken        Code = "config_broken"          // the file
	CodexConfigBroken   Code = "codex_config_broken"    // the file
	CodexNotFound       Code = "codex_not_found"        //
	CatalogRejected     Code = "catalog_rejected"       // Codex's version
	ForeignRouting      Code = "foreign_routing"        // the file
	PredecessorRunning  Code = "predecessor_running"    //
	WiringFailed        Code = "wiring_failed"          //
	RoutingOff          Code = "routing_off"            //
	NoModel             Code = "no_model"               //
	ServiceDown         Code = "service_down"           //
	RestartNeeded       Code = "restart_needed"         // Codex's version, if its new threads need it too
	ProxyCatchesLocal   Code = "proxy_catches_loopback" // the variable
	ActivityUnavailable Code = "activity_unavailable"   //
	ProviderUnsupported Code = "provider_unsupported"   // the providers
	ProviderFailed      Code = "provider_failed"        // the provider
	MissingKey          Code = "missing_key"            // the provider
	WindowTooSmall      Code = "window_too_small"       // the model
	ComboOmitted        Code = "combo_omitted"          // the combo
	UnknownModel        Code = "unknown_model"          // the model
	NotEligible         Code = "model_not_eligible"     // the model
	EffortOffLadder     Code = "effort_off_ladder"      // the model
	FlagOverridesPin    Code = "flag_overrides_pin"     // the models
	UserDefaultsWin     Code = "user_defaults_win"      // the user's own model or effort
	NoSurface           Code = "no_agent_tools"         // the parent
	NotSteered          Code = "child_not_steered"      // the child
	// UnreadableTask is a native v2 parent with a routed child, the Subject.
	UnreadableTask Code = "unreadable_encrypted_agent_task"
)

// Problem is something that the user should know, in plain English.
type Problem struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	Subject  string   `json:"subject,omitzero"`
	Message  string   `json:"message"`
	Fix      *Fix     `json:"fix,omitzero"`
}

// Fix is a remedy: a command, and where one call does the same, that call.
type Fix struct {
	Label   string         `json:"label"`
	Command string         `json:"command"`
	Method  string         `json:"method,omitzero"`
	Path    string         `json:"path,omitzero"`
	Body    jsontext.Value `json:"body,omitzero"`
}

// Apply makes the fix's call. The fix must have a Path.
func (c *Client) Apply(ctx context.Context, fix Fix) (Outcome, error) {
	return call[Outcome](ctx, c, fix.Method, fix.Path, fix.Body)
}

// Outcome is in the answer to every change.
type Outcome struct {
	OK      bool `json:"ok"`
	Success bool `json:"success"`
	// Warnings holds any notes, and then the message of each of Problems.
	Warnings []string `json:"warnings"`
	// Problems are those that the change brought about or bears on.
	Problems       []Problem      `json:"problems,omitempty"`
	CatalogRefresh CatalogRefresh `json:"catalogRefresh"`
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
func (c *Client) Sync(ctx context.Context) (Synced, error) {
	return post[Synced](ctx, c, "/api/sync", nil)
}

// Stopped is the answer of POST /api/stop.
type Stopped struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
}

// Stop restores Codex and ends the service, which first lets streams finish.
func (c *Client) Stop(ctx context.Context) (Stopped, error) {
	return post[Stopped](ctx, c, "/api/stop", nil)
}

// CodexUpdate is the body of PUT /api/codex.
type CodexUpdate struct {
	// Routing switches whether Codex goes through us.
	Routing Field[bool] `json:"routing,omitzero"`
	// DefaultModel sets the user's own `model` in config.toml.
	DefaultModel Field[string] `json:"defaultModel,omitzero"`
}

// CodexResult is the answer of PUT /api/codex.
type CodexResult struct {
	Outcome
	CodexStatus
}

// UpdateCodex switches the routing, or sets Codex's default model.
func (c *Client) UpdateCodex(ctx context.Context, update CodexUpdate) (CodexResult, error) {
	return put[CodexResult](ctx, c, "/api/codex", update)
}

// Doctor is the answer of GET /api/doctor.
type Doctor struct {
	OK     bool          `json:"ok"`
	Checks []DoctorCheck `json:"checks"`
}

// NewDoctor returns the report of the checks, which notices alone do not fail.
func NewDoctor(checks []DoctorCheck) Doctor {
	return Doctor{Checks: checks, OK: !slices.ContainsFunc(checks, func(c DoctorCheck) bool {
		return slices.ContainsFunc(c.Problems, func(p Problem) bool { return p.Severity != Notice })
	})}
}

// DoctorCheck is one thing that was looked at.
type DoctorCheck struct {
	// Name is "service", "settings", "codex", "login", "wiring", "catalog",
	// "app-server", "proxy-variables", "delegation" or "provider".
	Name string `json:"name"`
	// Detail is what was found, such as a version or a provider's name.
	Detail   string    `json:"detail"`
	Problems []Problem `json:"problems"`
}

// Doctor checks everything, the providers too, so it may take half a minute.
func (c *Client) Doctor(ctx context.Context) (Doctor, error) {
	return call[Doctor](ctx, c, http.MethodGet, "/api/doctor", nil)
}

// Settings are the service's general settings.
type Settings struct {
	// Language is the desktop app's: "en", "zh-Hans", "ja", "ru", or "" for the system's.
	Language   string `json:"language"`
	WebSockets bool   `json:"websockets"`
	// Proxy is the outbound proxy, with any password hidden.
	Proxy     string `json:"proxy"`
	CAFile    string `json:"caFile"`
	CodexPath string `json:"codexPath"`
}

// SettingsUpdate is the body of PUT /api/settings.
type SettingsUpdate struct {
	Language   Field[string] `json:"language,omitzero"`
	WebSockets Field[bool]   `json:"websockets,omitzero"`
	Proxy      Field[string] `json:"proxy,omitzero"`
	CAFile     Field[string] `json:"caFile,omitzero"`
	CodexPath  Field[string] `json:"codexPath,omitzero"`
}

// SettingsResult is the answer of PUT /api/settings.
type SettingsResult struct {
	Outcome
	Settings
}

// Settings returns the general settings.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	return get[Settings](ctx, c, "/api/settings")
}

// UpdateSettings changes some general settings.
func (c *Client) UpdateSettings(ctx context.Context, update SettingsUpdate) (SettingsResult, error) {
	return put[SettingsResult](ctx, c, "/api/settings", update)
}
