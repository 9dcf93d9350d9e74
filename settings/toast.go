package settings

import (
	"opencodex/app/api"
	"opencodex/settings/ui"
)

// toast is the word on the last change. A failure, a problem or an offer to undo
// stays until it is dismissed, or no longer holds.
type toast struct {
	success string
	problem *api.Problem
	failure error
	undo    api.Call
}

func (t *toast) fade() {
	if t.undo.Path == "" {
		t.success = ""
	}
}

func (s *screen) toastView() ui.Node {
	t := s.saver.toast
	if t == nil {
		return nil
	}
	dismiss := func() ui.Node { return s.kit.IconButton("toast/dismiss", ui.Cross, func() { s.saver.toast = nil }) }
	var content ui.Node
	switch {
	case t.failure != nil:
		content = ui.Row(10, ui.Icon(ui.Failed, ui.Bad, 18), ui.Shrink(ui.Paragraph(s.Error(t.failure))), dismiss())
	case t.undo.Path != "":
		undo := s.kit.Button("toast/undo", ui.Plain, ui.NoGlyph, s.T("Undo"), func() { s.save(t.undo) })
		content = ui.Row(10, ui.Icon(ui.Passed, ui.Good, 18), ui.Shrink(ui.Paragraph(t.success)), undo, dismiss())
	case t.problem != nil && !s.isOnScreen(*t.problem):
		headline, detail := s.Problem(*t.problem)
		text := ui.Shrink(ui.Column(2, ui.Paragraph(headline).Bold(), ui.Note(detail)))
		content = ui.Row(10, ui.Icon(ui.Alert, ui.Caution, 18), text, s.remedy("toast", *t.problem), dismiss())
	case t.success != "":
		content = ui.Row(8, ui.Icon(ui.Passed, ui.Good, 18), ui.Shrink(ui.Label(t.success)))
	default:
		return nil
	}
	return ui.Pad(40, 18, ui.Bottom(s.kit.Floating("toast", ui.Pad(14, 10, content))))
}
