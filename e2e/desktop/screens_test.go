//go:build linux

package desktop_test

import (
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"
	"fyne.io/fyne/v2/theme"
	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/assets"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
	"opencodex/settings"
	"opencodex/settings/words"
)

// tour checks each scene in each language, and saves pictures of it in $SCREENSHOTS if that is set.
type tour struct {
	*driver
	words.Words
	language string
	// whole has the texts that are ours, none of which may be cut short.
	whole []string
}

func startTour(t *testing.T, w *rig.World, language string, options settings.Options) *tour {
	t.Helper()
	options.Locales = []string{language}
	tr := &tour{driver: openWindow(t, w, options), Words: words.New(language), language: language}
	var table map[string]string
	for _, topic := range assets.Translations("ru") {
		must(t, json.Unmarshal(topic, &table))
	}
	for english := range table {
		if !strings.Contains(english, "%") {
			tr.whole = append(tr.whole, tr.T(english, []any{}...))
		}
	}
	return tr
}

func (tr *tour) scene(name string) {
	tr.t.Helper()
	for _, text := range tr.texts() {
		start, cut := strings.CutSuffix(text, "…")
		for _, whole := range tr.whole {
			if cut && strings.HasPrefix(whole, start) && !tr.says(text) {
				tr.t.Errorf("%s in %s: %q is cut short", name, tr.language, text)
				break
			}
		}
	}
	for _, control := range tr.controls() {
		if x := fyne.CurrentApp().Driver().AbsolutePositionForObject(control).X; x < 0 ||
			x+control.Size().Width > tr.frame.Canvas().Size().Width ||
			control.Size().Width < 16 {
			tr.t.Errorf("%s in %s: %s is at %v and %v wide", name, tr.language, control.ID(), x, control.Size().Width)
		}
	}
	tr.shoot(name)
}

func (tr *tour) says(text string) bool { return slices.Contains(tr.whole, text) }

func (tr *tour) shoot(name string) {
	dir := os.Getenv("SCREENSHOTS")
	if dir == "" {
		return
	}
	for look, variant := range map[string]fyne.ThemeVariant{"light": theme.VariantLight, "dark": theme.VariantDark} {
		fyne.CurrentApp().Settings().SetTheme(themeOf(variant))
		tr.frame.Content().Refresh()
		for _, overlay := range tr.frame.Canvas().Overlays().List() {
			overlay.Refresh()
		}
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%s-%s-%s.png", tr.language, look, name)))
		must(tr.t, err)
		must(tr.t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(file, tr.frame.Canvas().Capture()))
		must(tr.t, file.Close())
	}
}

// dialog opens a dialog or a list, waits for a text or a control in it, looks at it, and closes it.
func (tr *tour) dialog(name, opener, awaited string) {
	tr.t.Helper()
	tr.click(opener)
	tr.until("it has "+awaited, func() bool { return tr.find(awaited) != nil || tr.shows(awaited) })
	tr.scene(name)
	tr.press(fyne.KeyEscape)
}

func TestScreensOfANewUser(t *testing.T) {
	w := rig.New(t, rig.Options{})
	w.Start()
	for _, language := range words.Languages() {
		t.Run(language.Code, func(t *testing.T) {
			tr := startTour(t, w, language.Code, settings.Options{FirstRun: true})
			tr.await("start/finish")
			tr.scene("start")
			tr.click("providers/add")
			tr.scene("provider-choose")
			tr.dialog("provider-add", "preset/anthropic", "form/key")
			for _, page := range []string{"dashboard", "providers", "combos", "agents", "activity"} {
				tr.click("page/" + page)
				tr.until("it has loaded", func() bool { return !tr.shows(tr.T("Loading…")) })
				tr.scene("empty-" + page)
			}
		})
	}
	w.Stop()
	for _, language := range words.Languages() {
		t.Run(language.Code, func(t *testing.T) {
			tr := startTour(t, w, language.Code, settings.Options{})
			tr.await("start")
			tr.scene("down")
		})
	}
}

