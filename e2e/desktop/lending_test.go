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
	w.Set("providers/cheap/contextWindow", 20_000)
	w.Set("multiAgentMode", "v1")
	w.Set("subagentRoles/explorer/model", worker.Slug())
	w.Start()
	tr := startTour(t, w, "en", settings.Options{Page: "team"})
	tr.see("has little room to work in")
	for key, lack := range map[string]string{"searchModel": "cannot search the web", "visionModel": "cannot see images"} {
		tr.see(worker.Slug() + " " + lack)
		tr.click("setting/" + key)
		tr.fill("options/search", "cheap")
		tr.see("No model matches")
		tr.press(fyne.KeyEscape)
		tr.scene("lending-" + key)
		tr.choose("setting/"+key, haiku)
		tr.until("the worker no longer lacks it", func() bool { return !tr.shows(lack) })
		wantIn(t, w, w.ConfigJSON(), `"`+key+`": "`+haiku+`"`, true)
	}

	// Where Codex's default model cannot lend, the remedy is a choice among those that can.
	w.Ocx("lend", "set", "--search", "-")
	w.Ocx("models", "default", worker.Slug())
	w.Ocx("agent", "injection", "set", "--model", worker.Slug())
	tr.click("page/dashboard")
	tr.see("Choose…")
	tr.choose("fix/verdict/lacks_search", sonnet)
	wantIn(t, w, w.ConfigJSON(), `"searchModel": "`+sonnet+`"`, true)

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
