package settings

import (
	"cmp"

	"fyne.io/fyne/v2"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// dialog is a panel with a title, a body that scrolls, and buttons.
type dialog struct {
	title string
	width float32
	body  func() ui.Node
	// aside, if set, goes at the left of the buttons.
	aside func() ui.Node

	// action labels the button that makes the change that prepare returns. Without one there is only Close.
	action string
	// leave, if set, labels the button that does not.
	leave   string
	danger  bool
	prepare func() (api.Call, error)
	// saved, if set, is called once the change is made.
	saved func()
	// success, if set, is said in place of "applies to new threads".
	success string
	// undo, if set, takes the change back.
	undo api.Call

	layer *ui.Layer
	busy  bool
	err   error
}

func (s *screen) show(d *dialog) {
	d.layer = s.kit.Dialog(d.width, func() ui.Node { return s.dialogView(d) })
	d.layer.Enter = d.layer.Close
	if d.prepare != nil {
		d.layer.Enter = ui.EnabledIf(!d.danger, func() { s.submit(d) })
	}
}

func (s *screen) dialogView(d *dialog) ui.Node {
	const pad = 22
	leave := cmp.Or(d.leave, s.T("Cancel"))
	if d.prepare == nil {
		leave = s.T("Close")
	}
	buttons := []ui.Node{nil, ui.Spacer(), s.kit.Button("dialog/close", ui.Plain, ui.NoGlyph, leave, func() { d.layer.Close() })}
	if d.aside != nil {
		buttons[0] = d.aside()
	}
	if d.prepare != nil {
		label := d.action
		if d.busy {
			label = s.T("Working…")
		}
		look := ui.Primary
		if d.danger {
			look = ui.Danger
		}
		buttons = append(buttons, s.kit.Button("dialog/confirm", look, ui.NoGlyph, label, func() { s.submit(d) }))
	}
	return ui.Column(0,
		ui.Box{H: 8}, ui.Pad(pad, 10, ui.Paragraph(d.title).Size(16).Bold()),
		ui.Grow(s.kit.Scroll("dialog/"+d.title, ui.Column(0, ui.Pad(pad, 4, d.body()), ui.Box{H: 14}))),
		ui.Pad(1, 0, ui.Rule()),
		ui.Pad(pad, 14, ui.Column(12, s.failure(d.err), ui.Row(8, buttons...))))
}

// submit makes the dialog's change. If that is refused the dialog stays, with all that was typed.
func (s *screen) submit(d *dialog) {
	if d.busy {
		return
	}
	change, err := d.prepare()
	d.err = err
	if err != nil {
		return
	}
	d.busy = true
	s.saver.send(change, func(outcome api.Outcome, err error) {
		d.busy = false
		d.err = err
		if err != nil && d.layer.IsOpen() {
			return
		}
		d.layer.Close()
		s.saver.report(cmp.Or(d.success, s.savedForNewThreads()), outcome, err)
		s.saver.offerUndo(d.undo)
		if err == nil && d.saved != nil {
			d.saved()
		}
	})
}

func (s *screen) copy(text string) {
	fyne.CurrentApp().Clipboard().SetContent(text)
	s.saver.toast = nil
	s.saver.report(s.T("Copied."), api.Outcome{}, nil)
}

// copyButton copies a text that cannot be selected.
func (s *screen) copyButton(id, text string) ui.Node {
	return s.kit.IconButton(id, ui.Sheets, func() { s.copy(text) })
}
