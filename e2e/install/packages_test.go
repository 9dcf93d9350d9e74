//go:build linux && packages

package install_test

import (
	"os"
	"path/filepath"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// asRoot has packages.sh, which runs this test as an ordinary user, take its next step.
func (w *world) asRoot() { w.run("sh", "-c", `echo >"$0" && cat "$0.done"`, os.Getenv("OCX_STEP")) }

func delegate(r *fake.Request) fake.Reply {
	switch {
	case r.Has("the child's answer"):
		return fake.Reply{Text: "delegated"}
	case len(r.Of(fake.ToolResult)) == 0:
		return fake.Reply{
			Calls: []fake.Call{
				{Tool: "spawn_agent", Args: `{"message":"work","task_name":"worker","fork_turns":"none","model":"anthropic/claude-sonnet-5"}`},
			},
		}
	case len(r.Of(fake.ToolResult)) < 3:
		return fake.Reply{Calls: []fake.Call{{Tool: "wait_agent", Args: `{"timeout_ms":30000}`}}}
	}
	return fake.Reply{Text: r.Outline()}
}

func TestInstalledPrograms(t *testing.T) {
	w := newWorld(t)
	want(t, "that the user is root", os.Getuid() == 0, false)
	w.Env = append(w.Env, "PATH=/usr/bin:/bin")
	parent := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: delegate})
	w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: fake.Say("the child's answer")})
	finish := w.holdStream(func() { t.Log(w.ocx("service", "install")) })
	want(t, "that the tray starts at login", w.status().Tray, true)
	has(t, w.run(filepath.Join(filepath.Dir(w.program), "ocx-desktop"), "--help"), "--login")
	w.ocx("v2", "mode", "v2")
	want(t, "the parent's answer", w.Exec("-m", parent.Slug(), "delegate").Answer, "delegated")

	old := w.status().PID
	w.asRoot() // installs it again
	pid := w.successor(old)
	finish()

	w.asRoot() // removes it
	rig.Eventually(t, "the service exits", func() bool { return !alive(pid) })
	want(t, "config.toml", w.Read(w.ConfigTOML()), usersConfig)
	want(t, "the answer of Codex on its own", w.Exec("hello").Answer, "ok")
}
