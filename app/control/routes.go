package control

import (
	"net/http"

	"opencodex/app/api"
)

func (a *API) routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /api/state":    handle(a.state),
		"GET /api/settings": handleView(a, settingsOf),
		"PUT /api/settings": handle(a.updateSettings),
		"GET /api/status":   handle(a.status),
		"GET /api/doctor":   handle(a.doctor),
		"GET /api/events":   a.serveEvents,
		"POST /api/sync":    handle(a.sync),
		"POST /api/stop":    handle(a.stop),
		"PUT /api/codex":    handleJSON(a.updateCodex),

		"GET /api/doctor/report":     handle(a.bugReport),
		"POST /api/settings/restore": handle(a.restoreSettings),

		"GET /api/threads/release":  handle(a.previewRelease),
		"POST /api/threads/release": handle(a.releaseThreads),

		"GET /api/v2":                      handleView(a, surfaceOf),
		"PUT /api/v2":                      handle(a.updateSurface),
		"GET /api/injection-model":         handleView(a, delegationChoices),
		"PUT /api/injection-model":         handleSettings(a, api.DelegationRoute, delegationChoices, delegationOf),
		"POST /api/guidance-preview":       handleJSON(a.preview),
		"GET /api/subagent-models":         handleView(a, rosterOf),
		"PUT /api/subagent-models":         handleSettings(a, api.RosterRoute, rosterOf, rosterResult),
		"GET /api/subagent-model-fallback": handleView(a, fallbackChoices),
		"PUT /api/subagent-model-fallback": handleSettings(a, api.FallbackRoute, fallbackChoices, fallbackOf),
		"GET /api/lending":                 handleView(a, lendingOf),
		"PUT /api/lending":                 handleSettings(a, api.LendingRoute, lendingOf, lendersOf),
		"GET /api/effort-caps":             handleView(a, effortCapsOf),
		"PUT /api/effort-caps":             handleSettings(a, api.EffortCapsRoute, effortCapsOf, effortCapsOf),
		"GET /api/subagent-tree-limits":    handleView(a, treeLimitsOf),
		"PUT /api/subagent-tree-limits":    handleSettings(a, api.TreeLimitsRoute, treeLimitsOf, treeLimitsOf),
		"GET /api/subagent-roles":          handleView(a, a.roles),
		"PUT /api/subagent-roles":          handleJSON(a.setRole),
		"DELETE /api/subagent-roles":       handle(a.removeRole),
		"GET /api/subagent-policy":         handleView(a, policyOf),
		"PUT /api/subagent-policy":         handleSettings(a, api.PolicyRoute, policyOf, policyOf),
		"GET /api/teams":                   handleView(a, teamsOf),
		"PUT /api/teams":                   handle(a.saveTeam),
		"DELETE /api/teams":                handle(a.removeTeam),
		"POST /api/teams/use":              handle(a.useTeam),
		"POST /api/teams/suggested":        handle(a.useSuggestedTeam),
		"GET /api/delegation-check":        handle(a.check),

		"GET /api/models":                handleView(a, a.models),
		"PUT /api/model-visibility":      handleJSON(a.setVisibility),
		"PUT /api/disabled-models":       handleJSON(a.setDisabled),
		"POST /api/custom-models":        handleJSON(a.addModel),
		"DELETE /api/custom-models":      handle(a.removeModel),
		"GET /api/provider-context-caps": handleView(a, contextCapsOf),
		"PUT /api/provider-context-caps": handle(a.updateContextCaps),
		"GET /api/combos":                handleView(a, combosOf),
		"PUT /api/combos":                handleJSON(a.setCombo),
		"DELETE /api/combos":             handle(a.removeCombo),

		"GET /api/providers":            handleView(a, a.providers),
		"POST /api/providers":           handleJSON(a.addProvider),
		"PATCH /api/providers":          handleJSON(a.updateProvider),
		"DELETE /api/providers":         handle(a.removeProvider),
		"POST /api/providers/test":      handle(a.testProvider),
		"POST /api/providers/live-test": handle(a.liveTest),
		"GET /api/providers/learned":    handle(a.learned),
		"DELETE /api/providers/learned": handle(a.forget),
		"GET /api/provider-presets":     handle(presets),
		"GET /api/selected-models":      handleView(a, selectionsOf),
		"PUT /api/selected-models":      handleJSON(a.selectModels),

		"GET /api/agents":           handle(a.agents),
		"POST /api/agents/stop":     handle(a.stopAgent),
		"POST /api/agents/continue": handle(a.continueTree),
		"GET /api/logs":             handle(a.logs),
		"GET /api/usage":            handle(a.usage),

		"GET /api/money":       handleView(a, a.money),
		"GET /api/quota":       handle(a.quota),
		"GET /api/model-costs": handleView(a, pricesOf),
		"PUT /api/model-costs": handleJSON(a.setPrice),
	}
}

// Routes lists the method and path of every call.
func Routes() (routes []string) {
	for route := range new(API).routes() {
		routes = append(routes, route)
	}
	return routes
}
