//go:build linux

package desktop_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"opencodex/e2e/rig"
)

// session is a private desktop: a bus with a panel and a notification server, and a browser.
type session struct {
	t   *testing.T
	w   *rig.World
	bus *dbus.Conn
	// daemon is the bus itself, whose end is the end of the session.
	daemon *exec.Cmd

	mu            sync.Mutex
	icons         []dbus.BusObject
	notifications []string
}

// firstLine starts a server that ends with the test, and returns what it prints once it is ready.
func firstLine(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Signal(syscall.SIGTERM); _ = cmd.Wait() })
	line, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(line)
}

func newSession(t *testing.T, w *rig.World) *session {
	t.Helper()
	// With no service directories, the bus cannot start a keyring or a portal of this machine's.
	config := filepath.Join(w.Home, "bus.conf")
	w.Write(config, `<busconfig><listen>unix:tmpdir=/tmp</listen>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`)
	daemon := exec.Command("dbus-daemon", "--config-file", config, "--print-address", "--nofork")
	address := firstLine(t, daemon)
	bus, err := dbus.Connect(address, dbus.WithContext(t.Context()))
	must(t, err)
	s := &session{t: t, w: w, bus: bus, daemon: daemon}
	s.serve("org.freedesktop.Notifications", "/org/freedesktop/Notifications", map[string]any{
		"GetCapabilities": func() ([]string, *dbus.Error) { return []string{"actions", "body"}, nil },
		"Notify": func(_ string, _ uint32, _, title, body string, actions []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.notifications = append(s.notifications, fmt.Sprintln(title, body, actions))
			return uint32(len(s.notifications)), nil
		},
	})
	must(t, os.WriteFile(filepath.Join(w.Home, "xdg-open"), []byte("#!/bin/sh\necho \"$1\" >\"$HOME/opened\"\n"), 0o700))
	w.Env = append(w.Env, "DBUS_SESSION_BUS_ADDRESS="+address, "PATH="+w.Home+":"+os.Getenv("PATH"))
	return s
}

func (s *session) serve(name string, path dbus.ObjectPath, methods map[string]any) {
	must(s.t, s.bus.ExportMethodTable(methods, path, name))
	_, err := s.bus.RequestName(name, 0)
	must(s.t, err)
}

func (s *session) addPanel() *session {
	s.serve("org.kde.StatusNotifierWatcher", "/StatusNotifierWatcher", map[string]any{
		"RegisterStatusNotifierItem": func(from dbus.Sender, path string) *dbus.Error {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.icons = append(s.icons, s.bus.Object(string(from), dbus.ObjectPath(path)))
			return nil
		},
	})
	return s
}

// app is a running ocx-desktop.
type app struct {
	*exec.Cmd
	exited chan struct{}
}

func launch(t *testing.T, w *rig.World, args ...string) *app {
	t.Helper()
	a := &app{w.Command(desktopBinary(t), args...), make(chan struct{})}
	var output strings.Builder
	// A group of its own lets the test end the window that the tray opened.
	a.Stderr = &output
	a.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	must(t, a.Start())
	go func() { _ = a.Wait(); close(a.exited) }()
	t.Cleanup(func() {
		_ = syscall.Kill(-a.Process.Pid, syscall.SIGKILL)
		<-a.exited
		if t.Failed() {
			t.Logf("ocx-desktop %s: %s", args, &output)
		}
	})
	return a
}

func (a *app) running() bool {
	select {
	case <-a.exited:
		return false
	default:
		return true
	}
}

func (a *app) wantExit(t *testing.T) {
	t.Helper()
	rig.Eventually(t, "ocx-desktop exits", func() bool { return !a.running() })
	want(t, "the exit code", a.ProcessState.ExitCode(), 0)
}

func (s *session) icon() (icon dbus.BusObject) {
	s.t.Helper()
	rig.Eventually(s.t, "the tray icon is there", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.icons) > 0 {
			icon = s.icons[len(s.icons)-1]
		}
		return icon != nil
	})
	return icon
}

func (s *session) menu() dbus.BusObject {
	var path dbus.ObjectPath
	must(s.t, s.icon().StoreProperty("org.kde.StatusNotifierItem.Menu", &path))
	return s.bus.Object(s.icon().Destination(), path)
}

type layout struct {
	ID         int32
	Properties map[string]dbus.Variant
	Children   []dbus.Variant
}

// entry is a visible item. Its path joins the labels that lead to it with " > ".
type entry struct {
	id               int32
	path             string
	checked, enabled bool
}

func (s *session) entries() []entry {
	var revision uint32
	var root layout
	must(s.t, s.menu().Call("com.canonical.dbusmenu.GetLayout", 0, int32(0), int32(-1), []string{}).Store(&revision, &root))
	return s.flatten(root, "")
}

func (s *session) flatten(parent layout, prefix string) (entries []entry) {
	for _, child := range parent.Children {
		var item layout
		must(s.t, child.Store(&item))
		if label, ok := item.Properties["label"].Value().(string); ok && item.Properties["visible"].Value() != false {
			checked := item.Properties["toggle-state"].Value() == int32(1)
			enabled := item.Properties["enabled"].Value() == true
			entries = append(entries, entry{item.ID, prefix + label, checked, enabled})
			entries = append(entries, s.flatten(item, prefix+label+" > ")...)
		}
	}
	return entries
}

// await waits for an entry whose path ends so and that passes the test, on two readings in a row.
func (s *session) await(ending string, test func(entry) bool) entry {
	s.t.Helper()
	var last entry
	for overdue := time.Now().Add(40 * time.Second); time.Now().Before(overdue); time.Sleep(15 * time.Millisecond) {
		entries := s.entries()
		if i := slices.IndexFunc(entries, func(e entry) bool {
			return (e.path == ending || strings.Contains(ending, " ") && strings.HasSuffix(e.path, ending)) && test(e)
		}); i >= 0 && entries[i] == last {
			return last
		} else if i >= 0 {
			last = entries[i]
		}
	}
	s.t.Fatalf("gave up waiting for %q in %+v", ending, s.entries())
	return last
}

func (s *session) see(ending string) { s.t.Helper(); s.await(ending, func(entry) bool { return true }) }

func (s *session) marked(ending string, checked bool) {
	s.t.Helper()
	s.await(ending, func(e entry) bool { return e.checked == checked })
}

func (s *session) click(ending string) {
	s.t.Helper()
	id := s.await(ending, func(e entry) bool { return e.enabled }).id
	// Quit may end the program before it answers.
	must(s.t, s.menu().Call("com.canonical.dbusmenu.Event", dbus.FlagNoReplyExpected, id, "clicked", dbus.MakeVariant(0), uint32(0)).Err)
}

// switchTo clicks an entry and waits for its mark.
func (s *session) switchTo(ending string, checked bool) {
	s.t.Helper()
	s.click(ending)
	s.marked(ending, checked)
}

// notified waits for a notification that holds the text, and returns its id.
func (s *session) notified(text string) (id uint32) {
	s.t.Helper()
	rig.Eventually(s.t, "a notification says "+text, func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		id = uint32(slices.IndexFunc(s.notifications, func(n string) bool { return strings.Contains(n, text) }) + 1)
		return id > 0
	})
	return id
}

func (s *session) pressButton(notification uint32) {
	must(s.t, s.bus.Emit("/org/freedesktop/Notifications", "org.freedesktop.Notifications.ActionInvoked", notification, "press"))
}

func (s *session) countNotified(text string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, notification := range s.notifications {
		if strings.Contains(notification, text) {
			count++
		}
	}
	return count
}
