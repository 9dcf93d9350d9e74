package settings

import (
	"strconv"

	"opencodex/settings/state"
	"opencodex/settings/ui"
)

type page struct {
	id, title string
	glyph     ui.Glyph
	view      func() ui.Node
}

func (w *Window) pages() []page {
	return []page{
		{"start", w.T("Get started"), ui.Flag, w.startView},
		{"dashboard", w.T("Dashboard"), ui.Tiles, w.dashboardView},
		{"models", w.T("Models"), ui.Cube, w.modelsView},
		{"providers", w.T("Providers"), ui.Plug, w.providersView},
		{"combos", w.T("Combos"), ui.Layers, w.combosView},
		{"agents", w.T("Agents"), ui.Tree, w.agentsView},
		{"activity", w.T("Activity"), ui.Bars, w.activityView},
		{"doctor", w.T("Doctor"), ui.Pulse, w.doctorView},
		{"settings", w.T("Settings"), ui.Sliders, w.settingsView},
	}
}

func (w *Window) view() ui.Node {
	w.onScreen = nil
	content := w.unavailableView
	for _, page := range w.pages() {
		if page.id == w.page && w.s.Phase == state.Up {
			content = page.view
		}
	}
	return ui.Columns(0, w.sidebar(), ui.Box{Fill: ui.Hairline, W: 1}, ui.Grow(ui.Over(content(), w.toastView())))
}

func (w *Window) sidebar() ui.Node {
	items := []ui.Node{ui.Pad(8, 12, ui.Row(8, w.logo, ui.Label("opencodex").Size(15).Bold()))}
	for _, page := range w.pages() {
		if page.id != "start" || w.page == "start" || w.s.Phase == state.Up && w.s.Delegation.Model == "" {
			items = append(items, w.navigationItem(page))
		}
	}
	color, status := w.serviceStatus()
	items = append(items, ui.Spacer(), ui.Pad(10, 8, ui.Row(8, ui.Dot(color), ui.Grow(ui.Note(status)))))
	return ui.Box{W: 184, Fill: ui.Sidebar, PadX: 10, PadY: 8, Child: ui.Column(2, items...)}
}

func (w *Window) navigationItem(p page) ui.Node {
	current := p.id == w.page && w.s.Phase == state.Up
	var mark ui.Node
	switch _, troubled := w.s.Trouble(); {
	case p.id == "agents" && len(w.s.Limited) > 0, p.id == "dashboard" && troubled:
		mark = ui.Icon(ui.Alert, ui.Choose(current, ui.OnAccent, ui.Caution), 14)
	case p.id == "agents" && w.runningAgents > 0 && w.s.Phase == state.Up:
		mark = ui.Badge(strconv.Itoa(w.runningAgents), ui.Link, ui.AccentTint)
	}
	ink, glyph, press := ui.Ink, ui.Muted, func() { w.open(p.id) }
	if current {
		ink, glyph = ui.OnAccent, ui.OnAccent
	} else if w.s.Phase != state.Up {
		ink, glyph, press = ui.Faint, ui.Faint, nil
	}
	box := ui.Box{H: 34, PadX: 10, Radius: 7, Fill: ui.Choose(current, ui.Accent, ui.Clear)}
	box.Child = ui.Row(10, ui.Icon(p.glyph, glyph, 17), ui.Grow(ui.Label(p.title).Color(ink)), mark)
	return w.kit.Pressable("page/"+p.id, func(hovered bool) ui.Node { return ui.Lit(hovered, box) }, press)
}

func (w *Window) serviceStatus() (ui.Color, string) {
	switch {
	case w.s.Phase == state.Connecting, w.s.Phase == state.Down && w.starting:
		return ui.Faint, w.T("Connecting…")
	case w.s.Phase == state.Unreadable:
		return ui.Bad, w.T("Not answering")
	case w.s.Phase != state.Up:
		return ui.Bad, w.T("Not running")
	case !w.s.Status.Codex.Wired:
		return ui.Caution, w.T("Codex not connected")
	}
	return ui.Good, w.T("Codex connected")
}

// unavailableView stands in for every page while the service cannot be read.
func (w *Window) unavailableView() ui.Node {
	switch {
	case w.s.Phase == state.Down && w.starting:
		return emptyState(ui.Power, w.T("Starting opencodex…"), w.T("This takes a few seconds."), nil)
	case w.s.Phase == state.Connecting:
		return ui.Center(ui.Label(w.T("Connecting…")).Color(ui.Muted))
	case w.s.Phase == state.Unreadable:
		retry := w.kit.Button("retry", ui.Primary, ui.NoGlyph, w.T("Try again"), func() { go w.feed.Refresh(w.ctx) })
		return emptyState(ui.Alert, w.T("opencodex is not answering"), w.Error(w.s.Err), retry)
	}
	start := ui.Center(w.kit.Button("start", ui.Primary, ui.Power, w.T("Start opencodex"), w.startService))
	return emptyState(ui.Power, w.T("opencodex is not running"),
		w.T("Until it starts, Codex works on its own, without your providers or delegation settings."),
		ui.Column(16, start, w.failure(w.startFailure)))
}
