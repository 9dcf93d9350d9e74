//go:build linux && login

package login_test

import (
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/internal/home"
)

const (
	worker     = "anthropic/claude-sonnet-5"
	runtimeDir = "/run/user/1000"
	service    = "ocx start --supervised"
	supervisor = "ocx service run"
	tray       = "ocx-desktop --login"
)

// machine is the emulated Debian, as its one user sees it. That user's real home and the default port are in use.
type machine struct {
	*user
	// arrived tells that the worker has a request which it answers only after release.
	arrived, release chan struct{}
}

func newMachine(t *testing.T) *machine {
	if rig.Root() != "/payload" {
		t.Fatal("this test removes packages and ends sessions, so it runs only in the machine of `make test-login`")
	}
	m := &machine{arrived: make(chan struct{}, 8), release: make(chan struct{})}
	m.user = newUser(t, m.work)
	m.Home = os.Getenv("HOME")
	m.State = filepath.Join(m.Home, ".opencodex")
	m.CodexHome = filepath.Join(m.Home, ".codex")
	m.URL = "http://127.0.0.1:10100"
	m.workerURL = m.pin(m.workerURL, "127.0.0.1:9002")
	m.Env = append(m.Env, "HOME="+m.Home, "OPENCODEX_HOME=", "CODEX_HOME="+m.CodexHome, "PATH=/usr/bin:"+filepath.Dir(m.CodexPath),
		"XDG_RUNTIME_DIR="+runtimeDir, "DBUS_SESSION_BUS_ADDRESS=unix:path="+runtimeDir+"/bus",
		"OPENCODEX_NATIVE_BASE_URL="+m.pin(m.Native.URL, "127.0.0.1:9001"))
	m.check(os.MkdirAll(m.CodexHome, 0o700))
	m.SignIn(rig.ChatGPT)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(m.processes(), m.try("tail -n 40 ~/.opencodex/service.log ~/session.log; sudo journalctl -n 40 _UID=1000"))
		}
	})
	return m
}

// pin serves a fake at an address that is the same after the reset, and returns its URL there.
func (m *machine) pin(fakeURL, address string) string {
	target, err := url.Parse(fakeURL)
	m.check(err)
	listener, err := net.Listen("tcp", address)
	m.check(err)
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	go func() { _ = http.Serve(listener, relay) }() // until the test ends
	return "http://" + address + target.Path
}

func (m *machine) work(r *fake.Request) fake.Reply {
	if r.Has("HOLD") {
		m.arrived <- struct{}{}
		select {
		case <-m.release:
		case <-r.Done:
		}
	}
	return fake.Reply{Text: workersAnswer}
}

// step ends with a turn of the real Codex, which needs the wiring, the service and the key from the keychain.
func (m *machine) step(name string, do func()) {
	m.t.Helper()
	m.t.Log(name)
	do()
	m.awaitService(0)
	m.want("the answer after "+name, m.Exec("-m", worker, "hello").Answer, workersAnswer)
}

// inMidStream does something while Codex waits for an answer, which must then come with no second request.
func (m *machine) inMidStream(do func()) {
	m.t.Helper()
	turn := make(chan rig.Turn, 1)
	go func() { turn <- m.TryExec("-m", worker, "HOLD") }()
	select {
	case <-m.arrived:
	case early := <-turn:
		m.t.Fatalf("the request did not reach the worker: %s", early)
	}
	do()
	select {
	case m.release <- struct{}{}:
	case early := <-turn:
		m.t.Fatalf("the stream was cut: %s", early)
	}
	m.want("the answer of the held turn", (<-turn).Answer, workersAnswer)
	m.want("the number of retries", strconv.Itoa(len(m.arrived)), "0")
}

// await polls slowly, because the machine has little time to spare.
func (m *machine) await(what string, condition func() bool) {
	m.t.Helper()
	rig.Eventually(m.t, what, func() bool {
		time.Sleep(200 * time.Millisecond)
		return condition()
	})
}

// awaitService waits for a ready service other than old.
func (m *machine) awaitService(old int) {
	m.t.Helper()
	m.await("the service is ready", func() bool {
		pid := m.servicePID()
		return pid != 0 && pid != old && m.Send(m.Request("GET", "/readyz", "")).Status == http.StatusOK
	})
}

func (m *machine) servicePID() int {
	if runtime, running := home.Dir(m.State).Running(); running {
		return runtime.PID
	}
	return 0
}

// session is what a desktop does at a login: it runs the autostart entries.
const session = `exec >~/session.log 2>&1
sed -n 's/^Exec=\(.*\)/\1 \&/p' ~/.config/autostart/*.desktop | sh
touch "$XDG_RUNTIME_DIR/logged-in"
exec sleep infinity`

func (m *machine) logIn() {
	m.t.Helper()
	login := exec.Command("su", "--login", "tester", "--command", session)
	login.Stdin = strings.NewReader("made-up\n")
	m.check(login.Start())
	m.await("the session has begun", func() bool { return exists(runtimeDir + "/logged-in") })
}

func (m *machine) logOut() {
	m.t.Helper()
	m.sh("sudo loginctl terminate-user tester")
	m.await("the session has ended", func() bool { return !exists(runtimeDir) })
	m.awaitProcesses()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// programOf returns "" for a process that has ended. The path of a replaced program ends in " (deleted)".
func programOf(pid int) string {
	path, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
	return path
}

// processes describes those of opencodex, by pid.
func (m *machine) processes() map[int]string {
	found := map[int]string{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if program, ours := strings.CutPrefix(programOf(pid), "/usr/bin/ocx"); ours {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			_, args, _ := strings.Cut(strings.ReplaceAll(string(line), "\x00", " "), " ")
			args, _, _ = strings.Cut(args, "--home")
			found[pid] = strings.TrimSpace("ocx" + program + " " + args)
		}
	}
	return found
}

// awaitProcesses waits until just these run, each once and from the installed file.
func (m *machine) awaitProcesses(wanted ...string) {
	m.t.Helper()
	slices.Sort(wanted)
	m.await(fmt.Sprintf("the processes are %q", wanted), func() bool {
		return slices.Equal(slices.Sorted(maps.Values(m.processes())), wanted)
	})
}

// mainPID is the process that systemd watches, which must be the supervisor.
func (m *machine) mainPID() string {
	m.t.Helper()
	shown := m.sh("systemctl --user show --property MainPID --value opencodex")
	pid, _ := strconv.Atoi(shown)
	m.want("the unit's main process", m.processes()[pid], supervisor)
	return shown
}

func (m *machine) wantRestored() {
	m.t.Helper()
	m.want("what config.toml has of ours", m.try("grep -s opencodex ~/.codex/config.toml").Stdout, "")
	m.want("the answer of Codex on its own", m.Exec("PLAIN").Answer, "from OpenAI")
}
