package ui

import "strconv"

// Lit lays the shade of a hovered control over a node.
func Lit(hovered bool, node Node) Node {
	return Over(node, If(hovered, Box{Fill: Hover, Radius: controlRadius}))
}

// Look is how much a button stands out.
type Look int

// The looks.
const (
	Plain Look = iota
	Primary
	Danger
	Quiet
)

// Button is a label, after an icon if there is one. A nil press disables it.
func (k *Kit) Button(id string, look Look, glyph Glyph, label string, press func()) Node {
	ink := Ink
	box := Box{Fill: Raised, Stroke: Outline, Radius: controlRadius, PadX: 12, H: controlHeight}
	switch {
	case look == Quiet:
		linkInk := Link
		if press == nil {
			linkInk = Faint
		}
		ink = linkInk
		box.Fill = Clear
		box.Stroke = Clear
		box.PadX = 8
	case press == nil:
		ink = Faint
		box.Fill = Well
		box.Stroke = Hairline
	case look == Primary:
		ink = OnAccent
		box.Fill = Accent
		box.Stroke = Clear
	case look == Danger:
		ink = Bad
	}
	box.Child = Center(Row(6, Icon(glyph, ink, 15), Label(label).Color(ink)))
	return k.Pressable(id, func(hovered bool) Node { return Lit(hovered, box) }, press)
}

// IconButton is a button with no label. A nil press disables it.
func (k *Kit) IconButton(id string, glyph Glyph, press func()) Node {
	return k.Pressable(id, func(hovered bool) Node {
		ink := Muted
		if press == nil {
			ink = Outline
		}
		return Lit(hovered, Box{W: 28, H: 28, Child: Icon(glyph, ink, 16)})
	}, press)
}

// HelpButton is a question mark in a circle.
func (k *Kit) HelpButton(id string, press func()) Node {
	button := k.Pressable(id, func(hovered bool) Node {
		fill := Raised
		if hovered {
			fill = AccentTint
		}
		return Box{W: 24, H: 24, Radius: 12, Fill: fill, Stroke: Outline, Child: Center(Label("?").Bold().Color(Link))}
	}, press)
	button.radius = 12
	return button
}

// toggle returns the state to show, and the press that flips it.
func (k *Kit) toggle(id string, on bool, set func(bool)) (shown bool, press func()) {
	shown = k.shown(id, strconv.FormatBool(on)) == "true"
	if set == nil {
		return shown, nil
	}
	return shown, func() {
		k.chosen[id] = strconv.FormatBool(!shown)
		set(!shown)
	}
}

// Switch is on or off. A nil set disables it.
func (k *Kit) Switch(id string, on bool, set func(bool)) Node {
	on, press := k.toggle(id, on, set)
	knobFill := OnAccent
	if set == nil {
		knobFill = Well
	}
	knob := Box{W: 16, H: 16, Radius: 8, Fill: knobFill}
	trackFill := Unset
	if on {
		trackFill = Accent
	}
	if set == nil {
		trackFill = Outline
	}
	side := Left
	if on {
		side = Right
	}
	track := Box{W: 36, H: 20, Radius: 10, PadX: 2, Fill: trackFill, Child: side(knob)}
	control := k.Pressable(id, func(hovered bool) Node { return Over(track, If(hovered, Box{Fill: Hover, Radius: 10})) }, press)
	control.radius = 10
	return control
}

// Checkbox is a box and its label. A nil set disables it.
func (k *Kit) Checkbox(id, label string, on bool, set func(bool)) Node {
	on, press := k.toggle(id, on, set)
	return k.Pressable(id, func(hovered bool) Node {
		fill := Raised
		if set == nil {
			fill = Well
		}
		stroke := Unset
		if set == nil {
			stroke = Outline
		}
		if hovered {
			stroke = Accent
		}
		box := Box{W: 18, H: 18, Radius: 5, Fill: fill, Stroke: stroke}
		if on {
			tickedFill := Accent
			if set == nil {
				tickedFill = Faint
			}
			box.Fill = tickedFill
			box.Stroke = Clear
			box.Child = Icon(Tick, OnAccent, 14)
		}
		ink := Ink
		if set == nil {
			ink = Faint
		}
		return Row(8, box, Shrink(Label(label).Color(ink)))
	}, press)
}

// Option is one of several choices.
type Option struct {
	Value, Label string
	// Detail is shown beside the label in a list, and is searched too.
	Detail string
}

// Segments shows a few options side by side. Each has the id "id/value".
// A strong one marks its choice in the accent colour.
func (k *Kit) Segments(id string, strong bool, options []Option, value string, set func(string)) Node {
	value = k.shown(id, value)
	var segments []Node
	for i, option := range options {
		label := Label(option.Label).Color(Muted)
		box := Box{Radius: controlRadius - 1, PadX: 12, H: controlHeight - 4}
		switch {
		case option.Value == value && strong:
			box.Fill = Accent
			label.Color(OnAccent)
		case option.Value == value:
			box.Fill = Raised
			box.Stroke = Outline
			label.Color(Ink)
		}
		box.Child = Center(label)
		if strong {
			label.Bold()
		}
		segment := k.Pressable(id+"/"+option.Value, func(hovered bool) Node { return Lit(hovered, box) }, func() {
			k.chosen[id] = option.Value
			set(option.Value)
		})
		segment.step = func(by int) { k.Focus(id + "/" + options[(i+by+len(options))%len(options)].Value) }
		if strong {
			segments = append(segments, Grow(segment))
		} else {
			segments = append(segments, segment)
		}
	}
	return Box{Child: Row(2, segments...), Fill: Well, Stroke: Hairline, Radius: controlRadius + 1, PadX: 2, PadY: 2}
}

// Radio marks one of several rows. A nil choose disables it.
func (k *Kit) Radio(id string, chosen bool, choose func()) Node {
	control := k.Pressable(id, func(hovered bool) Node {
		if chosen {
			return Box{W: 18, H: 18, Radius: 9, Fill: Accent, Child: Center(Dot(OnAccent))}
		}
		stroke := Unset
		if choose == nil {
			stroke = Hairline
		}
		if hovered {
			stroke = Accent
		}
		return Box{W: 18, H: 18, Radius: 9, Fill: Paper, Stroke: stroke}
	}, choose)
	control.radius = 9
	return control
}

// EnabledIf returns a control's action if the condition holds, and else nil, which disables it.
func EnabledIf[Action any](condition bool, action Action) Action {
	if condition {
		return action
	}
	var none Action
	return none
}
