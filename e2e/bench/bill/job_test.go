// Package bill_test has the real Codex do whole jobs on a fake that bills as Anthropic does.
// A job must finish rightly for its bill to count. Only the workers are billed: a parent
// runs on another fake.
package bill_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/combo"
)

func TestMain(m *testing.M) { rig.Main(m) }

// parent is who hands out the work.
type parent int

const (
	noParent parent = iota // one thread does it all
	routedParent
	gptParent
)

// job is some workers, each of which reads some files, one at each step.
type job struct {
	name    string
	parent  parent
	surface string // v1 unless it is set
	workers int
	steps   int
	// stepBytes is the size of each file.
	stepBytes int
	// mcpTools are on offer, and the first mcpUsers workers each call one of them, halfway through.
	mcpTools, mcpUsers int
	// targets, if set, makes the workers' model a round-robin combo of so many providers.
	targets int
	// window, if set, is the model's context window.
	window int
	// rulesBytes is the size of the project's AGENTS.md.
	rulesBytes int
	// limit is the most that the job may cost, or 0.
	limit float64
}

// outcome is what a job cost, in tokens at full price.
type outcome struct {
	billed, work float64
	// hitRate is the share of the input that was read from the cache.
	hitRate   float64
	summaries int
}

func (j job) run(t testing.TB) outcome {
	t.Helper()
	j.surface = cmp.Or(j.surface, "v1")
	w := rig.New(t, rig.Options{})
	j.writeProject(t, w)
	var ledger fake.Ledger
	crew := &crew{job: j}
	crew.model = j.addWorkersModel(w, ledger.Billing(crew.work))
	first := crew.model
	switch j.parent {
	case routedParent:
		first = w.AddProvider("lead", fake.Config{Protocol: fake.Chat, Script: crew.lead}).Slug()
	case gptParent:
		first = "gpt-5.6-sol"
		w.Native.SetScript(crew.lead)
	case noParent:
	}
	w.Set("multiAgentMode", j.surface)
	w.Start()

	prompt := "Have the workers read their files."
	want := allDone
	if j.parent == noParent {
		prompt = task(0)
		want = report(0)
	}
	if turn := w.Exec("-m", first, prompt); turn.Answer != want {
		t.Fatalf("the job ended with: %s", turn.Answer)
	}
	billed, work := ledger.Totals()
	return outcome{
		billed:    billed.AtFullPrice(),
		work:      work.AtFullPrice(),
		hitRate:   float64(billed.Read) / float64(billed.Tokens()),
		summaries: int(crew.summaries.Load()),
	}
}

func (j job) writeProject(t testing.TB, w *rig.World) {
	t.Helper()
	config := fmt.Sprintf("[agents]\nmax_threads = %d\n", j.workers)
	if j.mcpTools > 0 {
		config += fmt.Sprintf("[mcp_servers.office]\nrequired = true\nurl = %q\n", fake.StartLargeMCP(t, j.mcpTools))
	}
	w.Write(w.ConfigTOML(), config)
	if j.rulesBytes > 0 {
		w.Write("AGENTS.md", filler("Keep to the house style. ", j.rulesBytes))
	}
	for worker := range j.workers {
		for step := range j.steps {
			w.Write(fileName(worker, step), filler(fmt.Sprintf("a line for worker %d\n", worker), j.stepBytes)+endOfFile(step))
		}
	}
}

func filler(line string, size int) string { return strings.Repeat(line, size/len(line)+1)[:size] }

// addWorkersModel returns the slug of the model, or of the combo.
func (j job) addWorkersModel(w *rig.World, script fake.Script) string {
	config := fake.Config{Protocol: fake.Anthropic, Script: script, Models: []fake.Model{{ID: "claude-sonnet-5", Window: 1000000}}}
	if j.targets == 0 {
		slug := w.AddProvider("claude", config).Slug()
		if j.window > 0 {
			w.Set("providers/claude/contextWindow", j.window)
		}
		return slug
	}
	pool := combo.Config{Strategy: combo.RoundRobin}
	for i := range j.targets {
		p := w.AddProvider(fmt.Sprint("claude", i), config)
		pool.Targets = append(pool.Targets, combo.Target{Provider: p.Name, Model: p.Model()})
	}
	w.Set("combos/pool", pool)
	return "combo/pool"
}
