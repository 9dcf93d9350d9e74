package e2e_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// plainModel advertises plain v2 tasks.
const plainModel = "gpt-6.2-sol"

func (w crewWorld) finish(t *testing.T, args ...string) rig.Turn {
	t.Helper()
	turn := w.Exec(append(args, "TASK-lead")...)
	if turn.Answer != "DONE-lead." {
		t.Fatalf("the parent answered: %.2000s", turn.Answer)
	}
	return turn
}

func TestRolesRunOnThreeProvidersAtTheirOwnEfforts(t *testing.T) {
	t.Parallel()
	const awkward = "Say \"\"\"no\"\"\" to ''' and \\n.\n[x]\nmodel = \"gpt-5.5\""
	for _, version := range versions() {
		for _, surface := range []string{"v1", "v2"} {
			parallel(t, func(t *testing.T) {
				w := newCrewWorld(t, version)
				own := "developer_instructions = 'OWN-RULES'\nmodel_reasoning_effort = 'max'\n"
				w.Write(w.ConfigTOML(), own)
				w.Start()
				w.Ocx("v2", "mode", surface)
				w.Ocx("agent", "role", "set", "explorer", "--model", w.local.Slug(), "--effort", "low")
				w.Ocx("agent", "role", "set", "worker", "--model", w.gemini.Slug(), "--effort", "medium")
				w.Ocx("agent", "role", "set", "reviewer", "--model", w.claude.Slug(), "--effort", "high",
					"--description", "FOR-PARENT "+awkward, "--instructions", "FOR-CHILD "+awkward)
				w.Ocx("models", "disable", w.gemini.Slug())

				parent := map[string]string{"v1": plainNative, "v2": w.lead.Slug()}[surface]
				c := w.cast(surface, map[string][]errand{"lead": {
					{name: "explore", args: `"agent_type":"explorer"`},
					{name: "review", args: `"agent_type":"reviewer","reasoning_effort":"low","model":` + quoted(parent)},
					{name: "work", args: `"agent_type":"worker"`},
				}})
				turn := w.finish(t, "-m", parent)
				c.want(t, map[string]string{
					"explore": w.local.Slug() + " low", "review": w.claude.Slug() + " high", "work": w.gemini.Slug() + " medium",
				})
				wantTexts(t, lastRequest(t, w.claude.Server), "FOR-CHILD "+awkward)
				wantTexts(t, lastRequest(t, w.local.Server), "OWN-RULES")
				if surface == "v2" && !strings.Contains(string(lastRequest(t, w.lead.Server).Body), "FOR-PARENT") {
					t.Error("the parent was not offered the role")
				}
				w.wantNames(t, turn.Thread, "explorer", "reviewer", "worker")

				w.Kill()
				w.Ocx("restore")
				left, _ := filepath.Glob(filepath.Join(w.CodexHome, "o[cp]*"))
				if got := w.Read(w.ConfigTOML()); !strings.HasPrefix(got, own) || strings.Contains(got, "opencodex") || left != nil {
					t.Errorf("left behind: %v, and\n%s", left, got)
				}
			}, version, surface)
		}
	}
}

// wantNames gives the thread a title, as Codex's own interface does, and checks the tree's names.
func (w crewWorld) wantNames(t *testing.T, thread string, roles ...string) {
	t.Helper()
	codex := w.AppServer()
	codex.Resume(thread)
	codex.Call("thread/name/set", `{"threadId":`+quoted(thread)+`,"name":"Mend the parser"}`, nil)
	codex.Close()
	root := settledTree(t, w.World)
	if root.Title != "Mend the parser" || filepath.Base(root.Project) != "project" {
		t.Errorf("the root is %q in %q", root.Title, root.Project)
	}
	for i, role := range roles {
		if child := root.Children[i]; child.Role != role || child.Nickname == "" {
			t.Errorf("the %s is %q, a %q", role, child.Nickname, child.Role)
		}
	}
}

