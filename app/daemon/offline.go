package daemon

import (
	"net/http"

	"opencodex/app/activity"
	"opencodex/app/control"
	"opencodex/app/state"
	"opencodex/app/wiring"
	"opencodex/internal/home"
	"opencodex/internal/localcall"
	"opencodex/proxy"
	"opencodex/proxy/routed"
)

// Offline answers calls of the API in this process while no service runs. They
// take the same path, under the state lock, and never wire Codex: if a crash left
// it wired, they restore or hold it.
type Offline struct{ Options }

// RoundTrip answers one call. It fails with home.ErrRunning if a service has started.
func (o Offline) RoundTrip(r *http.Request) (*http.Response, error) {
	unlock, err := o.Dir.LockState(r.Context())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, running := o.Dir.Running(); running {
		return nil, home.ErrRunning
	}
	quick := r.URL.Path == "/api/v2" || r.URL.Path == "/api/stop"
	store := state.Open(state.Options{Dir: o.Dir, Codex: o.Codex, Version: o.Version, Quick: quick, Leaving: o.leavingFor(r)})
	defer func() { _ = store.Close(nil) }() // with nothing to leave, it cannot fail
	records := activity.Open(activityPath(o.Dir), nil)
	defer records.Close()
	events := new(control.Hub)
	events.Close()
	requests := proxy.New(store.Snapshot, records)
	requests.OnOutcome = store.NoteOutcome
	openPlanFile(o.Dir, &requests.Plan)
	requests.Lessons().Open(o.Dir.File(routed.LessonsFile), func() {})
	calls := &control.API{Store: store, Activity: records, Proxy: requests, Events: events, Dir: o.Dir, Version: o.Version}
	return localcall.Serve(calls.Handler(), r), nil
}

func (o Offline) leavingFor(r *http.Request) wiring.Leaving {
	switch {
	case r.URL.Path == "/api/stop" && r.URL.RawQuery == "":
		return wiring.Restore
	case o.Dir.Attended():
		return wiring.HandOver
	}
	return wiring.Hold
}
