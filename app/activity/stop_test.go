package activity

import (
	"errors"
	"testing"

	"opencodex/app/setting"
	"opencodex/proxy/record"
)

func lifts(s *Store, id string) bool {
	_, lifted, err := s.Continue(id)
	return lifted && err == nil
}

func wantStopped(t *testing.T, s *Store, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if _, stopped := errors.AsType[record.Stopped](serve(s, turn(path))); !stopped {
			t.Errorf("%s was not stopped", path)
		}
	}
}

func TestStopEndsOneBranchAndOutlivesARestart(t *testing.T) {
	path := scratch(t)
	s := open(t, path)
	admit(t, s, turn("r"), turn("r/a", callsTools), turn("r/b", callsTools))
	var cause error
	underWay := turn("r/a/x", func(r *record.Record) { r.Interrupt = func(err error) { cause = err } })
	if err := s.Begin(underWay); err != nil {
		t.Fatal(err)
	}
	checked(s.Stop("a"))
	if cause == nil {
		t.Error("the open request of a descendant went on")
	}
	s.End(underWay)
	wantTrees(t, s, "r:done:440(a:stopped:220(x:stopped:110) b:running:110)")
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}

	s = open(t, path)
	admit(t, s, turn("r"))
	wantStopped(t, s, "r/a", "r/a/x", "r/a/x/new")
	admit(t, s, turn("r/b"))
	if _, _, err := s.Continue("x"); !errors.Is(err, ErrStoppedAbove) {
		t.Errorf("continuing under a stopped parent: %v", err)
	}
	if _, _, err := s.Continue("a"); err != nil {
		t.Fatal(err)
	}
	admit(t, s, turn("r/a"), turn("r/a/x"))
}

func TestStopOnARootSparesItAndItsLimits(t *testing.T) {
	s := open(t, scratch(t))
	s.SetLimits(setting.TreeLimits{MaxAgents: 5})
	admit(t, s, turn("r"), turn("r/a"), turn("r/b", callsTools))
	checked(s.Stop("r"))
	wantTrees(t, s, "r:done:330(a:done:110 b:stopped:110)")
	wantStopped(t, s, "r/c")
	admit(t, s, turn("r"))
	if _, lifted, err := s.Continue("r"); lifted || err != nil {
		t.Fatalf("undoing a stop: lifted %v, error %v", lifted, err)
	}
	admit(t, s, turn("r/c"))
}

func TestIDsCanBeTypedBack(t *testing.T) {
	const root, child = "01a2d761-d36f-7861-a04e-3c3fffef9ccc", "01a2d761-d434-7140-a54c-a621aa4d5a98"
	path := scratch(t)
	s := open(t, path)
	admit(t, s, turn(root), turn(root+"/"+child))
	s.Flush()
	for _, store := range []*Store{s, open(t, path)} {
		for typed, want := range map[string]string{root: root, "aa4d5a98": child, "01a2d761-d4": child, "other": "other"} {
			if got := checked(store.WholeID(typed)); got != want {
				t.Errorf("%s stands for %s, want %s", typed, got, want)
			}
		}
		if _, err := store.Stop("01a2d761"); !errors.Is(err, ErrBadQuery) {
			t.Errorf("a prefix of two ids: %v", err)
		}
	}
}
