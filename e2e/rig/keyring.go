package rig

import (
	"os/exec"
	"slices"
	"strings"
)

// Keyring is the real gnome-keyring, on the private bus that the world's Env names.
type Keyring struct {
	w      *World
	daemon *exec.Cmd
}

// Keyring returns one that does not run until it is unlocked.
func (w *World) Keyring() *Keyring { return &Keyring{w: w} }

func (k *Keyring) call(method string, args ...string) Result {
	head := []string{"call", "--session", "-d", "org.freedesktop.secrets", "-o", "/org/freedesktop/secrets", "-m"}
	return k.w.Run(k.w.Command("gdbus", slices.Concat(head, []string{"org.freedesktop.Secret.Service." + method}, args)...))
}

// Unlock starts the keyring afresh with its password, as a login does.
func (k *Keyring) Unlock() {
	t := k.w.t
	t.Helper()
	if k.daemon != nil {
		k.w.check(k.daemon.Process.Kill())
		Eventually(t, "the keyring is gone", func() bool { return k.call("ReadAlias", "default").Code != 0 })
	}
	daemon := k.w.Command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	daemon.Stdin = strings.NewReader("made-up password")
	k.w.check(daemon.Start())
	t.Cleanup(func() {
		_ = daemon.Process.Kill()
		_ = daemon.Wait() // it was killed
	})
	k.daemon = daemon
	Eventually(t, "the keyring is open", func() bool { return strings.Contains(k.call("ReadAlias", "default").Stdout, "login") })
}

// Lock locks it.
func (k *Keyring) Lock() {
	k.w.t.Helper()
	if result := k.call("Lock", "[objectpath '/org/freedesktop/secrets/collection/login']"); !strings.Contains(result.Stdout, "login") {
		k.w.t.Fatal(result)
	}
}

// Entries counts the keys of ours that it holds.
func (k *Keyring) Entries() int {
	return strings.Count(k.call("SearchItems", "{'service': 'opencodex'}").Stdout, "/collection/")
}
