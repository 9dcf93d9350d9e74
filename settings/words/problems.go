package words

import (
	"github.com/go-json-experiment/json"

	"opencodex/app/api"
)

// Problem returns a headline, and what else the user needs to know. Where only
// the service knows the cause, that is the service's own message.
func (w Words) Problem(p api.Problem) (headline, detail string) {
	if headline, detail = w.delegationProblem(p); headline != "" {
		return headline, detail
	}
	switch p.Code {
	case api.ConfigBroken:
		return w.T("The settings file has a problem"), p.Message
	case api.CodexConfigBroken:
		return w.T("Codex’s config.toml cannot be read"), p.Message
	case api.CodexNotFound:
		return w.T("Codex was not found"), w.T("Install Codex, or say where it is in Settings.")
	case api.CatalogRejected:
		return w.T("Codex %s does not accept our list of models", p.Subject), p.Message
	case api.ForeignRouting:
		return w.T("Codex is set up to use another provider"), p.Message
	case api.PredecessorRunning:
		return w.T("Another opencodex is running or installed"), p.Message
	case api.WiringFailed:
		return w.T("Codex could not be connected"), p.Message
	case api.RoutingOff:
		return w.T("Codex is not routed through opencodex"), w.T("Your settings are kept, and apply again when routing is on.")
	case api.NoModel:
		return w.T("Codex has no model to run on"), w.T("Sign in to Codex, or add a provider.")
	case api.ServiceDown:
		return w.T("opencodex is not running"), ""
	case api.RestartNeeded:
		if p.Subject != "" {
			return w.T("Restart Codex to apply your changes"), w.T("Codex %s reads its models only when it starts.", p.Subject)
		}
		return w.T("Restart Codex to update its model picker"), w.T("New threads already use your changes, but a running Codex still shows its old list.")
	case api.ProxyCatchesLocal:
		return w.T("%s would send Codex’s local traffic to a proxy", p.Subject), w.T("Add 127.0.0.1 and localhost to NO_PROXY.")
	case api.ActivityUnavailable:
		return w.T("Activity is not being recorded"), p.Message
	case api.ProviderUnsupported:
		return w.T("Not supported: %s", p.Subject), p.Message
	case api.ProviderFailed:
		return w.T("The models of %s could not be listed", p.Subject), p.Message
	case api.MissingKey:
		return w.T("%s has no API key", p.Subject), w.T("Its models will fail until you add one.")
	case api.WindowTooSmall:
		return w.T("The context window of %s is too small for Codex", p.Subject), p.Message
	case api.ComboOmitted:
		return w.T("The combo %s is not offered to Codex", p.Subject), p.Message
	}
	return p.Message, ""
}

func (w Words) delegationProblem(p api.Problem) (headline, detail string) {
	switch p.Code {
	case api.UnreadableTask:
		return w.T("%s cannot read v2 tasks from OpenAI models", p.Subject),
			w.T("On v2, OpenAI encrypts the tasks that its models write. On v1 they are plain text, which any model can read.")
	case api.UnknownModel:
		return w.T("%s is not available", p.Subject), w.T("Its provider is off, or no longer lists it. Choose another model.")
	case api.NotEligible:
		return w.T("Codex cannot be pointed to %s", p.Subject), p.Message
	case api.EffortOffLadder:
		if p.Severity == api.Failure { // the effort is the user's own, in config.toml
			return w.T("%s does not have the chosen effort", p.Subject), p.Message
		}
		return w.T("%s does not have the chosen effort", p.Subject), w.T("The nearest effort that it has is used instead.")
	case api.FlagOverridesPin:
		return w.T("Codex’s multi_agent_v2 flag is on"), w.T("These models would use v1, but the flag moves them to v2: %s", p.Subject)
	case api.UserDefaultsWin:
		return w.T("Your own Codex defaults win"), w.T("config.toml sets %s under [agents], and opencodex leaves it alone.", p.Subject)
	case api.NoSurface:
		return w.T("%s has no sub-agent tools", p.Subject), w.T("Codex’s catalog, or enabled = false under [agents] in config.toml, turns them off.")
	case api.NotSteered:
		return w.T("Nothing tells Codex to use %s", p.Subject), w.T("Sub-agents will run on their parent’s model unless you ask for this one by name.")
	}
	return "", ""
}

// Fix names a remedy by what its call changes.
func (w Words) Fix(fix api.Fix) string {
	var change struct {
		api.SurfaceUpdate
		api.DelegationUpdate
		api.CodexUpdate
	}
	_ = json.Unmarshal(fix.Body, &change) // any other call keeps its own label
	switch {
	case change.Mode.Present:
		return w.T("Switch to %s", change.Mode.Value.Label())
	case change.SyncDefaults.Value:
		return w.T("Use as native Codex defaults")
	case change.Guidance.Value:
		return w.T("Turn guidance on")
	case change.Effort.Value != "":
		return w.T("Use effort %s", change.Effort.Value)
	case change.Effort.Null:
		return w.T("Clear the effort")
	case change.Routing.Value:
		return w.T("Turn routing on")
	case fix.Path == "/api/v2" && change.Enabled.Present && !change.Enabled.Value:
		return w.T("Turn the flag off")
	}
	return fix.Label
}

// Exclusion says why guidance leaves a model of the roster out.
func (w Words) Exclusion(e api.Exclusion) string {
	switch e.Reason {
	case "missing_catalog_entry":
		return w.T("Left out: it is not available.")
	case "picker_hidden":
		return w.T("Left out: it is hidden in Models.")
	case "surface_incompatible":
		return w.T("Left out: it cannot be a v2 sub-agent in this mode.")
	case "outside_display_limit":
		return w.T("Left out: Codex offers only its first five models.")
	case "over_budget":
		return w.T("Left out: the guidance has no room for it.")
	}
	return e.Message
}

// Limit says what it means that a tree has reached a limit.
func (w Words) Limit(tree api.Agent) (headline, detail string) {
	headline = w.T("An agent tree reached its token limit")
	if tree.LimitReached == "maxAgents" {
		headline = w.T("An agent tree reached its limit of sub-agents")
	}
	return headline, w.T("Its parent, on %s, goes on. Sub-agents past the limit are refused.", tree.Model)
}
