package daemon

import (
	"runtime"
	"testing"
)

func TestOneCoreServesUntilRequestsOverlap(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	runtime.SetDefaultGOMAXPROCS()
	machine := runtime.GOMAXPROCS(0)
	var c cores
	for i, step := range []struct {
		do   func()
		want int
	}{
		{func() { c.suit(1) }, 1},
		{c.reset, machine},
		{func() { c.suit(1) }, 1},
		{func() { c.suit(2) }, machine},
		{func() { c.suit(1) }, machine},
		{c.reset, machine},
	} {
		step.do()
		if got := runtime.GOMAXPROCS(0); got != step.want {
			t.Errorf("after step %d there are %d cores, not %d", i, got, step.want)
		}
	}
}
