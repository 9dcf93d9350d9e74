//go:build linux

package desktop_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"fyne.io/fyne/v2"

	"opencodex/app/api"
	"opencodex/settings"
	"opencodex/settings/ui"
)

// TestRandomUse works the window without waiting for anything, as a hasty user would.
func TestRandomUse(t *testing.T) {
	w := busyWorld(t)
	w.AllowRejections() // it saves wrong keys and adapters
	d := openWindow(t, w, settings.Options{})
	d.await("mode/v1")
	// These would stop the service, or point it at something other than the fakes.
	avoided := []string{"stop", "providers/add", "form/url", "setting/proxy", "setting/codexPath"}
	keys := []fyne.KeyName{fyne.KeyEscape, fyne.KeyDown, fyne.KeyUp, fyne.KeyLeft, fyne.KeyRight, fyne.KeyEnd, fyne.KeyPageUp, fyne.KeyReturn}
	texts := []string{"", "3", "250k", "-1", "%s <b>", "模型", "gemini"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		controls := d.controls()
		ids := map[string]bool{}
		for _, control := range controls {
			if ids[control.ID()] {
				t.Fatalf("%s is shown twice", control.ID())
			}
			ids[control.ID()] = true
		}
		switch control := controls[random.IntN(len(controls))]; {
		case slices.Contains(avoided, control.ID()) || d.disabled(control.ID()):
		case random.IntN(3) == 0:
			d.frame.Canvas().Focus(control)
			d.press(keys[random.IntN(len(keys))])
		default:
			if _, isField := control.(*ui.Field); isField {
				d.fill(control.ID(), texts[random.IntN(len(texts))])
			} else {
				control.TypedKey(&fyne.KeyEvent{Name: fyne.KeySpace})
			}
		}
		for len(d.jobs) > 0 {
			(<-d.jobs)()
		}
	}
	d.until("every dialog is closed", func() bool {
		d.press(fyne.KeyEscape)
		return d.frame.Canvas().Overlays().Top() == nil
	})
	d.click("page/dashboard", "mode/v2", "mode/v1")
	d.until("the last click is the one that holds", func() bool {
		surface, err := api.SurfaceRoute.Get(t.Context(), client(w))
		return err == nil && surface.Mode == "v1"
	})
}
