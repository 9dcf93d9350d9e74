// Package feed keeps a copy of what the service reports, for the tray and the
// window to draw from, and has their logic that needs no toolkit.
package feed

import (
	"context"
	"errors"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/app/messages"
)

// Phase is how far the service can be reached.
type Phase int

// The phases.
const (
	Connecting Phase = iota
	Up
	Down
	// Unreadable is a service that runs but does not answer well.
	Unreadable
)

// Snapshot is the service's state at one time. Treat it as read-only.
type Snapshot struct {
	Phase Phase
	// Err is why the phase is Unreadable.
	Err error

	api.State
}

func load(ctx context.Context, client *api.Client, withModels bool) Snapshot {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	state, err := client.State(ctx, withModels)
	switch {
	case errors.Is(err, api.ErrNotRunning):
		return Snapshot{Phase: Down}
	case err != nil:
		return Snapshot{Phase: Unreadable, Err: err}
	}
	return Snapshot{Phase: Up, State: state}
}

// Worst returns the problem that most needs the user, if any is more than a notice.
func Worst(problems []api.Problem) (api.Problem, bool) {
	for _, severity := range []api.Severity{api.Failure, api.Warning} {
		if i := slices.IndexFunc(problems, func(p api.Problem) bool { return p.Severity == severity }); i >= 0 {
			return problems[i], true
		}
	}
	return api.Problem{}, false
}

// Trouble returns what most needs the user now. Routing that is off does not: it is their choice.
func (s Snapshot) Trouble() (api.Problem, bool) {
	problems := slices.Concat(s.Status.Problems, s.Verdict.Problems)
	problems = slices.DeleteFunc(problems, func(p api.Problem) bool { return p.Code == messages.RoutingOff.Code() })
	return Worst(problems)
}

// Cappable returns the names of the providers that the context cap can apply to.
func (s Snapshot) Cappable() (names []string) {
	for _, p := range s.Providers {
		if !p.Native && !p.Disabled && p.Unsupported == "" {
			names = append(names, p.Name)
		}
	}
	return names
}

// Capped reports whether the provider's context cap is on.
func (s Snapshot) Capped(provider string) bool {
	_, on := s.Settings.ContextCaps[provider]
	return on
}

// AllCapped reports whether there are providers to cap, and each is.
func (s Snapshot) AllCapped() bool {
	names := s.Cappable()
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !s.Capped(name) })
}

// Undelivered returns an error if a change was saved but did not reach Codex.
func Undelivered(outcome api.Outcome) error {
	if outcome.CatalogRefresh.Status == "failed" && len(outcome.Problems) == 0 {
		return errors.New(outcome.CatalogRefresh.Reason)
	}
	return nil
}

// NewlyLimited returns the trees that have reached a limit since the last snapshot.
func (s Snapshot) NewlyLimited(last Snapshot) []api.Agent {
	return slices.DeleteFunc(slices.Clone(s.Limited), func(tree api.Agent) bool {
		return last.Phase != Up || slices.ContainsFunc(last.Limited, func(known api.Agent) bool { return known.ThreadID == tree.ThreadID })
	})
}
