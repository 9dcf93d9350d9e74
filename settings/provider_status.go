package settings

import (
	"context"
	"errors"
	"strings"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/proxy/llm"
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

// testProvider reads its list. The state has what that shows of its health.
func (s *screen) testProvider(name string) {
	s.testing[name] = true
	go func() {
		ctx, cancel := context.WithTimeout(s.ctx, callTimeout)
		defer cancel()
		result, err := s.client.TestProvider(ctx, name)
		s.saver.refresh(ctx)
		s.onUI(func() {
			delete(s.testing, name)
			if err != nil {
				s.saver.fail(err)
			} else if !result.OK && s.providerProblems(name) == nil {
				s.saver.fail(errors.New(result.Error))
			}
		})
	}()
}

// providerProblems returns those of a provider and of its models.
func (s *screen) providerProblems(name string) (problems []api.Problem) {
	for _, problem := range s.state.Status.Problems {
		ofModel := problem.Code == messages.ModelFailing.Code() && strings.HasPrefix(problem.Subject, name+"/")
		if problem.Subject == name || ofModel {
			problems = append(problems, problem)
		}
	}
	return problems
}

// condition says what real requests have shown, and when. It is green only for an answer.
func (s *screen) condition(c api.Condition) (ui.Color, string) {
	switch {
	case c.State == api.Working:
		return ui.Good, s.T("Answered at %s", moment(c.At, "15:04"))
	case c.Code == string(llm.Locked):
		return ui.Caution, s.T("Its key is in the locked keychain")
	case c.State == api.Failing:
		return ui.Bad, s.T("Failed at %s", moment(c.At, "15:04"))
	}
	return ui.Faint, s.T("Not tried yet")
}

// providerStatus is the newest thing known about whether the provider works.
func (s *screen) providerStatus(p api.Provider) ui.Node {
	color, text := s.condition(p.Health)
	switch {
	case p.Unsupported != "":
		color = ui.Caution
		text = s.T("Not supported: %s", p.Unsupported)
	case p.Disabled:
		color = ui.Faint
		text = s.T("Switched off")
	case s.testing[p.Name], p.Discovery.Status == "pending":
		color = ui.Accent
		text = s.T("Reading its models…")
	case p.NeedsKey && !p.HasAPIKey:
		color = ui.Caution
		text = s.T("Needs an API key")
	case p.Health.State == api.Failing:
	case p.Discovery.Status == "failed":
		color = ui.Caution
		text = joined(text, s.T("Its models could not be listed"))
	default:
		text = joined(text, s.N(p.ModelCount, "%s model", "%s models"))
	}
	ink := ui.Muted
	if color == ui.Bad {
		ink = ui.Bad
	}
	return ui.TopRow(6, ui.Pad(0, 5, ui.Dot(color)), ui.Grow(ui.Paragraph(text).Small().Color(ink)))
}
