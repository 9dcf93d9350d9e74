package rules

import (
	"strings"
	"testing"

	"opencodex/internal/fake"
)

const (
	injection = "/api/injection-model"
	tag       = "<opencodex_delegation>"
)

func TestDelegationSettingsArePartial(t *testing.T) {
	w := started(t)
	has(t, w.get(injection),
		`"model":null`,
		`"multiAgentGuidanceEnabled":true`,
		`"syncCodexSubagentDefaults":false`,
		`"efforts":["low","medium","high","xhigh","max","ultra"]`,
		`{"provider":"a","model":"org/small","namespaced":"a/org-small"`, `"namespaced":"gpt-5.5"`)
	w.refused(400, "PUT", injection, `{"syncCodexSubagentDefaults":true}`, "model")
	w.refused(400, "PUT", injection, `{"model":"a/big","effort":"huge"}`, "effort", "xhigh")
	w.refused(400, "PUT", injection, `{"model":"  "}`, "model")
	has(t, w.put(injection, `{"model":"a/bigg","effort":"high","prompt":"P","syncCodexSubagentDefaults":true}`), `Did you mean "a/big"?`)
	equal(t, "the default for a model that is not in the catalog", w.codexConfig().Agents.Model, "")
	w.put(injection, `{"model":"a/big"}`)
	has(t, w.get(injection), `"model":"a/big","effort":"high","prompt":"P"`, `"syncCodexSubagentDefaults":true`)
	seen := w.seenBy(w.b.Server, request{model: "b/other", effort: "low", tools: v2Tools})
	equal(t, "the parent's own effort", seen.Effort, "low")
	w.Ocx("agent", "injection", "set", "--model", "-")
	has(t, w.get(injection), `"model":null,"effort":null,"prompt":"P"`, `"syncCodexSubagentDefaults":false`)
}

func TestDefaultsSyncWritesOnlyWhatCodexCanUse(t *testing.T) {
	w := newWorld(t)
	w.Write(w.ConfigTOML(), "[agents]\nmax_depth = 2\n")
	w.start()
	w.Ocx("agent", "injection", "set", "--model", "gpt-5.6-luna", "--effort", "ultra", "--sync-defaults", "on", "--guidance", "off")
	equal(t, "the clamped default", w.codexConfig().Agents.Effort, "max")
	w.put(injection, `{"model":"a/org/small"}`)
	w.Stop()
	w.Start()
	equal(t, "the default after a start", w.codexConfig().Agents.Model, "a/org-small")
	w.Ocx("models", "disable", "a/org-small")
	equal(t, "the default once it is hidden", w.codexConfig().Agents.Model, "a/org-small")
	w.Ocx("models", "enable", "a/org-small")
	w.Ocx("agent", "injection", "set", "--sync-defaults", "off")
	lacks(t, w.Read(w.ConfigTOML()), "default_subagent")
	has(t, w.Read(w.ConfigTOML()), "max_depth = 2")
}

func TestUsersOwnDefaultsAndRoutingWin(t *testing.T) {
	w := newWorld(t)
	w.Write(w.ConfigTOML(), "[agents]\ndefault_subagent_reasoning_effort = \"low\"\n")
	w.start()
	has(t, w.put(injection, `{"model":"a/big","effort":"high","syncCodexSubagentDefaults":true}`), "Your own Codex defaults win")
	equal(t, "the model", w.codexConfig().Agents.Model, "")
	has(t, w.Ocx("agent", "status"), "effort: high", "effort low (set by user)")

	const foreign = "openai_base_url = \"http://127.0.0.1:1/mine\"\n"
	w.Write(w.ConfigTOML(), foreign)
	equal(t, "the exit code of sync", w.TryOcx("sync").Code, 1)
	has(t, w.put(injection, `{"effort":"low"}`), "openai_base_url")
	equal(t, "config.toml", w.Read(w.ConfigTOML()), foreign)
}

