package settings

import (
	"fyne.io/fyne/v2"

	"opencodex/app/api"
	"opencodex/settings/state"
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
	action  string
	danger  bool
	prepare func() (state.Change, error)
	// saved, if set, is called once the change is made.
	saved func()
	// success, if set, is said in place of "applies to new threads".
	success string

	layer *ui.Layer
	busy  bool
	err   error
}

func (w *Window) show(d *dialog) {
	d.layer = w.kit.Dialog(d.width, func() ui.Node { return w.dialogView(d) })
	if d.layer.Enter = d.layer.Close; d.prepare != nil {
		d.layer.Enter = ui.Choose(d.danger, nil, func() { w.submit(d) })
	}
}

func (w *Window) dialogView(d *dialog) ui.Node {
	const pad = 22
	buttons := []ui.Node{nil, ui.Spacer(), w.kit.Button("dialog/close", ui.Plain, ui.NoGlyph, ui.Choose(d.prepare == nil, w.T("Close"), w.T("Cancel")), func() { d.layer.Close() })}
	if d.aside != nil {
		buttons[0] = d.aside()
	}
	if d.prepare != nil {
		label := ui.Choose(d.busy, w.T("Working…"), d.action)
		buttons = append(buttons, w.kit.Button("dialog/confirm", ui.Choose(d.danger, ui.Danger, ui.Primary), ui.NoGlyph, label, func() { w.submit(d) }))
	}
	return ui.Column(0,
		ui.Box{H: 8}, ui.Pad(pad, 10, ui.Paragraph(d.title).Size(16).Bold()),
		ui.Grow(w.kit.Scroll("dialog/"+d.title, ui.Column(0, ui.Pad(pad, 4, d.body()), ui.Box{H: 14}))),
		ui.Pad(1, 0, ui.Rule()),
		ui.Pad(pad, 14, ui.Column(12, w.failure(d.err), ui.Row(8, buttons...))))
}

// submit makes the dialog's change. If that is refused the dialog stays, with all that was typed.
func (w *Window) submit(d *dialog) {
	if d.busy {
		return
	}
	change, err := d.prepare()
	if d.err = err; err != nil {
		return
	}
	d.busy = true
	w.change(change, func(outcome api.Outcome, err error) {
		if d.busy, d.err = false, err; err != nil && d.layer.IsOpen() {
			return
		}
		d.layer.Close()
		w.report(ui.Choose(d.success == "", w.savedForNewThreads(), d.success), outcome, err)
		if err == nil && d.saved != nil {
			d.saved()
		}
	})
}

// confirmRemoval asks before a change that cannot be undone.
func (w *Window) confirmRemoval(name, consequence string, change state.Change) {
	w.show(&dialog{
		title: w.T("Remove %s?", name), width: 440, action: w.T("Remove"), danger: true, success: w.T("%s was removed.", name),
		body:    func() ui.Node { return ui.Paragraph(consequence) },
		prepare: func() (state.Change, error) { return change, nil },
	})
}

func (w *Window) copy(text string) {
	fyne.CurrentApp().Clipboard().SetContent(text)
	w.toast = nil
	w.report(w.T("Copied: %s", text), api.Outcome{}, nil)
}
