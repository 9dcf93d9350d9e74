package settings

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/app/messages"
	"opencodex/settings/ui"
)

// passed is the severity of good news.
const passed api.Severity = "passed"

func severityLook(severity api.Severity) (glyph ui.Glyph, ink, tint ui.Color) {
	switch severity {
	case passed:
		return ui.Passed, ui.Good, ui.GoodTint
	case api.Failure:
		return ui.Failed, ui.Bad, ui.BadTint
	case api.Warning:
		return ui.Alert, ui.Caution, ui.CautionTint
	default:
		return ui.Info, ui.Link, ui.AccentTint
	}
}

func banner(severity api.Severity, headline, detail string, action ui.Node) ui.Node {
	glyph, ink, tint := severityLook(severity)
	title := ui.Paragraph(headline)
	if detail != "" {
		title.Bold()
	}
	text := ui.TopRow(10, ui.Icon(glyph, ink, 18), ui.Grow(ui.Column(2, title, ui.Note(detail))))
	return ui.Box{Fill: tint, Radius: 8, PadX: 12, PadY: 9, Child: ui.Row(14, ui.Grow(text), action)}
}

// failure shows an error, or is nil if there is none.
func (s *screen) failure(err error) ui.Node {
	if err == nil {
		return nil
	}
	return banner(api.Failure, s.Error(err), "", nil)
}

func (s *screen) isOnScreen(problem api.Problem) bool {
	return slices.ContainsFunc(s.shownProblems, func(shown api.Problem) bool { return shown.SameAs(problem) })
}

// problems shows each one with its remedy, whose id is "place/code", with a number after any repeat.
func (s *screen) problems(place string, problems []api.Problem) ui.Node {
	var banners []ui.Node
	seen := map[api.Code]int{}
	for _, problem := range problems {
		s.shownProblems = append(s.shownProblems, problem)
		id := place + "/" + string(problem.Code)
		seen[problem.Code]++
		if seen[problem.Code] > 1 {
			id += "/" + strconv.Itoa(seen[problem.Code])
		}
		headline, detail := s.Problem(problem)
		banners = append(banners, banner(problem.Severity, headline, detail, s.remedy(id, problem)))
	}
	return ui.Column(8, banners...)
}

// remedy is the button that solves a problem or leads to where it is solved, or nil.
func (s *screen) remedy(id string, problem api.Problem) ui.Node {
	button := func(label string, press func()) ui.Node {
		look := ui.Plain
		if problem.Severity == api.Failure {
			look = ui.Primary
		}
		return s.kit.Button("fix/"+id, look, ui.NoGlyph, label, press)
	}
	provider := slices.IndexFunc(s.state.Providers, func(p api.Provider) bool { return p.Name == problem.Subject && !p.Native })
	switch fix := problem.Fix; {
	case fix != nil && fix.Code == string(messages.TestLive):
		name, _, _ := strings.Cut(problem.Subject, "/")
		return button(s.T("Try it…"), func() { s.showTrial(name, problem.Subject) })
	case messages.Of(problem) == messages.ProviderUnreachable && provider >= 0:
		return button(s.T("Try again"), func() { s.testProvider(problem.Subject) })
	case messages.Of(problem) == messages.ConfigBroken:
		open := s.kit.Button("open/"+id, ui.Plain, ui.NoGlyph, s.T("Open the settings file"), func() { s.openFile("config.json") })
		if fix == nil {
			return open
		}
		return ui.Column(6, button(s.Fix(*fix), func() { s.save(fix.Call) }), open)
	case fix != nil && fix.Path != "":
		return button(s.Fix(*fix), func() { s.save(fix.Call) })
	case lendingKeys[problem.Code] != "":
		return button(s.T("Choose…"), func() { s.kit.Pick("fix/"+id, s.lenderPicker(lendingKeys[problem.Code], "")) })
	case provider >= 0:
		subject := s.state.Providers[provider]
		label := s.T("Edit…")
		if problem.Code == messages.MissingKey.Code() {
			label = s.T("Add a key…")
		} else if messages.Of(problem) == messages.KeyRefused {
			label = s.T("Replace the key…")
		}
		return button(label, func() { s.editProvider(subject) })
	case problem.Code == messages.CodexNotFound.Code():
		return button(s.T("Settings"), func() { s.openPage("settings") })
	case fix != nil && fix.Command != "":
		return button(s.T("Copy command"), func() { s.copy(fix.Command) })
	}
	return nil
}

// statusProblems shows the problems with these codes, on a page that they bear on.
func (s *screen) statusProblems(codes ...api.Code) ui.Node {
	unrelated := func(p api.Problem) bool { return !slices.Contains(codes, p.Code) }
	return s.problems("status", slices.DeleteFunc(slices.Clone(s.state.Status.Problems), unrelated))
}

// verdict says whether a parent can hand work to a child, and what stands in the way.
func (s *screen) verdict(place string, v api.Verdict) ui.Node {
	_, troubled := feed.Worst(v.Problems)
	headline := s.T("%[1]s can hand work to %[2]s on %[3]s.", v.Parent, v.Child, v.Surface)
	good := banner(passed, headline, "", nil)
	if v.Health.State != api.Working {
		caveat := s.T("The settings allow it, but this model has not been seen to answer yet.")
		good = banner(api.Notice, headline, caveat, s.trialButton(place, v.Child))
	}
	return ui.Column(8, ui.If(v.OK && !troubled, good), s.problems(place, v.Problems))
}

// limitBanners offers to let the newest of the trees continue. Older ones take their places.
func (s *screen) limitBanners(trees []api.Agent) ui.Node {
	var banners []ui.Node
	for _, tree := range trees[:min(len(trees), 2)] {
		headline, detail := s.Limit(tree)
		headline = joined(headline, cmp.Or(tree.Title, tree.Project, s.T("Thread from %s", moment(tree.StartedAt, "15:04"))))
		banners = append(banners, banner(api.Warning, headline, detail, s.continueButton("continue/", tree)))
	}
	return ui.Column(8, banners...)
}

func (s *screen) continueButton(prefix string, tree api.Agent) ui.Node {
	return s.kit.Button(prefix+tree.ThreadID, ui.Plain, ui.NoGlyph, s.T("Let it continue"), func() {
		s.saveSaying(s.T("The limits no longer apply to that tree."), api.ContinueTree(tree.ThreadID))
	})
}

// failureReport shows what Codex was told of a failure, which has the provider's words and the remedy.
func (s *screen) failureReport(code, message string) ui.Node {
	if code == "" {
		return nil
	}
	headline := joined(s.T("Failed"), code)
	if message == "" {
		return banner(api.Failure, headline, s.T("The provider’s words are kept only in memory, and are gone."), nil)
	}
	return banner(api.Failure, headline, message, s.copyButton("failure/copy", message))
}
