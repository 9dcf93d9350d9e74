//go:build linux

package install_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"opencodex/e2e/rig"
)

// keyring is the real gnome-keyring, on a bus of the world's own that can start nothing by itself.
type keyring struct {
	*world
	*rig.Keyring
}

func (w *world) background(cmd *exec.Cmd) {
	w.t.Helper()
	w.check(cmd.Start())
	w.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // it was killed
	})
}

func newBus(t *testing.T) *keyring {
	w := newWorld(t)
	runtimeDir, err := os.MkdirTemp("", "bus") // a socket's path must be short
	w.check(err)
	t.Cleanup(func() { _ = os.RemoveAll(runtimeDir) })
	socket := filepath.Join(runtimeDir, "bus")
	w.Env = append(w.Env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+socket, "XDG_RUNTIME_DIR="+runtimeDir)
	w.Write("bus.conf", `<busconfig><type>session</type><listen>unix:path=`+socket+`</listen><policy context="default">
		<allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`)
	w.background(w.Command("dbus-daemon", "--nofork", "--config-file=bus.conf"))
	rig.Eventually(t, "the bus listens", func() bool {
		_, err := os.Stat(socket)
		return err == nil
	})
	return &keyring{w, w.Keyring()}
}

func (k *keyring) giveKey(key string, args ...string) rig.Result {
	cmd := k.Command(k.program, args...)
	cmd.Stdin = strings.NewReader(key)
	return k.Run(cmd)
}

func (k *keyring) add(name, key string, more ...string) rig.Result {
	args := []string{"provider", "add", name, "--adapter", "openai-chat", "--base-url", k.URL, "--models", "m", "--api-key", "-"}
	return k.giveKey(key, append(args, more...)...)
}

func TestWithNoKeychainAKeyGoesToTheFileAndMovesOnLater(t *testing.T) {
	k := newBus(t)
	has(t, k.add("a", "sk-first").Stdout, "key: in file")
	has(t, k.giveKey("sk-second", "provider", "key", "a").Stdout, "in "+k.ConfigJSON())
	k.Unlock()
	has(t, k.giveKey("sk-second", "provider", "key", "a").Stdout, "in the keychain")
	want(t, "the key is in the file", strings.Contains(k.Read(k.ConfigJSON()), "sk-second"), false)

	has(t, k.add("a", "", "--force").Stdout, "key: in keychain")
	want(t, "entries after --force with no key", k.Entries(), 1)
}

func TestALockedKeychainPutsNoKeyInAFileAndNoKeyOutlivesAPurge(t *testing.T) {
	k := newBus(t)
	k.Unlock()
	k.ocx("ensure")
	for _, name := range []string{"a", "b", "c", "d"} {
		has(t, k.add(name, "sk-"+name).Stdout, "key: in keychain")
	}

	k.Lock()
	before := k.Read(k.ConfigJSON())
	refused := k.giveKey("sk-new", "provider", "key", "a")
	want(t, "the exit code", refused.Code, 1)
	has(t, refused.Stderr, "Unlock it", "nothing was changed")
	want(t, "config.json", k.Read(k.ConfigJSON()), before)
	has(t, k.ocx("provider", "remove", "b"), "Old keys are still in the keychain")

	k.Unlock()
	want(t, "entries before the retry", k.Entries(), 4)
	k.ocx("sync")
	want(t, "entries after it", k.Entries(), 3)

	k.Lock()
	k.ocx("provider", "remove", "c")
	k.Set("providers/d/apiKey", "${BY_HAND}")
	k.refuses("uninstall --purge", "the settings were kept", "unlock the keychain")
	k.Unlock()
	k.ocx("uninstall", "--purge")
	want(t, "entries after the purge", k.Entries(), 0)
	_, err := os.Stat(k.State)
	want(t, "the state folder is gone", os.IsNotExist(err), true)
}

func TestOnATerminalKeysAreDestroyedOnlyAfterAYes(t *testing.T) {
	k := newBus(t)
	k.add("a", "sk-first")
	onTerminal := func(answer, command string) string {
		cmd := k.Command("script", "-qec", k.program+" "+command, "/dev/null")
		cmd.Stdin = strings.NewReader(answer + "\n")
		return k.Run(cmd).Stdout
	}
	for _, command := range []string{"provider remove a", "uninstall --purge", "provider add a --force"} {
		has(t, onTerminal("", command), "[y/N]", "nothing was changed")
		has(t, k.Read(k.ConfigJSON()), "sk-first")
	}
	has(t, onTerminal("y", "provider remove a"), "Removed a.")
}

func TestAPurgeLeavesCodexAsItWas(t *testing.T) {
	p := newPrivate(t)
	p.start()
	has(t, p.ocx("uninstall", "--purge"), "gpt-5.5 takes over")
	want(t, "config.toml", p.Read(p.ConfigTOML()), usersModel+usersConfig)
	left, err := filepath.Glob(filepath.Join(p.CodexHome, "o*.json"))
	p.check(err)
	want(t, "our files in Codex's home", len(left), 0)
}