func TestScreensOfABusyUser(t *testing.T) {
	w := busyWorld(t)
	for _, language := range words.Languages() {
		t.Run(language.Code, func(t *testing.T) {
			w.Ocx("v2", "mode", "base")
			tr := startTour(t, w, language.Code, settings.Options{})
			tr.await("fix/verdict/" + string(messages.UnreadableTask.Code()))
			tr.scene("dashboard-problem")
			tr.window.Raise("start")
			tr.scene("start-problem")
			w.Ocx("v2", "mode", "v1")
			tr.await("start/copy")
			tr.scene("start-done")
			tr.settingsPages()
			tr.livePages()
			tr.moneyScenes(w)
			tr.halfAScreen()
		})
	}
}

func (tr *tour) halfAScreen() {
	tr.frame.Resize(fyne.NewSize(680, 600))
	for _, page := range []string{"dashboard", "models", "providers", "agents", "activity", "settings"} {
		tr.click("page/" + page)
		tr.until("it has loaded", func() bool { return !tr.shows(tr.T("Loading…")) })
		tr.scene("narrow-" + page)
	}
}

func (tr *tour) settingsPages() {
	tr.click("page/dashboard")
	tr.scene("dashboard")
	tr.dialog("picker", "delegation/model", "options/search")
	tr.dialog("help", "help", "help/full")
	tr.dialog("check", "check", tr.T("%[1]s can hand work to %[2]s on %[3]s.", nativeV2, sonnet, "v1"))
	tr.press(fyne.KeyPageDown)
	tr.scene("dashboard-middle")
	tr.press(fyne.KeyEnd)
	tr.scene("dashboard-end")
	tr.dialog("prompt", "prompt", "fork_turns")
	tr.click("page/models", "group/openai/fold")
	tr.scene("models")
	tr.dialog("model-add", "models/add", "custom/id")
	tr.click("page/providers")
	tr.scene("providers")
	tr.dialog("provider-try", "provider/deepseek/try", "trial/run")
	tr.click("provider/anthropic/edit")
	tr.scene("provider-edit")
	tr.dialog("provider-edit-more", "form/more", "form/headers")
	tr.dialog("provider-remove", "provider/anthropic/remove", "dialog/confirm")
	tr.click("page/combos")
	tr.scene("combos")
	tr.dialog("combo-edit", "combo/spread/edit", "form/name")
	tr.click("page/settings")
	tr.scene("settings")
	tr.fill("setting/proxy", "://")
	tr.press(fyne.KeyReturn)
	tr.await("toast/dismiss")
	tr.scene("settings-refused")
	tr.click("toast/dismiss")
	tr.press(fyne.KeyEnd)
	tr.scene("settings-end")
}

func (tr *tour) livePages() {
	tr.click("page/agents")
	tr.await("agent/review")
	tr.scene("agents")
	tr.dialog("agent", "agent/docs", "dialog/close")
	tr.click("page/activity")
	tr.await("chart")
	tr.scene("activity")
	tr.click("period/30d", "activity/log")
	tr.await("request/*")
	tr.scene("requests")
	tr.dialog("request", "request/*", "dialog/close")
	tr.click("page/doctor")
	tr.see(tr.T("Sign-in"))
	tr.scene("doctor")
}

