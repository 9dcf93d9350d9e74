package settings

import (
	"cmp"
	"slices"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// The orders of models, besides their providers' own.
const (
	byName   = "name"
	byWindow = "window"
)

type modelFilter struct {
	query, order string
	shownOnly    bool
}

// modelGroup is one provider's models.
type modelGroup struct {
	provider string
	// matches are those that the filter lets through, in its order.
	matches    []api.Model
	all, shown int
}

func (f modelFilter) matches(m api.Model) bool {
	return (!f.shownOnly || !m.Disabled) && ui.Matches(f.query, m.Slug+" "+m.ID+" "+m.DisplayName+" "+m.Provider)
}

// groups leaves out the providers that have no match. The service lists each one's models together.
func (f modelFilter) groups(models []api.Model) (groups []*modelGroup) {
	for _, m := range models {
		if len(groups) == 0 || groups[len(groups)-1].provider != m.Provider {
			groups = append(groups, &modelGroup{provider: m.Provider})
		}
		group := groups[len(groups)-1]
		group.all++
		if !m.Disabled {
			group.shown++
		}
		if f.matches(m) {
			group.matches = append(group.matches, m)
		}
	}
	for _, group := range groups {
		f.sort(group.matches)
	}
	return slices.DeleteFunc(groups, func(group *modelGroup) bool { return len(group.matches) == 0 })
}

func (f modelFilter) sort(models []api.Model) {
	switch f.order {
	case byName:
		slices.SortFunc(models, func(a, b api.Model) int { return cmp.Compare(a.ID, b.ID) })
	case byWindow:
		slices.SortStableFunc(models, func(a, b api.Model) int { return cmp.Compare(b.ContextWindow, a.ContextWindow) })
	}
}

// visibility is the call that shows or hides some of one provider's models.
func visibility(models []api.Model, shown bool) api.Call {
	change := api.Visibility{Scope: "models", Enabled: api.Set(shown)}
	for _, m := range models {
		change.Provider = m.Provider
		change.Targets = append(change.Targets, api.VisibilityTarget{ID: m.ID, Native: m.Native})
	}
	return api.SetVisibility(change)
}
