package settings

import (
	"context"
	"strings"

	"opencodex/app/api"
	"opencodex/settings/ui"
)

// trial is a live test: one small real exchange, made only when the user asks.
type trial struct{ resource[api.LiveTest] }

// run tries a model, or with no slug the one that the service picks.
func (t *trial) run(s *screen, provider, slug string) {
	t.load(s, func(ctx context.Context) (api.LiveTest, error) {
		defer s.saver.refresh(ctx) // it has changed the provider's health
		return s.client.TestLive(ctx, provider, slug)
	})
}

func (t *trial) button(s *screen, look ui.Look, provider, slug string) ui.Node {
	if t.loading {
		return s.kit.Button("trial/run", look, ui.NoGlyph, s.T("Working…"), nil)
	}
	return s.kit.Button("trial/run", look, ui.NoGlyph, s.T("Try it, for a few tokens"), func() { t.run(s, provider, slug) })
}

func (t *trial) view(s *screen) ui.Node {
	result := t.value
	switch {
	case !t.loaded || t.loading:
		return nil
	case t.err != nil:
		return s.failure(t.err)
	case !result.OK:
		return banner(api.Failure, s.T("%s does not work as an agent", result.Model), result.Error, s.copyButton("trial/copy", result.Error))
	}
	speed := s.T("First output after %s", s.duration(result.FirstOutputMs))
	figures := joined(speed, s.N(result.Usage.Total(), "%s token", "%s tokens"), s.priceOf(result.Cost))
	return banner(passed, s.T("%s called a tool and used its result.", result.Model), figures, nil)
}

// trialTarget returns the provider that a live test of a model goes to, or "" if only Codex can try it.
func (s *screen) trialTarget(slug string) (provider, model string) {
	for _, saved := range s.state.Combos {
		if saved.Model == slug && len(saved.Targets) > 0 {
			slug = targetName(saved.Targets[0])
		}
	}
	for _, p := range s.state.Providers {
		if !p.Native && strings.HasPrefix(slug, p.Name+"/") {
			return p.Name, slug
		}
	}
	return "", ""
}

// trialButton opens the live test of a model, or is nil if it can have none.
func (s *screen) trialButton(place, slug string) ui.Node {
	provider, model := s.trialTarget(slug)
	if provider == "" {
		return nil
	}
	return s.kit.Button(place+"/try", ui.Plain, ui.NoGlyph, s.T("Try it…"), func() { s.showTrial(provider, model) })
}

func (s *screen) showTrial(provider, slug string) {
	if slug == provider {
		slug = ""
	}
	t := &trial{}
	var others []string
	for _, model := range s.state.Available {
		if model.Provider != provider {
			others = append(others, model.Slug)
		}
	}
	body := func() ui.Node {
		picker := s.modelPicker(s.T("Automatic"), slug, others, func(chosen string) { slug = chosen })
		picker.ShowValue = true
		return ui.Column(12,
			ui.Paragraph(s.T("The model is asked to call a tool and use its result. None of your own text is sent.")),
			ui.Row(10, ui.Grow(s.kit.Select("trial/model", s.T("Automatic"), picker)), t.button(s, ui.Primary, provider, slug)),
			t.view(s),
		)
	}
	s.show(&dialog{title: s.T("Try %s", provider), width: 580, body: body})
	s.kit.Focus("trial/run")
}
