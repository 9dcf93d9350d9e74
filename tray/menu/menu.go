// Package menu turns the service's state into the tray's icon and menu. It does no I/O.
package menu

import (
	"slices"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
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
	OpenTeam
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
	Change   api.Call
	Command  Command
	Children []Item
}

// Enabled reports whether the item can be used.
func (i Item) Enabled() bool { return i.Change.Path != "" || i.Command != None || len(i.Children) > 0 }

// State is everything that the tray shows.
type State struct {
	feed.Snapshot
	RunningAgents int
	// Spending is newer than the snapshot's Money.
	Spending      api.Money
	FailedAgents  int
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

type builder struct {
	State
	words.Words
}

// Build returns the tray for a state.
func Build(s State, w words.Words) Menu {
	b := builder{s, w}
	separator := []Item{{Separator: true}}
	toggleRouting := api.UpdateCodex(api.CodexUpdate{Routing: api.Set(!s.Status.Codex.Routing)})
	routing := check(b.T("Route Codex through opencodex"), s.Status.Codex.Routing, toggleRouting)
	settings := slices.Concat(b.modes(), separator, []Item{b.teams()}, b.delegation(), []Item{b.contextCap()}, separator, []Item{routing})
	if s.Phase != feed.Up {
		for i := range settings {
			settings[i].Change = api.Call{}
			settings[i].Children = nil
		}
	}
	tooltip := b.status()
	if s.Phase == feed.Up {
		tooltip += " · " + s.Status.Mode.Label()
	}
	return Menu{b.icon(), tooltip, slices.Concat(b.news(), b.money(), separator, settings, b.app())}
}

func check(label string, checked bool, change api.Call) Item {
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
	case b.Phase != feed.Up:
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
	case b.Phase == feed.Connecting, b.Phase == feed.Down && b.Starting:
		return b.T("Starting opencodex…")
	case b.Phase == feed.Down:
		return b.T("opencodex is not running")
	case b.Phase == feed.Unreadable:
		return b.T("opencodex is not answering")
	case !b.Status.Codex.Wired:
		return b.T("Codex is not routed through opencodex")
	}
	return b.T("Codex is routed through opencodex")
}

// news is the status line and whatever needs the user.
func (b builder) news() []Item {
	trouble := Item{Hidden: true}
	fix := Item{Hidden: true}
	limit := Item{Hidden: true}
	resume := Item{Hidden: true}
	if problem, ok := b.Trouble(); ok {
		headline, _ := b.Problem(problem)
		trouble = Item{Label: brief("⚠ " + headline), Command: OpenDashboard}
		if problem.Fix != nil && problem.Fix.Path != "" {
			fix = Item{Label: brief("→ " + b.Fix(*problem.Fix)), Change: problem.Fix.Call}
		}
	}
	if len(b.Limited) > 0 {
		headline, _ := b.Limit(b.Limited[0])
		limit = Item{Label: "⚠ " + headline, Command: OpenAgents}
		resume = Item{Label: "→ " + b.T("Let it continue"), Change: api.ContinueTree(b.Limited[0].ThreadID)}
	}
	return []Item{
		{Label: b.status()},
		{Label: b.T("Start opencodex"), Command: StartService, Hidden: b.Phase != feed.Down || b.Starting},
		{
			Label:   b.N(b.RunningAgents, "%s sub-agent running", "%s sub-agents running"),
			Command: OpenAgents,
			Hidden:  b.Phase != feed.Up || b.RunningAgents == 0,
		},
		{
			Label:   "⚠ " + b.N(b.FailedAgents, "%s sub-agent failed in the last hour", "%s sub-agents failed in the last hour"),
			Command: OpenAgents,
			Hidden:  b.Phase != feed.Up || b.FailedAgents == 0,
		},
		{Label: brief("⚠ " + b.T("That failed: %s", b.Failure)), Command: ForgetFailure, Hidden: b.Failure == ""},
		trouble, fix, limit, resume,
	}
}

func (b builder) modes() []Item {
	items := []Item{{Label: b.T("Sub-agent mode for new threads")}}
	for _, mode := range catalog.Modes() {
		items = append(items, check(mode.Label(), mode == b.Status.Mode, api.SetSetting("multiAgentMode", mode)))
	}
	return items
}

func (b builder) delegation() []Item {
	s := b.Settings
	model := b.delegationModel()
	efforts := Item{Label: b.T("Delegation effort")}
	defaults := check(b.T("Use as native Codex defaults"), s.SyncDefaults, api.Call{})
	if s.DelegationModel == "" {
		return []Item{b.mainModel(), model, efforts, defaults}
	}
	if s.DelegationEffort != "" {
		efforts.Label += ": " + string(s.DelegationEffort)
	}
	efforts.Children = []Item{check(b.T("Model’s default"), s.DelegationEffort == "", api.SetSetting("injectionEffort", nil))}
	for _, level := range effort.Ladder() {
		choice := check(string(level), level == s.DelegationEffort, api.SetSetting("injectionEffort", level))
		efforts.Children = append(efforts.Children, choice)
	}
	defaults.Change = api.SetSetting("syncCodexSubagentDefaults", !s.SyncDefaults)
	return []Item{b.mainModel(), model, efforts, defaults}
}

func (b builder) contextCap() Item {
	item := Item{Label: b.T("Context cap")}
	if len(b.Cappable()) == 0 {
		return item
	}
	item.Label += ": " + b.capInForce()
	item.Children = []Item{
		check(b.T("All providers"), b.AllCapped(), api.UpdateContextCaps(api.ContextCapsUpdate{SetAll: api.Set(!b.AllCapped())})),
		{Separator: true},
	}
	for _, name := range b.Cappable() {
		toggle := api.UpdateContextCaps(api.ContextCapsUpdate{Provider: api.Set(name), Enabled: api.Set(!b.Capped(name))})
		item.Children = append(item.Children, check(name, b.Capped(name), toggle))
	}
	return item
}

func (b builder) capInForce() string {
	all := b.Cappable()
	capped := len(slices.DeleteFunc(b.Cappable(), func(name string) bool { return !b.Capped(name) }))
	switch capped {
	case 0:
		return b.T("off")
	case len(all):
		return words.Short(b.Settings.ContextCap)
	}
	return b.T("%[1]s on %[2]d of %[3]d", words.Short(b.Settings.ContextCap), capped, len(all))
}

func (b builder) app() []Item {
	login := Item{Label: b.T("Start at login"), Checkable: true, Checked: b.StartsAtLogin, Command: StartAtLogin}
	if b.StartsAtLogin {
		login.Command = StayOffAtLogin
	}
	quit := b.T("Quit (the service keeps running)")
	if b.Phase == feed.Down {
		quit = b.T("Quit")
	}
	return []Item{
		login,
		{Separator: true},
		{Label: b.T("Open settings…"), Command: OpenWindow},
		{Label: b.T("Help"), Command: OpenHelp},
		{Separator: true},
		{Label: quit, Command: Quit},
		{Label: b.T("Stop the service and quit"), Command: StopAndQuit, Hidden: b.Phase == feed.Down},
	}
}