func TestGuidanceFollowsTheRequestAndNotTheMode(t *testing.T) {
	w := started(t)
	w.Ocx("v2", "mode", "v1")
	equal(t, "copies with nothing chosen", w.seenBy(w.a.Server, request{model: "a/big", tools: v2Tools}).Count(tag), 0)
	w.put(injection, `{"model":"a/org/small","effort":"high"}`)
	lite := func(tools string) string {
		return `{"type":"additional_tools","role":"developer","tools":[` + tools + `]},` + message("user", "go")
	}
	deferred := message("developer", "<tools>\n- multi_agent_v1\n</tools>") + "," + message("user", "go")
	const v2, v1 = `prefer model "a/org-small" with reasoning_effort "high"`, "without being asked"
	for name, c := range map[string]struct {
		request
		want string
	}{
		"v2":                  {request{tools: v2Tools}, v2},
		"v2 at max":           {request{tools: v2Tools, effort: "max"}, v2},
		"lite":                {request{input: lite(v2Tools)}, v2},
		"stale lite tools":    {request{input: lite(v2Tools), tools: v1Tools}, ""},
		"v1":                  {request{tools: v1Tools, effort: "xhigh"}, ""},
		"v1 at max":           {request{tools: v1Tools, effort: "max"}, v1},
		"v1 chosen as ultra":  {request{tools: v1Tools, effort: "xhigh", metadata: `"reasoning_effort":"ultra"`}, v1},
		"v1 deferred":         {request{tools: function("exec"), input: deferred, effort: "max"}, v1},
		"v1 behind a search":  {request{tools: `{"type":"tool_search","description":"Sources:\n- Multi-agent tools: x"}`, effort: "max"}, v1},
		"v3":                  {request{tools: namespace("agents", "spawn_agent", "send_message", "stop_agent"), effort: "max"}, ""},
		"no agent tools":      {request{tools: function("shell"), effort: "max"}, ""},
		"title":               {request{tools: v2Tools, metadata: `"thread_source":"thread_title"`}, ""},
		"compaction":          {request{tools: v2Tools, metadata: `"request_kind":"compaction"`}, ""},
		"a model not offered": {request{tools: olderV2Tools}, ""},
	} {
		c.model = "a/big"
		seen := w.seenBy(w.a.Server, c.request)
		if copies := seen.Count(tag); copies != min(1, len(c.want)) || !seen.Has(c.want) || c.want == v1 && seen.Has("a/org-small") {
			t.Errorf("%s: %d copies, want %q in:\n%s", name, copies, c.want, seen.System)
		}
	}
	w.put(injection, `{"multiAgentGuidanceEnabled":false}`)
	for _, tools := range []string{v1Tools, v2Tools} {
		equal(t, "copies with guidance off", w.seenBy(w.a.Server, request{model: "a/big", tools: tools, effort: "max"}).Count(tag), 0)
	}
}

func TestGuidanceFollowsEachOfCodexsModeMessages(t *testing.T) {
	w := started(t)
	w.put(injection, `{"model":"a/big"}`)
	mode := message("developer", "<multi_agent_mode>x</multi_agent_mode>")
	items := []string{message("developer", "rules"), message("user", "one"), mode, message("user", "two"), mode, message("user", "three")}
	input := strings.Join(items, ",")
	seen := w.seenBy(w.Native, request{model: "gpt-5.5", tools: v2Tools, input: input})
	var order string
	for _, item := range seen.Of(fake.Text) {
		order += item.Text[:3] + " "
	}
	has(t, order, "one <mu <op two <mu <op thr")
	equal(t, "copies", seen.Count(tag), 2)
}

