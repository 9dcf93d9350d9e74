package codex

import (
	"time"

	"golang.org/x/sys/unix"
)

// startSkew is how early a process may be dated: Linux counts its start in whole
// ticks from the boot, whose time it tells in whole seconds.
func startSkew() time.Duration {
	const tick = 10 * time.Millisecond
	var up unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return 0
	}
	return tick + time.Duration(time.Now().Add(-time.Duration(up.Nano())).Nanosecond())
}
