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
			got += fmt.Sprint(rotations.Pick("pool", config, []int{0, 1, 2}))
		}
		if got != want {
			t.Errorf("sticky %d: got %s, want %s", sticky, got, want)
		}
	}
}