func busyWorld(t *testing.T) *rig.World {
	t.Helper()
	w, _ := newWorld(t)
	gemini := []fake.Model{{ID: "gemini-3-pro", Window: 1_048_576}, {ID: "gemini-3-flash", Window: 1_048_576}}
	w.AddProvider("google", fake.Config{Protocol: fake.Gemini, Models: gemini})
	w.AddProvider("deepseek", fake.Config{Protocol: fake.Chat, Flavour: fake.DeepSeek})
	w.Set("injectionModel", sonnet)
	w.Set("injectionEffort", "high")
	w.Set("syncCodexSubagentDefaults", true)
	w.Set("subagentModels", []string{"google/gemini-3-flash", haiku, "gpt-5.6-luna"})
	seedActivity(t, w)
	w.Start()
	w.API("PUT", "/api/provider-context-caps", `{"provider":"anthropic","enabled":true}`, nil)
	w.API("PUT", "/api/subagent-model-fallback", `{"models":["google/gemini-3-pro"]}`, nil)
	const targets = `"targets":[{"provider":"anthropic","model":"claude-sonnet-5"},{"provider":"google","model":"gemini-3-pro"}]`
	w.API("PUT", "/api/combos", `{"id":"steady","combo":{`+targets+`}}`, nil)
	w.API("PUT", "/api/combos", `{"id":"spread","combo":{"strategy":"round-robin",`+targets+`}}`, nil)
	return w
}

// seedActivity gives the world a past, which no real Codex can.
func seedActivity(t *testing.T, w *rig.World) {
	t.Helper()
	store := openSeededStore(w)
	request := func(age time.Duration, root, parent, name, model, served string, tokens, status int) {
		provider, _, routed := strings.Cut(served, "/")
		r := &record.Record{
			ID: fmt.Sprint(name, age), Started: time.Now().Add(-age), Purpose: "turn",
			RootID: root, ThreadID: name, ParentID: parent, Child: parent != "",
			AgentName: "/root/" + name, Surface: "v1", Model: model, Preferred: sonnet,
			RequestedEffort: map[string]effort.Level{nativeV2: "xhigh", sonnet: "high", haiku: "low", "combo/steady": "max"}[model],
		}
		must(t, store.Begin(r))
		attempt := record.Attempt{Provider: provider, Model: served, Status: status}
		if !routed {
			attempt.Provider = api.NativeProvider
		}
		attempt.Effort = "high"
		if model == served {
			attempt.Effort = r.RequestedEffort
		}
		attempt.Usage = llm.Usage{Input: tokens, CachedInput: tokens * 3 / 4, Output: tokens / 25}
		attempt.Cost = seededRate(served).Of(attempt.Usage, attempt.Bill)
		r.Add(attempt)
		r.Status = status
		r.Duration = time.Duration(tokens) * 40 * time.Microsecond
		if status != 200 {
			r.ErrorCode = "rate_limit_exceeded"
		}
		store.End(r)
	}
	for day, size := range []int{5, 9, 7, 2, 11, 8} {
		age := time.Duration(6-day) * 24 * time.Hour
		root := fmt.Sprint("day", day)
		request(age, root, "", root, nativeV2, nativeV2, 60_000+size*21_000, 200)
		request(age-time.Minute, root, root, fmt.Sprint("refactor_", day+1), sonnet, sonnet, size*48_000, 200)
	}
	request(9*time.Minute, "main", "", "main", nativeV2, nativeV2, 184_000, 200)
	request(8*time.Minute, "main", "main", "implement", sonnet, sonnet, 312_000, 200)
	request(7*time.Minute, "main", "implement", "write_tests", haiku, haiku, 96_400, 200)
	request(6*time.Minute, "main", "implement", "lint", haiku, haiku, 0, 429)
	request(5*time.Minute, "main", "main", "review", "combo/steady", "google/gemini-3-pro", 141_000, 200)
	request(4*time.Minute, "main", "main", "docs", nativeV2, nativeV2, 38_700, 200)
	must(t, store.Close())
}

// TestScreensForTheReadme takes two scenes at the window's own size and on a dense screen.
func TestScreensForTheReadme(t *testing.T) {
	w := busyWorld(t)
	w.Ocx("v2", "mode", "v1")
	tr := startTour(t, w, "en", settings.Options{})
	tr.frame.Resize(fyne.NewSize(960, 620))
	tr.frame.Canvas().(test.WindowlessCanvas).SetScale(2)
	tr.see("can hand work to")
	tr.scene("readme-dashboard")
	tr.click("page/agents")
	tr.await("agent/review")
	tr.scene("readme-agents")
}
