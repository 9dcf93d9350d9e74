//go:build linux

package desktop_test

import (
	"bytes"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"opencodex/assets"
	"opencodex/e2e/rig"
)

const routed = "Codex is routed through opencodex"

func startTray(t *testing.T, w *rig.World) (*session, *app) {
	t.Helper()
	s := newSession(t, w).addPanel()
	w.Start()
	tray := launch(t, w, "--login")
	s.see(routed)
	return s, tray
}

// wantIcon waits until the panel has the pixels of the named icon.
func (s *session) wantIcon(name string) {
	s.t.Helper()
	picture, err := png.Decode(bytes.NewReader(assets.TrayIcon(name)))
	must(s.t, err)
	var pixels []byte
	for i := range picture.Bounds().Dx() * picture.Bounds().Dy() {
		r, g, b, a := picture.At(i%picture.Bounds().Dx(), i/picture.Bounds().Dx()).RGBA()
		pixels = append(pixels, byte(a>>8), byte(r>>8), byte(g>>8), byte(b>>8))
	}
	rig.Eventually(s.t, "the icon is "+name, func() bool {
		var sizes []struct {
			Width, Height int32
			Pixels        []byte
		}
		must(s.t, s.icon().StoreProperty("org.kde.StatusNotifierItem.IconPixmap", &sizes))
		return bytes.Equal(sizes[0].Pixels, pixels)
	})
}

func TestTrayModeReachesARunningCodex(t *testing.T) {
	t.Parallel()
	w, claude := newWorld(t)
	w.Write(w.ConfigTOML(), "[features]\nmulti_agent_v2 = true\n")
	s, _ := startTray(t, w)
	codex := w.AppServer()
	for _, step := range []struct {
		mode string
		v2   bool
	}{{"v1", false}, {"v2", true}, {"v1", false}, {"base", true}} {
		s.switchTo(step.mode, true)
		for _, other := range []string{"v1", "base", "v2"} {
			s.marked(other, other == step.mode)
		}
		codex.Thread(sonnet).Say("hello")
		request := claude.Requests()[len(claude.Requests())-1]
		if request.Offers("followup_task") != step.v2 || request.Offers("close_agent") == step.v2 {
			t.Fatalf("in %s the next thread got %s", step.mode, request.Outline())
		}
	}
	want(t, "a native model's own pin", catalog(t, w, "gpt-5.6-luna").Version, "v1")
	w.Ocx("v2", "mode", "v2")
	s.marked("v2", true)
}

func TestTraySettings(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.AddProvider("my_host", manyModels(40))
	s, _ := startTray(t, w)
	s.wantIcon("base")
	s.await("Use as native Codex defaults", func(e entry) bool { return !e.enabled })
	s.see("> my__host > 15 more in the window…")

	s.click("Delegation model > anthropic > claude-sonnet-5")
	s.marked("Delegation model: "+sonnet+" > "+sonnet, true)
	s.wantIcon("base-attention")
	s.see("→ Switch to v1")
	s.pressButton(s.notified("cannot read v2 tasks"))
	s.marked("v1", true)
	s.switchTo("> high", true)
	s.switchTo("Use as native Codex defaults", true)
	wantIn(t, w, w.ConfigTOML(), `default_subagent_model = "`+sonnet+`"`, true)
	wantIn(t, w, w.ConfigTOML(), `default_subagent_reasoning_effort = "high"`, true)
	s.wantIcon("v1")
	s.switchTo("v2", true)
	s.click("→ Switch to v1")
	s.marked("v1", true)
	s.switchTo("> Same as the parent", true)
	wantIn(t, w, w.ConfigTOML(), "default_subagent_model", false)

	s.click("Context cap: off > anthropic")
	s.marked("350K on 1 of 2 > anthropic", true)
	want(t, "the capped window", catalog(t, w, sonnet).Window, 350_000)
	s.switchTo("> All providers", true)
	s.switchTo("> All providers", false)
	want(t, "the real window", catalog(t, w, sonnet).Window, 1_000_000)

	s.switchTo("Route Codex through opencodex", false)
	s.wantIcon("v1-off")
	wantIn(t, w, w.ConfigTOML(), "opencodex", false)
	s.switchTo("Route Codex through opencodex", true)

	s.click("Help")
	var opened []byte
	rig.Eventually(t, "the browser opens", func() bool {
		opened, _ = os.ReadFile(filepath.Join(w.Home, "opened"))
		return bytes.HasSuffix(opened, []byte("\n"))
	})
	wantIn(t, w, strings.TrimPrefix(strings.TrimSpace(string(opened)), "file://"), "<code>fork_turns", true)

	w.API("PUT", "/api/settings", `{"language":"ja"}`, nil)
	s.see("ヘルプ")
}

