//go:build linux && login

package login_test

import (
	"fmt"
	"testing"
)

func TestUpToTheReset(t *testing.T) {
	m := newMachine(t)
	// gnome-keyring makes its keyring at an account's first login, but serves it only from the second on.
	m.logIn()
	m.logOut()
	m.step("the install, by the README", func() {
		m.logIn()
		m.sh("sudo dpkg --install /payload/new.deb")
		m.followTheReadme()
		m.want("the key in config.json", m.try("grep "+workersKey+" ~/.opencodex/config.json").Stdout, "")
	})
	m.step("a kill of the service", func() {
		old := m.servicePID()
		m.sh(fmt.Sprint("kill -9 ", old))
		m.awaitService(old)
	})
	m.step("a kill of the supervisor", func() {
		old := m.servicePID()
		m.sh("kill -9 " + m.mainPID())
		m.awaitService(old)
		m.awaitProcesses(supervisor, service)
	})
	m.step("systemctl restart", func() {
		old := m.servicePID()
		m.sh("systemctl --user restart opencodex")
		m.awaitService(old)
	})
	m.step("systemctl reload in mid-stream", func() { m.handOver("systemctl --user reload opencodex") })
	m.step("a logout and a login", func() {
		m.logOut()
		m.wantRestored()
		m.logIn()
		m.awaitProcesses(supervisor, service, tray)
	})
}

// handOver runs a command that must bring another service, with no stream cut and Codex wired throughout.
func (m *machine) handOver(command string) {
	m.t.Helper()
	const stamp = "stat --format '%i %y' ~/.codex/config.toml"
	m.inMidStream(func() {
		old := m.servicePID()
		before := m.sh(stamp)
		m.sh(command)
		m.awaitService(old)
		m.want("config.toml's inode and time", m.sh(stamp), before)
	})
	m.mainPID()
}

func TestAfterTheReset(t *testing.T) {
	m := newMachine(t)
	m.step("a reset", func() {
		m.logIn()
		m.awaitProcesses(supervisor, service, tray)
	})
	m.step("a purge, and an install of the released package", func() {
		m.sh("ocx uninstall --purge && sudo dpkg --purge opencodex")
		m.logOut()
		m.wantRestored()
		m.logIn()
		m.sh("sudo dpkg --install /payload/released.deb")
		m.followTheReadme()
		m.logOut()
		m.logIn()
		m.awaitProcesses(supervisor, service, tray)
	})
	m.step("an upgrade in mid-stream", func() {
		m.inMidStream(func() {
			old := m.servicePID()
			m.sh("sudo dpkg --refuse-downgrade --install /payload/new.deb")
			m.awaitService(old)
		})
		m.awaitProcesses(supervisor, service, tray)
		m.mainPID()
	})
	m.step("a change to the package with no window, in mid-stream", func() {
		m.handOver("sudo dpkg --install /payload/cli.deb")
		m.awaitProcesses(supervisor, service)
	})

	t.Log("the removal")
	m.sh("sudo dpkg --remove opencodex-cli")
	m.awaitProcesses()
	m.wantRestored()
	m.logOut()
	m.logIn()
	m.want("the unit at the next login", m.sh("systemctl --user show --property ActiveState --value opencodex"), "inactive")
}
