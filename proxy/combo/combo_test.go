package combo

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestRoundRobinIsSmoothAndSticky(t *testing.T) {
	for sticky, want := range map[int]string{0: "0010200", 2: "0000110"} {
		r, got := NewRotation(Config{Strategy: RoundRobin, StickyLimit: sticky, Targets: []Target{{Weight: 5}, {}, {}}}), ""
		for range want {
			got += fmt.Sprint(r.Pick([]int{0, 1, 2}))
		}
		if got != want {
			t.Errorf("sticky %d: got %s, want %s", sticky, got, want)
		}
	}
}

func TestCooldownFollowsRetryAfterWithinBounds(t *testing.T) {
	r, now := NewRotation(Config{Targets: make([]Target, 3)}), time.Now()
	r.Cool(0, 0, now)
	r.Cool(1, 5*time.Second, now)
	r.Cool(2, time.Hour, now)
	for later, want := range map[time.Duration][]int{time.Second: {}, 5 * time.Second: {1}, time.Minute: {0, 1}, 10 * time.Minute: {0, 1, 2}} {
		if got := r.Ready([]int{0, 1, 2}, now.Add(later)); !slices.Equal(got, want) {
			t.Errorf("after %v: %v", later, got)
		}
	}
}
