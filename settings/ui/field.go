package ui

import (
	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/widget"
)

// Field is a place to type.
type Field struct {
	widget.Entry
	kit    *Kit
	id     string
	height float32
	within *scroller
	// filling is true while the view, and not the user, sets the text.
	filling bool
	edited  bool
	// refused keeps the text, in a red frame, after it could not be saved.
	refused bool
	changed func(string)
	commit  func(string)
}

// FieldStyle is how a Field looks. Secret and Lines are read only once.
type FieldStyle struct {
	Placeholder string
	Secret      bool
	// Lines is the height of a field for more than one line.
	Lines int
}

func (k *Kit) field(id string, style FieldStyle) *Field {
	f := keep(k, id, func() *Field {
		f := &Field{kit: k, id: id, height: controlHeight}
		f.Password = style.Secret
		f.Wrapping = fyne.TextWrap(fyne.TextTruncateClip)
		if style.Lines > 1 {
			f.MultiLine = true
			f.Wrapping = fyne.TextWrapWord
			f.height = float32(style.Lines)*18 + 14
		}
		f.OnChanged = f.onChanged
		f.ExtendBaseWidget(f)
		return f
	})
	if f.PlaceHolder != style.Placeholder {
		f.SetPlaceHolder(style.Placeholder)
	}
	return f
}

// Input is a field whose every change goes to set.
func (k *Kit) Input(id string, style FieldStyle, text string, set func(string)) Node {
	f := k.field(id, style)
	f.changed = set
	f.fill(text)
	return f
}

// Bound is an Input that edits a variable.
func (k *Kit) Bound(id string, style FieldStyle, text *string) Node {
	return k.Input(id, style, *text, func(typed string) { *text = typed })
}

// Setting is a field that is saved on Enter or when it is left, and put back on Escape.
func (k *Kit) Setting(id, placeholder, value string, save func(string)) Node {
	f := k.field(id, FieldStyle{Placeholder: placeholder})
	f.commit = save
	if !f.edited && !f.refused {
		f.fill(k.shown(id, value))
	}
	return f
}

func (f *Field) fill(text string) {
	if f.Text != text {
		f.filling = true
		f.SetText(text)
		f.filling = false
	}
}

func (f *Field) onChanged(text string) {
	if f.filling {
		return
	}
	wasRefused := f.refused
	f.edited = true
	f.refused = false
	if f.changed != nil {
		f.changed(text)
	}
	if f.changed != nil || wasRefused {
		f.kit.Render()
	}
}

// FieldBeingSaved returns the Setting whose text is now being handed to its save function, or nil.
func (k *Kit) FieldBeingSaved() *Field { return k.committing }

// Refuse keeps what was typed, in a red frame, to be mended. It does nothing for a nil field.
func (f *Field) Refuse() {
	if f != nil {
		f.refused = true
		f.within.showClear(f)
	}
}

func (f *Field) save() {
	if f.edited && f.commit != nil {
		f.edited = false
		f.refused = false
		f.kit.chosen[f.id] = f.Text
		f.kit.committing = f
		f.commit(f.Text)
		f.kit.committing = nil
		f.kit.Render()
	}
}

func (f *Field) measure(width float32) fyne.Size { return fyne.NewSize(width, f.height) }

func (f *Field) draw(p *painter, r rect) {
	f.within = p.scroller
	p.add(f, r)
	frame := Clear
	if f.refused {
		frame = Bad
	}
	p.rect(r, Clear, frame, 2, controlRadius)
}

// ID implements Control.
func (f *Field) ID() string { return f.id }

// AcceptsTab implements fyne.Tabbable: Tab always leaves the field.
func (f *Field) AcceptsTab() bool { return false }

// FocusGained implements fyne.Focusable.
func (f *Field) FocusGained() {
	f.Entry.FocusGained()
	f.within.reveal(f)
}

// FocusLost implements fyne.Focusable.
func (f *Field) FocusLost() {
	f.Entry.FocusLost()
	f.save()
}

// TypedKey implements fyne.Focusable.
func (f *Field) TypedKey(event *fyne.KeyEvent) {
	switch name := event.Name; {
	case isEnter(name) && f.commit != nil:
		f.edited = f.edited || f.refused
		f.save()
	case name == fyne.KeyEscape && f.commit != nil:
		f.edited = false
		f.refused = false
		f.kit.Render()
	case name == fyne.KeyEscape,
		!f.MultiLine && (isEnter(name) || name == fyne.KeyUp || name == fyne.KeyDown || name == fyne.KeyPageUp || name == fyne.KeyPageDown):
		f.kit.key(name, f.within)
	default:
		f.Entry.TypedKey(event)
	}
}

// TypedShortcut implements fyne.Shortcutable. An Entry alone would swallow the window's shortcuts.
func (f *Field) TypedShortcut(shortcut fyne.Shortcut) {
	f.Entry.TypedShortcut(shortcut)
	if _, custom := shortcut.(*desktop.CustomShortcut); custom {
		f.kit.shortcuts.TypedShortcut(shortcut)
	}
}
