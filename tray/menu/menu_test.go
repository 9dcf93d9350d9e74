package menu

import (
	"fmt"
	"slices"
	"testing"

	"opencodex/app/api"
	"opencodex/assets"
	"opencodex/settings/state"
	"opencodex/settings/words"
)

func up(mode api.Mode) State {
	return State{Snapshot: state.Snapshot{Phase: state.Up, Status: api.Status{Mode: mode, Codex: api.CodexStatus{Routing: true, Wired: true}}}}
}

func TestIcon(t *testing.T) {
	problem := func(code api.Code, severity api.Severity) []api.Problem {
		return []api.Problem{{Code: code, Severity: severity}}
	}
	for _, mode := range []api.Mode{api.V1, api.Base, api.V2} {
		for i, c := range []struct {
			change func(*State)
			want   string
		}{
			{func(s *State) { s.Status.Problems = problem(api.RestartNeeded, api.Notice) }, mode.Label()},
			{func(s *State) { s.Verdict.Problems = problem(api.UnreadableTask, api.Failure) }, mode.Label() + "-attention"},
			{func(s *State) { s.Limited = []api.Agent{{}} }, mode.Label() + "-attention"},
			{func(s *State) { s.Status.Codex.Wired, s.Status.Problems = false, problem(api.RoutingOff, api.Warning) }, mode.Label() + "-off"},
			{func(s *State) { s.Phase = state.Down }, "down"},
		} {
			s := up(mode)
			c.change(&s)
			if got := Build(s, words.New()).Icon; got != c.want || assets.TrayIcon(got) == nil {
				t.Errorf("case %d: the icon is %s, want %s, with a picture", i, got, c.want)
			}
		}
	}
}

func TestNoSettingCanBeClickedWhileDown(t *testing.T) {
	for _, item := range Build(State{Snapshot: state.Snapshot{Phase: state.Down}}, words.New()).Items {
		if item.Change != nil || item.Children != nil || item.Checked {
			t.Errorf("%s is live", item.Label)
		}
	}
}

func TestTheChosenModelIsListedHoweverLongTheList(t *testing.T) {
	s := up(api.V1)
	for i := range 2000 {
		s.Delegation.Available = append(s.Delegation.Available, api.ModelChoice{Provider: "big", Model: fmt.Sprint(i), Slug: fmt.Sprint("big/", i)})
	}
	s.Delegation.Model = "big/1500"
	group := builder{s, words.New()}.models()[2].Children
	if len(group) > 30 || !slices.ContainsFunc(group, func(i Item) bool { return i.Label == "1500" && i.Checked }) {
		t.Errorf("the group is %+v", group)
	}
}
