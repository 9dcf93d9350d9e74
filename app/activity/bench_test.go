package activity

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/app/spreadsheet"
	"opencodex/proxy/cost"
	"opencodex/proxy/modeltable"
	"opencodex/proxy/record"
)

func threadID(n int) string { return fmt.Sprintf("019b0000-0000-7000-8000-%012d", n) }

// traffic spreads n requests over 89 days, ten providers, thirty models and forty projects. Half
// are from one tree of 2,000 agents, and the rest from trees of ten.
func traffic(n int) func(i int) *record.Record {
	random := rand.New(rand.NewPCG(1, 2))
	now := time.Now()
	return func(i int) *record.Record {
		root := 0
		agent := i * 2000 / n
		if i%2 == 0 {
			root = 2000 + i/400*10
			agent = root + random.IntN(10)
		}
		r := turn(threadID(root) + "/" + threadID(agent))
		r.AgentName = "/root/worker"
		r.Child = agent != root
		r.Project = fmt.Sprint("project", random.IntN(40))
		costing(random.Float64())(r)
		r.Started = now.Add(-89 * 24 * time.Hour / time.Duration(n) * time.Duration(n-i))
		r.Attempts[0].Provider = fmt.Sprint("provider", random.IntN(10))
		r.Attempts[0].Model = fmt.Sprint(r.Attempts[0].Provider, "/model-", random.IntN(3))
		if random.IntN(20) == 0 {
			r.Status = []int{400, 429, 499, 500, 502}[random.IntN(5)]
		}
		return r
	}
}

func eightRoles(threads []string) map[string]string {
	roles := map[string]string{}
	for _, thread := range threads {
		roles[thread] = fmt.Sprint("role", thread[len(thread)-1]%8)
	}
	return roles
}

// BenchmarkRequest is the whole cost of one request, its share of a write included.
func BenchmarkRequest(b *testing.B) {
	s := open(b, scratch(b))
	b.ReportAllocs()
	fill(b, s, b.N, traffic(b.N))
}

// BenchmarkReads times each read, and its encoding, with a million requests logged.
func BenchmarkReads(b *testing.B) {
	const million = 1_000_000
	path := scratch(b)
	s := open(b, path)
	s.SetRates(func(string) cost.Rate { return cost.Rate{Price: modeltable.Price{{Input: 5, Output: 30}}} })
	s.SetRoleFinder(eightRoles)
	fill(b, s, million, traffic(million))
	must(b, s.Close())
	info, err := os.Stat(path)
	must(b, err)
	s = open(b, path)
	run := func(name string, read func() (any, error)) {
		b.Run(name, func(b *testing.B) {
			var worst time.Duration
			for b.Loop() {
				start := time.Now()
				answer, err := read()
				must(b, err)
				_, err = json.Marshal(answer)
				must(b, err)
				worst = max(worst, time.Since(start))
			}
			b.ReportMetric(worst.Seconds()*1000, "worst-ms")
			b.ReportMetric(float64(info.Size()>>20), "file-MiB")
		})
	}
	for _, c := range []struct {
		name string
		api.LogQuery
	}{
		{"newest", api.LogQuery{}},
		{"oldest", api.LogQuery{Offset: million - maxLogRows}},
		{"follow", api.LogQuery{After: million - 5}},
		{"provider", api.LogQuery{Provider: "provider3"}},
		{"class", api.LogQuery{Status: "5xx"}},
		{"provider+status", api.LogQuery{Provider: "provider3", Status: "429"}},
		{"small-tree", api.LogQuery{ConversationID: threadID(12000)}},
		{"huge-tree", api.LogQuery{ConversationID: threadID(0)}},
		{"huge-tree+provider+class", api.LogQuery{ConversationID: threadID(0), Provider: "provider3", Status: "4xx"}},
	} {
		run("logs/"+c.name, func() (any, error) {
			logs, err := s.Logs(b.Context(), c.LogQuery)
			if err == nil && len(logs.Logs) == 0 {
				err = fmt.Errorf("no rows for %+v", c.LogQuery)
			}
			return logs, err
		})
	}
	for _, period := range []string{"7d", "30d", "all"} {
		run("usage/"+period, func() (any, error) { return s.Usage(b.Context(), period) })
	}
	run("csv", func() (any, error) {
		usage, err := s.Usage(b.Context(), "all")
		return spreadsheet.Usage(usage, "project"), err
	})
	s.SetDailyBudget(1)
	s.SetLimits(setting.TreeLimits{MaxCostUSD: 1, MaxCostUSDPerAgent: 1})
	run("money", func() (any, error) { return s.Money(), nil })
	run("agents", func() (any, error) { return s.Agents(), nil })
	run("agents-after-restart", func() (any, error) {
		fresh := Open(path, nil)
		return fresh.Agents(), fresh.Close()
	})
}
