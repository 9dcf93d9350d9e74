//go:build linux

package desktop_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"opencodex/app/activity"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/cost"
	"opencodex/proxy/modeltable"
	"opencodex/settings"
)

// seededRate prices the past that seedActivity makes up.
func seededRate(model string) cost.Rate {
	input := map[string]float64{nativeV2: 5, sonnet: 2, haiku: 1, "google/gemini-3-pro": 2}[model]
	price := modeltable.Price{{Input: input, CacheRead: input / 10, CacheWrite: input, Output: 5 * input}}
	return cost.Rate{Price: price, OnPlan: model == nativeV2}
}

func openSeededStore(w *rig.World) *activity.Store {
	store := activity.Open(filepath.Join(w.State, "activity", "activity.db"), nil)
	store.SetRates(seededRate)
	return store
}

// usePlan has OpenAI report a five-hour window that is so full, beside a week's.
func usePlan(t *testing.T, w *rig.World, percent float64, resetsIn time.Duration) {
	t.Helper()
	w.Native.SetPlan(
		fake.PlanWindow{UsedPercent: percent, Minutes: 300, ResetsAt: time.Now().Add(resetsIn)},
		fake.PlanWindow{UsedPercent: 31, Minutes: 7 * 24 * 60, ResetsAt: time.Now().Add(100 * time.Hour)})
	want(t, "that OpenAI answers", w.Ask(nativeV2, "hello").Completed(), true)
}

func (tr *tour) moneyScenes(w *rig.World) {
	usePlan(tr.t, w, 84, time.Hour)
	tr.click("page/dashboard")
	tr.see(tr.T("%d%% used", 84), tr.T("Last 7 days"))
	tr.press(fyne.KeyHome, fyne.KeyPageDown)
	tr.scene("dashboard-money")
	tr.dialog("prices", "prices", "price/input")
	tr.click("page/activity", "activity/usage", "period/7d")
	tr.see(tr.T("Cost per day"))
	tr.press(fyne.KeyEnd)
	tr.scene("activity-models")
	tr.click("grouping/role", "measure/tokens")
	tr.scene("activity-roles")
}

func TestPricesAndBudgetsAreEditedInTheWindow(t *testing.T) {
	w, claude := newWorld(t)
	claude.SetScript(fake.Sequence(fake.Reply{Text: "ok", Usage: fake.Usage{Input: 100_000, Cached: 50_000, Output: 1000}}))
	w.Start()
	d := openWindow(t, w, settings.Options{})
	d.set("setting/dailyBudgetUsd", "$2,50")
	wantIn(t, w, w.ConfigJSON(), `"dailyBudgetUsd": 2.5`, true)

	d.click("prices")
	d.pick("price/model", sonnet)
	d.see("This is the built-in price.")
	d.fill("price/input", "10")
	d.fill("price/cacheRead", "2")
	d.fill("price/cacheWrite", "")
	d.fill("price/output", "")
	d.click("dialog/confirm")
	d.see("A price needs both input and output.")
	d.fill("price/output", "40")
	d.confirm()
	w.Ask(sonnet, "hello")
	d.see("$0.64 / $2.50")

	d.click("page/activity", "measure/tokens", "measure/cost", "grouping/project", "grouping/model")
	d.see("Cost per day", "50%")
	for range 2 {
		d.click("export")
		d.see("Exported to")
	}
	files, _ := filepath.Glob(w.Home + "/Downloads/*.csv") // the pattern is sound
	want(t, "the number of exports", len(files), 2)
	want(t, "that the export has the cost", strings.Contains(w.Read(files[0]), ","+sonnet+",1,100000,50000,25000,1000,0,101000,0.64,"), true)

	d.click("prices")
	d.pick("price/model", sonnet)
	d.see("This is your own price.")
	for _, field := range []string{"input", "output", "cacheRead", "cacheWrite"} {
		d.fill("price/"+field, "")
	}
	d.confirm()
	wantIn(t, w, w.ConfigJSON(), "modelCosts", false)
	d.see("$0.64")
}

func TestActivityNamesAThreadThatKeepsMissingTheCache(t *testing.T) {
	w, claude := newWorld(t)
	claude.SetScript(fake.Sequence(fake.Reply{Text: "ok", Usage: fake.Usage{Input: 20_000, Output: 10}}))
	w.Start()
	d := openWindow(t, w, settings.Options{Page: "activity"})
	for range 4 {
		w.Respond(`{"model":"` + sonnet + `","input":"go","client_metadata":{"x-codex-turn-metadata":"{\"thread_id\":\"cold\"}"}}`)
	}
	d.see("keep missing the cache", "cold · "+sonnet+" · 3 turns in a row")
}

func TestTrayShowsCostAndQuotaAndWarns(t *testing.T) {
	t.Parallel()
	w, claude := newWorld(t)
	claude.SetScript(fake.Sequence(fake.Reply{Text: "ok", Usage: fake.Usage{Input: 100_000}}))
	w.Set("dailyBudgetUsd", 1.2)
	s, _ := startTray(t, w)
	w.Ocx("models", "price", sonnet, "--input", "10", "--output", "0")
	w.Ask(sonnet, "hello")
	s.see("Cost today: $1.00")
	s.notified("The daily budget is nearly spent")
	w.Ask(sonnet, "hello")
	s.notified("The daily budget is spent")

	usePlan(t, w, 84, time.Hour)
	s.notified("ChatGPT · 5 hours: 84% used")
	s.see("ChatGPT · 5 hours: 84% used")
	usePlan(t, w, 84, 2*time.Second)
	// No event comes with the reset.
	s.see("ChatGPT · 7 days: 31% used")
}
