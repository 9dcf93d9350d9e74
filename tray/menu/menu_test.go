package menu

import (
	"fmt"
	"slices"
	"testing"

	"opencodex/app/api"
	"opencodex/app/feed"
	"opencodex/app/messages"
	"opencodex/assets"
	"opencodex/proxy/catalog"
	"opencodex/settings/words"
)

func up(mode catalog.Mode) State {
	status := api.Status{Mode: mode, Codex: api.CodexStatus{Routing: true, Wired: true}}
	return State{Snapshot: feed.Snapshot{Phase: feed.Up, State: api.State{Status: status}}}
}

func TestIcon(t *testing.T) {
	problem := func(code api.Code, severity api.Severity) []api.Problem {
		return []api.Problem{{Code: code, Severity: severity}}
	}
	for _, mode := range catalog.Modes() {
		for i, c := range []struct {
			change func(*State)
			want   string
		}{
			{func(s *State) { s.Status.Problems = problem(messages.PickerStale.Code(), api.Notice) }, mode.Label()},
			{func(s *State) { s.Verdict.Problems = problem(messages.UnreadableTask.Code(), api.Failure) }, mode.Label() + "-attention"},
			{func(s *State) { s.Limited = []api.Agent{{}} }, mode.Label() + "-attention"},
			{func(s *State) {
				s.Status.Codex.Wired = false
				s.Status.Problems = problem(messages.RoutingOff.Code(), api.Warning)
			}, mode.Label() + "-off"},
			{func(s *State) { s.Phase = feed.Down }, "down"},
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
	for _, item := range Build(State{Snapshot: feed.Snapshot{Phase: feed.Down}}, words.New()).Items {
		if item.Change.Path != "" || item.Children != nil || item.Checked {
			t.Errorf("%s is live", item.Label)
		}
	}
}

func TestTheChosenModelIsListedHoweverLongTheList(t *testing.T) {
	s := up(catalog.V1)
	for i := range 2000 {
		s.Available = append(s.Available, api.ModelChoice{Provider: "big", Model: fmt.Sprint(i), Slug: fmt.Sprint("big/", i)})
	}
	s.Settings.DelegationModel = "big/1500"
	group := builder{s, words.New()}.models()[2].Children
	if len(group) > 30 || !slices.ContainsFunc(group, func(i Item) bool { return i.Label == "1500" && i.Checked }) {
		t.Errorf("the group is %+v", group)
	}
}
