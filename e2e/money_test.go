package e2e_test

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/cost"
)

// tariff is in dollars for a million tokens.
type tariff struct{ input, read, write, output float64 }

func (p tariff) setOn(w *rig.World, slug string) {
	w.Ocx("models", "price", slug, "--input", fmt.Sprint(p.input), "--cache-read", fmt.Sprint(p.read),
		"--cache-write", fmt.Sprint(p.write), "--output", fmt.Sprint(p.output))
}

// of prices what a fake reports. The Anthropic fake says that it wrote half of the uncached input to its cache.
func (p tariff) of(protocol fake.Protocol, used fake.Usage) float64 {
	fresh := float64(used.Input - used.Cached)
	written := 0.0
	if protocol == fake.Anthropic {
		written = math.Floor(fresh / 2)
	}
	return ((fresh-written)*p.input + written*p.write + float64(used.Cached)*p.read + float64(used.Output)*p.output) / 1e6
}

// till works out the bill from the fakes' side.
type till struct {
	root tariff

	mu sync.Mutex
	// byProtocol has each fake's takings. onRoot is what all but the native one's tokens come to at the root's tariff.
	byProtocol map[fake.Protocol]float64
	onRoot     float64
}

func (b *till) charging(price tariff, script fake.Script) fake.Script {
	return func(r *fake.Request) fake.Reply {
		reply := script(r)
		used := reply.Usage
		if reply.Fault != "" {
			used.Output = 1 // all that the stream had reported when it broke
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.byProtocol[r.Protocol] += price.of(r.Protocol, used)
		if r.Protocol != fake.Native {
			b.onRoot += b.root.of(r.Protocol, used)
		}
		return reply
	}
}

func wantDollars(t *testing.T, what string, got cost.USD, want float64) {
	t.Helper()
	if math.Abs(got.Float()-want) > 1e-8 {
		t.Errorf("%s is %q, want %.9f", what, got.Decimal(), want)
	}
}

// failingOnce breaks the first answer after its input has been billed.
func failingOnce(script fake.Script) fake.Script {
	var first sync.Once
	return func(r *fake.Request) fake.Reply {
		reply := script(r)
		first.Do(func() { reply.Fault = fake.Overloaded })
		return reply
	}
}

// spawningAs gives the member of that name a role.
func spawningAs(name, role string, script fake.Script) fake.Script {
	return func(r *fake.Request) fake.Reply {
		reply := script(r)
		for i, call := range reply.Calls {
			reply.Calls[i].Args = strings.Replace(call.Args, `"ROLE-`+name+`"`, `"ROLE-`+name+`","agent_type":`+quoted(role), 1)
		}
		return reply
	}
}

func TestCostOfARealRunIsWhatTheProvidersBilled(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{})
	tm := &team{surface: "v1"}
	bill := &till{root: tariff{5, 0.5, 5, 30}, byProtocol: map[fake.Protocol]float64{}}
	claudes, geminis, chats := tariff{3, 0.3, 3.75, 15}, tariff{1.25, 0.31, 1.25, 10}, tariff{0.28, 0.028, 0.28, 0.42}
	w.Native.SetScript(bill.charging(bill.root, spawningAs("third", "worker", tm.script)))
	claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: bill.charging(claudes, failingOnce(tm.script))})
	gemini := w.AddProvider("google", fake.Config{Protocol: fake.Gemini, Script: bill.charging(geminis, tm.script)})
	chat := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: bill.charging(chats, tm.script)})
	down := w.AddProvider("down", fake.Config{Protocol: fake.Chat, Script: fake.Sequence(fake.Reply{Status: http.StatusServiceUnavailable})})
	tm.lead = member{name: "lead", reports: []member{
		{name: "retried", model: claude.Slug()}, {name: "failedover", model: "combo/worker"}, {name: "third", model: chat.Slug()},
	}}
	w.Set("multiAgentMode", "v1")
	w.Start()
	w.Ocx("combo", "set", "worker", "--targets", down.Slug()+","+gemini.Slug())
	bill.root.setOn(w, plainNative)
	claudes.setOn(w, claude.Slug())
	geminis.setOn(w, gemini.Slug())
	chats.setOn(w, chat.Slug())

	turn := w.Exec("-m", plainNative, "ROLE-lead")
	settledTree(t, w)
	if turn.Answer != "DONE-lead." || len(claude.Requests()) != 2 || len(down.Requests()) == 0 {
		t.Fatalf("the run had no retry or no failover: %s", turn)
	}
	bill.wantShown(t, w)
	tariff{99, 99, 99, 99}.setOn(w, claude.Slug())
	w.Stop()
	w.Start()
	bill.wantShown(t, w)
}

