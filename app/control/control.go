// Package control is the service's REST API, its event stream, and the gate in
// front of everything that the service serves.
package control

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"opencodex/app/activity"
	"opencodex/app/api"
	"opencodex/app/balance"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/app/wiring"
	"opencodex/internal/home"
	"opencodex/proxy"
	"opencodex/proxy/front"
	"opencodex/proxy/rawjson"
)

// API serves /api. Its fields must not change once it is in use.
type API struct {
	Store    *state.Store
	Activity *activity.Store
	// Proxy answers the requests of a live test, and knows the plan.
	Proxy   *proxy.Proxy
	Events  *Hub
	Dir     home.Dir
	Version string
	// Port is 0 while the calls are answered without a service.
	Port int
	// Stop, if there is a service, restores Codex and begins its end.
	Stop func(wiring.Leaving) error

	balances balance.Book
}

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

// Handler returns the handler of /api.
func (a *API) Handler() http.Handler {
	routes := a.routes()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if serve := routes[r.Method+" "+r.URL.Path]; serve != nil {
			serve(w, r)
			return
		}
		front.WriteError(w, http.StatusNotFound, "not_found", "opencodex has no such call; see `ocx help api`")
	})
}

// view returns the state. With no service, a broken file must not be shown as if it held the defaults.
func (a *API) view() (*state.View, error) {
	v := a.Store.View()
	if v.ConfigErr != nil && !v.Live {
		return nil, v.ConfigErr
	}
	return v, nil
}

// handleView serves a part of the view.
func handleView[Out any](a *API, part func(*state.View) Out) http.HandlerFunc {
	return handle(func(*http.Request) (out Out, err error) {
		v, err := a.view()
		if err != nil {
			return out, err
		}
		return part(v), nil
	})
}

// handle serves what a function returns, as JSON.
func handle[Out any](serve func(*http.Request) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out, err := serve(r)
		if err != nil {
			refusal := asRefusal(err)
			writeJSON(w, refusal.Status, refusal)
			return
		}
		writeJSON(w, http.StatusOK, out)
	}
}

// handleJSON is handle for a call whose body is an In.
func handleJSON[In, Out any](serve func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return handle(func(r *http.Request) (out Out, err error) {
		fields, err := readFields(r)
		if err != nil {
			return out, err
		}
		var in In
		if err := decodeFields(fields, &in); err != nil {
			return out, err
		}
		return serve(r, in)
	})
}

func refuse(status int, format string, args ...any) *api.Error {
	return &api.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func asRefusal(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if entry, ok := errors.AsType[*setting.EntryError](err); ok {
		return &api.Error{Status: http.StatusBadRequest, Message: entry.Error(), Index: &entry.Index, Value: &entry.Value}
	}
	_, invalid := errors.AsType[state.Invalid](err)
	_, blocked := errors.AsType[state.FileError](err)
	status := http.StatusInternalServerError
	switch {
	case invalid, errors.Is(err, activity.ErrBadQuery):
		status = http.StatusBadRequest
	case blocked:
		status = http.StatusBadGateway
	case errors.Is(err, state.ErrClosed):
		status = http.StatusServiceUnavailable
	}
	return refuse(status, "%v", err)
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(rawjson.Encode(v), '\n')) // the caller may be gone
}

// update makes a change. The outcome has the problems that are new, and those
// that related finds whether they are new or not.
func (a *API) update(related func(*state.View) []api.Problem, edit func(*state.Change) error) (*state.View, api.Outcome, error) {
	before, after, err := a.Store.Update(edit)
	if err != nil {
		return nil, api.Outcome{}, err
	}
	return after, outcome(before, after, related), nil
}

func outcome(before, after *state.View, related func(*state.View) []api.Problem) api.Outcome {
	out := api.Outcome{OK: true, Success: true, Warnings: []string{}, CatalogRefresh: refreshOf(after)}
	old := diagnose.All(before)
	always := diagnose.Wiring(after)
	if related != nil {
		always = append(always, related(after)...)
	}
	for _, p := range diagnose.All(after) {
		if same := func(q api.Problem) bool { return q.Message == p.Message }; !slices.ContainsFunc(old, same) ||
			slices.ContainsFunc(always, same) {
			out.Problems = append(out.Problems, p)
			out.Warnings = append(out.Warnings, p.Sentence())
		}
	}
	return out
}

func refreshOf(v *state.View) api.CatalogRefresh {
	switch {
	case !v.Live:
		return api.CatalogRefresh{Status: "skipped", Reason: "the service is not running"}
	case !v.Routing():
		return api.CatalogRefresh{Status: "skipped", Reason: "routing is off", Changed: v.Changed}
	case v.Codex.WireErr != nil:
		return api.CatalogRefresh{Status: "failed", Reason: v.Codex.WireErr.Error()}
	case v.Codex.Rejection != "":
		return api.CatalogRefresh{Status: "failed", Reason: v.Codex.Rejection}
	}
	return api.CatalogRefresh{Status: "committed", Changed: v.Changed}
}

// notNull refuses null for a setting that cannot be cleared.
func notNull[T any](name string, f api.Field[T], valid string) error {
	if f.Null {
		return fmt.Errorf("%s must be %s, not null", name, valid)
	}
	return nil
}

const trueOrFalse = "true or false"

func names[T ~string](values []T) []string {
	out := make([]string, len(values))
	for i, v := range values {
		out[i] = string(v)
	}
	return out
}
