//go:build linux

package desktop_test

import (
	"strings"
	"testing"

	"fyne.io/fyne/v2"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/settings"
	"opencodex/settings/ui"
)

func listed(t *testing.T, w *rig.World, slug string) bool {
	t.Helper()
	return catalog(t, w, slug).Visibility == "list"
}

func TestFourHundredModelsAreTamed(t *testing.T) {
	w, d := startWindow(t, "providers")
	big := fake.Start(t, manyModels(400))
	d.click("providers/add")
	d.pick("form/preset", "(custom)")
	d.fill("form/url", big.URL)
	d.fill("form/key", big.Key)
	d.fill("form/name", "big")
	d.click("dialog/confirm")
	d.see("big has 400 models")
	d.fill("favourites/search", "012")
	d.click("favourite/big/model-0120", "favourite/big/model-0121", "favourite/big/model-0122")
	d.confirm()
	want(t, "that just the favourites are listed", listed(t, w, "big/model-0121") && !listed(t, w, "big/model-0123"), true)

	d.click("page/models")
	d.fill("models/search", "model-012")
	d.see("3 of 400 shown")
	d.click("group/big/shown")
	d.see("3 models were hidden.")
	d.save("toast/undo")
	want(t, "that Undo brings back those three", listed(t, w, "big/model-0121") && !listed(t, w, "big/model-0123"), true)

	d.click("models/shown")
	d.frame.Canvas().Focus(d.await("models/search"))
	d.press(fyne.KeyDown, fyne.KeyDown, fyne.KeyDown)
	want(t, "the focus", d.frame.Canvas().Focused().(ui.Control).ID(), "model/big/model-0121/shown")

	d.fill("cap/value", "350")
	d.press(fyne.KeyReturn)
	d.see("Did you mean 350k?")
}

func TestRemovingTheWorkerWarnsAndCanBeUndone(t *testing.T) {
	w, d := startWindow(t, "combos")
	w.Ocx("combo", "set", "worker", "--targets", sonnet, "--alias", "fast")
	w.Ocx("agent", "injection", "set", "--model", "fast")
	d.click("combo/worker/edit")
	want(t, "the alias", d.field("form/alias").Text, "fast")
	d.press(fyne.KeyEscape)
	d.click("combo/worker/remove")
	d.see("It is in use: Delegation model")
	d.confirm()
	d.click("toast/undo")
	d.until("the combo is back", func() bool { return listed(t, w, "fast") })

	d.click("combo/worker/remove")
	d.confirm()
	w.Ocx("agent", "injection", "set", "--model", haiku)
	d.until("the word on it goes with its cause", func() bool { return !d.shows("fast is not available") && d.find("toast/undo") == nil })
}

func TestAProviderCanBeRenamedGivenHeadersAndLoseItsKey(t *testing.T) {
	w, _ := newWorld(t)
	local := w.AddProvider("local", fake.Config{Protocol: fake.Chat, AllowRejections: true})
	w.Set("injectionModel", local.Slug())
	w.Start()
	w.Ocx("combo", "set", "pair", "--targets", local.Slug()+","+sonnet)
	d := openWindow(t, w, settings.Options{Page: "providers"})
	d.click("provider/local/edit", "form/more")
	d.fill("form/name", "desk")
	d.fill("form/headers", "X-Title: mine")
	d.confirm()
	renamed := strings.Replace(local.Slug(), "local", "desk", 1)
	wantIn(t, w, w.ConfigJSON(), `"injectionModel": "`+renamed+`"`, true)
	want(t, "that the combo answers", w.Ask("combo/pair", "hello").Completed(), true)
	want(t, "the header", local.Requests()[0].Header.Get("X-Title"), "mine")

	d.click("provider/desk/edit", "form/forget")
	d.confirm()
	wantIn(t, w, w.ConfigJSON(), local.Key, false)
	wantIn(t, w, w.ConfigJSON(), `"X-Title": "mine"`, true)
}

func TestABrokenSettingsFileHasAWayOut(t *testing.T) {
	w, d := startWindow(t, "")
	good := w.Read(w.ConfigJSON())
	w.Write(w.ConfigJSON(), strings.Replace(good, "{", "{,", 1))
	d.see("line 1", "Restore the last good settings")
	d.click("open/status/config_broken")
	d.until("the file is opened", func() bool { return d.machine.opened.Load() != nil })

	w.Kill()
	d.click("start")
	d.see("line 1")
	d.click("restore")
	d.see("Codex connected")
	want(t, "the settings", w.Read(w.ConfigJSON()), good)
	want(t, "that the error stays", d.shows("line 1"), false)
}

func TestWithNoLoginGetStartedAsksForTheMainModel(t *testing.T) {
	w := rig.New(t, rig.Options{Login: rig.NoAccount})
	w.AddProvider("anthropic", claudeConfig())
	w.Start()
	d := openWindow(t, w, settings.Options{FirstRun: true})
	d.see("Choose the main model", "Until you choose")
	d.choose("start/main", haiku)
	wantIn(t, w, w.ConfigTOML(), `model = "`+haiku+`"`, true)
	want(t, "that it still asks", d.shows("Until you choose"), false)
}