func TestCustomPromptIsFilledInOnePass(t *testing.T) {
	w := started(t)
	long := strings.Repeat("x", 900)
	w.Ocx("agent", "injection", "set", "--prompt", "To {{model}} at {{effort}}.{{roster}} {{{{model}}}} "+long)
	equal(t, "copies with a prompt alone", w.seenBy(w.a.Server, request{model: "a/big", tools: v2Tools}).Count(tag), 0)
	w.put(injection, `{"model":"b/other","effort":"low"}`)
	w.Ocx("agent", "roster", "set", "gpt-5.6-luna")
	seen := w.seenBy(w.a.Server, request{model: "a/big", tools: v2Tools})
	has(t, seen.System, `To b/other at low. Models and their efforts: "gpt-5.6-luna" (low/medium/high/xhigh/max). {{b/other}} `+long)
	lacks(t, seen.System, "fork_turns")
}

func TestRosterIsFeaturedWithoutChangingTheDefault(t *testing.T) {
	w := started(t)
	first := w.rows()[0].Slug
	has(t, w.get("/api/subagent-models"), `"chosen":[]`)
	w.refused(400, "PUT", "/api/subagent-models", `{"models":["1","2","3","4","5","6"]}`, "at most 5")
	w.refused(400, "PUT", "/api/subagent-models", `{"models":["a/big",7]}`, "list of model names")
	equal(t, "the exit code for six", w.TryOcx("agent", "subagents", "set", "1,2,3,4,5,6").Code, 2)
	w.put(injection, `{"model":"b/other"}`)
	w.Ocx("agent", "subagents", "set", "a/big,gpt-5.6-luna,gpt-5.5,a/org-small,codex-auto-review")
	order := func() (slugs string) {
		for _, r := range w.rows()[:4] {
			slugs += r.Slug + " "
		}
		return slugs
	}
	equal(t, "the ranking", order(), first+" b/other a/big gpt-5.6-luna ")
	has(t, w.get("/api/subagent-models"), `"model":"codex-auto-review","reason":"picker_hidden"`)
	has(t, w.seenBy(w.a.Server, request{model: "a/big", tools: v2Tools}).System, `"gpt-5.6-luna" (`, `"a/org-small" (`, `fork_turns: "none"`)
	w.Ocx("models", "default", "gpt-5.5")
	equal(t, "the ranking with a model of the user's", order(), "b/other a/big gpt-5.6-luna gpt-5.5 ")
	lacks(t, w.seenBy(w.a.Server, request{model: "a/big", tools: olderV2Tools}).System, "gpt-5.6-luna", "codex-auto-review")
}

func TestEffortIsClampedLast(t *testing.T) {
	w := newWorld(t)
	w.Set("providers/a/modelReasoningEfforts", map[string][]string{"big": {"low", "high"}, "org/small": {}})
	w.start()
	for model, want := range map[string]string{
		"gpt-5.5": "xhigh", "gpt-5.4": "xhigh", "gpt-5.4-mini": "xhigh", "gpt-5.6-sol": "max", "gpt-5.6-luna": "max",
	} {
		equal(t, "ultra on "+model, w.seenBy(w.Native, request{model: model, effort: "ultra"}).Effort, want)
	}
	equal(t, "ultra on a short ladder", w.seenBy(w.a.Server, request{model: "a/big", effort: "ultra"}).Effort, "high")
	equal(t, "ultra on no ladder", w.seenBy(w.a.Server, request{model: "a/org-small", effort: "ultra"}).Effort, "")
	update := message("user", "go") + `,{"type":"configuration_update","reasoning":{"effort":"ultra"}}`
	equal(t, "an update", w.seenBy(w.b.Server, request{model: "b/other", effort: "low", input: update}).Effort, "max")
	has(t, string(w.seenBy(w.Native, request{model: "gpt-5.5", effort: "low", input: update}).Body),
		`"configuration_update","reasoning":{"effort":"xhigh"}`)

	w.Ocx("combo", "set", "c", "--targets", "b/other,openai/gpt-5.5")
	w.b.SetScript(fake.Sequence(fake.Reply{Status: 503}))
	equal(t, "after a failover", w.seenBy(w.Native, request{model: "combo/c", effort: "max"}).Effort, "xhigh")
}

