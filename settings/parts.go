package settings

import (
	"slices"
	"strings"

	"opencodex/settings/ui"
)

const (
	margin   = 24
	cardPadX = 16
	// pickerWidth and numberWidth are the widths of controls at the end of a setting's row.
	pickerWidth = 170
	numberWidth = 120
)

func heading(title, note string, actions ...ui.Node) ui.Node {
	top := ui.Row(8, append([]ui.Node{ui.Grow(ui.Label(title).Size(20).Bold())}, actions...)...)
	return ui.Column(2, ui.Box{H: 32, Child: top}, ui.If(note != "", ui.Paragraph(note).Color(ui.Muted)))
}

// fixedPage is a page whose parts fill the window.
func fixedPage(parts ...ui.Node) ui.Node {
	return ui.Readable(ui.Pad(margin, 18, ui.Column(14, parts...)))
}

// widePage is a page for a table, which has a use for all the width that there is.
func widePage(parts ...ui.Node) ui.Node { return ui.Pad(margin, 18, ui.Column(14, parts...)) }

// scrollingPage is a page that may be taller than the window. It ends in room for a toast.
func (s *screen) scrollingPage(id string, parts ...ui.Node) ui.Node {
	return s.kit.Scroll("scroll/"+id, fixedPage(append(parts, ui.Box{H: 36})...))
}

func panel(child ui.Node) ui.Box {
	return ui.Box{Child: child, Fill: ui.Paper, Stroke: ui.Hairline, Radius: 10}
}

// card stacks rows with lines between them.
func card(rows ...ui.Node) ui.Node {
	var parts []ui.Node
	for _, row := range rows {
		if row != nil {
			parts = append(parts, ui.If(len(parts) > 0, ui.Pad(1, 0, ui.Rule())), ui.Pad(cardPadX, 11, row))
		}
	}
	return panel(ui.Column(0, parts...))
}

// section is a card under a title.
func section(title, note string, action ui.Node, rows ...ui.Node) ui.Node {
	top := ui.Row(16, ui.Grow(ui.Column(1, ui.Label(title).Size(14).Bold(), ui.Note(note))), action)
	return ui.Column(0, ui.Box{H: 6}, ui.Pad(2, 0, top), ui.Box{H: 8}, card(rows...))
}

// settingRow is a row with its name and explanation on the left.
func settingRow(title, note string, controls ...ui.Node) ui.Node {
	return ui.Row(20, ui.Grow(ui.Column(1, ui.Paragraph(title), ui.Note(note))), ui.Row(8, controls...))
}

// labelled puts a name above a field, and a note below.
func labelled(label string, field ui.Node, note string) ui.Node {
	return ui.Column(5, ui.Label(label).Small().Color(ui.Muted), field, ui.Note(note))
}

// fact is a name and a value, or nil if there is no value.
func fact(name, value string) ui.Node {
	return ui.If(value != "", ui.TopRow(16, ui.Width(160, ui.Paragraph(name).Color(ui.Muted)), ui.Grow(ui.Paragraph(value))))
}

func emptyState(glyph ui.Glyph, title, text string, action ui.Node) ui.Node {
	emblem := ui.Center(ui.Box{W: 56, H: 56, Radius: 28, Fill: ui.AccentTint, Child: ui.Icon(glyph, ui.Link, 26)})
	if action != nil {
		action = ui.Pad(0, 10, ui.Center(action))
	}
	return ui.Center(ui.Box{W: 440, PadY: 24, Child: ui.Column(8, emblem, ui.Box{H: 2},
		ui.Paragraph(title).Size(16).Bold().Centered(), ui.Paragraph(text).Color(ui.Muted).Centered(), action)})
}

// quote sets apart text that is meant for a model.
func quote(text string) ui.Node {
	return ui.Box{Child: ui.Paragraph(text), Fill: ui.Well, Radius: 7, PadX: 10, PadY: 8}
}

func columnTitle(text string) ui.Node { return ui.Label(text).Size(11).Color(ui.Muted) }

// table is a list under the titles of its columns.
func table(titles, body ui.Node) ui.Node {
	return panel(ui.Pad(1, 0, ui.Column(0, ui.Box{H: 32, Child: titles}, ui.Rule(), ui.Grow(body), ui.Box{H: 5})))
}

func monogram(name string, dimmed bool) ui.Node {
	ink := ui.Link
	if dimmed {
		ink = ui.Faint
	}
	initial := ui.Label(strings.ToUpper(string([]rune(name + "?")[0]))).Size(15).Bold().Color(ink)
	fill := ui.AccentTint
	if dimmed {
		fill = ui.Well
	}
	return ui.Box{W: 36, H: 36, Radius: 9, Fill: fill, Child: ui.Center(initial)}
}

// joined puts a dot between the parts that are not empty.
func joined(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " · ")
}
