//go:build linux

package desktop_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"opencodex/app/api"
	"opencodex/internal/fake"
	"opencodex/proxy/combo"
	"opencodex/settings"
)

func TestModelsPage(t *testing.T) {
	w, d := startWindow(t, "models")
	d.click("group/openai/fold")
	d.save("mode/v1")
	want(t, "the surface", catalog(t, w, sonnet).Version, "v1")
	d.click("help", "dialog/close")

	d.save("group/anthropic/cap")
	want(t, "the capped window", catalog(t, w, sonnet).Window, 350_000)
	d.see("350K / 1M")
	d.set("cap/value", "300k")
	want(t, "the capped window", catalog(t, w, sonnet).Window, 300_000)
	d.save("cap/all")
	want(t, "the real window", catalog(t, w, sonnet).Window, 1_000_000)

	d.save("model/" + haiku + "/shown")
	want(t, "that Codex lists it", catalog(t, w, haiku).Visibility == "list", false)
	d.click("group/anthropic/shown")
	d.see("1 model was hidden.")
	want(t, "that Codex lists it", catalog(t, w, sonnet).Visibility == "list", false)
	d.click("group/anthropic/shown")
	d.see("2 models are now shown.")
	d.click("toast/dismiss")
	want(t, "that Codex lists it", catalog(t, w, haiku).Visibility == "list", true)

	d.click("model/" + sonnet + "/default")
	d.see("New Codex threads will run on " + sonnet)
	wantIn(t, w, w.ConfigTOML(), `model = "`+sonnet+`"`, true)

	d.click("models/add", "dialog/confirm")
	d.see("Type the model’s ID.")
	d.pick("custom/provider", "anthropic")
	d.fill("custom/id", "claude-next")
	d.fill("custom/window", "500,000")
	d.confirm()
	want(t, "the new model's window", catalog(t, w, "anthropic/claude-next").Window, 500_000)
	d.fill("models/search", "NEXT")
	want(t, "that others are listed", d.shows("claude-haiku"), false)
	d.click("model/anthropic/claude-next/remove")
	d.confirm()
	want(t, "the removed model", catalog(t, w, "anthropic/claude-next").Slug, "")
	d.see("No model matches")
}

func TestTwoThousandModels(t *testing.T) {
	w, _ := newWorld(t)
	w.AddProvider("big", manyModels(2000))
	w.Start()
	d := openWindow(t, w, settings.Options{Page: "models"})
	d.see("Context cap")
	began := time.Now()
	steps := 0
	for ; d.find("model/big/model-1999/shown") == nil; steps++ {
		test.Scroll(d.frame.Canvas(), fyne.NewPos(500, 450), 0, -200)
		if len(d.controls()) > 60 || steps > 1000 {
			t.Fatalf("after %d steps there are %d controls", steps, len(d.controls()))
		}
	}
	t.Logf("a step of scrolling took %v", time.Since(began)/time.Duration(steps))
	d.click("page/dashboard", "delegation/model")
	d.fill("options/search", "big 199")
	d.press(fyne.KeyDown, fyne.KeyDown, fyne.KeyUp, fyne.KeyReturn)
	d.until("it is chosen", func() bool { return strings.Contains(w.Read(w.ConfigJSON()), `"big/model-1199"`) })
}

func TestProvidersPage(t *testing.T) {
	w, d := startWindow(t, "providers")
	local := fake.Start(t, fake.Config{Protocol: fake.Gemini, AllowRejections: true})
	slug := "mine/" + local.Model()
	d.click("providers/add", "dialog/confirm")
	d.see("Choose a service.")
	d.pick("form/preset", "azure-openai")
	d.fill("form/key", "meant for Azure")
	d.click("dialog/confirm")
	d.see("Replace the part of the URL in braces")
	d.pick("form/preset", "(custom)")
	want(t, "the key after choosing another service", d.field("form/key").Text, "")
	d.pick("form/protocol", "google")
	d.fill("form/url", local.URL)
	d.fill("form/key", "wrong")
	d.fill("form/name", "anthropic")
	d.click("dialog/confirm")
	d.see("already")
	d.fill("form/name", "mine")
	d.confirm()
	d.see("API key not valid")

	d.click("provider/mine/edit")
	d.fill("form/key", local.Key)
	d.fill("form/models", "extra-1, extra-2")
	d.fill("form/window", "64k")
	d.fill("form/concurrency", "2")
	d.confirm()
	d.until("the refusal goes", func() bool { return !d.shows("API key not valid") })
	d.until("its models are in the catalog", func() bool { return catalog(t, w, slug).Slug != "" })
	want(t, "an extra model's window", catalog(t, w, "mine/extra-2").Window, 64_000)
	wantIn(t, w, w.ConfigJSON(), `"maxConcurrency": 2`, true)
	d.click("provider/mine/edit")
	d.confirm()

	d.save("provider/mine/enabled")
	want(t, "a disabled provider's model", catalog(t, w, slug).Slug, "")
	d.click("provider/mine/remove", "dialog/close")
	wantIn(t, w, w.ConfigJSON(), `"mine"`, true)
	d.click("provider/mine/remove")
	d.confirm()
	wantIn(t, w, w.ConfigJSON(), `"mine"`, false)
}

func TestCombosPage(t *testing.T) {
	w, d := startWindow(t, "combos")
	d.click("combos/add")
	d.fill("form/name", "team")
	for _, slug := range []string{sonnet, haiku, nativePlain} {
		d.pick("form/add", slug)
	}
	d.click("target/"+haiku+"/up", "target/"+sonnet+"/down", "target/"+sonnet+"/remove", "form/strategy/round-robin")
	d.pick("target/"+haiku+"/weight", "3")
	d.pick("form/effort", "low")
	d.confirm()
	want(t, "the combo in the catalog", catalog(t, w, "combo/team").Slug, "combo/team")

	d.click("combos/add")
	d.fill("form/name", "team")
	d.pick("form/add", sonnet)
	d.click("dialog/confirm")
	d.see("There is already a combo called team.")
	d.press(fyne.KeyEscape)

	d.click("combo/team/edit")
	d.fill("form/name", "crew")
	d.confirm()
	combos, err := api.GetCombos(t.Context(), client(w))
	must(t, err)
	crew := combos.Combos[0]
	targets := []combo.Target{
		{Provider: "anthropic", Model: "claude-haiku-4-5", Weight: 3},
		{Provider: "openai", Model: nativePlain, Weight: 1},
	}
	if len(combos.Combos) != 1 || crew.ID != "crew" || crew.Strategy != "round-robin" || crew.DefaultEffort != "low" ||
		!reflect.DeepEqual(crew.Targets, targets) {
		t.Fatalf("the combos are %+v", combos)
	}
	d.click("combo/crew/remove")
	d.confirm()
	want(t, "the removed combo", catalog(t, w, "combo/crew").Slug, "")
}
