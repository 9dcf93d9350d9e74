// Package ui is the window's look, and its way of drawing: a view is a function
// from state to a tree of Nodes, which is called again after every change.
//
// Nodes are measured for a width, so wrapped text gets its height in any
// language. A control has an id that is unique in the window, by which it keeps
// its focus, cursor and scroll position from one drawing to the next.
// Everything here runs on the UI thread.
package ui

import (
	"fyne.io/fyne/v2"
)

const narrowBelow = 900

// Kit draws a view on a canvas, and makes the controls in it.
type Kit struct {
	// Saving makes controls go on showing what the user chose, until the change
	// has been made or refused.
	Saving bool
	// Narrow means that the window is too narrow for the full layout.
	Narrow bool

	canvas         fyne.Canvas
	view           func() Node
	root           surface
	layers         []*Layer
	live, previous map[string]fyne.CanvasObject
	// chosen holds, by id, what the user chose while Saving.
	chosen map[string]string
	// committing is the field whose text is being handed to its save function.
	committing *Field
	shortcuts  fyne.ShortcutHandler
}

// NewKit fills the window with the view, which Render draws.
func NewKit(window fyne.Window, minimum fyne.Size, view func() Node) *Kit {
	k := &Kit{canvas: window.Canvas(), view: view, chosen: map[string]string{}}
	k.root.minimum = minimum
	k.root.extend(&k.root)
	window.SetPadded(false)
	window.SetContent(&k.root)
	k.canvas.SetOnTypedKey(func(event *fyne.KeyEvent) { k.key(event.Name, nil) })
	return k
}

// Render draws the view and the layers above it from the current state.
func (k *Kit) Render() {
	if !k.Saving {
		clear(k.chosen)
	}
	k.previous = k.live
	k.live = map[string]fyne.CanvasObject{}
	k.Narrow = k.root.Size().Width < narrowBelow
	node := k.view()
	k.root.paint = func(p *painter, r rect) {
		if narrow := r.w < narrowBelow; narrow != k.Narrow {
			k.Narrow = narrow
			node = k.view()
		}
		node.draw(p, r)
	}
	k.root.Refresh()
	for _, layer := range k.layers {
		layer.render()
	}
	k.previous = nil
	if focused, ok := k.canvas.Focused().(Control); ok && k.live[focused.ID()] == nil {
		k.canvas.Unfocus()
	}
}

// Control is a widget that the user works with.
type Control interface {
	fyne.Widget
	fyne.Focusable
	ID() string
}

// keep returns the widget that had the id in the last drawing, or else a new one.
func keep[T fyne.CanvasObject](k *Kit, id string, create func() T) T {
	object, ok := k.live[id].(T)
	if !ok {
		object, ok = k.previous[id].(T)
		if !ok {
			object = create()
		}
	}
	k.live[id] = object
	return object
}

// shown returns the value that a control should show in place of the true one.
func (k *Kit) shown(id, value string) string {
	if chosen, ok := k.chosen[id]; ok {
		return chosen
	}
	return value
}

// Focus draws the view and gives the keyboard to a control, if it is there.
func (k *Kit) Focus(id string) {
	k.Render()
	if control, ok := k.live[id].(Control); ok {
		k.canvas.Focus(control)
	}
}

// Commit ends the editing of any field, so that what was typed is saved.
func (k *Kit) Commit() { k.canvas.Unfocus() }

// Shortcut runs the action for a key with Ctrl, or Cmd on a Mac, unless a layer is open.
func (k *Kit) Shortcut(shortcut fyne.Shortcut, action func()) {
	run := func(fyne.Shortcut) {
		if len(k.layers) == 0 {
			k.Commit()
			action()
			k.Render()
		}
	}
	k.shortcuts.AddShortcut(shortcut, run)
	k.canvas.AddShortcut(shortcut, run)
}

// key handles a key that the focused control, which is inside within, had no use for.
func (k *Kit) key(name fyne.KeyName, within *scroller) {
	front := &k.root
	if len(k.layers) > 0 {
		layer := k.layers[len(k.layers)-1]
		if layer.key(name) {
			k.Render()
			return
		}
		front = &layer.surface
	}
	for _, object := range front.painter.objects {
		if area, ok := object.(*scroller); ok && within == nil {
			within = area
		}
	}
	if within != nil && !k.stepThroughRows(name, within) {
		within.key(name)
	}
}
