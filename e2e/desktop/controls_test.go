//go:build linux

package desktop_test

import (
	"os"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"
	"fyne.io/fyne/v2/test"

	"opencodex/app/messages"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/settings"
)

func TestTryAgainWhenTheServiceDoesNotAnswer(t *testing.T) {
	w, d := startWindow(t, "")
	d.see("Each model keeps")

	// While the token cannot be read the open event stream lives on, and each new call fails.
	token := filepath.Join(w.State, "admin-api-token")
	must(t, os.Rename(token, token+".kept"))
	must(t, os.Mkdir(token, 0o700))
	d.click("mode/v1", "toast/dismiss")
	d.see("opencodex is not answering", "Not answering")
	must(t, os.Remove(token))
	must(t, os.Rename(token+".kept", token))
	d.click("retry")
	d.see("Each model keeps", "Codex connected")
}

func TestCodexNotFoundLeadsToItsSetting(t *testing.T) {
	w, _ := newWorld(t)
	w.Set("codexPath", filepath.Join(w.Home, "no-codex"))
	w.Start()
	d := openWindow(t, w, settings.Options{})
	for _, page := range []string{"dashboard", "models"} {
		d.click("page/" + page)
		d.see("Codex was not found")
		d.click("fix/status/" + string(messages.CodexNotFound.Code()))
		d.see("Codex program", "Not found")
	}
	d.set("setting/codexPath", w.CodexPath)
	d.see("Version " + string(rig.Current))
	d.click("page/dashboard")
	want(t, "that the problem stays", d.shows("Codex was not found"), false)
}

func TestLetItContinueInTheAgentDialog(t *testing.T) {
	w, claude := newWorld(t)
	release := make(chan struct{})
	close(release)
	claude.SetScript(delegating(haiku, release))
	w.Set("multiAgentMode", "v2")
	w.Start()
	w.API("PUT", "/api/subagent-tree-limits", `{"maxTokens":1}`, nil)
	thread := w.TryExec("-m", sonnet, "PARENT").Thread
	d := openWindow(t, w, settings.Options{Page: "agents"})
	d.click("agent/" + thread)
	d.see("reached its token limit")
	d.click("dialog/continue/" + thread)
	d.until("the banner leaves the dialog", func() bool { return !d.shows("reached its token limit") })
	d.click("dialog/close")
	agents, err := client(w).Agents(t.Context())
	must(t, err)
	want(t, "that the tree's limits are lifted", agents.Trees[0].LimitsLifted, true)
}

func TestAnOlderCodexNeedsARestartAfterAModeSwitch(t *testing.T) {
	const notice = "Restart Codex to apply your changes"
	w := rig.New(t, rig.Options{Codex: rig.Older})
	w.AddProvider("anthropic", claudeConfig())
	w.Start()
	w.Ocx("sync")
	w.AppServer()
	d := openWindow(t, w, settings.Options{})
	d.see("Each model keeps")
	want(t, "that a restart is asked for before any change", d.shows(notice), false)
	d.click("mode/v1")
	d.see(notice, "Codex "+string(rig.Older)+" reads its models only when it starts.")
	d.click("page/models")
	d.see(notice)
}

func TestGetStartedMendsAProviderAndCanBeSkipped(t *testing.T) {
	w, _ := newWorld(t)
	w.Start()
	moved := fake.Start(t, fake.Config{Protocol: fake.Gemini})
	d := openWindow(t, w, settings.Options{FirstRun: true})
	d.click("provider/anthropic/edit")
	d.fill("form/url", moved.URL)
	d.fill("form/key", moved.Key)
	d.pick("form/protocol", "google")
	d.confirm()
	d.see("Not tried yet", "Skip")
	wantIn(t, w, w.ConfigJSON(), moved.URL, true)
	d.click("start/finish")
	d.see("Each model keeps")
	d.click("page/start")
	d.see("Welcome to opencodex")
}

func TestAProviderThatFailsItsCheckCanBeEditedFromDoctor(t *testing.T) {
	w := rig.New(t, rig.Options{})
	config := claudeConfig()
	config.AllowRejections = true
	claude := w.AddProvider("anthropic", config)
	w.Set("providers/anthropic/apiKey", "wrong")
	w.Start()
	d := openWindow(t, w, settings.Options{Page: "doctor"})
	d.see("Replace the key…", "Same as the parent", "Nothing to fix")
	d.click("fix/doctor/*")
	d.fill("form/key", claude.Key)
	key := d.await("form/key")
	eye := fyne.CurrentApp().Driver().AbsolutePositionForObject(key).AddXY(key.Size().Width-15, key.Size().Height/2)
	for _, shown := range []bool{true, false} {
		test.TapCanvas(d.frame.Canvas(), eye)
		want(t, "that the eye shows the key", d.shows(claude.Key), shown)
	}
	d.confirm()
	d.click("doctor/run")
	d.see("Nothing was found to be wrong.")
}

func TestSwitchesAndShortcutsLeadBack(t *testing.T) {
	w := busyWorld(t)
	d := openWindow(t, w, settings.Options{Page: "activity"})
	d.click("activity/log")
	d.await("request/*")
	d.click("activity/usage", "period/30d", "period/7d")
	d.see("Cost per day")

	d.click("page/combos", "combo/spread/edit", "form/strategy/failover")
	d.confirm()
	wantIn(t, w, w.ConfigJSON(), "round-robin", false)

	shortcut := func(key fyne.KeyName) {
		d.frame.Canvas().(fyne.Shortcutable).TypedShortcut(&desktop.CustomShortcut{KeyName: key, Modifier: fyne.KeyModifierShortcutDefault})
	}
	controls := []string{"check", "role/add", "models/search", "providers/add", "combos/add", "agent/review", "chart", "doctor/run", "login"}
	for i, control := range controls {
		shortcut(fyne.KeyName(rune('1' + i)))
		d.await(control)
	}
	shortcut(fyne.KeySlash)
	d.await("help/full")
}
