package ui

import (
	"slices"

	"fyne.io/fyne/v2"
)

// Layer is a dialog or a drop-down list. While it is open it has the pointer and the keyboard.
type Layer struct {
	shield
	// Enter, if set, is what the Enter key does.
	Enter func()

	kit   *Kit
	view  func() Node
	width float32
	// anchor is what a drop-down list hangs from.
	anchor fyne.CanvasObject
	onKey  func(fyne.KeyName) bool
	cover  *shield
}

func (k *Kit) open(width float32, anchor fyne.CanvasObject, view func() Node) *Layer {
	l := &Layer{kit: k, view: view, width: width, anchor: anchor, cover: newShield()}
	l.extend(l)
	k.layers = append(k.layers, l)
	if focused := k.canvas.Focused(); focused != nil {
		focused.FocusLost()
	}
	l.Resize(k.canvas.Size())
	k.canvas.Overlays().Add(l)
	return l
}

// Dialog opens a panel in the middle of the window. Escape closes it.
func (k *Kit) Dialog(width float32, view func() Node) *Layer { return k.open(width, nil, view) }

// Close closes the layer and those above it. Closing it again does nothing.
func (l *Layer) Close() {
	k := l.kit
	if i := slices.Index(k.layers, l); i >= 0 {
		k.canvas.Unfocus()
		k.layers = k.layers[:i]
		k.canvas.Overlays().Remove(l)
		if focused := k.canvas.Focused(); focused != nil {
			focused.FocusGained()
		}
	}
}

// CloseLayers closes every dialog and list.
func (k *Kit) CloseLayers() {
	if len(k.layers) > 0 {
		k.layers[0].Close()
	}
}

// IsOpen reports whether the layer has not been closed.
func (l *Layer) IsOpen() bool { return slices.Contains(l.kit.layers, l) }

func (l *Layer) key(name fyne.KeyName) bool {
	switch {
	case name == fyne.KeyEscape:
		l.Close()
	case isEnter(name) && l.Enter != nil:
		l.Enter()
	default:
		return l.onKey != nil && l.onKey(name)
	}
	return true
}

func (l *Layer) render() {
	content := l.view()
	l.paint = func(p *painter, window rect) {
		backdrop := Clear
		if l.anchor == nil {
			backdrop = scrim
		}
		p.rect(window, backdrop, Clear, 0, 0)
		floating{content, l.cover}.draw(p, l.place(content, window))
	}
	l.Refresh()
}

func (l *Layer) place(content Node, window rect) rect {
	const margin, gap = 20, 4
	width := min(l.width, window.w-2*margin)
	height := min(content.measure(width).Height, window.h-2*margin)
	if l.anchor == nil {
		return rect{round((window.w - width) / 2), round((window.h - height) / 2), width, height}
	}
	const tallest = 340
	at := fyne.CurrentApp().Driver().AbsolutePositionForObject(l.anchor)
	size := l.anchor.Size()
	panel := rect{at.X, at.Y + size.Height + gap, l.width, min(height, tallest)}
	if panel.x+panel.w > window.w-margin {
		panel.x = at.X + size.Width - panel.w
	}
	// The side depends on the anchor alone, so the list stays put while a search shortens it.
	if below := window.h - margin - panel.y; below >= 220 || below >= at.Y {
		panel.h = min(panel.h, below)
	} else {
		panel.h = min(panel.h, at.Y-gap-margin)
		panel.y = at.Y - gap - panel.h
	}
	return panel
}

type floating struct {
	Node
	cover *shield
}

// Floating puts a node on a panel that casts a shadow.
func (k *Kit) Floating(id string, node Node) Node { return floating{node, keep(k, id, newShield)} }

func (f floating) draw(p *painter, r rect) {
	const radius = 10
	for _, spread := range []float32{12, 8, 5, 2} {
		p.rect(rect{r.x, r.y + spread/2, r.w, r.h}.inset(-spread), shadow, Clear, 0, radius+spread)
	}
	p.rect(r, Paper, Outline, 1, radius)
	p.add(f.cover, r)
	f.Node.draw(p, r)
}