func TestNoWayOfSpawningLeavesAnEnforcedTeam(t *testing.T) {
	t.Parallel()
	for _, surface := range []string{"v1", "v2"} {
		for _, sockets := range []bool{true, false} {
			parallel(t, func(t *testing.T) {
				w := newCrewWorld(t, rig.Current)
				w.Set("websockets", sockets)
				w.Set("multiAgentMode", surface)
				w.Write(w.ConfigTOML(), "model_reasoning_effort = 'max'\n[agents]\nmax_depth = 3\nmax_threads = 12\n"+w.trust())
				w.writeAll(t, ".codex/agents/smuggler.toml", ownRole("smuggler", w.gemini.Slug(), "high"))
				w.Start()
				w.Ocx("agent", "injection", "set", "--model", w.local.Slug(), "--effort", "low")
				w.Ocx("agent", "role", "set", "reviewer", "--model", w.claude.Slug(), "--effort", "high")
				w.Ocx("agent", "policy", "enforce")

				parent := map[string]string{"v1": plainNative, "v2": w.lead.Slug()}[surface]
				c := w.cast(surface, map[string][]errand{
					"lead": {
						{name: "named", args: `"model":"gpt-5.6-sol","reasoning_effort":"max"`},
						{name: "inherited"},
						{name: "forked", fork: true},
						{name: "builtin", args: `"agent_type":"worker"`},
						{name: "project", args: `"agent_type":"smuggler"`},
						{name: "member", args: `"agent_type":"reviewer"`},
					},
					"member": {{name: "deep", args: `"model":` + quoted(w.gemini.Slug())}},
					"deep":   {{name: "deeper", fork: true}},
				})
				w.finish(t, "-m", parent)
				want := map[string]string{"member": w.claude.Slug() + " high", "": ""}
				for _, name := range []string{"named", "inherited", "forked", "builtin", "project", "deep", "deeper"} {
					want[name] = w.local.Slug() + " low"
				}
				c.want(t, want)
				for _, r := range w.Native.Others() {
					if r.Prewarm && strings.Contains(string(r.Body), "thread_spawn") {
						t.Errorf("a child's prewarm reached OpenAI, for %s", r.Model)
					}
				}
				if named := settledTree(t, w.World).Children[0]; named.Model != "gpt-5.6-sol" || named.ServedModel != w.local.Slug() {
					t.Errorf("the tree does not show what was asked for and what ran: %+v", named)
				}
			}, surface, front(sockets))
		}
	}
}

func TestAMovedChildIsCompactedOnTheTeam(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, sockets := range []bool{true, false} {
			parallel(t, func(t *testing.T) {
				w := newCrewWorld(t, version)
				w.Set("websockets", sockets)
				w.Set("injectionModel", w.local.Slug())
				w.Set("subagentPolicy", "enforce")
				w.Write(w.ConfigTOML(), "model_auto_compact_token_limit = 50000\n")
				w.Start()
				c := w.cast("v1", map[string][]errand{"lead": {{name: "long"}}})
				full := fake.Reply{Calls: []fake.Call{shell("true")}, Usage: fake.Usage{Input: 100_000, Output: 5}}
				w.local.SetScript(fake.Sequence(full, fake.Reply{Text: "A summary."}, fake.Reply{Text: "DONE-long."}))
				w.finish(t, "-m", plainNative)
				c.want(t, map[string]string{"long": "", "": ""})
				wantTexts(t, lastRequest(t, w.local.Server), "A summary.")
			}, version, front(sockets))
		}
	}
}

func TestEnforcedEncryptedTaskRunsOnTheTeamsNativeModel(t *testing.T) {
	t.Parallel()
	w := newCrewWorld(t, rig.Current)
	w.Start()
	w.Ocx("agent", "injection", "set", "--model", w.local.Slug(), "--effort", "low")
	w.Ocx("agent", "roster", "set", "gpt-5.6-terra")
	w.Ocx("agent", "policy", "enforce")
	c := w.cast("v2", map[string][]errand{"lead": {{name: "inherited"}, {name: "forked", fork: true}}, "forked": {{name: "deep"}}})
	w.finish(t, "-m", liteNative)
	c.want(t, map[string]string{"inherited": "gpt-5.6-terra low", "forked": "gpt-5.6-terra low", "deep": "gpt-5.6-terra low"})
}

