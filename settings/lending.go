package settings

import (
	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

// lenderWidth fits a slug, since its provider is who gets the queries or the images.
const lenderWidth = 250

func (s *screen) lendingSection() ui.Node {
	about := s.T("What a worker cannot do itself, it can borrow from another model.")
	return section(s.T("Search and sight"), about, nil, s.settingRows(setting.InLending)...)
}

// lendingKeys has the setting that solves each of these problems.
var lendingKeys = map[api.Code]string{
	messages.LacksSearch.Code():       setting.SearchModelKey,
	messages.SearchModelUnable.Code(): setting.SearchModelKey,
	messages.LacksSight.Code():        setting.VisionModelKey,
	messages.VisionModelUnable.Code(): setting.VisionModelKey,
}

// lenderPicker offers only the models that can do the job of a setting.
func (s *screen) lenderPicker(key, value string) ui.Picker {
	var unable []string
	for _, model := range s.state.Available {
		if !model.CanLend(key) {
			unable = append(unable, model.Slug)
		}
	}
	picker := s.modelPicker(s.T("Off"), value, unable, func(slug string) { s.saveSetting(key, slug) })
	picker.ShowValue = true
	return picker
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
		images = s.N(agent.Descriptions, "%s image", "%s images")
	}
	return joined(searches, images)
}
