package settings

import (
	"cmp"
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/settings/state"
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

// scrollingPage is a page that may be taller than the window. It ends in room for a toast.
func (w *Window) scrollingPage(parts ...ui.Node) ui.Node {
	return w.kit.Scroll("scroll/"+w.page, fixedPage(append(parts, ui.Box{H: 36})...))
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

// setting is a row with its name and explanation on the left.
func setting(title, note string, controls ...ui.Node) ui.Node {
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

// passed is the severity of good news.
const passed api.Severity = "passed"

func severityLook(severity api.Severity) (glyph ui.Glyph, ink, tint ui.Color) {
	switch severity {
	case passed:
		return ui.Passed, ui.Good, ui.GoodTint
	case api.Failure:
		return ui.Failed, ui.Bad, ui.BadTint
	case api.Warning:
		return ui.Alert, ui.Caution, ui.CautionTint
	default:
		return ui.Info, ui.Link, ui.AccentTint
	}
}

func banner(severity api.Severity, headline, detail string, action ui.Node) ui.Node {
	glyph, ink, tint := severityLook(severity)
	title := ui.Paragraph(headline)
	if detail != "" {
		title.Bold()
	}
	text := ui.TopRow(10, ui.Icon(glyph, ink, 18), ui.Grow(ui.Column(2, title, ui.Note(detail))))
	return ui.Box{Fill: tint, Radius: 8, PadX: 12, PadY: 9, Child: ui.Row(14, ui.Grow(text), action)}
}

// failure shows an error, or is nil if there is none.
func (w *Window) failure(err error) ui.Node {
	if err == nil {
		return nil
	}
	return banner(api.Failure, w.Error(err), "", nil)
}

func (w *Window) isOnScreen(problem api.Problem) bool {
	return slices.ContainsFunc(w.onScreen, func(shown api.Problem) bool { return state.Same(shown, problem) })
}

// problems shows each one with its remedy, whose id is "place/code", with a number after any repeat.
func (w *Window) problems(place string, problems []api.Problem) ui.Node {
	var banners []ui.Node
	seen := map[api.Code]int{}
	for _, problem := range problems {
		w.onScreen = append(w.onScreen, problem)
		id := place + "/" + string(problem.Code)
		if seen[problem.Code]++; seen[problem.Code] > 1 {
			id += "/" + strconv.Itoa(seen[problem.Code])
		}
		headline, detail := w.Problem(problem)
		banners = append(banners, banner(problem.Severity, headline, detail, w.remedy(id, problem)))
	}
	return ui.Column(8, banners...)
}

// remedy is the button that solves a problem or leads to where it is solved, or nil.
func (w *Window) remedy(id string, problem api.Problem) ui.Node {
	button := func(label string, press func()) ui.Node {
		return w.kit.Button("fix/"+id, ui.Choose(problem.Severity == api.Failure, ui.Primary, ui.Plain), ui.NoGlyph, label, press)
	}
	provider := slices.IndexFunc(w.s.Providers, func(p api.Provider) bool { return p.Name == problem.Subject && !p.Native })
	switch fix := problem.Fix; {
	case fix != nil && fix.Path != "":
		return button(w.Fix(*fix), func() { w.save(state.Apply(*fix)) })
	case provider >= 0:
		subject := w.s.Providers[provider]
		return button(ui.Choose(problem.Code == api.MissingKey, w.T("Add a key…"), w.T("Edit…")), func() { w.editProvider(subject) })
	case problem.Code == api.CodexNotFound:
		return button(w.T("Settings"), func() { w.open("settings") })
	case fix != nil && fix.Command != "":
		return button(w.T("Copy command"), func() { w.copy(fix.Command) })
	}
	return nil
}

// statusProblems shows the problems with these codes, on a page that they bear on.
func (w *Window) statusProblems(codes ...api.Code) ui.Node {
	return w.problems("status", slices.DeleteFunc(slices.Clone(w.s.Status.Problems), func(p api.Problem) bool { return !slices.Contains(codes, p.Code) }))
}

// verdict says whether a parent can hand work to a child, and what stands in the way.
func (w *Window) verdict(place string, v api.Verdict) ui.Node {
	_, troubled := state.Worst(v.Problems)
	good := banner(passed, w.T("%[1]s can hand work to %[2]s on %[3]s.", v.Parent, v.Child, v.Surface), "", nil)
	return ui.Column(8, ui.If(v.OK && !troubled, good), w.problems(place, v.Problems))
}

// number is a field for a count, which is empty for zero.
func (w *Window) number(id, placeholder string, value int, save func(int)) ui.Node {
	return ui.Width(numberWidth, w.kit.Setting(id, placeholder, ui.Choose(value == 0, "", w.Number(value)), func(text string) {
		if typed, err := w.Count(text); err != nil {
			w.kit.Refusal()()
			w.fail(err)
		} else if typed != value {
			save(typed)
		}
	}))
}

// orCleared sets a number, or clears it for zero.
func orCleared[T int | float64](value T) api.Field[T] {
	return ui.Choose(value == 0, api.Clear[T](), api.Set(value))
}

// modelPicker offers the available models that are not among taken, after a choice of none if that has a label.
func (w *Window) modelPicker(none, value string, taken []string, set func(string)) ui.Picker {
	picker := ui.Picker{Value: value, Set: set, Search: w.T("Search models"), Nothing: w.T("No model matches")}
	if none != "" {
		picker.Options = append(picker.Options, ui.Option{Label: none})
	}
	for _, model := range w.s.Delegation.Available {
		if !slices.Contains(taken, model.Slug) {
			picker.Options = append(picker.Options, ui.Option{Value: model.Slug, Label: cmp.Or(model.Model, model.Slug), Detail: model.Provider})
		}
	}
	return picker
}

func (w *Window) effortSelect(id, none, value string, set func(string)) ui.Node {
	picker := ui.Picker{Options: []ui.Option{{Label: none}}, Value: value, Set: set}
	for _, level := range w.s.Delegation.Efforts {
		picker.Options = append(picker.Options, ui.Option{Value: level, Label: level})
	}
	return w.kit.Select(id, none, picker)
}

// addModelButton opens a picker of the models that are not among taken. A nil add disables it.
func (w *Window) addModelButton(id string, taken []string, add func(slug string)) ui.Node {
	return w.kit.Button(id, ui.Plain, ui.Plus, w.T("Add model"), ui.Choose(add == nil, nil, func() { w.kit.Pick(id, w.modelPicker("", "", taken, add)) }))
}

// orderedRow is an entry of a list, with buttons that move it or take it out.
// They are named for the entry, so that the focus follows it as it moves.
func orderedRow[T any](kit *ui.Kit, id string, list []T, i int, content ui.Node, set func([]T)) ui.Node {
	move := func(to int) func() {
		if to < 0 || to >= len(list) {
			return nil
		}
		return func() {
			moved := slices.Clone(list)
			moved[i], moved[to] = moved[to], moved[i]
			set(moved)
		}
	}
	return ui.Row(10, ui.Box{W: 22, H: 22, Radius: 11, Fill: ui.Well, Child: ui.Center(ui.Label(strconv.Itoa(i + 1)).Size(11).Color(ui.Muted))},
		ui.Grow(content), ui.Row(0,
			kit.IconButton(id+"/up", ui.Up, move(i-1)), kit.IconButton(id+"/down", ui.Down, move(i+1)),
			kit.IconButton(id+"/remove", ui.Cross, func() { set(slices.Delete(slices.Clone(list), i, i+1)) })))
}
