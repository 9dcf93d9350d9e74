//go:build linux

package desktop_test

import (
	"testing"

	"opencodex/app/api"
	"opencodex/settings"
)

func TestScreensOfReleasingThreads(t *testing.T) {
	w, claude := newWorld(t)
	w.Start()
	w.Exec("-m", claude.Slug(), "Rename the parser")
	w.AppServer().Thread(claude.Slug()).Say("Find the slow test")
	tr := startTour(t, w, "en", settings.Options{})
	tr.click("page/settings", "threads")
	tr.see("Rename the parser", "In use", "Release 1 thread")
	tr.scene("threads")
	tr.click("threads/release")
	tr.see("Released", "The originals are in")
	tr.scene("threads-released")
	left, err := client(w).PreviewRelease(t.Context())
	must(t, err)
	want(t, "the threads that are left", len(left.Threads), 1)
	want(t, "its state", left.Threads[0].State, api.ThreadOpen)
}
