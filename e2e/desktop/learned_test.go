//go:build linux

package desktop_test

import (
	"bytes"
	"testing"

	"opencodex/internal/fake"
	"opencodex/settings"
)

func TestWhatWasLearnedAppearsAndCanBeForgotten(t *testing.T) {
	w, claude := newWorld(t)
	claude.SetScript(func(r *fake.Request) fake.Reply {
		if bytes.Contains(r.Body, []byte("cache_control")) {
			return fake.Reply{Status: 400, Message: "tuntematon kenttä"}
		}
		return fake.Reply{Text: "ok"}
	})
	w.Start()
	tr := startTour(t, w, "en", settings.Options{Page: "providers"})
	tr.await("provider/anthropic/try")
	want(t, "the answer", w.Ask(sonnet, "go").Text(), "ok")
	tr.see("After a refusal, claude-sonnet-5 is sent: fewer optional fields")
	tr.scene("providers-learned")

	tr.click("provider/anthropic/forget/claude-sonnet-5")
	tr.see("Forgotten.")
	tr.until("the row is gone", func() bool { return !tr.shows("After a refusal") })
	wantIn(t, w, w.State+"/learned.json", "claude-sonnet-5", false)
}
