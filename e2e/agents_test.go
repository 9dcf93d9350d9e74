package e2e_test

import (
	"fmt"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/llm"
)

// member is an agent of a team, and what it spawns.
type member struct {
	name, model, effort string
	reports             []member
}

// team plays every agent of a tree. Each spawns its reports, and waits until all
// have answered or been refused. It keeps its own account of the tokens.
type team struct {
	surface string
	lead    member

	mu    sync.Mutex
	spent map[string]api.Agent
}

var (
	roleMarker    = regexp.MustCompile(`ROLE-(\w+)`)
	failureMarker = regexp.MustCompile(`"errored"|Agent errored|the child failed`)
)

func (m member) find(name string) (member, bool) {
	for _, report := range m.reports {
		if found, ok := report.find(name); ok {
			return found, true
		}
	}
	return m, m.name == name
}

func (tm *team) script(r *fake.Request) fake.Reply {
	var me member
	sinceTask := *r
	for i, item := range r.Items {
		if role := roleMarker.FindStringSubmatch(item.Text); role != nil && item.Kind == fake.Text {
			me, _ = tm.lead.find(role[1])
			sinceTask.Items = r.Items[i:]
		}
	}
	reply := tm.act(me, &sinceTask)
	reply.Usage = fake.Usage{Input: 1000 * len(me.name), Cached: 100 * len(me.name), Output: 10 + len(r.Items)}
	tm.mu.Lock()
	defer tm.mu.Unlock()
	if tm.spent == nil {
		tm.spent = map[string]api.Agent{}
	}
	own := tm.spent[me.name]
	used := llm.Usage{Input: reply.Usage.Input, CachedInput: reply.Usage.Cached, Output: reply.Usage.Output}
	tm.spent[me.name] = api.Agent{Requests: own.Requests + 1, Usage: own.Plus(used)}
	return reply
}

func (tm *team) act(me member, r *fake.Request) fake.Reply {
	d := delegation{surface: tm.surface}
	results := r.Of(fake.ToolResult)
	if len(results) < len(me.reports) {
		report := me.reports[len(results)]
		args := `"message":"ROLE-` + report.name + `"`
		if report.model != "" {
			args += `,"model":` + quoted(report.model)
		}
		if report.effort != "" {
			args += `,"reasoning_effort":` + quoted(report.effort)
		}
		if tm.surface == "v2" {
			args += `,"fork_turns":"none","task_name":` + quoted(report.name)
		}
		return calls(d.call(r, "spawn_agent", "{"+args+"}"))
	}
	for i, report := range me.reports {
		id := agentID.FindStringSubmatch(results[i].Text)
		switch {
		case id == nil && !strings.Contains(results[i].Text, `"task_name"`):
			return fake.Reply{Text: "the spawn failed: " + results[i].Text}
		case r.Has("DONE-" + report.name + "."):
		case childFailure(r) != "":
			return fake.Reply{Text: "the child failed: " + childFailure(r)}
		case len(results) > 3*len(me.reports)+1:
			return fake.Reply{Text: "no answer came:\n" + r.Outline()}
		case id != nil:
			return calls(d.call(r, "wait_agent", `{"timeout_ms":30000,"targets":[`+quoted(id[1])+`]}`))
		default:
			return calls(d.call(r, "wait_agent", `{"timeout_ms":30000}`))
		}
	}
	return fake.Reply{Text: "DONE-" + me.name + "."}
}

// childFailure is the report that a descendant ended in an error.
func childFailure(r *fake.Request) string {
	for _, item := range r.Items {
		if failureMarker.MatchString(item.Text) {
			return item.Text
		}
	}
	return ""
}

// wantAccount compares a subtree's counts with the team's own, and returns its total.
func (tm *team) wantAccount(t *testing.T, m member, got api.Agent) int {
	t.Helper()
	if len(got.Children) != len(m.reports) {
		t.Fatalf("%s has %d children, want %d: %+v", m.name, len(got.Children), len(m.reports), got)
	}
	tm.mu.Lock()
	want := tm.spent[m.name]
	tm.mu.Unlock()
	want.TotalTokens = want.Input + want.Output
	for _, report := range m.reports {
		// Siblings start together, so the order of their first requests is not known.
		i := slices.IndexFunc(got.Children, func(a api.Agent) bool {
			return a.Model == report.model || report.model == "" && a.Model == got.Model
		})
		if i < 0 {
			t.Fatalf("no child of %s is on %q: %+v", m.name, report.model, got)
		}
		want.TotalTokens += tm.wantAccount(t, report, got.Children[i])
	}
	counts := api.Agent{Requests: got.Requests, Usage: got.Usage, TotalTokens: got.TotalTokens}
	counts.CacheWrite = 0 // the script does not choose it
	if !reflect.DeepEqual(counts, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", m.name, counts, want)
	}
	return want.TotalTokens
}

