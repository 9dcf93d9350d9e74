//go:build linux

package desktop_test

import (
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/settings"
)

// door stands before a fake, which can then be down for a while.
type door struct {
	t       *testing.T
	behind  *url.URL
	address string
	server  *http.Server
}

func newDoor(t *testing.T, target string) *door {
	behind, err := url.Parse(target)
	must(t, err)
	d := &door{t: t, behind: behind, address: "127.0.0.1:0"}
	d.open()
	t.Cleanup(d.shut)
	return d
}

func (d *door) url() string { return "http://" + d.address + d.behind.Path }

func (d *door) open() {
	listener, err := net.Listen("tcp", d.address)
	must(d.t, err)
	d.address = listener.Addr().String()
	server := &http.Server{Handler: httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: d.behind.Host})}
	d.server = server
	go func() { _ = server.Serve(listener) }()
}

func (d *door) shut() { _ = d.server.Close() }

// stage has everything through which a user learns how things stand.
type stage struct {
	*testing.T
	w       *rig.World
	desktop *session
	window  *driver
	worker  rig.Provider
	door    *door
	keyring *rig.Keyring
}

func newStage(t *testing.T) *stage {
	w, claude := newWorld(t)
	s := &stage{T: t, w: w, desktop: newSession(t, w).addPanel()}
	runtimeDir, err := os.MkdirTemp("", "run") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(runtimeDir) })
	w.Env = append(w.Env, "XDG_RUNTIME_DIR="+runtimeDir)
	s.keyring = w.Keyring()
	s.keyring.Unlock()

	s.worker = w.AddProvider("local", fake.Config{Protocol: fake.Chat})
	s.door = newDoor(t, s.worker.URL)
	w.Write(w.ConfigTOML(), "model = \""+sonnet+"\"\n")
	w.Set("providers/local/baseUrl", s.door.url())
	w.Set("keychain", true)
	w.Set("multiAgentMode", "v2")
	w.Set("injectionModel", s.worker.Slug())
	claude.SetScript(delegating(s.worker.Slug(), nil))
	w.Start()
	w.Ocx("provider", "edit", "local", "--api-key", s.worker.Key)
	want(t, "the entries in the keychain", s.keyring.Entries(), 1)
	launch(t, w, "--login")
	s.desktop.see(routed)
	s.window = openWindow(t, w, settings.Options{})
	return s
}

func (s *stage) delegate() { s.w.Exec("PARENT") }

func (s *stage) workerHealth() api.HealthState {
	status, err := client(s.w).Status(s.Context())
	must(s.T, err)
	return status.Health[slices.IndexFunc(status.Health, func(h api.ProviderHealth) bool { return h.Provider == "local" })].State
}

// commandsSay runs each command that judges, and checks its exit code and its words.
func (s *stage) commandsSay(code int, words ...string) {
	s.Helper()
	for _, line := range []string{"status", "doctor", "agent check"} {
		result := s.w.TryOcx(strings.Fields(line)...)
		missing := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(result.Stdout, word) })
		if missing || line != "status" && result.Code != code {
			s.Errorf("ocx %s should exit %d and say %q: %s", line, code, words, result)
		}
	}
}

func (s *stage) allTell(headline, cause string) {
	s.Helper()
	want(s.T, "the API's word on the worker", s.workerHealth(), api.Failing)
	s.commandsSay(1, headline, cause)
	s.desktop.see("⚠ " + headline)
	s.desktop.wantIcon("v2-attention")
	s.desktop.notified(headline)
	want(s.T, "the notifications of it", s.desktop.countNotified(headline), 1)
	for _, page := range []string{"dashboard", "providers", "doctor", "start"} {
		s.window.window.Raise(page)
		s.window.see(headline, cause)
	}
	want(s.T, "that Get started is done", s.window.shows("Done"), false)
}

func (s *stage) allAreCalm() {
	s.Helper()
	s.delegate()
	want(s.T, "the API's word on the worker", s.workerHealth(), api.Working)
	s.commandsSay(0)
	s.desktop.wantIcon("v2")
	s.window.window.Raise("doctor")
	s.window.see("Everything is in order.")
	s.window.window.Raise("start")
	s.window.see("Done")
}

func (s *stage) refuse(reply fake.Reply) {
	s.worker.SetScript(func(*fake.Request) fake.Reply { return reply })
}

func (s *stage) restart() {
	s.w.Stop()
	s.w.Start()
}

func TestEveryInterfaceTellsTheSameTruthAndRecovers(t *testing.T) {
	s := newStage(t)
	want(t, "the worker whose list was read", s.workerHealth(), api.Untried)
	s.allAreCalm()

	answer := func() { s.worker.SetScript(fake.Say("helped")) }
	for _, fault := range []struct {
		headline, cause string
		begin, end      func()
	}{
		{"local has refused its key", "was revoked", func() { s.refuse(fake.Reply{Status: 401, Message: "This key was revoked"}) }, answer},
		{"The plan or the credit of local is spent", "No money left", func() {
			s.refuse(fake.Reply{Status: 402, Message: "No money left"})
		}, answer},
		{"The provider of " + s.worker.Slug() + " does not have it", "was retired", func() {
			s.refuse(fake.Reply{Status: 404, Code: "model_not_found", Message: "That model was retired"})
		}, answer},
		{"local cannot be reached", "refused", s.door.shut, s.door.open},
		{"The keychain is locked", "local", func() {
			s.keyring.Lock()
			s.restart() // it has kept the key
		}, func() {
			s.keyring.Unlock()
			rig.Eventually(t, "the service notices by itself", func() bool { return s.workerHealth() != api.Failing })
		}},
	} {
		t.Log(fault.headline)
		fault.begin()
		s.delegate()
		s.allTell(fault.headline, fault.cause)
		if fault.cause == "was revoked" {
			s.followTheFailure(fault.cause)
		}
		fault.end()
		s.allAreCalm()
	}
	want(t, "the notifications of a stop that was asked for", s.desktop.countNotified("opencodex is not running"), 0)

	s.w.Kill()
	s.desktop.wantIcon("down")
	s.desktop.notified("Codex sends nothing")
	s.window.see("opencodex is not running", "Codex sends nothing")
	s.commandsSay(1, "opencodex is not running")
	s.window.click("start")
	s.window.see("Codex connected")
	s.allAreCalm()
}

// followTheFailure goes from the tray's count to the agent, its request and its provider.
func (s *stage) followTheFailure(cause string) {
	s.desktop.see("⚠ 1 sub-agent failed in the last hour")
	agents, err := client(s.w).Agents(s.Context())
	must(s.T, err)
	d := s.window
	d.click("page/agents", "agents/only/failed", "agent/"+agents.Trees[0].Children[0].ThreadID)
	d.see(cause, "Sent to")
	d.click("failure/copy")
	want(s.T, "that the remedy is copied", strings.Contains(fyne.CurrentApp().Clipboard().Content(), "ocx provider key local"), true)
	d.click("dialog/requests", "request/*")
	d.see(cause)
	d.click("dialog/provider")
	d.see("Replace the key…")

	report := s.w.Ocx("doctor", "--report")
	want(s.T, "that the report has the problem", strings.Contains(report, "provider_failing/key"), true)
	for _, private := range []string{cause, s.worker.Key, s.w.Home, s.door.address} {
		want(s.T, "that the report has "+private, strings.Contains(report, private), false)
	}
	onDisk := s.w.Run(s.w.Command("grep", "-rl", cause, s.w.State))
	want(s.T, "the files that have the provider's words", onDisk.Stdout, "")
}
