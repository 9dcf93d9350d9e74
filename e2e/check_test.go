package e2e_test

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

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
