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
	s.Settings.Roster = []string{"big/1700", "gone/1"}
	s.RecentModels = []string{"big/1900"}
	items := builder{s, words.New()}.delegationModel().Children
	var handy []string
	for _, item := range items[1:4] {
		handy = append(handy, fmt.Sprint(item.Label, " ", item.Checked))
	}
	if !slices.Equal(handy, []string{"big/1500 true", "big/1700 false", "big/1900 false"}) || len(items[5].Children) > 30 {
		t.Errorf("the menu is %+v", items)
	}
}

func TestTheCapSaysWhereItIsOn(t *testing.T) {
	s := up(catalog.V1)
	s.Providers = []api.Provider{{Name: "a"}, {Name: "b"}}
	s.Settings.ContextCap = 350_000
	for want, caps := range map[string]map[string]int{"off": nil, "350K on 1 of 2": {"a": 1}, "350K": {"a": 1, "b": 1}} {
		s.Settings.ContextCaps = caps
		if got := (builder{s, words.New()}).contextCap().Label; got != "Context cap: "+want {
			t.Errorf("the label is %q, want %q", got, want)
		}
	}
}
