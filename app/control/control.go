// Package control is the service's REST API, its event stream, and the gate in
// front of everything that the service serves.
package control

import (
	"errors"
	"fmt"
	"maps"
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
	"opencodex/internal/suggest"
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

// nearestKey asks whether a key that is like the typed one was meant, after a space.
func nearestKey[V any](typed string, known map[string]V) string {
	return suggest.Question(typed, slices.Sorted(maps.Keys(known)))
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
		same := func(q api.Problem) bool { return q.Message == p.Message }
		if !slices.ContainsFunc(old, same) || slices.ContainsFunc(always, same) {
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
