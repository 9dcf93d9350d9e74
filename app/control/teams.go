package control

import (
	"bytes"
	"maps"
	"net/http"
	"slices"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
)

// suggestedName is what the suggested team is saved as.
const suggestedName = "first"

func teamsOf(v *state.View) (list api.Teams) {
	inUse := v.Config.AsTeam()
	for _, name := range slices.Sorted(maps.Keys(v.Config.SavedTeams)) {
		saved, err := v.Config.SavedTeam(name)
		if err != nil {
			list.Teams = append(list.Teams, api.Team{Name: name, Error: err.Error()})
			continue
		}
		team := outlineOf(name, saved)
		team.Active = bytes.Equal(saved.AsTeam(), inUse)
		list.Teams = append(list.Teams, team)
	}
	if suggested := diagnose.SuggestTeam(v); suggested != nil {
		list.Suggested = new(outlineOf(suggestedName, suggested))
	}
	return list
}

func outlineOf(name string, values *setting.Values) api.Team {
	team := api.Team{Name: name, Mode: values.Mode, Model: api.Nullable(values.DelegationModel), Policy: values.Policy}
	for _, name := range slices.Sorted(maps.Keys(values.Roles)) {
		role := values.Roles[name]
		team.Roles = append(team.Roles, api.TeamRole{Name: name, Model: api.Nullable(role.Model), Effort: api.Nullable(role.Effort)})
	}
	return team
}

func (a *API) saveTeam(r *http.Request) (api.Changed[api.Teams], error) {
	return changeTeam(a, teamsOf, func(change *state.Change) error {
		change.Config.SaveTeam(r.URL.Query().Get("name"))
		return nil
	})
}

func (a *API) removeTeam(r *http.Request) (api.Changed[api.Teams], error) {
	name := r.URL.Query().Get("name")
	return changeTeam(a, teamsOf, func(change *state.Change) error {
		err := requireTeam(change.Config, name)
		delete(change.Config.SavedTeams, name)
		return err
	})
}

func (a *API) useTeam(r *http.Request) (api.Changed[api.Teams], error) {
	name := r.URL.Query().Get("name")
	return a.switchTeam(r, func(change *state.Change) error {
		if err := requireTeam(change.Config, name); err != nil {
			return err
		}
		saved, err := change.Config.SavedTeam(name)
		if err != nil {
			return err
		}
		change.Config.TakeTeam(saved)
		return nil
	})
}

func (a *API) useSuggestedTeam(r *http.Request) (api.Changed[api.Teams], error) {
	return a.switchTeam(r, func(change *state.Change) error {
		suggested := diagnose.SuggestTeam(change.Before)
		if suggested == nil {
			return refuse(http.StatusConflict, "a team is suggested only while there is a provider, and no role or saved team yet")
		}
		change.Config.TakeTeam(suggested)
		change.Config.SaveTeam(suggestedName)
		return nil
	})
}

// switchTeam is changeTeam for a change that may also be one of surface.
func (a *API) switchTeam(r *http.Request, edit func(*state.Change) error) (api.Changed[api.Teams], error) {
	changed, err := changeTeam(a, teamsOf, edit)
	if err == nil {
		addSurfaceNotes(r, a.Store.View(), &changed.Outcome)
	}
	return changed, err
}

func requireTeam(c *config.Config, name string) error {
	if _, exists := c.SavedTeams[name]; !exists {
		return refuse(http.StatusNotFound, "there is no team %q; `ocx team list` shows them.%s", name, nearestKey(name, c.SavedTeams))
	}
	return nil
}
