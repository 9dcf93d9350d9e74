// Package control is the service's REST API, its event stream, and the gate in
// front of everything that the service serves.
package control

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"opencodex/app/activity"
	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/state"
	"opencodex/internal/home"
	"opencodex/proxy"
	"opencodex/proxy/rawjson"
)

// maxBodyBytes bounds the body of a call.
const maxBodyBytes = 2 << 20

// API serves /api. Its fields must not change once it is in use.
type API struct {
	Store    *state.Store
	Activity *activity.Store
	Events   *Hub
	Dir      home.Dir
	Version  string
	// Port is 0 while the calls are answered without a service.
	Port int
	// Stop, if there is a service, restores Codex and begins its end.
	Stop func() error
}

func (a *API) routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /api/status":   reads(a.status),
		"GET /api/doctor":   reads(a.doctor),
		"GET /api/events":   a.serveEvents,
		"POST /api/sync":    reads(a.sync),
		"POST /api/stop":    reads(a.stop),
		"PUT /api/codex":    takes(a.updateCodex),
		"GET /api/settings": a.shows(func(v *state.View) any { return settingsOf(v) }),
		"PUT /api/settings": takes(a.updateSettings),

		"GET /api/v2":                      a.shows(func(v *state.View) any { return surfaceOf(v) }),
		"PUT /api/v2":                      takes(a.updateSurface),
		"GET /api/injection-model":         a.shows(func(v *state.View) any { return delegationChoices(v) }),
		"PUT /api/injection-model":         takes(a.updateDelegation),
		"POST /api/guidance-preview":       takes(a.preview),
		"GET /api/subagent-models":         a.shows(func(v *state.View) any { return rosterOf(v) }),
		"PUT /api/subagent-models":         takes(a.setRoster),
		"GET /api/subagent-model-fallback": a.shows(func(v *state.View) any { return fallbackChoices(v) }),
		"PUT /api/subagent-model-fallback": takes(a.updateFallback),
		"GET /api/effort-caps":             a.shows(func(v *state.View) any { return effortCapsOf(v) }),
		"PUT /api/effort-caps":             takes(a.updateEffortCaps),
		"GET /api/subagent-tree-limits":    a.shows(func(v *state.View) any { return TreeLimits(v) }),
		"PUT /api/subagent-tree-limits":    takes(a.updateTreeLimits),
		"GET /api/delegation-check":        reads(a.check),

		"GET /api/models":                a.shows(a.models),
		"PUT /api/model-visibility":      takes(a.setVisibility),
		"PUT /api/disabled-models":       takes(a.setDisabled),
		"POST /api/custom-models":        takes(a.addModel),
		"DELETE /api/custom-models":      reads(a.removeModel),
		"GET /api/provider-context-caps": a.shows(func(v *state.View) any { return contextCapsOf(v) }),
		"PUT /api/provider-context-caps": takes(a.updateContextCaps),
		"GET /api/combos":                a.shows(func(v *state.View) any { return combosOf(v) }),
		"PUT /api/combos":                takes(a.setCombo),
		"DELETE /api/combos":             reads(a.removeCombo),

		"GET /api/providers":        a.shows(func(v *state.View) any { return providersOf(v) }),
		"POST /api/providers":       takes(a.addProvider),
		"PATCH /api/providers":      takes(a.updateProvider),
		"DELETE /api/providers":     reads(a.removeProvider),
		"POST /api/providers/test":  reads(a.testProvider),
		"GET /api/provider-presets": reads(presets),
		"GET /api/selected-models":  a.shows(func(v *state.View) any { return selectionsOf(v) }),
		"PUT /api/selected-models":  takes(a.selectModels),

		"GET /api/agents":           reads(a.agents),
		"POST /api/agents/continue": reads(a.continueTree),
		"GET /api/logs":             reads(a.logs),
		"GET /api/usage":            reads(a.usage),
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
		proxy.WriteError(w, http.StatusNotFound, "not_found", "opencodex has no such call; see docs/api.md")
	})
}

// shows serves a part of the view. With no service, a broken file must not be
// shown as if it held the defaults.
func (a *API) shows(part func(*state.View) any) http.HandlerFunc {
	return reads(func(*http.Request) (any, error) {
		v := a.Store.View()
		if v.ConfigErr != nil && !v.Live {
			return nil, v.ConfigErr
		}
		return part(v), nil
	})
}

func reads[Out any](serve func(*http.Request) (Out, error)) http.HandlerFunc {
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

func takes[In, Out any](serve func(*http.Request, In) (Out, error)) http.HandlerFunc {
	return reads(func(r *http.Request) (out Out, err error) {
		var in In
		if err := decode(r, &in); err != nil {
			return out, err
		}
		return serve(r, in)
	})
}

func decode(r *http.Request, in any) error {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB", maxBodyBytes>>20)
	if r.ContentLength > maxBodyBytes {
		return tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes+1))
	if len(body) > maxBodyBytes {
		return tooLarge
	}
	var fields rawjson.Object
	if err == nil {
		err = rawjson.Decode(bytes.TrimPrefix(body, []byte("\ufeff")), &fields)
	}
	if err != nil {
		return refuse(http.StatusBadRequest, "the body must be one JSON object")
	}
	// An answer may be edited and sent back.
	fields = slices.DeleteFunc(fields, func(m rawjson.Member) bool {
		return slices.Contains([]string{"ok", "success", "warnings", "problems", "catalogRefresh", "efforts", "available", "codexDefaults", "overriddenPins", "cap", "caps"}, m.Name)
	})
	if len(fields) == 0 {
		return refuse(http.StatusBadRequest, "the body names no field to change; see docs/api.md")
	}
	if err := json.Unmarshal(fields.Value(), in, json.RejectUnknownMembers(true)); err != nil {
		if refusal, ok := errors.AsType[*api.Error](err); ok {
			return refusal
		}
		_, cause := config.Explain(err)
		return refuse(http.StatusBadRequest, "%s", cause)
	}
	return nil
}

func refuse(status int, format string, args ...any) *api.Error {
	return &api.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func asRefusal(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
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
	old, always := diagnose.All(before), diagnose.Wiring(after)
	if related != nil {
		always = append(always, related(after)...)
	}
	for _, p := range diagnose.All(after) {
		if same := func(q api.Problem) bool { return q.Message == p.Message }; !slices.ContainsFunc(old, same) || slices.ContainsFunc(always, same) {
			out.Problems, out.Warnings = append(out.Problems, p), append(out.Warnings, p.Message)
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
