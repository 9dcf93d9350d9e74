// Package menu turns the service's state into the tray's icon and menu. It does no I/O.
package menu

import (
	"slices"

	"opencodex/app/api"
	"opencodex/settings/state"
	"opencodex/settings/words"
)

// Command is an action that is not a change of settings.
type Command int

// The commands.
const (
	None Command = iota
	OpenWindow
	OpenDashboard
	OpenAgents
	OpenHelp
	StartService
	StartAtLogin
	StayOffAtLogin
	ForgetFailure
	Quit
	StopAndQuit
)

// Item is one entry. One with no children and nothing to do is disabled.
type Item struct {
	Label              string
	Separator          bool
	Checkable, Checked bool
	// Hidden keeps an entry's place, so that an open menu need not be rebuilt when it appears.
	Hidden   bool
	Change   state.Change
	Command  Command
	Children []Item
}

// Enabled reports whether the item can be used.
func (i Item) Enabled() bool { return i.Change != nil || i.Command != None || len(i.Children) > 0 }

// State is everything that the tray shows.
type State struct {
	state.Snapshot
	RunningAgents int
	StartsAtLogin bool
	Starting      bool
	// Failure is why the last click failed.
	Failure string
}

// Menu is what the tray shows.
type Menu struct {
	// Icon is a name for assets.TrayIcon.
	Icon    string
	Tooltip string
	Items   []Item
}

// perProvider is as many of a provider's models as a menu is good for.
const perProvider = 25

type builder struct {
	State
	words.Words
}

// Build returns the tray for a state.
func Build(s State, w words.Words) Menu {
	b, separator := builder{s, w}, []Item{{Separator: true}}
	settings := slices.Concat(b.modes(), separator, b.delegation(), []Item{b.contextCap()}, separator, []Item{
		check(b.T("Route Codex through opencodex"), s.Status.Codex.Routing, state.ChangeCodex(api.CodexUpdate{Routing: api.Set(!s.Status.Codex.Routing)})),
	})
	if s.Phase != state.Up {
		for i := range settings {
			settings[i].Change, settings[i].Children = nil, nil
		}
	}
	tooltip := b.status()
	if s.Phase == state.Up {
		tooltip += " · " + s.Status.Mode.Label()
	}
	return Menu{b.icon(), tooltip, slices.Concat(b.news(), separator, settings, b.app())}
}

func check(label string, checked bool, change state.Change) Item {
	return Item{Label: label, Checkable: true, Checked: checked, Change: change}
}

// brief keeps a menu from growing as wide as the screen.
func brief(text string) string {
	const longest = 76
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return text
}

func (b builder) icon() string {
	_, troubled := b.Trouble()
	switch mode := b.Status.Mode.Label(); {
	case b.Phase != state.Up:
		return "down"
	case troubled || len(b.Limited) > 0 || b.Failure != "":
		return mode + "-attention"
	case !b.Status.Codex.Wired:
		return mode + "-off"
	default:
		return mode
	}
}

func (b builder) status() string {
	switch {
	case b.Phase == state.Connecting, b.Phase == state.Down && b.Starting:
		return b.T("Starting opencodex…")
	case b.Phase == state.Down:
		return b.T("opencodex is not running")
	case b.Phase == state.Unreadable:
		return b.T("opencodex is not answering")
	case !b.Status.Codex.Wired:
		return b.T("Codex is not routed through opencodex")
	}
	return b.T("Codex is routed through opencodex")
}

// news is the status line and whatever needs the user.
func (b builder) news() []Item {
	trouble, fix, limit, resume := Item{Hidden: true}, Item{Hidden: true}, Item{Hidden: true}, Item{Hidden: true}
	if problem, ok := b.Trouble(); ok {
		headline, _ := b.Problem(problem)
		trouble = Item{Label: brief("⚠ " + headline), Command: OpenDashboard}
		if problem.Fix != nil && problem.Fix.Path != "" {
			fix = Item{Label: brief("→ " + b.Fix(*problem.Fix)), Change: state.Apply(*problem.Fix)}
		}
	}
	if len(b.Limited) > 0 {
		headline, _ := b.Limit(b.Limited[0])
		limit = Item{Label: "⚠ " + headline, Command: OpenAgents}
		resume = Item{Label: "→ " + b.T("Let it continue"), Change: state.Continue(b.Limited[0].ThreadID)}
	}
	return []Item{
		{Label: b.status()},
		{Label: b.T("Start opencodex"), Command: StartService, Hidden: b.Phase != state.Down || b.Starting},
		{Label: b.N(b.RunningAgents, "%s sub-agent running", "%s sub-agents running"), Command: OpenAgents, Hidden: b.Phase != state.Up || b.RunningAgents == 0},
		{Label: brief("⚠ " + b.T("That failed: %s", b.Failure)), Command: ForgetFailure, Hidden: b.Failure == ""},
		trouble, fix, limit, resume,
	}
}

