package control

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/diagnose"
	"opencodex/app/state"
	"opencodex/internal/suggest"
)

func selectionsOf(v *state.View) api.Selections {
	s := api.Selections{Selected: map[string][]string{}, Available: map[string][]string{}, LiveModelCounts: map[string]int{}}
	for _, p := range v.Snapshot.Providers {
		s.Available[p.Name] = p.Known()
		s.LiveModelCounts[p.Name] = p.Discovered()
		if len(p.Config.SelectedModels) > 0 {
			s.Selected[p.Name] = v.Config.Providers.Find(p.Name).SelectedModels
		}
	}
	return s
}

func (a *API) selectModels(_ *http.Request, in api.Selection) (api.SelectionResult, error) {
	result := api.SelectionResult{Provider: in.Provider}
	_, out, err := a.update(nil, func(change *state.Change) (err error) {
		p := change.Config.Providers.Routed().Find(in.Provider)
		running := change.Before.Snapshot.Provider(in.Provider)
		if p == nil || running == nil {
			return noSuchProvider(change.Config, in.Provider)
		}
		p.SelectedModels, err = modelList(in.Models)
		listed := diagnose.Listed(change.Before, running)
		for i, id := range p.SelectedModels {
			if row := change.Before.Catalog().Find(id); row != nil && row.Provider == p.Name && !slices.Contains(listed, id) {
				id = row.ID
			} else if !slices.Contains(listed, id) {
				id = strings.TrimPrefix(id, p.Name+"/")
			}
			if running.Discovered() > 0 && !slices.Contains(listed, id) {
				return fmt.Errorf("%s does not list %q; add it with `ocx models add` first.%s", p.Name, id, suggest.Question(id, listed))
			}
			p.SelectedModels[i] = id
		}
		result.Selected = p.SelectedModels
		return err
	})
	result.Outcome = out
	return result, err
}
