package codex

import (
	"time"

	"golang.org/x/sys/unix"
)

// startSkew is how early processes are dated: Linux counts their start from the
// boot, whose time it tells in whole seconds.
func startSkew() time.Duration {
	var up unix.Timespec
	if unix.ClockGettime(unix.CLOCK_BOOTTIME, &up) != nil {
		return 0
	}
	return time.Duration(time.Now().Add(-time.Duration(up.Nano())).Nanosecond())
}
