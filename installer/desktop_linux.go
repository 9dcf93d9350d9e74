package installer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"opencodex/internal/home"
)

// RenewDesktop starts the directory's tray and window again, each in its own session,
// if their program has been replaced. If it has been removed, they only end.
func (l *Login) RenewDesktop() error {
	return errors.Join(l.renew("desktop/tray.lock", "--login"), l.renew("desktop/window.lock", "--window-only"))
}

func (l *Login) renew(lockName, flag string) error {
	lock := l.dir.File(lockName)
	if !home.Locked(lock) {
		return nil
	}
	old, found := outdatedHolder(lock)
	if !found {
		return nil
	}
	environment, err := os.ReadFile(filepath.Join(old.dir, "environ"))
	if err != nil {
		return err
	}
	if err := syscall.Kill(old.pid, syscall.SIGTERM); err != nil {
		return err
	}
	for deadline := time.Now().Add(30 * time.Second); home.Locked(lock); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("the old ocx-desktop (pid %d) has not quit; quit it, and run `ocx gui`", old.pid)
		}
	}
	if _, err := os.Stat(old.program); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	cmd := exec.Command(old.program, flag)
	cmd.Env = strings.Split(strings.TrimSuffix(string(environment), "\x00"), "\x00")
	return Detach(cmd)
}

// process is a running ocx-desktop.
type process struct {
	pid int
	// dir is its directory under /proc.
	dir     string
	program string
}

// outdatedHolder finds the ocx-desktop that has the lock open, if its program is no longer on disk.
func outdatedHolder(lock string) (process, bool) {
	dirs, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, dir := range dirs {
		link, _ := os.Readlink(filepath.Join(dir, "exe")) // other users' processes are closed to us
		program, deleted := strings.CutSuffix(link, " (deleted)")
		if !deleted || filepath.Base(program) != "ocx-desktop" || !hasOpen(dir, lock) {
			continue
		}
		pid, _ := strconv.Atoi(filepath.Base(dir)) // /proc has no other name that begins with a digit
		return process{pid, dir, program}, true
	}
	return process{}, false
}

func hasOpen(processDir, path string) bool {
	wanted, _ := os.Stat(path)                            // a missing file is the same as no other
	descriptors, _ := filepath.Glob(processDir + "/fd/*") // the pattern is well formed
	for _, descriptor := range descriptors {
		open, _ := os.Stat(descriptor) // it may have been closed
		if os.SameFile(open, wanted) {
			return true
		}
	}
	return false
}
