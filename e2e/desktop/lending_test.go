//go:build linux

package desktop_test

import (
	"testing"

	"fyne.io/fyne/v2"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/fake"
	"opencodex/settings"
)

func TestLendersAreChosenAndSeenInTheWindow(t *testing.T) {
	w, _ := newWorld(t)
	searches := fake.Sequence(fake.Reply{Calls: []fake.Call{{Tool: "search_web", Args: `{"query":"otters"}`}}})
	worker := w.AddProvider("cheap", fake.Config{Protocol: fake.Chat, Script: searches})
	w.Set("providers/cheap/traits", jsontext.Value(`[{"images":false}]`))
	w.Start()
	tr := startTour(t, w, "en", settings.Options{})
	for _, key := range []string{"searchModel", "visionModel"} {
		tr.click("setting/" + key)
		tr.fill("options/search", "cheap")
		tr.see("No model matches")
		tr.press(fyne.KeyEscape)
		tr.choose("setting/"+key, haiku)
		wantIn(t, w, w.ConfigJSON(), `"`+key+`": "`+haiku+`"`, true)
	}
	tr.scene("lending")

	w.Respond(`{"model":"` + worker.Slug() + `","stream":true,"tools":[{"type":"web_search","external_web_access":false}],` +
		`"input":[{"role":"user","content":[{"type":"input_image","image_url":"https://images.example/a.png"}]}],` +
		`"client_metadata":{"thread_id":"curious"}}`)
	tr.click("page/agents")
	tr.see("1 search · 1 image")
	tr.scene("lending-agents")
	tr.click("page/activity", "activity/log")
	tr.see("Web search", "Image description")
	tr.scene("lending-log")
}
