package messages

// The problems of the service and of Codex.
const (
	ConfigBroken        ID = "config_broken"
	HostnameIgnored     ID = "config_broken/hostname"
	CodexConfigBroken   ID = "codex_config_broken"
	CodexNotFound       ID = "codex_not_found"
	CatalogRejected     ID = "catalog_rejected"
	ForeignRouting      ID = "foreign_routing"
	PredecessorRunning  ID = "predecessor_running"
	WiringFailed        ID = "wiring_failed"
	RoutingOff          ID = "routing_off"
	NoModel             ID = "no_model"
	ServiceDown         ID = "service_down"
	CodexHeld           ID = "service_down/held"
	CodexOnItsOwn       ID = "service_down/plain"
	PickerStale         ID = "restart_needed"
	CatalogStale        ID = "restart_needed/catalog"
	ProxyCatchesLocal   ID = "proxy_catches_loopback"
	ActivityUnavailable ID = "activity_unavailable"
)

var serviceWords = map[ID]Wording{
	ConfigBroken:      {"The settings file has a problem", "%[2]s"},
	HostnameIgnored:   {"The settings file has a problem", "hostname is “%[2]s”, but opencodex listens only on loopback. Remove the setting."},
	CodexConfigBroken: {"Codex’s config.toml cannot be read", "%[2]s"},
	CodexNotFound:     {"Codex was not found", "Until it is, no catalog is written and the mode has no effect: %[2]s"},
	CatalogRejected:   {"Codex %[1]s does not accept our list of models", "Update opencodex. Codex said: %[2]s"},
	ForeignRouting:    {"Codex is set up to use another provider", "%[2]s"},
	PredecessorRunning: {
		"The TypeScript opencodex is still running (pid %[2]s)",
		"Stop it with its own `ocx service uninstall` and `ocx stop`; this one then takes over.",
	},
	WiringFailed:  {"Codex could not be connected", "%[2]s"},
	RoutingOff:    {"Codex is not routed through opencodex", "Your settings are kept, and apply again when routing is on."},
	NoModel:       {"Codex has no model to run on", "Sign in with `codex login`, or add a provider."},
	ServiceDown:   {"opencodex is not running", "Codex goes straight to OpenAI, on %[1]s."},
	CodexOnItsOwn: {"opencodex is not running", ""},
	CodexHeld: {
		"opencodex is not running",
		"Codex’s default model, %[1]s, needs it, so Codex sends nothing. Start it, or give Codex back to OpenAI with `ocx stop`.",
	},
	PickerStale: {
		"Restart Codex to update its model picker",
		"New threads already use your changes, but a running Codex still shows its old list.",
	},
	CatalogStale:        {"Restart Codex to apply your changes", "Codex %[1]s reads its models only when it starts."},
	ProxyCatchesLocal:   {"%[1]s would send Codex’s local traffic to a proxy", "Add 127.0.0.1 and localhost to NO_PROXY."},
	ActivityUnavailable: {"Activity is not being recorded", "%[2]s"},
}

// Their fixes.
const (
	InstallCodex   FixID = "install_codex"
	UpdateCodex    FixID = "update_codex"
	RestartCodex   FixID = "restart_codex"
	TurnRoutingOn  FixID = "turn_routing_on"
	TurnRoutingOff FixID = "turn_routing_off"
	TryAgain       FixID = "try_again"
	StartService   FixID = "start_service"
	ExemptLoopback FixID = "exempt_loopback"
)

var serviceFixes = map[FixID]string{
	InstallCodex:   "Install Codex",
	UpdateCodex:    "Update Codex",
	RestartCodex:   "Restart Codex",
	TurnRoutingOn:  "Turn routing on",
	TurnRoutingOff: "Turn routing off",
	TryAgain:       "Try again",
	StartService:   "Start opencodex",
	ExemptLoopback: "Exempt loopback",
}
