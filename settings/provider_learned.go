package settings

import (
	"slices"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// learnedRows shows each of a provider's models whose requests are changed, and offers to forget that.
func (s *screen) learnedRows(p api.Provider) []ui.Node {
	var models []string
	changes := map[string][]string{}
	for _, lesson := range p.Learned {
		if changes[lesson.Model] == nil {
			models = append(models, lesson.Model)
		}
		if change := s.learnedChange(lesson); !slices.Contains(changes[lesson.Model], change) {
			changes[lesson.Model] = append(changes[lesson.Model], change)
		}
	}
	var rows []ui.Node
	for _, model := range models {
		words := s.T("After a refusal, %s is sent: %s", model, strings.Join(changes[model], " · "))
		forget := func() { s.saveSaying(s.T("Forgotten. The next request is sent unchanged."), api.Forget(p.Name, model)) }
		rows = append(rows, ui.Row(12,
			ui.Grow(ui.Paragraph(words).Small().Color(ui.Muted)),
			s.kit.Button("provider/"+p.Name+"/forget/"+model, ui.Plain, ui.NoGlyph, s.T("Forget"), forget),
		))
	}
	return rows
}

func (s *screen) learnedChange(lesson api.Lesson) string {
	topic, _, _ := strings.Cut(lesson.Remedy, "/")
	switch topic {
	case "images":
		return s.T("no images")
	case "size":
		return s.T("smaller or fewer images")
	case "schemas":
		return s.T("simpler tool schemas")
	case "history":
		return s.T("the history in another shape")
	case "effort":
		return s.T("another effort setting")
	case "output":
		return s.T("another output limit")
	}
	return s.T("fewer optional fields")
}
