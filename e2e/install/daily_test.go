//go:build linux

package install_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"opencodex/docs"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestReloadKeepsTheSupervisorTheWiringAndAStream(t *testing.T) {
	w := newWorld(t)
	reload := "service reload --home " + w.State
	w.refuses(reload, "not running")
	finish := w.holdStream(func() { w.ocx("ensure") })
	old := w.status().PID
	supervisor := w.supervisor()
	wired, err := os.Stat(w.ConfigTOML())
	w.check(err)

	w.ocx(strings.Fields(reload)...)
	pid := w.status().PID
	want(t, "that the service is the old one", pid == old, false)
	want(t, "the supervisor", w.supervisor(), supervisor)
	after, err := os.Stat(w.ConfigTOML())
	w.check(err)
	want(t, "when config.toml was written", after.ModTime(), wired.ModTime())
	finish()

	w.Write(w.ConfigJSON(), "{ broken")
	w.refuses(reload, "config.json")
	want(t, "the service after a reload that cannot work", w.status().PID, pid)
}

func TestTheAdviceOnABusyPortRunsAsPrinted(t *testing.T) {
	w := newWorld(t)
	other, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", w.Port))
	w.check(err)
	defer other.Close()
	refusal := w.TryOcx("ensure").Stderr
	advice := regexp.MustCompile("`ocx (.* ([0-9]+))`").FindStringSubmatch(refusal)
	if advice == nil {
		t.Fatalf("no command is advised in: %s", refusal)
	}
	w.ocx(strings.Fields(advice[1])...)
	has(t, w.ocx("ensure"), "runs on port "+advice[2])
}

func TestServiceLogsShowsTheLastLinesAndFollows(t *testing.T) {
	w := newWorld(t)
	has(t, w.ocx("service", "logs"), "is empty")
	w.Write(filepath.Join(w.State, "service.log.old"), "one\ntwo\n")
	w.Write(filepath.Join(w.State, "service.log"), "three\n")
	want(t, "the last two lines", w.ocx("service", "logs", "-n", "2"), "two\nthree\n")
	has(t, w.ocx("service", "logs", "--json"), `"lines"`, `"one"`)

	w.Write("followed", "")
	w.background(w.Command("sh", "-c", `exec "$0" service logs --follow >followed`, w.program))
	w.ocx("ensure")
	rig.Eventually(t, "the start is shown", func() bool { return strings.Contains(w.Read("followed"), "msg=starting") })
	want(t, "how often an old line is shown", strings.Count(w.Read("followed"), "three\n"), 1)
}

func TestCodexCanBeMendedByHandOnceOcxIsGone(t *testing.T) {
	w := newWorld(t)
	provider := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
	w.Start()
	w.Ocx("agent", "injection", "set", "--model", provider.Slug(), "--sync-defaults", "on")
	w.Kill()
	has(t, w.Read(w.ConfigTOML()), "If ocx is gone, delete each line")

	command := regexp.MustCompile("`(sed .*config.toml)`").FindSubmatch(docs.Page("undo.md"))
	if command == nil {
		t.Fatal("undo.md has no command that deletes the lines")
	}
	w.run("sh", "-c", string(command[1]))
	want(t, "config.toml", strings.TrimSpace(w.Read(w.ConfigTOML())), strings.TrimSpace(usersConfig))
	want(t, "the answer of Codex on its own", w.Exec("hello").Answer, "ok")
}
