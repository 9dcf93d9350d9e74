package e2e_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/app/messages"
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
	if stopped := w.Ocx("agent", "tree"); stopped != shown || !strings.Contains(shown, root.ThreadID) {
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

// checkCase is a setup, and what the delegation check should find in it.
type checkCase struct {
	name, parent, child string
	// settings are keys of config.json with their JSON, and toml is Codex's config.
	settings map[string]string
	toml     string
	login    rig.Login
	code     api.Code
	// unnamed means that the parent's spawn names no model.
	unnamed bool
	// older is set where Codex 0.146 gives another code.
	older api.Code
}

func checkCases() []checkCase {
	const (
		routed, worker = "chat/coder", "anthropic/claude-sonnet-5"
		pinnedV1       = "gpt-5.6-luna"
		v2, mode       = `"v2"`, "multiAgentMode"
		flag           = "[features]\nmulti_agent_v2 = true\n"
	)
	type settings = map[string]string
	prefer := func(more settings) settings {
		more["injectionModel"] = quoted(worker)
		return more
	}
	return []checkCase{
		{name: "routed v1", parent: routed, child: worker},
		{name: "routed v2 with guidance", parent: routed, child: worker, settings: prefer(settings{mode: v2})},
		{name: "native v1", parent: plainNative, child: worker},
		{name: "native v2 to native", parent: liteNative, child: plainNative, older: messages.CannotBeSpawned.Code()},
		{name: "native v2 to one pinned to v2", parent: liteNative, child: "gpt-5.6-terra"},
		{name: "native v2 to routed", parent: liteNative, child: worker, code: messages.UnreadableTask.Code()},
		{name: "native v2 to routed with a native fallback", parent: liteNative, child: worker, code: messages.UnreadableTask.Code(),
			settings: settings{mode: v2, "subagentModelFallback": `["gpt-5.5"]`}},
		{name: "native v2 to a combo with a native target", parent: liteNative, child: "combo/mixed", older: messages.CannotBeSpawned.Code(),
			settings: settings{
				mode:           v2,
				"combos/mixed": `{"targets":[{"provider":"chat","model":"coder"},{"provider":"openai","model":"gpt-5.5"}]}`,
			}},
		{name: "v2 to a child pinned to v1", parent: liteNative, child: pinnedV1, older: messages.CannotBeSpawned.Code()},
		{name: "flag over a pin", parent: pinnedV1, child: liteNative, toml: flag, code: messages.FlagOverridesPin.Code()},
		{name: "flag makes a native parent encrypt", parent: plainNative, child: worker, toml: flag, code: messages.UnreadableTask.Code()},
		{name: "flag with unpinned models", parent: routed, child: worker, toml: flag, older: messages.CannotBeSpawned.Code()},
		{name: "flag with a child that inherits", parent: plainNative, child: plainNative, toml: flag, unnamed: true},
		{name: "native child with no login", parent: routed, child: plainNative, login: rig.NoAccount, code: messages.MissingKey.Code()},
		{name: "native route off", parent: routed, child: plainNative, code: messages.UnknownModel.Code(),
			settings: settings{
				"defaultProvider":  `"chat"`,
				"providers/openai": `{"adapter":"openai-responses","authMode":"forward","disabled":true}`,
			}},
		{name: "unknown child", parent: routed, child: "nobody/nothing", code: messages.UnknownModel.Code()},
		{
			name:     "disabled routed child",
			parent:   routed,
			child:    worker,
			code:     messages.CannotBeSpawned.Code(),
			settings: settings{"disabledModels": "[" + quoted(worker) + "]"},
		},
		{
			name:     "hidden native child",
			parent:   routed,
			child:    plainNative,
			code:     messages.CannotBeSpawned.Code(),
			settings: settings{mode: v2, "disabledModels": `["gpt-5.5"]`},
		},
		{name: "agents off", parent: routed, child: worker, toml: "[agents]\nenabled = false\n", code: messages.NoAgentTools.Code()},
		{
			name:     "missing key",
			parent:   routed,
			child:    worker,
			code:     messages.MissingKey.Code(),
			settings: settings{"providers/anthropic/apiKey": `"$UNSET_KEY"`},
		},
		{
			name:   "own effort off the ladder",
			parent: routed,
			child:  pinnedV1,
			code:   messages.EffortLowered.Code(),
			toml:   "[agents]\ndefault_subagent_reasoning_effort = \"ultra\"\n",
		},
		{name: "our effort off the ladder", parent: routed, child: pinnedV1, code: messages.EffortLowered.Code(), unnamed: true,
			settings: settings{"injectionModel": quoted(pinnedV1), "injectionEffort": `"ultra"`, "syncCodexSubagentDefaults": "true"}},
		{name: "our effort off another child's ladder", parent: routed, child: pinnedV1, code: messages.EffortLowered.Code(),
			settings: prefer(settings{"injectionEffort": `"ultra"`, "syncCodexSubagentDefaults": "true"})},
		{name: "own default model", parent: routed, child: worker, code: messages.UserDefaultsWin.Code(), unnamed: true,
			toml: "[agents]\ndefault_subagent_model = \"gpt-5.5\"\n", settings: prefer(settings{"syncCodexSubagentDefaults": "true"})},
		{
			name:     "nothing steers on v1",
			parent:   routed,
			child:    worker,
			code:     messages.NotSteered.Code(),
			unnamed:  true,
			settings: prefer(settings{}),
		},
	}
}

func TestDelegationCheckAgreesWithCodex(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, c := range checkCases() {
			parallel(t, func(t *testing.T) {
				native := fake.Config{EncryptTasks: true, AllowRejections: c.login == rig.NoAccount}
				w := rig.New(t, rig.Options{Codex: version, Login: c.login, Native: native})
				servers := []*fake.Server{w.Native}
				for _, p := range addProviders(w, adapters()[:2]) {
					servers = append(servers, p.Server)
				}
				for key, value := range c.settings {
					w.Set(key, jsontext.Value(value))
				}
				w.Write(w.ConfigTOML(), c.toml)
				w.Start()
				if version == rig.Older {
					c.code = cmp.Or(c.older, c.code)
				}
				problem := c.compare(t, w, servers)
				if problem.Code != c.code {
					t.Fatalf("the worst problem is %+v, want %q", problem, c.code)
				}
				if fix := problem.Fix; fix != nil && fix.Path != "" {
					w.API(fix.Method, fix.Path, string(fix.Body), nil)
					if problem := c.compare(t, w, servers); problem.Code != "" {
						t.Errorf("after %q: %+v", fix.Label, problem)
					}
				}
			}, version, c.name)
		}
	}
}

