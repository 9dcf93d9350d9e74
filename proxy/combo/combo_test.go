package combo

import (
	"fmt"
	"testing"
)

func TestRoundRobinIsSmoothAndSticky(t *testing.T) {
	for sticky, want := range map[int]string{0: "0010200", 2: "0000110"} {
		var rotations Rotations
		config := Config{Strategy: RoundRobin, StickyLimit: sticky, Targets: []Target{{Weight: 5}, {}, {}}}
		got := ""
		for range want {
			got += fmt.Sprint(rotations.Pick("pool", config, "", []int{0, 1, 2}))
		}
		if got != want {
			t.Errorf("sticky %d: got %s, want %s", sticky, got, want)
		}
	}
}

func TestThreadsKeepTheirTarget(t *testing.T) {
	var rotations Rotations
	config := Config{Strategy: RoundRobin, Targets: []Target{{Model: "a", Weight: 2}, {Model: "b"}}}
	expect := func(when, threads, want string, ready ...int) {
		t.Helper()
		got := ""
		for _, thread := range threads {
			got += config.Targets[rotations.Pick("pool", config, string(thread), ready)].Model
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
	expect("new threads spread by weight, however often each asks", "1112223456", "aaabbbaaba", 0, 1)
	expect("a thread leaves a target that is not ready", "1", "b", 1)
	expect("and does not go back", "13", "ba", 0, 1)
	config.Targets = []Target{{Model: "c", Weight: 9}, {Model: "b"}, {Model: "a"}}
	expect("an edit of the combo moves nobody", "1237", "bbac", 0, 1, 2)

	for i := range 5 * seatsKept {
		rotations.Pick("pool", config, fmt.Sprint("passing ", i), []int{0, 1, 2})
		if i%seatsKept == 0 {
			expect("a thread in use outlasts many others", "3", "a", 0, 1, 2)
		}
	}
	if held := len(rotations.seats.newer) + len(rotations.seats.older); held > 2*seatsKept+2 {
		t.Errorf("%d threads are remembered", held)
	}
}
