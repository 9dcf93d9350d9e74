//go:build linux

package desktop_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"opencodex/app/api"
	"opencodex/e2e/rig"
)

// display is a private X server.
type display struct {
	t *testing.T
	w *rig.World
}

func newDisplay(t *testing.T, w *rig.World) display {
	t.Helper()
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset")
	w.Env = append(w.Env, "DISPLAY=:"+firstLine(t, xvfb))
	return display{t, w}
}

func (d display) xdotool(args ...string) string {
	return strings.TrimSpace(d.w.Run(d.w.Command("xdotool", args...)).Stdout)
}

func (d display) windows() []string {
	return strings.Fields(d.xdotool("search", "--onlyvisible", "--name", "opencodex"))
}

func (d display) awaitWindow() string {
	d.t.Helper()
	rig.Eventually(d.t, "one window is open", func() bool { return len(d.windows()) == 1 })
	return d.windows()[0]
}

func (d display) closeWindow() {
	d.t.Helper()
	window := d.awaitWindow()
	rig.Eventually(d.t, "the window closes", func() bool {
		d.xdotool("windowfocus", window, "key", "ctrl+w")
		return len(d.windows()) == 0
	})
}

func TestRealWindowOpensWhereThereIsNoTray(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	newSession(t, w)
	screen := newDisplay(t, w)
	desktopBinary(t)
	began := time.Now()
	program := launch(t, w)
	window := screen.awaitWindow()
	t.Logf("the window opened in %v", time.Since(began))
	rig.Eventually(t, "the service is started", func() bool { return w.TryOcx("ready").Code == 0 })

	rig.Eventually(t, "a click on the Dashboard's v1 reaches the catalog", func() bool {
		screen.xdotool("windowfocus", window, "key", "ctrl+1", "mousemove", "--window", window, "280", "124", "click", "1")
		return catalog(t, w, sonnet).Version == "v1"
	})
	// From the search field, back past the switch for all providers to the cap's value.
	screen.xdotool("key", "ctrl+f", "shift+Tab", "shift+Tab", "ctrl+a", "type", "222k")
	screen.closeWindow()
	program.wantExit(t)
	caps, err := api.GetContextCaps(t.Context(), client(w))
	must(t, err)
	want(t, "the cap that was typed just before closing", caps.Value, 222_000)
}

func TestTrayOpensOneWindowAndOutlivesIt(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	s := newSession(t, w).addPanel()
	screen := newDisplay(t, w)
	w.Start()
	tray := launch(t, w)
	first := screen.awaitWindow()

	screen.xdotool("windowunmap", "--sync", first, "windowmap", "--sync", first) // takes the focus from it
	launch(t, w).wantExit(t)
	rig.Eventually(t, "the second launch raises the window", func() bool { return screen.xdotool("getwindowfocus") == first })
	screen.closeWindow()

	rig.Eventually(t, "the tray opens it again", func() bool {
		s.click("Open settings…")
		return len(screen.windows()) == 1
	})
	s.click("Quit (the service keeps running)")
	tray.wantExit(t)
	rig.Eventually(t, "the window closes with it", func() bool { return len(screen.windows()) == 0 })
}

func TestWindowSaysThatThereIsNoDisplay(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	if result := w.Run(w.Command(desktopBinary(t), "--window")); result.Code != 1 || !strings.Contains(result.Stderr, "no display") {
		t.Fatal(result)
	}
}
