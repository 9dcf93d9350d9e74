package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// releaseScript calls a tool when asked to, and otherwise answers in a way that tells the turns apart.
func releaseScript(r *fake.Request) fake.Reply {
	last := r.Items[len(r.Items)-1]
	switch {
	case last.Kind == fake.ToolResult:
		return fake.Reply{Reasoning: "It ran.", Text: "the tool ran"}
	case strings.Contains(last.Text, "use a tool"):
		return calls(shell("echo tool-$((40+2))"))
	}
	return fake.Reply{Reasoning: "Hm.", Text: "notes \"so far\""}
}

func release(t *testing.T, w *rig.World, wantCode int, args ...string) api.ThreadRelease {
	t.Helper()
	run := w.TryOcx(append([]string{"threads", "release", "--json"}, args...)...)
	var result api.ThreadRelease
	if err := json.Unmarshal([]byte(run.Stdout), &result); err != nil || run.Code != wantCode {
		t.Fatalf("ocx threads release: %s", run)
	}
	return result
}

func rollouts(t *testing.T, w *rig.World, id string) []string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(w.CodexHome, "sessions/*/*/*/*"+id+".jsonl"))
	if len(paths) == 0 {
		t.Fatalf("the thread %s has no rollout", id)
	}
	return paths
}

// reopen resumes or forks a thread on whichever model Codex picks for it.
func reopen(server *rig.AppServer, method, id string) *rig.Thread {
	var opened struct {
		Thread struct {
			ID string `json:"id"`
		} `json:"thread"`
	}
	server.Call(method, fmt.Sprintf(`{"threadId":%q}`, id), &opened)
	return server.Loaded(opened.Thread.ID)
}

func TestReleasedThreadsGoOnWithoutOpencodex(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, login := range []rig.Login{rig.ChatGPT, rig.NoAccount} {
			parallel(t, func(t *testing.T) { releaseAndResume(t, version, login) }, version, login)
		}
	}
}

func releaseAndResume(t *testing.T, version rig.Version, login rig.Login) {
	w := rig.New(t, rig.Options{Codex: version, Login: login, Native: fake.Config{Script: fake.Say("native")}})
	claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: releaseScript})
	w.Start()
	// A name that is shorter than any native one leaves the least room in a record.
	w.Ocx("combo", "set", "c", "--targets", claude.Slug(), "--alias", "c")
	byExec := w.Exec("-m", "c", "-c", `model_reasoning_effort="high"`, "use a tool").Thread
	archived := w.Exec("-m", "c", "use a tool").Thread
	server := w.AppServer()
	compacted := server.Thread(claude.Slug())
	compacted.Say("first words")
	compacted.Compact()
	compacted.Say("use a tool")
	fork := reopen(server, "thread/fork", compacted.ID)
	fork.Model = claude.Slug()
	fork.Say("in the fork")
	server.Call("thread/archive", fmt.Sprintf(`{"threadId":%q}`, archived), nil)

	openPath := rollouts(t, w, compacted.ID)[0]
	closedPath := rollouts(t, w, byExec)[0]
	original := w.Read(closedPath)
	shown := w.Ocx("threads", "release")
	if !strings.Contains(shown, "2 reasoning items removed") || !strings.Contains(shown, "Nothing was changed") ||
		w.Read(closedPath) != original {
		t.Fatalf("without --yes: %s", shown)
	}
	first := release(t, w, 1, "--yes")
	if first.Count(api.ThreadReleased) != 2 || first.Count(api.ThreadOpen) != 2 || !strings.Contains(w.Read(openPath), "ocxr2:") {
		t.Fatalf("with two of four threads open: %+v", first)
	}
	compacted.Say("still open")
	server.Close()
	if version == rig.Current {
		compress(t, w, openPath)
	}

	w.Stop()
	rig.Eventually(t, "Codex has let go", func() bool { return release(t, w, 0).Count(api.ThreadOpen) == 0 })
	if second := release(t, w, 0, "--yes"); len(second.Threads) != 2 {
		t.Fatalf("with the service stopped: %+v", second)
	}
	if third := release(t, w, 0, "--yes"); len(third.Threads) != 0 || third.Backup != "" {
		t.Fatalf("with nothing left to do: %+v", third)
	}
	if w.Read(strings.Replace(closedPath, w.CodexHome, first.Backup, 1)) != original {
		t.Error("the backup differs from the original")
	}

	w.SignIn(rig.ChatGPT)
	wantNative := func(answer string, texts ...string) {
		t.Helper()
		request := lastRequest(t, w.Native)
		if answer != "native" || request.Model != first.Model {
			t.Errorf("%s answered %q; want %s", request.Model, answer, first.Model)
		}
		wantTexts(t, request, append(texts, "use a tool", "tool-42", "the tool ran")...)
	}
	wantNative(w.Resume(byExec, "go on").Answer)
	wantNative(w.Resume(fork.ID, "go on").Answer, "first words", "so far", "in the fork")
	server = w.AppServer()
	wantNative(reopen(server, "thread/resume", compacted.ID).Say("go on"), "first words", "so far", "still open")
	wantNative(reopen(server, "thread/resume", fork.ID).Say("go on"), "first words", "so far", "in the fork")
	server.Call("thread/unarchive", fmt.Sprintf(`{"threadId":%q}`, archived), nil)
	wantNative(reopen(server, "thread/resume", archived).Say("go on"))
	var read struct {
		Thread struct {
			Turns []struct{} `json:"turns"`
		} `json:"thread"`
	}
	server.Call("thread/read", fmt.Sprintf(`{"threadId":%q,"includeTurns":true}`, compacted.ID), &read)
	if len(read.Thread.Turns) != 5 {
		t.Errorf("Codex shows %d turns, want 5", len(read.Thread.Turns))
	}
}