func agentTrees(w *rig.World) []api.Agent {
	var agents api.Agents
	w.API(http.MethodGet, "/api/agents", "", &agents)
	return agents.Trees
}

func everyAgent(agents []api.Agent) (all []api.Agent) {
	for _, a := range agents {
		all = append(append(all, a), everyAgent(a.Children)...)
	}
	return all
}

// settledTree waits for the only tree to stop running.
func settledTree(t *testing.T, w *rig.World) api.Agent {
	t.Helper()
	var trees []api.Agent
	rig.Eventually(t, "no agent runs", func() bool {
		trees = agentTrees(w)
		return !slices.ContainsFunc(everyAgent(trees), func(a api.Agent) bool { return a.State == api.Running })
	})
	if len(trees) != 1 {
		t.Fatalf("want one tree: %+v", trees)
	}
	return trees[0]
}

func TestTreeShowsWhatEveryAgentRanOn(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, surface := range []string{"v1", "v2"} {
			for _, sockets := range []bool{true, false} {
				parallel(t, func(t *testing.T) { wholeTree(t, version, surface, sockets) }, version, surface, front(sockets))
			}
		}
	}
}

func wholeTree(t *testing.T, version rig.Version, surface string, sockets bool) {
	w := rig.New(t, rig.Options{Codex: version})
	tm := &team{surface: surface}
	w.Native.SetScript(tm.script)
	lead := w.AddProvider("responses", fake.Config{Protocol: fake.Responses, Script: tm.script})
	claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: tm.script})
	gemini := w.AddProvider("google", fake.Config{Protocol: fake.Gemini, Script: tm.script})
	down := w.AddProvider("down", fake.Config{Protocol: fake.Chat, Script: fake.Sequence(fake.Reply{Status: http.StatusServiceUnavailable})})
	tm.lead = member{"lead", lead.Slug(), "high", []member{
		{"manager", claude.Slug(), "medium", []member{{"grandchild", plainNative, "max", nil}}},
		{"spare", "combo/worker", "low", nil},
		{name: "inheritor"},
	}}
	w.Set("multiAgentMode", surface)
	w.Set("websockets", sockets)
	w.Set("injectionModel", claude.Slug())
	w.Write(w.ConfigTOML(), "[agents]\nmax_depth = 2\n")
	w.Start()
	w.Ocx("combo", "set", "worker", "--targets", down.Slug()+","+gemini.Slug())
	w.Ocx("v2", "threads", "8")

	turn := w.Exec("-m", lead.Slug(), "-c", `model_reasoning_effort="high"`, "ROLE-lead")
	root := settledTree(t, w)
	if turn.Answer != "DONE-lead." || root.ThreadID != turn.Thread || root.Surface != surface {
		t.Fatalf("%s\n%+v", turn, root)
	}
	tm.wantAccount(t, tm.lead, root)
	var got []string
	for _, a := range everyAgent([]api.Agent{root}) {
		line := fmt.Sprintf("%s %s>%s@%s %s>%s %q",
			a.State, a.Model, a.ServedModel, a.Provider, a.RequestedEffort, a.SentEffort, a.PreferredModel)
		got = append(got, line)
	}
	want := []string{
		fmt.Sprintf(`done %[1]s>%[1]s@responses high>high ""`, lead.Slug()),
		fmt.Sprintf(`done %[1]s>%[1]s@responses high>high %q`, lead.Slug(), claude.Slug()),
		fmt.Sprintf(`done %[1]s>%[1]s@anthropic medium>medium ""`, claude.Slug()),
		fmt.Sprintf(`done %[1]s>%[1]s@openai max>xhigh ""`, plainNative),
		fmt.Sprintf(`done combo/worker>%s@google low>low ""`, gemini.Slug()),
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("agents:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	wantLogAndUsage(t, w, root)
	wantTreeOutlivesTheService(t, w, tm, root)
}

func wantLogAndUsage(t *testing.T, w *rig.World, root api.Agent) {
	t.Helper()
	var logs api.Logs
	var usage api.Usage
	w.API(http.MethodGet, "/api/logs?provider=google&conversationId="+root.ThreadID, "", &logs)
	if logs.Total != 1 || len(logs.Logs[0].Attempts) != 1 || logs.Logs[0].Attempts[0].Provider != "down" {
		t.Errorf("the log does not show the failover: %+v", logs)
	}
	w.API(http.MethodGet, "/api/usage?range=7d", "", &usage)
	if usage.Summary.TotalTokens != root.TotalTokens || usage.Summary.ParentTokens != root.Input+root.Output || len(usage.Providers) != 4 {
		t.Errorf("usage is %+v, and the tree has %d tokens", usage.Summary, root.TotalTokens)
	}
}

func wantTreeOutlivesTheService(t *testing.T, w *rig.World, tm *team, root api.Agent) {
	t.Helper()
	shown := w.Ocx("agent", "tree")
	w.Stop()
	if stopped := w.Ocx("agent", "tree"); stopped != shown || !strings.Contains(shown, api.ShortID(root.ThreadID)) {
		t.Errorf("ocx agent tree showed\n%s\nand with the service stopped\n%s", shown, stopped)
	}
	if stored := w.Read(w.State + "/activity/activity.db"); strings.Contains(stored, "ROLE-") || strings.Contains(stored, "DONE-") {
		t.Error("the database holds a prompt or an answer")
	}
	w.Start()
	if after := settledTree(t, w); !reflect.DeepEqual(after, root) {
		t.Errorf("after a restart:\n got %+v\nwant %+v", after, root)
	}
	w.Resume(root.ThreadID, "-m", tm.lead.model, "go on")
	tm.wantAccount(t, tm.lead, settledTree(t, w))
}

func TestTreeLimitsRefuseChildrenUntilTheUserContinues(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, surface := range []string{"v1", "v2"} {
			for _, sockets := range []bool{true, false} {
				for _, limit := range []string{"maxAgents", "maxTokens"} {
					parallel(t, func(t *testing.T) { limitedTree(t, version, surface, sockets, limit) }, version, surface, front(sockets), limit)
				}
			}
		}
	}
}

