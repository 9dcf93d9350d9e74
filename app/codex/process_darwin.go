package codex

import (
	"time"

	"golang.org/x/sys/unix"
)

// processStart tells whether a process is running, and since when.
func processStart(pid int) (time.Time, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return time.Time{}, false
	}
	return time.Unix(info.Proc.P_starttime.Unix()), true
}