func (b builder) modes() []Item {
	items := []Item{{Label: b.T("Sub-agent mode for new threads")}}
	for _, mode := range []api.Mode{api.V1, api.Base, api.V2} {
		items = append(items, check(mode.Label(), mode == b.Status.Mode, state.ChangeSurface(api.SurfaceUpdate{Mode: api.Set(mode)})))
	}
	return items
}

func (b builder) delegation() []Item {
	d := b.Delegation
	model := Item{Label: b.T("Delegation model"), Children: b.models()}
	effort := Item{Label: b.T("Delegation effort")}
	defaults := check(b.T("Use as native Codex defaults"), d.SyncDefaults, nil)
	if d.Model == "" {
		return []Item{model, effort, defaults}
	}
	model.Label = brief(model.Label + ": " + string(d.Model))
	if d.Effort != "" {
		effort.Label += ": " + string(d.Effort)
	}
	for _, level := range append([]string{""}, d.Efforts...) {
		effort.Children = append(effort.Children, check(level, level == string(d.Effort), state.ChangeDelegation(api.DelegationUpdate{Effort: api.Set(level)})))
	}
	effort.Children[0].Label = b.T("Model’s default")
	defaults.Change = state.ChangeDelegation(api.DelegationUpdate{SyncDefaults: api.Set(!d.SyncDefaults)})
	return []Item{model, effort, defaults}
}

func (b builder) models() []Item {
	choose := func(label, slug string) Item {
		return check(brief(label), slug == string(b.Delegation.Model), state.ChangeDelegation(api.DelegationUpdate{Model: api.Set(slug)}))
	}
	var providers []string
	models := map[string][]api.ModelChoice{}
	for _, model := range b.Delegation.Available {
		if models[model.Provider] == nil {
			providers = append(providers, model.Provider)
		}
		models[model.Provider] = append(models[model.Provider], model)
	}
	items := []Item{choose(b.T("Same as the parent"), ""), {Separator: true}}
	for _, provider := range providers {
		group := Item{Label: provider}
		for i, model := range models[provider] {
			if i < perProvider || model.Slug == string(b.Delegation.Model) {
				group.Children = append(group.Children, choose(model.Model, model.Slug))
			}
		}
		if rest := len(models[provider]) - len(group.Children); rest > 0 {
			group.Children = append(group.Children, Item{Separator: true}, Item{Label: b.T("%s more in the window…", b.Number(rest)), Command: OpenDashboard})
		}
		items = append(items, group)
	}
	return items
}

func (b builder) contextCap() Item {
	item := Item{Label: b.T("Context cap")}
	if len(b.Cappable()) == 0 {
		return item
	}
	item.Label += ": " + words.Short(b.Caps.Value)
	item.Children = []Item{check(b.T("All providers"), b.AllCapped(), state.ChangeCaps(api.ContextCapsUpdate{SetAll: api.Set(!b.AllCapped())})), {Separator: true}}
	for _, name := range b.Cappable() {
		item.Children = append(item.Children, check(name, b.Capped(name), state.ChangeCaps(api.ContextCapsUpdate{Provider: api.Set(name), Enabled: api.Set(!b.Capped(name))})))
	}
	return item
}

func (b builder) app() []Item {
	login := Item{Label: b.T("Start at login"), Checkable: true, Checked: b.StartsAtLogin, Command: StartAtLogin}
	if b.StartsAtLogin {
		login.Command = StayOffAtLogin
	}
	quit := b.T("Quit (the service keeps running)")
	if b.Phase == state.Down {
		quit = b.T("Quit")
	}
	return []Item{
		login,
		{Separator: true},
		{Label: b.T("Open settings…"), Command: OpenWindow},
		{Label: b.T("Help"), Command: OpenHelp},
		{Separator: true},
		{Label: quit, Command: Quit},
		{Label: b.T("Stop the service and quit"), Command: StopAndQuit, Hidden: b.Phase == state.Down},
	}
}
