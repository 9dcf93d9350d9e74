package settings

import (
	"strconv"

	"opencodex/app/feed"
	"opencodex/settings/ui"
)

// page is one part of the window. It keeps what only it needs, such as a search.
type page interface {
	title() string
	view() ui.Node
}

// loader is a page that shows more than the state. It is loaded when it opens, and on each change.
type loader interface{ load() }

// pageEntry is a page's place in the sidebar.
type pageEntry struct {
	page
	id    string
	glyph ui.Glyph
}

func newPages(s *screen, general *generalPage) []pageEntry {
	return []pageEntry{
		{&startPage{s}, "start", ui.Flag},
		{&dashboardPage{screen: s}, "dashboard", ui.Tiles},
		{&modelsPage{screen: s, folded: map[string]bool{}}, "models", ui.Cube},
		{&providersPage{s}, "providers", ui.Plug},
		{&combosPage{s}, "combos", ui.Layers},
		{&agentsPage{screen: s, folded: map[string]bool{}}, "agents", ui.Tree},
		{&activityPage{screen: s, tab: "usage", period: "7d", grouping: "model"}, "activity", ui.Bars},
		{&doctorPage{screen: s}, "doctor", ui.Pulse},
		{general, "settings", ui.Sliders},
	}
}

// page returns the page with that id, or nil.
func (w *Window) page(id string) page {
	for _, entry := range w.pages {
		if entry.id == id {
			return entry.page
		}
	}
	return nil
}

func (w *Window) view() ui.Node {
	w.shownProblems = nil
	content := w.unavailableView
	if w.state.Phase == feed.Up {
		content = w.page(w.current).view
	}
	return ui.Columns(0, w.sidebar(), ui.Box{Fill: ui.Hairline, W: 1}, ui.Grow(ui.Over(content(), w.toastView())))
}

func (w *Window) sidebar() ui.Node {
	items := []ui.Node{ui.Pad(8, 12, ui.Row(8, w.logo, ui.Label("opencodex").Size(15).Bold()))}
	for _, page := range w.pages {
		if page.id != "start" || w.current == "start" || w.state.Phase == feed.Up && w.state.Settings.DelegationModel == "" {
			items = append(items, w.navigationItem(page))
		}
	}
	color, status := w.serviceStatus()
	items = append(items, ui.Spacer(), ui.Pad(10, 8, ui.Row(8, ui.Dot(color), ui.Grow(ui.Note(status)))))
	return ui.Box{W: 184, Fill: ui.Sidebar, PadX: 10, PadY: 8, Child: ui.Column(2, items...)}
}

func (w *Window) navigationItem(p pageEntry) ui.Node {
	current := p.id == w.current && w.state.Phase == feed.Up
	var mark ui.Node
	switch _, troubled := w.state.Trouble(); {
	case p.id == "agents" && len(w.state.Limited) > 0, p.id == "dashboard" && troubled:
		ink := ui.Caution
		if current {
			ink = ui.OnAccent
		}
		mark = ui.Icon(ui.Alert, ink, 14)
	case p.id == "agents" && w.runningAgents > 0 && w.state.Phase == feed.Up:
		mark = ui.Badge(strconv.Itoa(w.runningAgents), ui.Link, ui.AccentTint)
	}
	ink := ui.Ink
	glyph := ui.Muted
	press := func() { w.open(p.id) }
	if current {
		ink = ui.OnAccent
		glyph = ui.OnAccent
	} else if w.state.Phase != feed.Up {
		ink = ui.Faint
		glyph = ui.Faint
		press = nil
	}
	fill := ui.Clear
	if current {
		fill = ui.Accent
	}
	box := ui.Box{H: 34, PadX: 10, Radius: 7, Fill: fill}
	box.Child = ui.Row(10, ui.Icon(p.glyph, glyph, 17), ui.Grow(ui.Label(p.title()).Color(ink)), mark)
	return w.kit.Pressable("page/"+p.id, func(hovered bool) ui.Node { return ui.Lit(hovered, box) }, press)
}

func (w *Window) serviceStatus() (ui.Color, string) {
	switch {
	case w.state.Phase == feed.Connecting, w.state.Phase == feed.Down && w.starting:
		return ui.Faint, w.T("Connecting…")
	case w.state.Phase == feed.Unreadable:
		return ui.Bad, w.T("Not answering")
	case w.state.Phase != feed.Up:
		return ui.Bad, w.T("Not running")
	case !w.state.Status.Codex.Wired:
		return ui.Caution, w.T("Codex not connected")
	}
	return ui.Good, w.T("Codex connected")
}

// unavailableView stands in for every page while the service cannot be read.
func (w *Window) unavailableView() ui.Node {
	switch {
	case w.state.Phase == feed.Down && w.starting:
		return emptyState(ui.Power, w.T("Starting opencodex…"), w.T("This takes a few seconds."), nil)
	case w.state.Phase == feed.Connecting:
		return ui.Center(ui.Label(w.T("Connecting…")).Color(ui.Muted))
	case w.state.Phase == feed.Unreadable:
		retry := w.kit.Button("retry", ui.Primary, ui.NoGlyph, w.T("Try again"), func() { go w.feed.Refresh(w.ctx) })
		return emptyState(ui.Alert, w.T("opencodex is not answering"), w.Error(w.state.Err), retry)
	}
	start := ui.Center(w.kit.Button("start", ui.Primary, ui.Power, w.T("Start opencodex"), w.startService))
	return emptyState(ui.Power, w.T("opencodex is not running"),
		w.T("Until it starts, Codex works on its own, without your providers or delegation settings."),
		ui.Column(16, start, w.failure(w.startFailure)))
}