func TestTrayClickThatFailsSaysSo(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	s, _ := startTray(t, w)
	w.Write(w.ConfigJSON(), "{ broken")
	s.see("The settings file has a problem")
	s.click("v1")
	s.notified("could not do that")
	s.marked("v1", false)
	s.marked("base", true)
	saysSo := slices.ContainsFunc(s.entries(), func(e entry) bool { return strings.Contains(e.path, "That failed") })
	want(t, "that the menu says so", saysSo, true)
	want(t, "the file", w.Read(w.ConfigJSON()), "{ broken")
}

func TestTrayLooksAfterTheService(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	before := w.Read(w.ConfigTOML())
	s, tray := startTray(t, w)
	w.Kill()
	s.see("opencodex is not running")
	s.wantIcon("down")
	rig.Eventually(t, "Codex is unwired", func() bool { return w.Read(w.ConfigTOML()) == before })
	s.click("Start opencodex")
	s.see(routed)

	autostart := filepath.Join(w.Home, ".config", "autostart", "*")
	for _, on := range []bool{true, false} {
		s.switchTo("Start at login", on)
		entries, _ := filepath.Glob(autostart)
		want(t, "that there are login items", len(entries) > 0, on)
		s.see(routed)
	}
	s.click("Quit (the service keeps running)")
	tray.wantExit(t)
	want(t, "that the service runs", client(w).Running(), true)
}

func TestTrayStartsAndStopsTheService(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	before := w.Read(w.ConfigTOML())
	s := newSession(t, w).addPanel()
	tray := launch(t, w)
	s.see(routed)
	launch(t, w, "--login").wantExit(t)
	stopService(t, w, func() { s.click("Stop the service and quit") })
	tray.wantExit(t)
	want(t, "config.toml", w.Read(w.ConfigTOML()), before)
}

func TestTrayCountsAgentsAndLetsATreeContinue(t *testing.T) {
	t.Parallel()
	w, claude := newWorld(t)
	release := make(chan struct{})
	claude.SetScript(delegating(haiku, release))
	w.Set("multiAgentMode", "v2")
	s, _ := startTray(t, w)
	ended := make(chan rig.Turn, 1)
	go func() { ended <- w.TryExec("-m", sonnet, "PARENT") }()
	s.see("1 sub-agent running")
	close(release)
	want(t, "the answer", (<-ended).Answer, "finished")

	w.API("PUT", "/api/subagent-tree-limits", `{"maxTokens":1}`, nil)
	w.Exec("-m", sonnet, "PARENT")
	s.notified("reached its token limit")
	s.wantIcon("v2-attention")
	s.click("→ Let it continue")
	s.wantIcon("v2")
	agents, err := client(w).Agents(t.Context())
	must(t, err)
	want(t, "that the limits are lifted", agents.Trees[0].LimitsLifted, true)
}

func TestIdleTrayIsSmall(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	w.AddProvider("big", manyModels(2000))
	s, tray := startTray(t, w)
	s.click("Help")
	s.click("Delegation model > big > model-0003")
	s.notified("cannot read v2 tasks")
	for _, mode := range []string{"v1", "v2", "base"} {
		s.switchTo(mode, true)
	}
	kib := 0
	defer func() { t.Logf("the tray's RSS is %d KiB", kib) }()
	rig.Eventually(t, "the tray is under 30 MiB", func() bool {
		status := w.Read(fmt.Sprintf("/proc/%d/status", tray.Process.Pid))
		kib, _ = strconv.Atoi(regexp.MustCompile(`VmRSS:\s*(\d+)`).FindStringSubmatch(status)[1])
		return kib < 30<<10
	})
}
