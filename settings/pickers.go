package settings

import (
	"cmp"
	"slices"
	"strconv"

	"opencodex/app/api"
	"opencodex/proxy/effort"
	"opencodex/settings/ui"
)

// countText writes a count for a field, which is empty for zero.
func (s *screen) countText(n int) string {
	if n == 0 {
		return ""
	}
	return s.Number(n)
}

// number is a field for a count, which is empty for zero.
func (s *screen) number(id, placeholder string, value int, save func(int)) ui.Node {
	return s.numberReadBy(s.Count, id, placeholder, value, save)
}

func (s *screen) numberReadBy(read func(string) (int, error), id, placeholder string, value int, save func(int)) ui.Node {
	return ui.Width(numberWidth, s.kit.Setting(id, placeholder, s.countText(value), func(text string) {
		if typed, err := read(text); err != nil {
			s.kit.FieldBeingSaved().Refuse()
			s.saver.fail(err)
		} else if typed != value {
			save(typed)
		}
	}))
}

// orCleared sets a number, or clears it for zero.
func orCleared[T int | float64](value T) api.Field[T] {
	if value == 0 {
		return api.Clear[T]()
	}
	return api.Set(value)
}

// modelPicker offers the available models that are not among taken, after a choice of none if that has a label.
func (s *screen) modelPicker(none, value string, taken []string, set func(string)) ui.Picker {
	picker := ui.Picker{Value: value, Set: set, Search: s.T("Search models"), Nothing: s.T("No model matches")}
	if none != "" {
		picker.Options = append(picker.Options, ui.Option{Label: none})
	}
	for _, model := range s.state.Available {
		if !slices.Contains(taken, model.Slug) {
			picker.Options = append(picker.Options, ui.Option{Value: model.Slug, Label: cmp.Or(model.Model, model.Slug), Detail: model.Provider})
		}
	}
	return picker
}

func (s *screen) effortSelect(id, none, value string, set func(string)) ui.Node {
	picker := ui.Picker{Options: []ui.Option{{Label: none}}, Value: value, Set: set}
	for _, level := range effort.Ladder() {
		picker.Options = append(picker.Options, ui.Option{Value: string(level), Label: string(level)})
	}
	return s.kit.Select(id, none, picker)
}

// addModelButton opens a picker of the models that are not among taken. A nil add disables it.
func (s *screen) addModelButton(id string, taken []string, add func(slug string)) ui.Node {
	pick := func() { s.kit.Pick(id, s.modelPicker("", "", taken, add)) }
	return s.kit.Button(id, ui.Plain, ui.Plus, s.T("Add model"), ui.EnabledIf(add != nil, pick))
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
	number := ui.Box{W: 22, H: 22, Radius: 11, Fill: ui.Well, Child: ui.Center(ui.Label(strconv.Itoa(i + 1)).Size(11).Color(ui.Muted))}
	remove := func() { set(slices.Delete(slices.Clone(list), i, i+1)) }
	buttons := ui.Row(0,
		kit.IconButton(id+"/up", ui.Up, move(i-1)),
		kit.IconButton(id+"/down", ui.Down, move(i+1)),
		kit.IconButton(id+"/remove", ui.Cross, remove))
	return ui.Row(10, number, ui.Grow(content), buttons)
}

// workerSelector chooses the delegation model and its effort.
func (s *screen) workerSelector(setModel func(string)) ui.Node {
	d := s.state.Settings
	none := s.T("Same as the parent")
	picker := s.modelPicker(none, d.DelegationModel, nil, setModel)
	picker.ShowValue = true
	setEffort := func(level string) { s.save(api.SetSetting("injectionEffort", level)) }
	setEffort = ui.EnabledIf(d.DelegationModel != "", setEffort)
	efforts := s.effortSelect("delegation/effort", s.T("Model’s default"), string(d.DelegationEffort), setEffort)
	return ui.Row(10,
		ui.Grow(labelled(s.T("Model"), s.kit.Select("delegation/model", none, picker), "")),
		ui.Width(pickerWidth, labelled(s.T("Effort"), efforts, "")),
	)
}
