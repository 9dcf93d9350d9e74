package settings

import (
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// removal is something that takes models away from Codex.
type removal struct {
	name, consequence string
	// takes reports whether a model goes with it.
	takes func(slug string) bool
	// undo is empty if it cannot be brought back.
	change, undo api.Call
}

// confirmRemoval asks first, and names the settings that would be left without their model.
func (s *screen) confirmRemoval(r removal) {
	body := func() ui.Node {
		uses := s.usesOf(r.takes)
		inUse := banner(api.Warning, s.T("It is in use: %s", strings.Join(uses, ", ")), s.T("These fail until you choose another model."), nil)
		return ui.Column(12, ui.Paragraph(r.consequence), ui.If(len(uses) > 0, inUse))
	}
	s.show(&dialog{
		title: s.T("Remove %s?", r.name), width: 460, body: body,
		action: s.T("Remove"), danger: true, success: s.T("%s was removed.", r.name), undo: r.undo,
		prepare: func() (api.Call, error) { return r.change, nil },
	})
}

func (s *screen) usesOf(takes func(slug string) bool) (uses []string) {
	if takes(s.state.Status.Codex.DefaultModel) {
		uses = append(uses, s.T("Default model"))
	}
	titles := map[string]string{
		"injectionModel": s.T("Delegation model"), "subagentModels": s.T("Roster"), "subagentRoles": s.T("Roles"),
		"subagentModelFallback": s.T("Fallback"), "subagentModelFallbackByModel": s.T("Fallback"),
	}
	for _, key := range s.state.Settings.Naming(takes) {
		title, titled := titles[key]
		if !titled {
			title = key
		}
		uses = append(uses, title)
	}
	return slices.Compact(uses)
}

func only(slug string) func(string) bool { return func(other string) bool { return other == slug } }

func noModel(string) bool { return false }