func (b *till) wantShown(t *testing.T, w *rig.World) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	byProvider := map[string]float64{
		"anthropic": b.byProtocol[fake.Anthropic], "google": b.byProtocol[fake.Gemini], "chat": b.byProtocol[fake.Chat],
	}
	paid := byProvider["anthropic"] + byProvider["google"] + byProvider["chat"]
	root := settledTree(t, w)
	for _, a := range everyAgent([]api.Agent{root}) {
		wantDollars(t, "the agent on "+a.Provider, a.CostUSD, byProvider[a.Provider])
	}
	wantDollars(t, "the tree", root.Whole.CostUSD, paid)
	wantDollars(t, "its plan value", root.Whole.PlanValueUSD, b.byProtocol[fake.Native])
	wantDollars(t, "its saving", root.Saving.SavedUSD, b.onRoot-paid)

	var logs api.Logs
	w.API(http.MethodGet, "/api/logs", "", &logs)
	var logged cost.USD
	for _, row := range logs.Logs {
		logged += row.CostUSD
	}
	wantDollars(t, "the log", logged, paid)

	var usage api.Usage
	w.API(http.MethodGet, "/api/usage?range=7d", "", &usage)
	wantDollars(t, "the week", usage.Summary.CostUSD, paid)
	wantDollars(t, "the week's saving", usage.Summary.SavedUSD, b.onRoot-paid)
	for _, model := range usage.Models {
		wantDollars(t, model.Model, model.CostUSD, byProvider[model.Provider])
	}
	byRole := map[string]float64{"default": paid - byProvider["chat"], "worker": byProvider["chat"]}
	for _, role := range usage.Roles {
		wantDollars(t, "the role "+role.Role, role.CostUSD, byRole[role.Role])
	}
	if len(usage.Roles) != 3 || len(usage.Projects) != 1 || usage.Projects[0].Project == "" || usage.Summary.UnpricedTokens != 0 {
		t.Fatalf("the usage is %+v", usage)
	}
	wantDollars(t, "the project", usage.Projects[0].CostUSD, paid)
	if shown := w.Ocx("agent", "tree"); !strings.Contains(shown, "The tree cost about "+cost.Dollars(paid).String()) {
		t.Errorf("ocx agent tree shows\n%s", shown)
	}
}

// askAs sends one turn of a thread, which is a child unless it is the root.
func askAs(w *rig.World, model, root, thread string) rig.Stream {
	metadata := fmt.Sprintf(`{"session_id":%q,"thread_id":%q}`, root, thread)
	subagent := ""
	if thread != root {
		subagent = "collab_spawn"
	}
	return w.Respond(fmt.Sprintf(`{"model":%q,"stream":true,"store":false,"input":"go",`+
		`"client_metadata":{"x-openai-subagent":%q,"x-codex-turn-metadata":%q}}`, model, subagent, metadata))
}

// dollarWorld has a model on which each request costs a dollar.
func dollarWorld(t *testing.T, budget string, dollars int) (*rig.World, rig.Provider) {
	t.Helper()
	w := rig.New(t, rig.Options{})
	p := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
	w.Set("providers/chat/modelCosts", jsontext.Value(`{`+quoted(p.Model())+`:{"input":10000,"output":0}}`))
	w.Start()
	w.Ocx("config", "set", budget, fmt.Sprint(dollars))
	return w, p
}

func TestEachBudgetRefusesJustItsChildren(t *testing.T) {
	t.Parallel()
	// Before the restart the tree r has cost $3, of which its child a $2.
	for budget, c := range map[string]struct {
		dollars int
		refused string
	}{
		"subagentTreeLimits.maxCostUsdPerAgent": {2, "r/a"},
		"subagentTreeLimits.maxCostUsd":         {3, "r/a r/b"},
		"dailyBudgetUsd":                        {3, "r/a r/b s/c"},
	} {
		parallel(t, func(t *testing.T) {
			w, p := dollarWorld(t, budget, c.dollars)
			refusedOf := func(paths ...string) string {
				var refused []string
				for _, path := range paths {
					root, thread, _ := strings.Cut(path, "/")
					answer := askAs(w, p.Slug(), root, thread)
					if !answer.Completed() && strings.Contains(answer.Body, "ocx agent continue "+root) {
						refused = append(refused, path)
					} else if !answer.Completed() {
						t.Fatal(answer)
					}
				}
				return strings.Join(refused, " ")
			}
			if got := refusedOf("r/r", "r/a", "r/a"); got != "" {
				t.Fatalf("%s was refused within the budget", got)
			}
			w.Stop()
			w.Start()
			if got := refusedOf("r/a", "r/b", "s/c", "r/r", "s/s"); got != c.refused {
				t.Errorf("refused %q, want %q", got, c.refused)
			}
			if served := 8 - len(strings.Fields(c.refused)); len(p.Requests()) != served {
				t.Errorf("the provider got %d requests, want %d", len(p.Requests()), served)
			}
			if status := w.Ocx("status"); budget == "dailyBudgetUsd" && !strings.Contains(status, "has used $5.00 of $3.00") {
				t.Errorf("ocx status shows\n%s", status)
			}
			w.Ocx("agent", "continue", "r")
			if got := refusedOf("r/a", "r/b"); got != "" {
				t.Errorf("%s was refused after the user let it continue", got)
			}
		}, budget)
	}
}

func TestSixtyFourChildrenOvershootByOneRequestEach(t *testing.T) {
	t.Parallel()
	const children, budget = 64, 100
	w, p := dollarWorld(t, "subagentTreeLimits.maxCostUsd", budget)
	var swarm sync.WaitGroup
	for i := range children {
		swarm.Go(func() {
			for range budget + 1 {
				if !askAs(w, p.Slug(), "r", fmt.Sprint("child", i)).Completed() {
					return
				}
			}
		})
	}
	swarm.Wait()
	served := len(p.Requests())
	wantDollars(t, "the tree", settledTree(t, w).Whole.CostUSD, float64(served))
	if served < budget || served >= budget+children {
		t.Errorf("$%d was spent of a budget of $%d", served, budget)
	}
}

func TestALiveTestSaysWhatItCost(t *testing.T) {
	t.Parallel()
	w, p := dollarWorld(t, "dailyBudgetUsd", 1)
	p.SetScript(func(r *fake.Request) fake.Reply {
		if results := r.Of(fake.ToolResult); len(results) > 0 {
			return fake.Reply{Text: results[0].Text}
		}
		return calls(fake.Call{Tool: "get_word"})
	})
	if shown := w.Ocx("provider", "test", p.Name, "--live"); !strings.Contains(shown, "$2.00") {
		t.Errorf("two requests of a dollar each are shown as\n%s", shown)
	}
}
