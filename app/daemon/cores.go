package daemon

import (
	"os"
	"runtime"
)

// cores keeps a thread that works alone on one core. Its request passes between several
// goroutines, and waking another core for each costs about a sixth of a short turn's CPU.
// Once two requests have run at once, all cores stay in use until the service rests,
// because each change stops the world.
type cores uint8

const (
	atRest cores = iota
	one
	all
)

// suit takes the number of requests that are running.
func (c *cores) suit(running int) {
	switch {
	case running > 1:
		c.set(all)
	case *c == atRest:
		c.set(one)
	}
}

func (c *cores) reset() { c.set(atRest) }

func (c *cores) set(next cores) {
	switch {
	case next == *c, os.Getenv("GOMAXPROCS") != "":
	case next == one:
		runtime.GOMAXPROCS(1)
	case *c == one:
		runtime.SetDefaultGOMAXPROCS()
	}
	*c = next
}
