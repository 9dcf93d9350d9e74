//go:build linux

package install_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

const awkward = `a b 100% {{é}} 日本 $HOME "q" 'r' \s`

// logIn has GLib start an autostart entry as a desktop does, with none of the shell's environment.
func (w *world) logIn(entry string) {
	w.t.Helper()
	cmd := w.Command("gio", "launch", filepath.Join(w.Home, ".config", "autostart", entry))
	cmd.Env = []string{"HOME=" + w.Home, "PATH=/usr/bin:/bin", "DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(w.Home, "no-bus")}
	w.check(cmd.Run())
}

// moveHomes gives both directories names that need escaping.
func (w *world) moveHomes() {
	for variable, dir := range map[string]*string{"OPENCODEX_HOME": &w.State, "CODEX_HOME": &w.CodexHome} {
		moved := *dir + awkward
		w.check(os.Rename(*dir, moved))
		*dir = moved
		w.Env = append(w.Env, variable+"="+moved)
	}
}

func TestLoginNeedsNothingOfTheShell(t *testing.T) {
	w := newWorld(t)
	w.moveHomes()
	w.place(filepath.Join(w.Home, awkward))
	w.script(filepath.Join(w.Home, awkward, "ocx-desktop"), `echo "$1 $OPENCODEX_HOME" >"$HOME/new" && mv "$HOME/new" "$HOME/tray"`)
	// Only this shell finds Codex, whose launcher needs a node that is somewhere else again.
	w.script(filepath.Join(w.Home, "npm", "codex"), `exec node "$@"`)
	w.script(filepath.Join(w.Home, "nodejs", "node"), `exec "`+w.CodexPath+`" "$@"`)
	w.Set("codexPath", "")
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: fake.Say("hello")})
	w.Set("providers/chat/apiKey", "${CHAT_KEY}")
	w.Env = append(w.Env, "PATH="+w.Home+"/npm:"+w.Home+"/nodejs:/usr/bin:/bin", "CHAT_KEY="+provider.Key, "SSL_CERT_DIR="+w.Project)

	has(t, w.ocx("service", "install"), "$CHAT_KEY", "--store-keys")
	want(t, "that a key was stored unasked", strings.Contains(w.Read(w.ConfigJSON()), provider.Key), false)
	pid := w.status().PID
	w.ocx("service", "install", "--store-keys")
	want(t, "the service after installing again", w.status().PID, pid)
	w.ocx("stop")

	w.logIn("opencodex-service.desktop")
	environment := w.Read(procFile(w.successor(0), "environ"))
	has(t, environment, "HTTPS_PROXY=http", "SSL_CERT_DIR="+w.Project)
	has(t, w.ocx("status"), string(rig.Current))
	want(t, "the answer", w.Exec("-m", provider.Slug(), "hi").Answer, "hello")

	w.logIn("opencodex-tray.desktop")
	rig.Eventually(t, "the tray starts", func() bool { return exists(filepath.Join(w.Home, "tray")) })
	want(t, "the tray's start", w.Read(filepath.Join(w.Home, "tray")), "--login "+w.State+"\n")

	w.ocx("service", "uninstall", "--keep-running")
	s := w.status()
	want(t, "installed, tray, running", [3]bool{s.Installed, s.Tray, s.Running}, [3]bool{false, false, true})
}

// fakeSystemd stands in for a user manager, which cannot run in a container. It starts the
// supervisor with a bare environment, and fails the verb that is in the file "fail".
func (w *world) fakeSystemd(userHome string) (unit string) {
	w.script(filepath.Join(w.Home, "systemd", "systemctl"), `
echo "$*" >>"$HOME/calls"
[ "$1" != "$(cat "$HOME/fail" 2>/dev/null)" ] || exit 1
case "$*" in
*UnitPath*) echo "/etc/systemd/user `+userHome+`/.config/systemd/user /usr/lib/systemd/user" ;;
enable*) XDG_RUNTIME_DIR="$HOME" SYSTEMD_OFFLINE=1 PATH=/usr/bin:/bin systemctl "$@" ;;
start*) env -i HOME="$HOME" DBUS_SESSION_BUS_ADDRESS="$DBUS_SESSION_BUS_ADDRESS" PATH=/usr/bin:/bin \
	setsid "$PROGRAM" service run --home "$OPENCODEX_HOME" >/dev/null 2>&1 & ;;
esac`)
	w.Env = append(w.Env, "PATH="+w.Home+"/systemd:/usr/bin:/bin", "PROGRAM="+w.program)
	return filepath.Join(w.Home, ".config", "systemd", "user", "opencodex.service")
}

