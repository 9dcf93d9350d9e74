package bill_test

import (
	"testing"
)

// jobs are the benchmark's. Those with a limit are also tests.
func jobs() []job {
	return []job{
		{name: "routed parent", parent: routedParent, workers: 4, steps: 6, stepBytes: 4390, limit: 50_000},
		{name: "GPT parent", parent: gptParent, workers: 4, steps: 6, stepBytes: 4390, limit: 50_000},
		{name: "120 MCP tools", parent: routedParent, workers: 4, steps: 6, stepBytes: 4390, mcpTools: 120, mcpUsers: 1, limit: 57_000},
		{name: "one thread on a combo", workers: 1, steps: 12, stepBytes: 4290, targets: 3, limit: 37_000},

		{name: "v2 parent", parent: routedParent, surface: "v2", workers: 3, steps: 9, stepBytes: 2000},
		{name: "many short workers", parent: gptParent, workers: 10, steps: 2, stepBytes: 700, rulesBytes: 12_000},
		{name: "700 MCP tools", parent: gptParent, workers: 3, steps: 10, stepBytes: 9000, mcpTools: 700, mcpUsers: 3},
		{name: "workers on a combo", parent: routedParent, workers: 6, steps: 8, stepBytes: 3000, targets: 2},
		{name: "compaction", workers: 1, steps: 30, stepBytes: 8000, window: 32_000},
	}
}

func TestBillsAreWithinTheirLimits(t *testing.T) {
	for _, j := range jobs() {
		if j.limit == 0 {
			continue
		}
		t.Run(j.name, func(t *testing.T) {
			t.Parallel()
			if got := j.run(t); got.billed > j.limit {
				t.Errorf("the job cost %.0f tokens, of which %.0f are the work alone; the limit is %.0f", got.billed, got.work, j.limit)
			}
		})
	}
}

func BenchmarkBill(b *testing.B) {
	for _, j := range jobs() {
		b.Run(j.name, func(b *testing.B) {
			var got outcome
			for b.Loop() {
				got = j.run(b)
			}
			if (got.summaries > 0) != (j.window > 0) {
				b.Errorf("the job was compacted %d times", got.summaries)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(got.billed, "billed")
			b.ReportMetric(got.work, "work-alone")
			b.ReportMetric(100*got.hitRate, "%cached")
		})
	}
}
