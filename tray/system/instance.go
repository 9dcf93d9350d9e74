package system

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/gofrs/flock"

	"opencodex/internal/home"
)

// Role is one of the app's two processes.
type Role string

// The roles.
const (
	Tray   Role = "tray"
	Window Role = "window"
)

// Claim makes this process the only one in the role until it calls release.
// If another has the role, release is nil.
func (d *Desktop) Claim(role Role) (release func(), err error) { return d.claim(role, briefly) }

// briefly is worth waiting for a lock, because Taken holds it for an instant.
const briefly = 50 * time.Millisecond

func (d *Desktop) claim(role Role, patience time.Duration) (release func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(d.file(string(role) + ".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return func() { _ = lock.Close() }, nil // nothing was written
}

// Taken reports whether a process has the role.
func (d *Desktop) Taken(role Role) bool {
	return home.Locked(d.file(string(role) + ".lock"))
}

// Signal is a message from one of the app's processes to the others.
type Signal string

// The signals.
const (
	// Raise asks the window to come forward, on the page that its text names, if any.
	Raise Signal = "raise"
	// Close asks the window to close.
	Close Signal = "close"
	// LoginChanged means that Start at login was switched.
	LoginChanged Signal = "login"
	// Seat names the session that is to have the tray.
	Seat Signal = "seat"
)

func (d *Desktop) signal(signal Signal, text string) error {
	return os.WriteFile(d.file(string(signal)), []byte(text+"\n"), 0o600)
}

// Listen calls handle for the signals that are sent from now until ctx ends.
func (d *Desktop) Listen(ctx context.Context, handle func(signal Signal, text string)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = watcher.Close() })
	go func() {
		for range watcher.Errors { //nolint:revive // a lost signal is sent again by the next click
		}
	}()
	go func() {
		for event := range watcher.Events {
			for _, signal := range []Signal{Raise, Close, LoginChanged, Seat} {
				if event.Name != d.file(string(signal)) {
					continue
				}
				content, _ := os.ReadFile(event.Name) // a signal that is half written has another event to come
				if text, whole := strings.CutSuffix(string(content), "\n"); whole {
					handle(signal, text)
				}
			}
		}
	}()
	return watcher.Add(d.dir)
}

// RaiseWindow brings the open window forward, on the page unless that is empty.
func (d *Desktop) RaiseWindow(page string) error { return d.signal(Raise, page) }

// CloseWindow closes the window, if it is open.
func (d *Desktop) CloseWindow() error { return d.signal(Close, "") }

// WindowFlag starts ocx-desktop as the window alone. A page may follow it.
const WindowFlag = "--window-only"

// ShowWindow raises the window, or else runs it as a process of its own and waits for it to close.
func (d *Desktop) ShowWindow(page string) error {
	if d.Taken(Window) {
		return d.RaiseWindow(page)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A pipe would break, and end the window, when the tray quits.
	log, err := os.Create(d.file("window.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(self, WindowFlag, page) //nolint:gosec,noctx // our own program, which outlives the tray
	cmd.Stderr = log
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || cmd.ProcessState.Exited()) {
		return fmt.Errorf("the window failed (%w); see %s", err, log.Name())
	}
	return nil
}
