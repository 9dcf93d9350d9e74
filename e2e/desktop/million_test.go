//go:build linux

package desktop_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"opencodex/e2e/rig"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
	"opencodex/settings"
	"opencodex/settings/ui"
)

// seedMillion logs 89 days of trees of ten agents, on thirty models, in eight roles and forty projects.
func seedMillion(b *testing.B, w *rig.World) {
	const million, perTree = 1_000_000, 200
	store := openSeededStore(w)
	store.SetRoleFinder(func(threads []string) map[string]string {
		roles := map[string]string{}
		for _, thread := range threads {
			roles[thread] = fmt.Sprint("role", thread[len(thread)-1]%8)
		}
		return roles
	})
	for i := range million {
		tree := i / perTree
		r := &record.Record{
			ID: fmt.Sprint("request", i), Started: time.Now().Add(-89 * 24 * time.Hour / million * time.Duration(million-i)), Purpose: "turn",
			RootID: fmt.Sprint(tree, "-0"), ThreadID: fmt.Sprint(tree, "-", i%10), Child: i%10 > 0,
			Project: fmt.Sprint("project", tree%40), Model: sonnet, Status: http.StatusOK,
		}
		attempt := record.Attempt{Provider: "anthropic", Model: fmt.Sprint("anthropic/model", i%30), Status: http.StatusOK}
		attempt.Usage = llm.Usage{Input: 30_000, CachedInput: 25_000, Output: 500}
		attempt.Cost = seededRate(haiku).Of(attempt.Usage, cost.Bill{})
		_ = store.Begin(r) // no limit is set
		r.Add(attempt)
		store.End(r)
		if i%1000 == 999 {
			_, _ = store.Usage(b.Context(), "today") // a read waits for the writes; the count is checked below
		}
	}
	usage, err := store.Usage(b.Context(), "all")
	if err != nil || usage.Summary.Requests != million || store.Close() != nil {
		b.Fatal(usage.Summary.Requests, err)
	}
}

func timed(b *testing.B, name string, work func()) {
	b.Run(name, func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			start := time.Now()
			work()
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(times[len(times)-1].Seconds()*1000, "worst-ms")
	})
}

// BenchmarkMoneyWithAMillionRequests times the built service's answers, and the pages that show them.
func BenchmarkMoneyWithAMillionRequests(b *testing.B) {
	w := rig.New(b, rig.Options{})
	w.AddProvider("anthropic", claudeConfig())
	w.Set("dailyBudgetUsd", 1)
	seedMillion(b, w)
	w.Start()
	for _, path := range []string{
		"state", "quota", "model-costs", "agents", "logs", "usage?range=7d", "usage?range=30d", "usage?range=all",
	} {
		timed(b, path, func() { w.API(http.MethodGet, "/api/"+path, "", nil) })
	}

	benchmarkPages(b, w)
}

func benchmarkPages(b *testing.B, w *rig.World) {
	app := test.NewApp()
	app.Settings().SetTheme(ui.NewTheme())
	jobs := make(chan func(), 4096)
	d := &driver{frame: app.NewWindow("opencodex")}
	window := settings.New(b.Context(), d.frame, settings.Options{
		Client: client(w), Desktop: &machine{w: w}, Notify: func(string, string) {}, Do: func(job func()) { jobs <- job },
	})
	for !d.shows("Last 7 days") || len(jobs) > 0 {
		(<-jobs)()
	}
	// A page has loaded once each of its calls has answered, and the window has been laid out again.
	open := func(page string, calls int) {
		window.Raise("combos") // which loads nothing
		window.Raise(page)
		for range calls {
			(<-jobs)()
		}
	}
	timed(b, "dashboard", func() { open("dashboard", 2) })
	timed(b, "agents-page", func() { open("agents", 1) })
	timed(b, "activity-7d", func() { open("activity", 1) })
	test.Tap(d.find("period/all").(fyne.Tappable))
	(<-jobs)()
	timed(b, "activity-all", func() { open("activity", 1) })
	if !d.shows("1,000,000") {
		b.Errorf("Activity shows %q", d.texts())
	}
}
