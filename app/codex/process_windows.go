package codex

import (
	"time"

	"golang.org/x/sys/windows"
)

const executableSuffix = ".exe"

// processStart tells whether a process is running, and since when.
func processStart(pid int) (time.Time, bool) {
	const stillActive = 259
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return time.Time{}, false
	}
	defer func() { _ = windows.CloseHandle(process) }() // nothing was written
	var code uint32
	if windows.GetExitCodeProcess(process, &code) != nil || code != stillActive {
		return time.Time{}, false
	}
	var created, exited, kernel, user windows.Filetime
	if windows.GetProcessTimes(process, &created, &exited, &kernel, &user) != nil {
		return time.Time{}, true
	}
	return time.Unix(0, created.Nanoseconds()), true
}