// compress does to a rollout what Codex does to an old one.
func compress(t *testing.T, w *rig.World, path string) {
	t.Helper()
	w.Write(path+".zst", string(zstd.EncodeTo(nil, []byte(w.Read(path)))))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
}

func TestAReleasedParentAndItsChildGoOn(t *testing.T) {
	t.Parallel()
	followUp := func(r *fake.Request) fake.Reply {
		switch {
		case !r.Has("PARENT"):
			return fake.Reply{Text: "once more"}
		case r.Has("once more") || len(r.Of(fake.ToolResult)) > 4:
			return fake.Reply{Text: "done"}
		case !strings.Contains(fmt.Sprint(r.Of(fake.ToolCall)), "followup_task"):
			return calls(fake.Call{Tool: "followup_task", Args: `{"target":"worker","message":"do it again"}`})
		}
		return calls(fake.Call{Tool: "wait_agent", Args: `{"timeout_ms":30000}`})
	}
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version, Native: fake.Config{Script: followUp, EncryptTasks: true}})
			d := delegation{surface: "v2", file: "child.txt"}
			claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: d.script})
			w.Set("multiAgentMode", "v2")
			w.Start()
			parent := w.Exec("-m", claude.Slug(), "PARENT").Thread
			w.Stop()
			if result := release(t, w, 0, "--yes"); len(result.Threads) != 2 {
				t.Fatalf("want a parent and a child: %+v", result)
			}
			w.Resume(parent, "go on")
			wantTexts(t, lastRequest(t, w.Native), "PARENT", childAnswer, "once more")
			for _, r := range w.Native.Requests() {
				if r.Has("do it again") && !r.Has("PARENT") {
					wantTexts(t, r, childTask, childAnswer)
					return
				}
			}
			t.Error("the child did not go on")
		}, version)
	}
}

func TestUninstallNamesTheReleaseAndKeepsItsBackup(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{Native: fake.Config{Script: fake.Say("native")}})
	claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: releaseScript})
	w.Start()
	thread := w.Exec("-m", claude.Slug(), "use a tool").Thread
	w.Stop()
	if run := w.TryOcx("uninstall", "--purge", "--yes"); run.Code != 0 || !strings.Contains(run.Stderr, "`ocx threads release`") {
		t.Fatalf("ocx uninstall: %s", run)
	}
	w.Env = append(w.Env, "PATH="+filepath.Dir(w.CodexPath)+string(os.PathListSeparator)+os.Getenv("PATH"))
	result := release(t, w, 0, "--yes")
	w.Ocx("uninstall", "--purge", "--yes")
	if _, err := os.Stat(filepath.Join(result.Backup, "rows", thread+".json")); err != nil {
		t.Error(err)
	}
	w.Resume(thread, "go on")
	wantTexts(t, lastRequest(t, w.Native), "tool-42")
}
