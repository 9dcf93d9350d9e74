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
		{&startPage{screen: s, general: general}, "start", ui.Flag},
		{&dashboardPage{screen: s}, "dashboard", ui.Tiles},
		{&teamPage{s}, "team", ui.People},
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
	wide := !w.kit.Narrow
	items := []ui.Node{ui.Pad(5, 12, ui.Row(8, w.logo, ui.If(wide, ui.Label("opencodex").Size(15).Bold())))}
	for _, page := range w.pages {
		if page.id != "start" || w.current == "start" || w.state.Phase == feed.Up && w.state.Settings.DelegationModel == "" {
			items = append(items, w.navigationItem(page))
		}
	}
	color, status := w.serviceStatus()
	items = append(items, ui.Spacer(), ui.Pad(14, 8, ui.Row(8, ui.Dot(color), ui.If(wide, ui.Grow(ui.Note(status))))))
	sidebar := ui.Box{W: 58, Fill: ui.Sidebar, PadX: 10, PadY: 8, Child: ui.Column(2, items...)}
	if wide {
		sidebar.W = 184
	}
	return sidebar
}

func (w *Window) navigationItem(p pageEntry) ui.Node {
	current := p.id == w.current && w.state.Phase == feed.Up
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
	mark := w.navigationMark(p.id, current)
	box.Child = ui.Row(10, ui.Icon(p.glyph, glyph, 17), ui.Grow(ui.Label(p.title()).Color(ink)), mark)
	if w.kit.Narrow {
		box.Child = ui.Over(ui.Icon(p.glyph, glyph, 17), ui.If(mark != nil, ui.Right(ui.Dot(ui.Caution))))
	}
	return w.kit.Pressable("page/"+p.id, func(hovered bool) ui.Node { return ui.Lit(hovered, box) }, press)
}

// navigationMark says that a page needs a look, or is nil.
func (w *Window) navigationMark(id string, current bool) ui.Node {
	ink := ui.Caution
	if current {
		ink = ui.OnAccent
	}
	_, troubled := w.state.Trouble()
	switch {
	case w.state.Phase != feed.Up:
		return nil
	case id == "agents" && len(w.state.Limited) > 0, id == "dashboard" && troubled, id == "providers" && w.state.HasFailingProvider():
		return ui.Icon(ui.Alert, ink, 14)
	case id == "agents" && w.failedAgents > 0:
		return ui.Badge(strconv.Itoa(w.failedAgents), ui.Bad, ui.BadTint)
	case id == "agents" && w.runningAgents > 0:
		return ui.Badge(strconv.Itoa(w.runningAgents), ui.Link, ui.AccentTint)
	}
	return nil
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
