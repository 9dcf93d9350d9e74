package settings

import (
	"context"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/app/messages"
	"opencodex/settings/ui"
)

// unavailableView stands in for every page while the service cannot be read.
func (w *Window) unavailableView() ui.Node {
	switch {
	case w.state.Phase == feed.Down && w.starting:
		return emptyState(ui.Power, w.T("Starting opencodex…"), w.T("This takes a few seconds."), nil)
	case w.state.Phase == feed.Connecting:
		return ui.Center(ui.Label(w.T("Connecting…")).Color(ui.Muted))
	case w.state.Phase == feed.Unreadable:
		retry := w.kit.Button("retry", ui.Primary, ui.NoGlyph, w.T("Try again"), func() { go w.feed.Refresh(w.ctx) })
		return emptyState(ui.Alert, w.T("opencodex is not answering"), w.Error(w.state.Err), ui.Column(12, ui.Center(retry), w.fileButtons()))
	}
	var consequence string
	var restore ui.Node
	trouble := w.failure(w.startFailure)
	for _, problem := range w.downProblems {
		headline, detail := w.Problem(problem)
		switch {
		case problem.Code == messages.ServiceDown.Code():
			consequence = detail
		case messages.Of(problem) == messages.ConfigBroken:
			trouble = banner(api.Failure, headline, detail, nil)
			if problem.Fix != nil {
				restore = ui.Center(w.kit.Button("restore", ui.Plain, ui.NoGlyph, w.Fix(*problem.Fix), w.restoreAndStart))
			}
		}
	}
	start := ui.Center(w.kit.Button("start", ui.Primary, ui.Power, w.T("Start opencodex"), w.startService))
	return emptyState(ui.Power, w.T("opencodex is not running"), consequence, ui.Column(12, start, trouble, restore, w.fileButtons()))
}

func (w *Window) startService() { w.startAfter(func(context.Context) error { return nil }) }

func (w *Window) restoreAndStart() { w.startAfter(w.desktop.RestoreSettings) }

func (w *Window) startAfter(prepare func(context.Context) error) {
	w.starting = true
	w.startFailure = nil
	go func() {
		err := prepare(w.ctx)
		if err == nil {
			err = w.desktop.StartService(w.ctx)
		}
		if err != nil {
			w.readDownProblems()
		}
		w.onUI(func() {
			w.starting = false
			w.startFailure = err
		})
	}()
}

// readDownProblems is slow, and is called off the UI thread.
func (w *Window) readDownProblems() {
	problems := w.desktop.Problems(w.ctx)
	w.onUI(func() { w.downProblems = problems })
}

func (s *screen) fileButtons() ui.Node {
	return ui.Center(ui.Row(4,
		s.kit.Button("open/config", ui.Quiet, ui.Elsewhere, s.T("Open the settings file"), func() { s.openFile("config.json") }),
		s.kit.Button("open/log", ui.Quiet, ui.Elsewhere, s.T("Open the log"), func() { s.openFile("service.log") }),
	))
}

func (s *screen) openFile(name string) {
	go func() {
		if err := s.desktop.OpenFile(name); err != nil {
			s.onUI(func() { s.saver.fail(err) })
		}
	}()
}
