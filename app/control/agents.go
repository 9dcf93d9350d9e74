package control

import (
	"errors"
	"net/http"
	"slices"

	"opencodex/app/activity"
	"opencodex/app/api"
	"opencodex/app/state"
)

// agents adds the names that only Codex's own files have. They are read each time, and kept nowhere.
func (a *API) agents(r *http.Request) (api.Agents, error) {
	agents, err := a.treesFor(r)
	if err != nil {
		return api.Agents{}, err
	}
	var roots, children []string
	for _, root := range agents.Trees {
		roots = append(roots, root.ThreadID)
		eachAgent(root.Children, func(child *api.Agent) { children = append(children, child.ThreadID) })
	}
	names := a.Store.View().Codex.Home.ThreadNames(r.Context(), roots, children)
	eachAgent(agents.Trees, func(agent *api.Agent) {
		known := names[agent.ThreadID]
		agent.Title = known.Title
		agent.Role = known.Role
		agent.Nickname = known.Nickname
		if agent.Error != "" {
			agent.Message = a.Store.View().Health.Failures.Of(agent.ThreadID)
		}
	})
	return agents, nil
}

func (a *API) treesFor(r *http.Request) (api.Agents, error) {
	numbers := numberReader{values: r.URL.Query()}
	if offset := numbers.read("offset"); offset > 0 {
		return a.Activity.OlderAgents(offset)
	}
	return a.Activity.Agents(), numbers.err
}

// recentModels returns the models that agents have lately asked for, and that can still be chosen.
func recentModels(v *state.View, trees []api.Agent) (slugs []string) {
	const most = 5
	eachAgent(trees, func(agent *api.Agent) {
		row := v.Catalog().Find(agent.Model)
		if row != nil && row.Visible && len(slugs) < most && !slices.Contains(slugs, row.Slug) {
			slugs = append(slugs, row.Slug)
		}
	})
	return slugs
}

func eachAgent(agents []api.Agent, visit func(*api.Agent)) {
	for i := range agents {
		visit(&agents[i])
		eachAgent(agents[i].Children, visit)
	}
}

func (a *API) stopAgent(r *http.Request) (api.Steered, error) {
	thread, err := a.Activity.Stop(r.URL.Query().Get("threadId"))
	return api.Steered{OK: true, ThreadID: thread}, steeringRefusal(err)
}

func (a *API) continueTree(r *http.Request) (api.Steered, error) {
	thread, lifted, err := a.Activity.Continue(r.URL.Query().Get("threadId"))
	return api.Steered{OK: true, ThreadID: thread, LimitsLifted: lifted}, steeringRefusal(err)
}

func steeringRefusal(err error) error {
	switch {
	case errors.Is(err, activity.ErrNoSuchAgent):
		return refuse(http.StatusNotFound, "%v", err)
	case errors.Is(err, activity.ErrStoppedAbove):
		return refuse(http.StatusConflict, "%v", err)
	}
	return err
}