func TestPlainTasksReachARoutedChild(t *testing.T) {
	t.Parallel()
	for _, sockets := range []bool{true, false} {
		parallel(t, func(t *testing.T) {
			w := newCrewWorld(t, rig.Current)
			w.Set("websockets", sockets)
			w.Start()
			w.Ocx("agent", "role", "set", "reviewer", "--model", w.claude.Slug(), "--effort", "high")
			if said := w.Ocx("v2", "plain-tasks", "on"); !strings.Contains(said, "not been tried on OpenAI") {
				t.Errorf("the user was told: %s", said)
			}
			c := w.cast("v2", map[string][]errand{"lead": {{name: "review", args: `"agent_type":"reviewer"`}}})
			w.finish(t, "-m", plainModel)
			c.want(t, map[string]string{"review": w.claude.Slug() + " high"})
			wantTexts(t, lastRequest(t, w.Native), "Call them there")

			before := len(w.Native.Requests())
			w.Native.SetScript(fake.Sequence(fake.Reply{Status: http.StatusBadRequest, Message: "Not for this model"}))
			turn := w.TryExec("-m", plainModel, "TASK-lead")
			if !strings.Contains(turn.Error, "Not for this model") || !strings.Contains(turn.Error, "ocx v2 mode v1") {
				t.Errorf("Codex showed: %s", turn.Error)
			}
			if asked := len(w.Native.Requests()) - before; asked != 1 {
				t.Errorf("OpenAI was asked %d times", asked)
			}
			var status api.Status
			w.API(http.MethodGet, "/api/status", "", &status)
			if !slices.ContainsFunc(status.Problems, func(p api.Problem) bool { return p.Code == "plain_tasks_refused" && p.Fix != nil }) {
				t.Errorf("status has %+v", status.Problems)
			}
		}, front(sockets))
	}
}

func TestStoppingOneAgentLetsItsSiblingFinish(t *testing.T) {
	t.Parallel()
	for _, surface := range []string{"v1", "v2"} {
		parallel(t, func(t *testing.T) {
			w := newCrewWorld(t, rig.Current)
			tm := &team{surface: surface, lead: member{name: "lead", reports: []member{
				{name: "sibling", model: w.claude.Slug()}, {name: "runaway", model: w.local.Slug()},
			}}}
			stopped := make(chan struct{})
			w.lead.SetScript(func(r *fake.Request) fake.Reply {
				if !r.Has("DONE-sibling.") && childFailure(r) != "" {
					return calls(fake.Call{Tool: "wait_agent", Args: `{"timeout_ms":30000}`}) // v2 reports whichever ends first
				}
				return tm.script(r)
			})
			w.local.SetScript(func(r *fake.Request) fake.Reply {
				<-r.Done
				close(stopped)
				return fake.Reply{}
			})
			w.claude.SetScript(func(r *fake.Request) fake.Reply {
				<-stopped
				return tm.script(r)
			})
			w.Set("multiAgentMode", surface)
			w.Start()
			ended := make(chan rig.Turn, 1)
			go func() { ended <- w.TryExec("-m", w.lead.Slug(), "ROLE-lead") }()
			rig.Eventually(t, "both children run", func() bool { return len(w.local.Requests()) == 1 && len(w.claude.Requests()) == 1 })
			for _, agent := range everyAgent(agentTrees(w.World)) {
				if agent.Model == w.local.Slug() {
					w.Ocx("agent", "stop", api.ShortID(agent.ThreadID))
				}
			}
			if turn := <-ended; !strings.Contains(turn.Answer, "The user stopped this sub-agent") {
				t.Fatalf("the parent answered: %s", turn)
			}
			wantTexts(t, lastRequest(t, w.lead.Server), "DONE-sibling.")
			for _, child := range settledTree(t, w.World).Children {
				if (child.State == api.AgentStopped) == (child.Model == w.claude.Slug()) {
					t.Errorf("%s is %s", child.Model, child.State)
				}
			}
		}, surface)
	}
}

func ownRole(name, model, effort string) string {
	return fmt.Sprintf("name = %q\ndescription = 'Mine.'\ndeveloper_instructions = 'Work.'\nmodel = %q\nmodel_reasoning_effort = %q\n",
		name, model, effort)
}

func (w crewWorld) trust() string {
	return fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n", w.Project)
}

// writeAll is Write that makes the directories. A path that begins with ~ is in Codex's home.
func (w crewWorld) writeAll(t *testing.T, path, content string) {
	t.Helper()
	if inHome, found := strings.CutPrefix(path, "~/"); found {
		path = filepath.Join(w.CodexHome, inHome)
	} else {
		path = filepath.Join(w.Project, path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	w.Write(path, content)
}
