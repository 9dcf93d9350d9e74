package settings

import (
	"errors"
	"slices"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// manyModels is more than Codex's own picker is good for.
const manyModels = 30

// offerFavourites asks which of a new provider's models Codex should show, if it has many.
func (s *screen) offerFavourites(provider string) {
	models := slices.DeleteFunc(slices.Clone(s.state.Models), func(m api.Model) bool { return m.Provider != provider })
	if len(models) <= manyModels {
		return
	}
	var filter modelFilter
	chosen := map[string]bool{}
	body := func() ui.Node {
		matches := slices.DeleteFunc(slices.Clone(models), func(m api.Model) bool { return !filter.matches(m) })
		line := func(i int) ui.Node {
			m := matches[i]
			return ui.Pad(4, 3, s.kit.Checkbox("favourite/"+m.Slug, m.ID, chosen[m.Slug], func(on bool) { chosen[m.Slug] = on }))
		}
		return ui.Column(10,
			ui.Paragraph(s.T("Tick those that Codex should offer. You can change this under Models.")),
			s.kit.Bound("favourites/search", ui.FieldStyle{Placeholder: s.T("Search models")}, &filter.query),
			ui.Box{H: 240, Child: s.kit.List("favourites/"+filter.query, len(matches), 30, line)},
		)
	}
	hideTheRest := func() (api.Call, error) {
		rest := slices.DeleteFunc(slices.Clone(models), func(m api.Model) bool { return chosen[m.Slug] })
		if len(rest) == len(models) {
			return api.Call{}, errors.New(s.T("Tick at least one model."))
		}
		if len(rest) == 0 {
			return visibility(models, true), nil
		}
		return visibility(rest, false), nil
	}
	s.show(&dialog{
		title: s.T("%[1]s has %[2]s models", provider, s.Number(len(models))), width: 540, body: body,
		action: s.T("Show only these"), leave: s.T("Show all"), prepare: hideTheRest,
	})
	s.kit.Focus("favourites/search")
}