// limitedTree stages one refusal: of a grandchild while its parent runs, or of a
// child once the root has spent the tokens.
func limitedTree(t *testing.T, version rig.Version, surface string, sockets bool, limit string) {
	w := rig.New(t, rig.Options{Codex: version})
	tm := &team{surface: surface}
	p := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: tm.script})
	last := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: tm.script})
	first := member{name: "refused", model: last.Slug()}
	setting := []string{"--max-tokens", "1000"}
	if limit == "maxAgents" {
		first = member{name: "manager", reports: []member{first}}
		setting = []string{"--max-agents", "1"}
	}
	second := member{name: "again", reports: []member{{name: "another", reports: []member{{name: "allowed", model: last.Slug()}}}}}
	tm.lead = member{reports: []member{{name: "lead", reports: []member{first}}, second}}
	w.Set("multiAgentMode", surface)
	w.Set("websockets", sockets)
	w.Write(w.ConfigTOML(), "[agents]\nmax_depth = 2\n")
	w.Start()
	w.Ocx("v2", "threads", "8")
	w.Ocx(append([]string{"agent", "limits", "set"}, setting...)...)

	thread := w.AppServer().Thread(p.Slug())
	answer := thread.Say("ROLE-lead")
	for _, words := range []string{"opencodex", limit, "ocx agent continue " + thread.ID} {
		if !strings.Contains(answer, words) {
			t.Fatalf("the root's answer lacks %q: %s", words, answer)
		}
	}
	root := settledTree(t, w)
	agents := everyAgent([]api.Agent{root})
	if refused := agents[len(agents)-1]; root.State != api.Done || root.LimitReached != limit ||
		refused.State != api.Limited || refused.Requests != 1 || len(last.Requests()) > 0 {
		t.Fatalf("want one refusal, with no retry and nothing sent: %+v", root)
	}

	w.Ocx("agent", "continue", thread.ID)
	if answer := thread.Say("ROLE-again"); answer != "DONE-again." || len(last.Requests()) != 1 {
		t.Errorf("after continuing, the root answered: %s", answer)
	}
	if root := settledTree(t, w); root.LimitReached != "" || !root.LimitsLifted {
		t.Errorf("after continuing: %+v", root)
	}
}
