//go:build unix

package supervisor

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// identify uses the inode, because a package gives its files the time of its build.
// That of a running program is not given to another file.
func identify(program string) string {
	var file syscall.Stat_t
	_ = syscall.Stat(program, &file) // a missing program fails where it is started
	return fmt.Sprint(file.Ino)
}

// AskToHandOver has a supervised service make way for another, under the same supervisor.
func AskToHandOver(pid int) error { return syscall.Kill(pid, syscall.SIGUSR1) }

// OnHandOver calls handle in the service that AskToHandOver reaches.
func OnHandOver(handle func()) {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	go func() {
		<-asked
		handle()
	}()
}