// worstObstacle passes over what a worker could borrow, which does not bear on whether it is spawned.
func worstObstacle(verdict api.Verdict) api.Problem {
	for _, problem := range verdict.Problems {
		if problem.Code != messages.LacksSearch.Code() && problem.Code != messages.LacksSight.Code() {
			return problem
		}
	}
	return api.Problem{}
}

// compare asks for a verdict, has Codex try, and returns the verdict's worst problem.
func (c checkCase) compare(t *testing.T, w *rig.World, servers []*fake.Server) (worst api.Problem) {
	t.Helper()
	var verdict api.Verdict
	w.API(http.MethodGet, "/api/delegation-check?"+url.Values{"parent": {c.parent}, "child": {c.child}}.Encode(), "", &verdict)
	worst = worstObstacle(verdict)
	child := member{name: "child", model: c.child}
	if c.unnamed {
		child.model = ""
	}
	tm := &team{surface: verdict.Surface, lead: member{name: "lead", reports: []member{child}}}
	var guided atomic.Bool
	for _, server := range servers {
		server.SetScript(func(r *fake.Request) fake.Reply {
			guided.CompareAndSwap(false, r.Has(cmp.Or(verdict.Guidance, "<opencodex_delegation>")))
			return tm.script(r)
		})
	}
	turn := w.Exec("-m", c.parent, "ROLE-lead")
	trees := agentTrees(w)
	root := trees[slices.IndexFunc(trees, func(a api.Agent) bool { return a.ThreadID == turn.Thread })]
	if worked := turn.Answer == "DONE-lead."; worked != verdict.OK || cmp.Or(root.Surface, "none") != verdict.Surface ||
		guided.Load() != (verdict.Guidance != "") {
		t.Fatalf("the verdict is %+v\nCodex, on %q, guided: %v, answered: %.600s", verdict, root.Surface, guided.Load(), turn.Answer)
	}
	if elsewhere := worst.Code == messages.UserDefaultsWin.Code() || worst.Code == messages.NotSteered.Code(); verdict.OK &&
		(root.Children[0].Model != c.child) != elsewhere {
		t.Errorf("the verdict is %+v, and the child ran on %s", verdict, root.Children[0].Model)
	}
	return worst
}
