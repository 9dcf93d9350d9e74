package ui

import (
	"slices"
	"strings"

	"fyne.io/fyne/v2"
)

// Picker is a choice from a list.
type Picker struct {
	Options []Option
	Value   string
	// Set gets the choice. If it is nil the picker is disabled.
	Set func(string)
	// Search, if set, is the placeholder of a field that filters the list.
	Search string
	// Nothing is shown when no option matches.
	Nothing string
	// ShowValue makes the closed picker show the value and not its label.
	ShowValue bool
}

// Matches reports whether the text holds every word of the query, in any letter case.
func Matches(query, text string) bool {
	text = strings.ToLower(text)
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// Select shows the picker's value, or the placeholder if it is empty, and opens its list when pressed.
func (k *Kit) Select(id, placeholder string, picker Picker) Node {
	value := k.shown(id, picker.Value)
	text := value
	if value == "" {
		text = placeholder
	}
	label := Label(text)
	if i := slices.IndexFunc(picker.Options, func(o Option) bool { return o.Value == value }); i >= 0 && value != "" && !picker.ShowValue {
		label = Label(picker.Options[i].Label)
	}
	box := Box{Fill: Raised, Stroke: Outline, Radius: controlRadius, PadX: 10, H: controlHeight}
	ink := Ink
	if value == "" {
		ink = Muted
	}
	box.Child = Row(6, Grow(label.Color(ink)), Icon(Down, Muted, 14))
	press := func() { k.Pick(id, picker) }
	if picker.Set == nil {
		box.Fill = Well
		box.Stroke = Hairline
		press = nil
		label.Color(Faint)
	}
	return k.Pressable(id, func(hovered bool) Node { return Lit(hovered, box) }, press)
}

const optionHeight = 30

// dropdown is an open Picker.
type dropdown struct {
	Picker
	kit     *Kit
	layer   *Layer
	anchor  string
	query   string
	matches []Option
	cursor  int
}

// Pick opens the picker's list beneath the control that has the id. An option's id is "option/value".
func (k *Kit) Pick(anchor string, picker Picker) {
	d := &dropdown{Picker: picker, kit: k, anchor: anchor, matches: picker.Options}
	d.cursor = max(slices.IndexFunc(d.matches, func(o Option) bool { return o.Value == d.Value }), 0)
	control := k.live[anchor]
	width := float32(190)
	if d.Search != "" {
		width = 360
	}
	d.layer = k.open(max(control.Size().Width, width), control, d.view)
	d.layer.onKey = d.key
	d.layer.tapped = func() { d.layer.Close(); k.Render() }
	d.layer.Enter = func() {
		if len(d.matches) > 0 {
			d.choose(d.matches[d.cursor])
		}
	}
	k.Focus("options/search")
	d.move(0)
}

func (d *dropdown) choose(option Option) {
	d.layer.Close()
	d.kit.chosen[d.anchor] = option.Value
	d.Set(option.Value)
}

func (d *dropdown) search(query string) {
	d.query = query
	d.cursor = 0
	d.matches = slices.DeleteFunc(slices.Clone(d.Options), func(o Option) bool { return !Matches(query, o.Label+" "+o.Detail+" "+o.Value) })
	d.move(0)
}

func (d *dropdown) key(name fyne.KeyName) bool {
	by := map[fyne.KeyName]int{fyne.KeyUp: -1, fyne.KeyDown: 1, fyne.KeyPageUp: -8, fyne.KeyPageDown: 8}[name]
	d.move(by)
	return by != 0
}

func (d *dropdown) move(by int) {
	d.cursor = max(min(d.cursor+by, len(d.matches)-1), 0)
	// With its neighbours in sight, the option does not pass for the end of the list.
	d.kit.scroller("options").show(float32(d.cursor-1)*optionHeight, 3*optionHeight)
}

func (d *dropdown) view() Node {
	var search Node
	if d.Search != "" {
		search = Pad(6, 0, d.kit.Input("options/search", FieldStyle{Placeholder: d.Search}, d.query, d.search))
	}
	if len(d.matches) == 0 {
		return Pad(0, 6, Column(6, search, Pad(14, 8, Label(d.Nothing).Color(Muted))))
	}
	matches := d.matches
	return Pad(0, 6, Column(6, search, Grow(d.kit.List("options", len(matches), optionHeight, func(i int) Node {
		option := matches[i]
		fill := Clear
		if i == d.cursor {
			fill = AccentTint
		}
		tick := Width(14, If(option.Value == d.Value, Icon(Tick, Link, 14)))
		row := Row(6, tick, Grow(Label(option.Label).KeepEnd()), Label(option.Detail).Small().Color(Muted))
		box := Box{Fill: fill, Radius: controlRadius, PadX: 8, Child: row}
		draw := func(hovered bool) Node { return Lit(hovered, box) }
		return Pad(6, 0, d.kit.Pressable("option/"+option.Value, draw, func() { d.choose(option) }))
	}))))
}
