package e2e_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

const (
	childTask   = "TASK-7: write \"the file\", ünïcödé and all"
	childAnswer = "ANSWER-42: it is written"
)

// delegation plays both a parent and its child, each from what its request shows.
type delegation struct {
	surface string // v1 or v2
	model   string // the child's; empty leaves it to Codex
	file    string // that the child writes
}

var agentID = regexp.MustCompile(`"agent_id":"([^"]+)"`)

func (d delegation) script(r *fake.Request) fake.Reply {
	if !r.Has("PARENT") {
		return d.child(r)
	}
	results := r.Of(fake.ToolResult)
	switch {
	case r.Has(childAnswer):
		return fake.Reply{Text: "the child said " + childAnswer}
	case len(results) == 0:
		return calls(d.spawn(r))
	case len(results) > 2:
		return fake.Reply{Text: "no answer came:\n" + r.Outline()}
	case d.surface == "v2":
		return calls(d.call(r, "wait_agent", `{"timeout_ms":30000}`))
	}
	id := agentID.FindStringSubmatch(results[0].Text)
	if id == nil {
		return fake.Reply{Text: "the spawn failed: " + results[0].Text}
	}
	return calls(d.call(r, "wait_agent", `{"timeout_ms":30000,"targets":[`+quoted(id[1])+`]}`))
}

func (d delegation) spawn(r *fake.Request) fake.Call {
	args := `"message":` + quoted(childTask)
	if d.model != "" {
		args += `,"model":` + quoted(d.model)
	}
	if d.surface == "v2" {
		args += `,"task_name":"worker","fork_turns":"none"`
	}
	return d.call(r, "spawn_agent", "{"+args+"}")
}

func (d delegation) call(r *fake.Request, tool, args string) fake.Call {
	if r.Protocol == fake.Native && d.surface == "v1" {
		// Codex does not declare the v1 tools to a native model until it searches for them.
		return fake.Call{Namespace: "multi_agent_v1", Tool: tool, Args: args}
	}
	return fake.Call{Tool: tool, Args: args}
}

func (d delegation) child(r *fake.Request) fake.Reply {
	switch {
	case !r.Has(childTask):
		return fake.Reply{Text: "I was given no task that I can read"}
	case len(r.Of(fake.ToolResult)) == 0:
		return calls(addFile(d.file, "by "+r.Model))
	}
	return fake.Reply{Text: childAnswer}
}

func (d delegation) check(t *testing.T, w *rig.World, answer, childModel string) {
	t.Helper()
	if answer != "the child said "+childAnswer {
		t.Fatalf("%s: the parent answered: %s", d.file, answer)
	}
	if got := w.Read(d.file); got != "by "+childModel+"\n" {
		t.Errorf("%s holds %q, want it written by %s", d.file, got, childModel)
	}
}

func TestRoutedParentDelegatesToAnotherProvider(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, login := range logins() {
			for _, surface := range []string{"v1", "v2"} {
				parallel(t, func(t *testing.T) {
					w := rig.New(t, rig.Options{Login: login, Codex: version})
					d := delegation{surface: surface, model: "anthropic/claude-sonnet-5", file: "child.txt"}
					parent := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: d.script})
					child := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: d.script})
					w.Start()
					w.Ocx("v2", "mode", surface)

					d.check(t, w, w.Exec("-m", parent.Slug(), "PARENT, delegate").Answer, child.Model())
					for _, r := range append(parent.Requests(), child.Requests()...) {
						if seen := fmt.Sprint(r.Header, string(r.Body)); strings.Contains(seen, fake.ChatGPTToken()) ||
							strings.Contains(seen, fake.OpenAIKey) ||
							strings.Contains(seen, fake.ChatGPTAccount) {
							t.Errorf("the Codex login reached a routed provider: %v", r.Header)
						}
					}
					if native := w.Native.Requests(); len(native) > 0 {
						t.Errorf("a routed session reached OpenAI: %s", native[0].Outline())
					}
				}, version, login, surface)
			}
		}
	}
}

// party is a model that can be a parent or a child.
type party struct {
	slug, id string
	server   *fake.Server
}

func parties(w *rig.World) []party {
	all := []party{{plainNative, plainNative, w.Native}}
	for _, p := range addProviders(w, adapters()) {
		all = append(all, party{p.Slug(), p.Model(), p.Server})
	}
	return all
}

func TestEveryPairOfAdaptersDelegates(t *testing.T) {
	t.Parallel()
	for _, surface := range []string{"v1", "v2"} {
		for index := range len(adapters()) + 1 {
			parallel(t, func(t *testing.T) {
				w := rig.New(t, rig.Options{Native: fake.Config{EncryptTasks: true}})
				all := parties(w)
				w.Set("multiAgentMode", surface)
				w.Start()
				codex := w.AppServer()
				parent := all[index]
				for i, child := range all {
					if surface == "v2" && parent.server == w.Native && child != parent {
						continue // TestEncryptedTaskIsRefusedToARoutedChild
					}
					d := delegation{surface: surface, model: child.slug, file: fmt.Sprintf("%s-to-%d.txt", parent.server.Protocol, i)}
					parent.server.SetScript(d.script)
					child.server.SetScript(d.script)
					before := len(child.server.Requests())
					d.check(t, w, codex.Thread(parent.slug).Say("PARENT, delegate"), child.id)
					if len(child.server.Requests()) < before+2 {
						t.Errorf("the child did not run on %s", child.slug)
					}
				}
			}, surface, index)
		}
	}
}

func TestEncryptedTaskIsRefusedToARoutedChild(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, sockets := range []bool{true, false} {
			parallel(t, func(t *testing.T) {
				const code = "unreadable_encrypted_agent_task"
				d := delegation{surface: "v2", model: "chat/coder"}
				w := rig.New(t, rig.Options{Codex: version, Native: fake.Config{EncryptTasks: true, Script: func(r *fake.Request) fake.Reply {
					if r.Has(code) {
						return fake.Reply{Text: "refused"}
					}
					return d.script(r)
				}}})
				child := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
				w.Set("websockets", sockets)
				w.Set("multiAgentMode", "v2")
				w.Start()

				if answer := w.Exec("-m", liteNative, "PARENT, delegate").Answer; answer != "refused" {
					t.Errorf("the parent was not told why its child failed: %s", answer)
				}
				if len(child.Requests()) > 0 || strings.Contains(w.Log(), "gAAAAA") {
					t.Errorf("the provider got %d requests, and the log holds:\n%s", len(child.Requests()), w.Log())
				}
			}, version, front(sockets))
		}
	}
}

func front(sockets bool) string {
	if sockets {
		return "websocket"
	}
	return "http"
}
