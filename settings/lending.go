package settings

import (
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/app/setting"
	"opencodex/settings/ui"
)

// lenderWidth fits a slug, since its provider is who gets the queries or the images.
const lenderWidth = 250

func (p *teamPage) lendingSection() ui.Node {
	about := p.T("What a worker cannot do itself, it can borrow from another model.")
	rows := append([]ui.Node{p.lacks()}, p.settingRows(setting.InLending)...)
	return section(p.T("Search and sight"), about, nil, rows...)
}

// lacks says what the delegation model and the roles' models could borrow, or is nil.
func (p *teamPage) lacks() ui.Node {
	problems := slices.Clone(p.state.Verdict.Problems)
	for _, role := range p.state.Roles {
		problems = append(problems, role.Check.Problems...)
	}
	var lines []string
	for _, problem := range problems {
		headline, _ := p.Problem(problem)
		if lendingKeys[problem.Code] != "" && problem.Severity == api.Notice && !slices.Contains(lines, headline) {
			lines = append(lines, headline)
		}
	}
	return ui.If(lines != nil, banner(api.Notice, strings.Join(lines, "\n"), "", nil))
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
