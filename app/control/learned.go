package control

import (
	"net/http"

	"opencodex/app/api"
	"opencodex/app/state"
	"opencodex/proxy/provider"
)

// providers returns the providers, with what their models were found to need.
func (a *API) providers(v *state.View) []api.Provider {
	rows := providersOf(v)
	for i, row := range rows {
		if p := v.Snapshot.Provider(row.Name); p != nil {
			rows[i].Learned = a.lessonsOf(p)
		}
	}
	return rows
}

func (a *API) lessonsOf(p *provider.Provider) (lessons []api.Lesson) {
	for _, lesson := range a.Proxy.Lessons().Of(p) {
		lessons = append(lessons, api.Lesson{
			Provider:  lesson.Provider,
			Model:     lesson.Model,
			Remedy:    lesson.Remedy,
			Change:    provider.FindRemedy(lesson.Remedy).Does,
			LearnedAt: lesson.Learned.UnixMilli(),
		})
	}
	return lessons
}

func (a *API) learned(r *http.Request) (learned api.Learned, err error) {
	v, err := a.view()
	if err != nil {
		return learned, err
	}
	name := r.URL.Query().Get("name")
	if name != "" && v.Snapshot.Provider(name) == nil {
		return learned, notRouted(name)
	}
	for _, p := range v.Snapshot.Providers {
		if name == "" || name == p.Name {
			learned.Lessons = append(learned.Lessons, a.lessonsOf(p)...)
		}
	}
	return learned, nil
}

func (a *API) forget(r *http.Request) (api.Forgotten, error) {
	v, err := a.view()
	if err != nil {
		return api.Forgotten{}, err
	}
	name := r.URL.Query().Get("name")
	if v.Snapshot.Provider(name) == nil {
		return api.Forgotten{}, notRouted(name)
	}
	count, err := a.Proxy.Lessons().Forget(name, r.URL.Query().Get("model"))
	return api.Forgotten{Outcome: outcome(v, v, nil), Forgotten: count}, err
}

func notRouted(name string) *api.Error {
	return refuse(http.StatusNotFound, "name must be a provider that you added, not %q; see `ocx provider list`", name)
}
