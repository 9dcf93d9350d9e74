//go:build linux

// Package install_test runs the service in the background and at login, with the
// built ocx. A world's HOME is not the one that a real systemd serves, so no test
// can reach the login items of whoever runs it.
package install_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestMain(m *testing.M) { rig.MainInNamespace(m) }

const usersConfig = "# mine\nmodel_reasoning_effort = \"low\"\n"

// world has a config.toml of the user's, and leaves no service behind.
type world struct {
	*rig.World
	t       *testing.T
	program string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := &world{rig.New(t, rig.Options{}), t, rig.Binary(t)}
	w.Write(w.ConfigTOML(), usersConfig)
	t.Cleanup(func() {
		var service struct {
			PID int `json:"pid"`
		}
		if runtime, err := os.ReadFile(filepath.Join(w.State, "runtime-port.json")); err == nil && json.Unmarshal(runtime, &service) == nil {
			w.TryOcx("stop")
		}
		if t.Failed() {
			log, _ := os.ReadFile(filepath.Join(w.State, "service.log"))
			t.Logf("service.log: %.6000s", log)
		}
		// It writes to the state directory until it exits.
		rig.Eventually(t, "the service exits", func() bool { return !alive(service.PID) })
	})
	return w
}

// place makes the world's ocx a copy in dir, by a rename as a package manager would.
func (w *world) place(dir string) {
	w.t.Helper()
	w.program = filepath.Join(dir, "ocx")
	// A copy by this process could be open for writing in another test's fork.
	w.run("sh", "-c", `mkdir -p "$1" && cp "$0" "$1/new" && mv "$1/new" "$1/ocx"`, rig.Binary(w.t), dir)
}

func (w *world) run(program string, args ...string) string {
	w.t.Helper()
	result := w.Run(w.Command(program, args...))
	if result.Code != 0 {
		w.t.Fatalf("%s %v: %s", program, args, result)
	}
	return result.Stdout + result.Stderr
}

func (w *world) ocx(args ...string) string {
	w.t.Helper()
	return w.run(w.program, args...)
}

// refuses runs a command that must exit 1 and say each of the words.
func (w *world) refuses(command string, words ...string) {
	w.t.Helper()
	result := w.Run(w.Command(w.program, strings.Fields(command)...))
	want(w.t, "the exit code of ocx "+command, result.Code, 1)
	has(w.t, result.Stderr, words...)
}

// script writes a shell script.
func (w *world) script(path, body string) {
	w.t.Helper()
	w.run("sh", "-c", `mkdir -p "${0%/*}" && printf '#!/bin/sh\n%s\n' "$1" >"$0.new" && chmod +x "$0.new" && mv "$0.new" "$0"`, path, body)
}

type status struct {
	Installed   bool   `json:"installed"`
	Entry       string `json:"entry"`
	Tray        bool   `json:"tray"`
	Running     bool   `json:"running"`
	Supervised  bool   `json:"supervised"`
	PID         int    `json:"pid"`
	Failure     string `json:"failure"`
	Predecessor string `json:"predecessor"`
}

func (w *world) status() (s status) {
	w.t.Helper()
	w.check(json.Unmarshal([]byte(w.Ocx("service", "status", "--json")), &s))
	return s
}

// successor waits for a ready service other than the one given, and returns its pid.
func (w *world) successor(old int) (pid int) {
	w.t.Helper()
	rig.Eventually(w.t, "another service is ready", func() bool {
		pid = w.status().PID
		return pid != 0 && pid != old && w.Send(w.Request("GET", "/readyz", "")).Status == 200
	})
	return pid
}

func (w *world) kill(pid int) {
	w.t.Helper()
	if pid <= 0 {
		w.t.Fatal("there is no service to kill")
	}
	w.check(syscall.Kill(pid, syscall.SIGKILL))
}

func (w *world) wantWired() {
	w.t.Helper()
	has(w.t, w.Read(w.ConfigTOML()), w.URL, "ocx restore")
}

// wantDown waits until nothing runs, and expects Codex to be restored by then.
func (w *world) wantDown() {
	w.t.Helper()
	rig.Eventually(w.t, "the service and its supervisor are gone", func() bool {
		s := w.status()
		return !s.Running && !s.Supervised
	})
	want(w.t, "config.toml", w.Read(w.ConfigTOML()), usersConfig)
}

// holdStream starts a request that the provider answers only when finish is called.
func (w *world) holdStream(start func()) (finish func()) {
	arrived := make(chan struct{})
	release := make(chan struct{})
	answer := make(chan rig.Stream, 1)
	provider := w.AddProvider("slow", fake.Config{Protocol: fake.Chat, Script: func(r *fake.Request) fake.Reply {
		if r.Has("HOLD") {
			close(arrived)
			select {
			case <-release:
			case <-r.Done:
			}
		}
		return fake.Reply{Text: "done"}
	}})
	start()
	go func() { answer <- w.Ask(provider.Slug(), "HOLD") }()
	select {
	case <-arrived:
	case early := <-answer:
		w.t.Fatalf("the request did not reach the provider: %s", early)
	}
	return func() {
		w.t.Helper()
		close(release)
		if stream := <-answer; !stream.Completed() || stream.Text() != "done" {
			w.t.Errorf("the stream was cut: %s", stream)
		}
	}
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %.3000s", part, text)
		}
	}
}

// alive is false for a zombie too, which a container's init may never collect.
func alive(pid int) bool {
	_, err := os.Readlink(procFile(pid, "exe"))
	return err == nil
}

func procFile(pid int, name string) string { return filepath.Join("/proc", strconv.Itoa(pid), name) }

// supervisor returns the pid of the service's parent.
func (w *world) supervisor() int {
	w.t.Helper()
	_, rest, _ := strings.Cut(w.Read(procFile(w.status().PID, "status")), "PPid:")
	parent, err := strconv.Atoi(strings.Fields(rest)[0])
	w.check(err)
	if !strings.Contains(w.Read(procFile(parent, "cmdline")), w.State) {
		w.t.Fatalf("process %d is not this world's supervisor", parent)
	}
	return parent
}
