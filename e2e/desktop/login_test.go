//go:build linux

package desktop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/godbus/dbus/v5"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/internal/home"
)

// logIn starts what a desktop does: a new bus, a panel, and the real gnome-keyring, unlocked.
func logIn(t *testing.T, w *rig.World) *session {
	t.Helper()
	s := newSession(t, w).addPanel()
	w.Env = append(w.Env, "XDG_RUNTIME_DIR="+t.TempDir())
	keyring := w.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Stdin = strings.NewReader("made-up password")
	must(t, keyring.Start())
	t.Cleanup(func() { _ = keyring.Process.Kill(); _ = keyring.Wait() })
	rig.Eventually(t, "the keyring is open", func() bool {
		var collection dbus.ObjectPath
		secrets := s.bus.Object("org.freedesktop.secrets", "/org/freedesktop/secrets")
		return secrets.Call("org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection) == nil && collection != "/"
	})
	return s
}

func (s *session) logOut() { must(s.t, s.daemon.Process.Kill()) }

// addKeyed adds a provider as a user does, with the key on standard input.
func addKeyed(t *testing.T, w *rig.World, name string) (rig.Provider, rig.Result) {
	t.Helper()
	server := fake.Start(t, fake.Config{Protocol: fake.Chat, Script: fake.Say("from " + name)})
	cmd := w.Command(rig.Binary(t), "provider", "add", name, "--adapter", "openai-chat", "--base-url", server.URL, "--api-key", "-")
	cmd.Stdin = strings.NewReader(server.Key)
	return rig.Provider{Server: server, Name: name}, w.Run(cmd)
}

func TestASecondLoginHasTheTrayAndTheKeychain(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	first := logIn(t, w)
	w.Ocx("ensure")
	oldTray := launch(t, w, "--login")
	first.see(routed)
	early, _ := addKeyed(t, w, "early")
	oldShell := slices.Clone(w.Env)

	first.logOut()
	w.Ocx("v2", "mode", "v1") // a new icon, for a tray that still runs
	oldTray.wantExit(t)
	_, refusal := addKeyed(t, w, "between")
	want(t, "the exit code with the keychain out of reach", refusal.Code, 1)

	second := logIn(t, w)
	launch(t, w, "--login")
	second.wantIcon("v1")
	late, added := addKeyed(t, w, "late")
	want(t, "that the key went to the keychain: "+added.String(), strings.Contains(added.Stdout, "in keychain"), true)

	stale := w.Command(rig.Binary(t), "status")
	stale.Env = oldShell
	w.Run(stale)
	crashed, _ := home.Dir(w.State).Running()
	must(t, syscall.Kill(crashed.PID, syscall.SIGKILL))
	rig.Eventually(t, "another service is ready", func() bool {
		service, running := home.Dir(w.State).Running()
		return running && service.PID != crashed.PID && w.Send(w.Request("GET", "/readyz", "")).Status == 200
	})
	for _, provider := range []rig.Provider{early, late} {
		wantIn(t, w, w.ConfigJSON(), provider.Key, false)
		want(t, "the answer", w.Ask(provider.Slug(), "hi").Text(), "from "+provider.Name)
	}
}

func TestALoginTakesTheTrayFromASessionWhoseBusLivesOn(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	s, old := startTray(t, w)
	w.Env = append(w.Env, "XAUTHORITY="+filepath.Join(w.Home, "next-login"))
	next := launch(t, w, "--login")
	old.wantExit(t)
	rig.Eventually(t, "the panel has the new tray", func() bool { return s.trayPID() == next.Process.Pid })
}

// trayPID returns the process behind the newest icon, or 0 if that has gone.
func (s *session) trayPID() (pid int) {
	_ = s.bus.BusObject().Call("org.freedesktop.DBus.GetConnectionUnixProcessID", 0, s.icon().Destination()).Store(&pid)
	return pid
}

func TestTheTrayFollowsAnUpgradeAndARemoval(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	s := newSession(t, w).addPanel()
	bin := filepath.Join(w.Home, "bin")
	install := func() {
		const script = `mkdir -p new "$2" && cp "$0" "$1" new && mv new/* "$2"`
		want(t, "the copy's exit code", w.Run(w.Command("sh", "-c", script, desktopBinary(t), rig.Binary(t), bin)).Code, 0)
	}
	install()
	want(t, "the exit code of ensure", w.Run(w.Command(filepath.Join(bin, "ocx"), "ensure")).Code, 0)
	old := w.Command(filepath.Join(bin, "ocx-desktop"), "--login")
	must(t, old.Start())
	t.Cleanup(func() { _ = old.Process.Kill(); _ = old.Wait() })
	s.see(routed)

	install()
	var program string
	rig.Eventually(t, "the new program has the tray", func() bool {
		program = fmt.Sprintf("/proc/%d/exe", s.trayPID())
		path, _ := os.Readlink(program) // the old one's ends in "(deleted)"
		return path == old.Path && s.trayPID() != old.Process.Pid
	})
	s.see(routed)

	must(t, os.RemoveAll(bin))
	rig.Eventually(t, "the tray quits", func() bool {
		_, err := os.Readlink(program)
		return err != nil
	})
}