func TestSystemdUnitIsValidAndWantedAtLogin(t *testing.T) {
	for _, name := range []string{"a b é", awkward} {
		t.Run("", func(t *testing.T) {
			w := newWorld(t)
			w.moveHomes()
			w.place(filepath.Join(w.Home, name))
			w.ocx("service", "install") // with no manager yet
			unit := w.fakeSystemd(w.Home)
			w.ocx("service", "install")
			w.wantWired()
			has(t, w.Read(filepath.Join(w.Home, "calls")), "start --user opencodex.service")
			link := filepath.Join(filepath.Dir(unit), "default.target.wants", "opencodex.service")
			want(t, "the unit that default.target wants", w.Read(link), w.Read(unit))
			want(t, "that the autostart entry stays", exists(filepath.Join(w.Home, ".config", "autostart", "opencodex-service.desktop")), false)
			want(t, "what systemd-analyze says", w.run("env", "XDG_RUNTIME_DIR="+w.Home, "systemd-analyze", "--user", "verify", unit), "")

			w.Ocx("restart") // by another ocx than the unit's
			has(t, w.Read(procFile(w.status().PID, "cmdline")), rig.Binary(t))

			w.ocx("service", "uninstall")
			want(t, "that the unit stays", exists(unit) || exists(link), false)
			w.wantDown()
		})
	}
}

func TestFailedInstallPutsBackWhatWasThere(t *testing.T) {
	for _, verb := range []string{"enable", "start"} {
		t.Run(verb, func(t *testing.T) {
			w := newWorld(t)
			w.ocx("service", "install")
			before := w.status().Entry
			unit := w.fakeSystemd(w.Home)
			w.Write(filepath.Join(w.Home, "fail"), verb)
			w.refuses("service install", "was not installed")
			want(t, "that the unit stays", exists(unit), false)
			want(t, "the entry", w.status().Entry, before)
			w.wantWired()
		})
	}
}

func TestOtherHomesAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.fakeSystemd("/home/someone")
	w.ocx("service", "install")
	has(t, w.status().Entry, "autostart")
	for call := range strings.Lines(w.Read(filepath.Join(w.Home, "calls"))) {
		has(t, call, "UnitPath")
	}
	w.run("env", "OPENCODEX_HOME="+w.State+"2", w.program, "uninstall")
	want(t, "that it is installed", w.status().Installed, true)
	w.wantWired()
}

func TestNewerRecordIsNotOverwritten(t *testing.T) {
	w := newWorld(t)
	record := filepath.Join(w.State, "login-environment.json")
	w.Write(record, `{"version":2,"path":7}`)
	w.refuses("service install", "newer opencodex")
	w.refuses("ensure", "newer opencodex")
	want(t, "the record", w.Read(record), `{"version":2,"path":7}`)
}

func TestUninstallDeletesSettingsOnlyWhenAsked(t *testing.T) {
	w := newWorld(t)
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
	w.Write(filepath.Join(w.State, "notes.txt"), "the user's")
	w.ocx("service", "install")
	w.ocx("uninstall")
	want(t, "the status", w.status(), status{})
	w.wantDown()
	has(t, w.Read(w.ConfigJSON()), "chat")

	w.ocx("service", "install")
	pid := w.status().PID
	w.Ask(provider.Slug(), "for the activity log")
	w.ocx("uninstall", "--purge")
	rig.Eventually(t, "the service exits", func() bool { return !alive(pid) })
	left, _ := filepath.Glob(filepath.Join(w.State, "*"))
	if !slices.Equal(left, []string{filepath.Join(w.State, "notes.txt")}) {
		t.Errorf("left behind: %v", left)
	}
}

func TestInitSetsUpAProviderAndTheLogin(t *testing.T) {
	w := newWorld(t)
	w.refuses("init", "input ended")
	want(t, "the status", w.status(), status{})

	server := fake.Start(t, fake.Config{Protocol: fake.Chat, Script: fake.Say("hello")})
	cmd := w.Command(w.program, "init")
	cmd.Stdin = strings.NewReader("mine\r\n\n" + server.URL + "\nperhaps\ny\n" + server.Key + "\n")
	if result := w.Run(cmd); result.Code != 0 {
		t.Fatal(result)
	}
	want(t, "that it is installed", w.status().Installed, true)
	want(t, "the answer", w.Ask(rig.Provider{Server: server, Name: "mine"}.Slug(), "hi").Text(), "hello")
}

func TestGuiRunsTheAppAndPassesOnItsFailure(t *testing.T) {
	w := newWorld(t)
	w.place(filepath.Join(w.Home, "bin"))
	w.Env = append(w.Env, "PATH="+w.Home+"/path")
	w.refuses("gui", "ocx-desktop is neither")
	w.Env = append(w.Env, "PATH="+w.Home+"/path:/usr/bin:/bin")
	w.script(filepath.Join(w.Home, "path", "ocx-desktop"), `echo "no display for $1" >&2; exit 1`)
	w.refuses("gui", "no display for --window")
	w.script(filepath.Join(w.Home, "bin", "ocx-desktop"), "true")
	w.ocx("gui")
}
