package settings

import (
	"opencodex/app/api"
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

// errandBadge marks a request that one model made for another, and is nil for any other.
func (s *screen) errandBadge(purpose string) ui.Node {
	label := map[string]string{"search": s.T("Web search"), "vision": s.T("Image description")}[purpose]
	return ui.If(label != "", ui.Badge(label, ui.Muted, ui.Well))
}

// errandsDone says what other models have done for an agent, or is empty.
func (s *screen) errandsDone(agent *api.Agent) string {
	var searches, images string
	if agent.Searches > 0 {
		searches = s.N(agent.Searches, "%s search", "%s searches")
	}
	if agent.Descriptions > 0 {
		images = s.N(agent.Descriptions, "%s image described", "%s images described")
	}
	return joined(searches, images)
}
