package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
)

const (
	controlRadius = 7
	controlHeight = 32
)

// Pressable is any control that is clicked, or worked with Space or Enter.
type Pressable struct {
	surface
	kit              *Kit
	id               string
	face             func(hovered bool) Node
	press            func()
	radius           float32
	hovered, focused bool
	// point, if set, takes the place of press for a click, and gets how far across it was.
	point func(fraction float32)
	// step, if set, gets -1 for the left arrow and 1 for the right.
	step   func(by int)
	within *scroller
}

// Pressable returns a control that looks like its face. A nil press disables it.
func (k *Kit) Pressable(id string, face func(hovered bool) Node, press func()) *Pressable {
	c := keep(k, id, func() *Pressable {
		c := &Pressable{kit: k, id: id}
		c.extend(c)
		c.paint = c.paintFace
		return c
	})
	c.face = face
	c.press = press
	c.radius = controlRadius
	return c
}

func (c *Pressable) paintFace(p *painter, r rect) {
	c.face(c.hovered && !c.Disabled()).draw(p, r)
	if c.focused {
		p.rect(r.inset(-2), Clear, Link, 2, c.radius+2)
	}
}

func (c *Pressable) measure(width float32) fyne.Size { return c.face(false).measure(width) }

func (c *Pressable) draw(p *painter, r rect) {
	c.within = p.scroller
	p.add(c, r)
	c.Refresh()
}

func (c *Pressable) run(action func()) {
	if !c.Disabled() {
		action()
		c.kit.Render()
	}
}

// ID implements Control.
func (c *Pressable) ID() string { return c.id }

// Disabled implements fyne.Disableable, which keeps Tab off a disabled control.
func (c *Pressable) Disabled() bool { return c.press == nil }

// Disable implements fyne.Disableable. It lasts until the next drawing.
func (c *Pressable) Disable() { c.press = nil }

// Enable implements fyne.Disableable. Only the view can give a control its action.
func (c *Pressable) Enable() {}

// Tapped implements fyne.Tappable.
func (c *Pressable) Tapped(event *fyne.PointEvent) {
	if c.point != nil {
		c.run(func() { c.point(event.Position.X / c.Size().Width) })
		return
	}
	c.run(c.press)
}

// TypedKey implements fyne.Focusable.
func (c *Pressable) TypedKey(event *fyne.KeyEvent) {
	switch name := event.Name; {
	case name == fyne.KeySpace || isEnter(name):
		c.run(c.press)
	case name == fyne.KeyLeft && c.step != nil:
		c.run(func() { c.step(-1) })
	case name == fyne.KeyRight && c.step != nil:
		c.run(func() { c.step(1) })
	default:
		c.kit.key(name, c.within)
	}
}

func isEnter(name fyne.KeyName) bool { return name == fyne.KeyReturn || name == fyne.KeyEnter }

// TypedRune implements fyne.Focusable.
func (c *Pressable) TypedRune(rune) {}

// FocusGained implements fyne.Focusable.
func (c *Pressable) FocusGained() { c.focused = true; c.within.reveal(c); c.Refresh() }

// FocusLost implements fyne.Focusable.
func (c *Pressable) FocusLost() { c.focused = false; c.Refresh() }

// MouseIn implements desktop.Hoverable.
func (c *Pressable) MouseIn(*desktop.MouseEvent) { c.hovered = true; c.Refresh() }

// MouseMoved implements desktop.Hoverable.
func (c *Pressable) MouseMoved(*desktop.MouseEvent) {}

// MouseOut implements desktop.Hoverable.
func (c *Pressable) MouseOut() { c.hovered = false; c.Refresh() }
