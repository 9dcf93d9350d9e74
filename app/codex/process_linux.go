package codex

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// processStart tells whether a process is running, and since when.
func processStart(pid int) (time.Time, bool) {
	const stateField, startField, tick = 0, 19, 10 * time.Millisecond // proc_pid_stat(5), counted from after the name
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")    // no file, no fields
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= startField || fields[stateField] == "Z" {
		return time.Time{}, false
	}
	ticks, err := strconv.ParseInt(fields[startField], 10, 64)
	if err != nil {
		return time.Time{}, true
	}
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return time.Time{}, true
	}
	return time.Now().Add(time.Duration(ticks)*tick - time.Duration(uptime.Nano())), true
}
