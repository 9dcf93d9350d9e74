package settings

import (
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

func (s *screen) lendingSection() ui.Node {
	about := s.T("What a worker cannot do itself, it can borrow from another model.")
	return section(s.T("Search and sight"), about, nil, s.settingRows(setting.InLending)...)
}

// lenderSelect offers only the models that can do the job of a setting.
func (s *screen) lenderSelect(id, key, value string, set func(string)) ui.Node {
	var unable []string
	for _, model := range s.state.Available {
		if !model.CanLend(key) {
			unable = append(unable, model.Slug)
		}
	}
	picker := s.modelPicker(s.T("Off"), value, unable, set)
	picker.ShowValue = true
	return ui.Width(pickerWidth, s.kit.Select(id, s.T("Off"), picker))
}
