package settings

import (
	"cmp"
	"context"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

func (s *screen) login(kind string) string {
	switch kind {
	case "chatgpt":
		return s.T("Signed in with ChatGPT")
	case "api-key":
		return s.T("Signed in with an API key")
	}
	return s.T("Codex is not signed in")
}

func (s *screen) testProvider(name string) {
	test := &resource[api.ProviderTest]{}
	s.providerTests[name] = test
	test.load(s, func(ctx context.Context) (api.ProviderTest, error) { return s.client.TestProvider(ctx, name) })
}

// providerStatus is the freshest thing known about whether the provider works.
func (s *screen) providerStatus(p api.Provider) ui.Node {
	color := ui.Good
	text := s.N(p.ModelCount, "%s model", "%s models")
	switch test := s.providerTests[p.Name]; {
	case p.Unsupported != "":
		color = ui.Caution
		text = s.T("Not supported: %s", p.Unsupported)
	case p.Disabled:
		color = ui.Faint
		text = s.T("Switched off")
	case test != nil && test.loading:
		color = ui.Accent
		text = s.T("Testing…")
	case test != nil && test.err != nil:
		color = ui.Bad
		text = s.Error(test.err)
	case test != nil && test.value.Applicable != nil && !*test.value.Applicable:
		color = ui.Faint
		text = joined(text, s.T("Not tested, because its list of models is fixed"))
	case test != nil && test.value.OK:
		text = joined(s.T("Answered in %s ms", s.Number(max(int(test.value.LatencyMs), 1))), text)
	case test != nil:
		color = ui.Bad
		text = cmp.Or(test.value.Error, test.value.Message)
	case p.NeedsKey && !p.HasAPIKey:
		color = ui.Caution
		text = s.T("Needs an API key")
	case p.Discovery.Status == "failed":
		color = ui.Bad
		text = p.Discovery.Error
	case p.Discovery.Status == "pending":
		color = ui.Accent
		text = s.T("Reading its models…")
	}
	ink := ui.Muted
	if color == ui.Bad {
		ink = ui.Bad
	}
	return ui.TopRow(6, ui.Pad(0, 5, ui.Dot(color)), ui.Grow(ui.Paragraph(text).Small().Color(ink)))
}