func TestEffortCaps(t *testing.T) {
	w := started(t)
	w.refused(400, "PUT", "/api/effort-caps", `{"effortCap":"high","subagentEffortCap":"tiny"}`, "subagentEffortCap", "medium")
	w.Ocx("agent", "effort", "set", "--main", "high", "--subagent", "medium")
	for name, c := range map[string]struct {
		request
		want string
	}{
		"a v2 parent":    {request{effort: "max", tools: v2Tools}, "high"},
		"a lower effort": {request{effort: "low", tools: v2Tools}, "low"},
		"no effort":      {request{tools: v2Tools}, ""},
		"a v1 parent":    {request{effort: "max", tools: v1Tools}, "high"},
		"no agent tools": {request{effort: "max"}, "max"},
		"a child":        {request{effort: "max", child: true}, "medium"},
		"a compaction":   {request{effort: "max", child: true, metadata: `"request_kind":"compaction"`}, "max"},
	} {
		c.model = "b/other"
		equal(t, name, w.seenBy(w.b.Server, c.request).Effort, c.want)
		c.model = "gpt-5.6-sol"
		equal(t, name+", native", w.seenBy(w.Native, c.request).Effort, c.want)
	}
	has(t, w.get("/api/logs"), `"requestedEffort":"max->high","effectiveEffort":"high"`)
	w.Ocx("v2", "mode", "v1")
	equal(t, "a child in mode v1", w.seenBy(w.b.Server, request{model: "b/other", effort: "max", child: true}).Effort, "medium")
}

func TestEncryptedTasksReachOnlyOpenAI(t *testing.T) {
	w := newWorldWith(t, true) // the native fake did not issue this ciphertext
	w.start()
	w.Ocx("combo", "set", "routed", "--targets", "a/big,b/other")
	w.Ocx("combo", "set", "mixed", "--targets", "a/big,openai/gpt-5.5")
	for _, model := range []string{"a/big", "combo/routed"} {
		answer := w.send(request{model: model, input: task(ciphertext), child: true})
		equal(t, "the status", answer.Status, 400)
		has(t, answer.Body, `"code":"unreadable_encrypted_agent_task"`, "native child", "combo", "v1", "agent_message")
		lacks(t, answer.Body+w.Log()+w.get("/api/logs"), ciphertext[:40])
	}
	equal(t, "requests to the routed targets", len(w.a.Requests())+len(w.b.Requests()), 0)
	w.send(request{model: "combo/mixed", input: task(ciphertext), child: true})
	has(t, string(w.Native.Requests()[0].Body), ciphertext)

	earlier := w.seenBy(w.a.Server, request{model: "combo/mixed", input: task(ciphertext) + "," + task("now the plain task")})
	has(t, string(earlier.Body), "not readable here", "now the plain task")
	lacks(t, string(earlier.Body), ciphertext[:40])
}

func TestRoutedParentsTasksAreMarkedPlain(t *testing.T) {
	w := started(t)
	for _, tool := range []string{"spawn_agent", "send_message", "followup_task"} {
		w.a.SetScript(fake.Sequence(fake.Reply{Calls: []fake.Call{{Tool: tool, Args: `{"message":"work"}`}}}))
		has(t, string(w.send(request{model: "a/big", tools: v2Tools}).Items()[0]), `"encrypted_function_args":[]`, `"namespace":"agents"`)
	}
}

func TestRoutedWorkerOfANativeV2ParentIsWarnedOfAtOnce(t *testing.T) {
	w := started(t)
	const remedy = "ocx v2 mode v1"
	has(t, w.put(injection, `{"model":"a/big"}`), remedy)
	has(t, w.Ocx("agent", "injection", "set", "--model", "b/other"), remedy)
	lacks(t, w.Ocx("v2", "mode", "v1"), remedy)
	has(t, w.Ocx("v2", "mode", "v2"), remedy)
	lacks(t, w.put("/api/v2", `{"keepNativeChatGptOnV1":true}`), remedy)
}
