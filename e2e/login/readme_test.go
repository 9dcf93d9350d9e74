//go:build linux && login

// Package login_test installs opencodex as a stranger would. `make test-login` runs one
// test here, and the others in an emulated Debian with a real systemd.
package login_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/internal/home"
)

func TestMain(m *testing.M) {
	rig.BePatient(5 * time.Minute)
	m.Run()
}

const (
	workersKey    = "sk-made-up"
	workersAnswer = "the worker's answer"
	// delegated is how the parent ends, once it has the answer of its child.
	delegated = "delegated"
)

var agentID = regexp.MustCompile(`"agent_id":"([^"]+)"`)

// parent plays GPT. It names no model, so only the README's commands can send its child to the worker.
func parent(r *fake.Request) fake.Reply {
	call := func(tool, args string) fake.Reply {
		return fake.Reply{Calls: []fake.Call{{Namespace: "multi_agent_v1", Tool: tool, Args: args}}}
	}
	results := r.Of(fake.ToolResult)
	switch {
	case r.Has("PLAIN"):
		return fake.Reply{Text: "from OpenAI"}
	case r.Has(workersAnswer):
		return fake.Reply{Text: delegated}
	case len(results) == 0:
		return call("spawn_agent", `{"message":"work"}`)
	}
	id := agentID.FindStringSubmatch(results[0].Text)
	if id == nil || len(results) > 2 {
		return fake.Reply{Text: r.Outline()}
	}
	return call("wait_agent", `{"timeout_ms":240000,"targets":["`+id[1]+`"]}`)
}

// user is someone with Codex and an OpenAI login.
type user struct {
	*rig.World
	t *testing.T
	// workerURL takes the place of the provider's real address.
	workerURL string
}

func newUser(t *testing.T, worker fake.Script) *user {
	w := rig.New(t, rig.Options{Native: fake.Config{Script: parent}})
	return &user{w, t, fake.Start(t, fake.Config{Protocol: fake.Anthropic, Key: workersKey, Script: worker}).URL}
}

func (u *user) check(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) want(what, got, wanted string) {
	u.t.Helper()
	if got != wanted {
		u.t.Fatalf("%s: got %q, want %q", what, got, wanted)
	}
}

func (u *user) try(line string) rig.Result {
	cmd := u.Command("sh", "-c", line)
	cmd.Stdin = strings.NewReader(workersKey)
	return u.Run(cmd)
}

// sh runs a line that must succeed. If it asks for a key, it gets the worker's.
func (u *user) sh(line string) string {
	u.t.Helper()
	result := u.try(line)
	if result.Code != 0 {
		u.t.Fatalf("%s: %s", line, result)
	}
	return strings.TrimSpace(result.Stdout)
}

// followTheReadme runs the first block of the README that gets as far as Codex.
func (u *user) followTheReadme() {
	u.t.Helper()
	block := regexp.MustCompile("```sh\n([^`]*\ncodex [^`]*)```").FindStringSubmatch(u.Read(filepath.Join(rig.Root(), "README.md")))
	if block == nil {
		u.t.Fatal("the README has no block of commands that runs codex")
	}
	for line := range strings.Lines(block[1]) {
		line, _, _ = strings.Cut(strings.TrimSpace(line), " #")
		switch {
		case strings.HasPrefix(line, "codex "):
			u.want("the parent's answer", u.Exec(strings.Split(line, `"`)[1]).Answer, delegated)
		case strings.HasPrefix(line, "ocx provider add "):
			u.t.Log(u.sh(line + " --base-url " + u.workerURL))
		case strings.HasPrefix(line, "ocx "):
			u.t.Log(u.sh(line))
		}
	}
}

func TestMakeInstallFromAGitURL(t *testing.T) {
	u := newUser(t, fake.Say(workersAnswer))
	prefix := filepath.Join(u.Home, ".local")
	clone := filepath.Join(u.Home, "opencodex")
	// These keep the developer's own environment, for Go's caches.
	build := func(program string, args ...string) {
		if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, output)
		}
	}
	build("git", "clone", "--quiet", "file://"+rig.Root(), clone)
	build("make", "-C", clone, "install", "PREFIX="+prefix)

	u.Env = append(u.Env, "PATH="+prefix+"/bin:"+os.Getenv("PATH"))
	t.Cleanup(func() { u.try(prefix + "/bin/ocx stop") })
	u.followTheReadme()

	service, _ := home.Dir(u.State).Running()
	u.sh("make -C " + clone + " uninstall PREFIX=" + prefix)
	rig.Eventually(t, "the service exits", func() bool { return programOf(service.PID) == "" })
	u.want("what make uninstall left", u.sh("find "+prefix+" ! -type d"), "")
}
