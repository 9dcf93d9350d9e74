// Package state keeps a copy of what the service reports, for the tray and the
// window to draw from, and has their logic that needs no toolkit.
package state

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"opencodex/app/api"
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

	Status     api.Status
	Settings   api.Settings
	Delegation api.DelegationChoices
	Caps       api.ContextCaps
	Providers  []api.Provider
	// Verdict is the check of Codex's default model with the delegation model, if there is one.
	Verdict api.Verdict
	// Limited has the roots, without their children, of the recent trees that a limit holds back.
	Limited []api.Agent

	// The rest is there only if the Feed asks for everything.
	Surface    api.Surface
	Models     []api.Model
	Roster     api.Roster
	Fallback   api.Fallback
	EffortCaps api.EffortCaps
	TreeLimits api.TreeLimits
	Combos     api.Combos
	Presets    api.Presets
}

func fetch[T any](ctx context.Context, calls *errgroup.Group, into *T, call func(context.Context) (T, error)) {
	calls.Go(func() (err error) {
		*into, err = call(ctx)
		return err
	})
}

func load(ctx context.Context, c *api.Client, everything bool) Snapshot {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	s := Snapshot{Phase: Up}
	var calls errgroup.Group
	fetch(ctx, &calls, &s.Status, c.Status)
	fetch(ctx, &calls, &s.Settings, c.Settings)
	fetch(ctx, &calls, &s.Caps, c.ContextCaps)
	fetch(ctx, &calls, &s.Providers, c.Providers)
	calls.Go(func() (err error) {
		if s.Delegation, err = c.Delegation(ctx); err == nil && s.Delegation.Model != "" {
			s.Verdict, err = c.CheckDelegation(ctx, "", "")
		}
		return err
	})
	calls.Go(func() error {
		agents, _ := c.Agents(ctx) // settings must work without the log, whose failure the status reports
		s.Limited = limited(agents.Trees, time.Now())
		return nil
	})
	if everything {
		fetch(ctx, &calls, &s.Surface, c.Surface)
		fetch(ctx, &calls, &s.Models, c.Models)
		fetch(ctx, &calls, &s.Roster, c.Roster)
		fetch(ctx, &calls, &s.Fallback, c.Fallback)
		fetch(ctx, &calls, &s.EffortCaps, c.EffortCaps)
		fetch(ctx, &calls, &s.TreeLimits, c.TreeLimits)
		fetch(ctx, &calls, &s.Combos, c.Combos)
		fetch(ctx, &calls, &s.Presets, c.Presets)
	}
	switch err := calls.Wait(); {
	case errors.Is(err, api.ErrNotRunning):
		return Snapshot{Phase: Down}
	case err != nil:
		return Snapshot{Phase: Unreadable, Err: err}
	}
	return s
}

// Held reports whether a limit holds the tree back.
func Held(root api.Agent) bool { return root.LimitReached != "" && !root.LimitsLifted }

func limited(trees []api.Agent, now time.Time) (roots []api.Agent) {
	for _, root := range trees {
		if Held(root) && now.Sub(time.UnixMilli(root.UpdatedAt)) < time.Hour {
			root.Children = nil
			roots = append(roots, root)
		}
	}
	return roots
}

// Same reports whether two problems are about the same thing.
func Same(a, b api.Problem) bool { return a.Code == b.Code && a.Subject == b.Subject }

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
	return Worst(slices.DeleteFunc(slices.Concat(s.Status.Problems, s.Verdict.Problems), func(p api.Problem) bool { return p.Code == api.RoutingOff }))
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
	_, on := s.Caps.Caps[provider]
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
