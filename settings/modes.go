package settings

import (
	"opencodex/app/api"
	"opencodex/proxy/catalog"
	"opencodex/settings/ui"
)

func (s *screen) modeSwitch() ui.Node {
	var options []ui.Option
	for _, mode := range catalog.Modes() {
		options = append(options, ui.Option{Value: string(mode), Label: mode.Label()})
	}
	return s.kit.Segments("mode", true, options, string(s.state.Surface.Mode), func(mode string) {
		s.save(api.SetSetting("multiAgentMode", mode))
	})
}

func (s *screen) modeSummary(mode catalog.Mode) string {
	switch mode {
	case catalog.V1:
		return s.T("Every model gets the v1 tools, which work across providers.")
	case catalog.V2:
		return s.T("Every model gets the newer v2 tools.")
	default:
		return s.T("Each model keeps the tools that Codex gives it.")
	}
}
