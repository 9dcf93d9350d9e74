package control

import (
	"cmp"
	"net/http"
	"slices"

	"opencodex/app/api"
	"opencodex/app/state"
	"opencodex/app/threads"
	"opencodex/proxy/catalog"
)

func (a *API) previewRelease(r *http.Request) (api.ThreadRelease, error) {
	v, err := a.view()
	if err != nil {
		return api.ThreadRelease{}, err
	}
	return historyOf(v).Preview(r.Context())
}

func (a *API) releaseThreads(r *http.Request) (api.ThreadRelease, error) {
	v, err := a.view()
	if err != nil {
		return api.ThreadRelease{}, err
	}
	return historyOf(v).Release(r.Context())
}

func historyOf(v *state.View) threads.History {
	routed := func(model string) bool {
		// Where the user has pointed Codex elsewhere, a name that we do not know may be served there.
		if v.Codex.Settings.ForeignRouting != "" {
			if _, err := v.Snapshot.Resolve(model); err != nil {
				return false
			}
		}
		return v.Routed(model)
	}
	return threads.History{Home: v.Codex.Home, Routed: routed, Model: nativeDefault(v)}
}

// nativeDefault returns the model that a new thread would get without opencodex.
func nativeDefault(v *state.View) string {
	own := v.Codex.Settings.Model
	if slices.ContainsFunc(v.Codex.Natives, func(row catalog.Row) bool { return row.Slug == own }) {
		return own
	}
	listed := slices.DeleteFunc(slices.Clone(v.Codex.Natives), func(row catalog.Row) bool { return !row.Visible || v.Routed(row.Slug) })
	if len(listed) == 0 {
		return ""
	}
	return slices.MinFunc(listed, func(a, b catalog.Row) int { return cmp.Compare(a.Priority, b.Priority) }).Slug
}
