//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"opencodex/e2e/rig"
)

const (
	token = "made-up-admin-token"
	login = "sk-made-up-openai-key"
)

// world is a scratch home whose providers are all the one upstream.
type world struct {
	ocx, dir string
	env      []string
	upstream *upstream
}

func newWorld(dir, ocx string) (*world, error) {
	ocx, err := filepath.Abs(ocx)
	if err != nil {
		return nil, err
	}
	w := &world{ocx: ocx, dir: dir, upstream: newUpstream()}
	w.env = []string{
		"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "OPENCODEX_HOME=" + dir, "CODEX_HOME=" + filepath.Join(dir, "codex"),
		"OPENCODEX_NATIVE_BASE_URL=" + w.upstream.URL + "/v1", "OPENCODEX_ADMIN_AUTH_TOKEN=" +
			token, "DBUS_SESSION_BUS_ADDRESS=unix:path=" + dir + "/no-bus",
	}
	return w, errors.Join(
		os.Mkdir(filepath.Join(dir, "codex"), 0o700),
		os.WriteFile(filepath.Join(dir, "codex", "auth.json"), []byte(`{"auth_mode":"apikey","OPENAI_API_KEY":"`+login+`"}`), 0o600),
		w.configure(0),
	)
}

// configure writes settings with guidance on, and a provider of that many models if there are any.
func (w *world) configure(models int) error {
	var providers []string
	add := func(name, adapter, path string) {
		entry := fmt.Sprintf(`%q:{"adapter":%q,"baseUrl":%q,"apiKey":"made-up-key","models":["m"]}`, name, adapter, w.upstream.URL+path)
		providers = append(providers, entry)
	}
	add("chat", "openai-chat", "/v1")
	add("anthropic", "anthropic", "")
	add("google", "google", "")
	add("responses", "openai-responses", "/v1")
	if models > 0 {
		add("many", "openai-chat", "/many/"+strconv.Itoa(models))
	}
	codex := filepath.Join(rig.Root(), ".tools", "codex-"+string(rig.Current), "node_modules", ".bin", "codex")
	return os.WriteFile(filepath.Join(w.dir, "config.json"), fmt.Appendf(nil, `{"codexPath":%q,"providers":{%s},
		"combos":{"pair":{"strategy":"round-robin","targets":[{"provider":"chat","model":"m"},{"provider":"anthropic","model":"m"}]}},
		"injectionModel":"chat/m","injectionEffort":"high","subagentModels":["anthropic/m",
		"google/m"]}`, codex, strings.Join(providers, ",")), 0o600)
}

func (w *world) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = w.env
	cmd.Stderr = os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

// server is a running relay or service.
type server struct {
	cmd *exec.Cmd
	url string
	// healthy is how long after its start it first answered.
	healthy time.Duration
}

func (w *world) startRelay() (*server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return start(func(port string) *exec.Cmd {
		return w.command(self, "-relay-to", w.upstream.URL, "-listen", "127.0.0.1:"+port)
	})
}

func (w *world) startService() (*server, error) {
	s, err := start(func(port string) *exec.Cmd { return w.command(w.ocx, "start", "--port", port) })
	if err == nil {
		err = w.command(w.ocx, "sync").Run()
	}
	return s, err
}

func start(command func(port string) *exec.Cmd) (*server, error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	s := &server{cmd: command(port), url: "http://127.0.0.1:" + port}
	began := time.Now()
	if err := errors.Join(free.Close(), s.cmd.Start()); err != nil {
		return nil, err
	}
	for ; time.Since(began) < 30*time.Second; time.Sleep(200 * time.Microsecond) {
		if resp, err := http.Get(s.url + "/healthz"); err == nil {
			s.healthy = time.Since(began)
			return s, resp.Body.Close()
		}
	}
	return nil, fmt.Errorf("%v never became healthy", s.cmd.Args)
}

func (s *server) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // it may have ended
	_ = s.cmd.Wait()                          // the relay dies of the signal
}

func (s *server) proc(file string) string { return fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, file) }

// cpu reads the process's own clock, which is finer than the ticks in /proc.
func (s *server) cpu() time.Duration {
	const scheduledTime = 2
	var t unix.Timespec
	_ = unix.ClockGettime(int32(^s.cmd.Process.Pid<<3|scheduledTime), &t) // a dead process fails its requests
	return time.Duration(t.Nano())
}

func (s *server) resetPeak() error { return os.WriteFile(s.proc("clear_refs"), []byte("5"), 0) }

// memory returns a figure of /proc's status, in MiB.
func (s *server) memory(field string) float64 {
	status, _ := os.ReadFile(s.proc("status")) // likewise
	_, rest, _ := strings.Cut(string(status), field+":")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}
