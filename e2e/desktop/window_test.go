//go:build linux

package desktop_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/settings"
	"opencodex/settings/ui"
)

func startWindow(t *testing.T, page string) (*rig.World, *driver) {
	t.Helper()
	w, _ := newWorld(t)
	w.Start()
	return w, openWindow(t, w, settings.Options{Page: page})
}

func TestFirstRunEndsInADelegationByTheRealCodex(t *testing.T) {
	w := rig.New(t, rig.Options{Native: fake.Config{EncryptTasks: true}})
	t.Cleanup(func() { stopService(t, w, func() { w.TryOcx("stop") }) })
	w.Write(w.ConfigTOML(), "model = \""+nativeV2+"\"\n")
	claude := fake.Start(t, claudeConfig())
	d := openWindow(t, w, settings.Options{FirstRun: true, StartService: true})

	d.click("providers/add")
	d.click("preset/anthropic")
	d.fill("form/url", claude.URL)
	d.fill("form/key", " "+claude.Key+" ")
	if d.shows(claude.Key) {
		t.Fatal("the key is not masked")
	}
	d.confirm()
	d.see("Not tried yet · 2 models")
	d.pick("delegation/model", sonnet)
	d.see("cannot read v2 tasks", "Switch to v1")
	d.click("fix/verdict/" + string(messages.UnreadableTask.Code()))
	d.see(nativeV2 + " can hand work to " + sonnet + " on v1")
	d.see("Skip")
	claude.SetScript(fake.PassLiveTest)
	d.click("login", "trial/run")
	d.see(sonnet+" called a tool and used its result.", "Answered at", "Done")
	tried := len(claude.Requests())
	claude.SetScript(fake.Say("ok"))
	d.click("start/copy")
	prompt := fyne.CurrentApp().Clipboard().Content()

	// The parent names no model, so only what the window set up can send the task to Claude.
	w.Native.SetScript(func(r *fake.Request) fake.Reply {
		if len(r.Of(fake.ToolResult)) == 0 {
			return fake.Reply{Calls: []fake.Call{{Namespace: "multi_agent_v1", Tool: "spawn_agent", Args: `{"message":"READ THE PROJECT"}`}}}
		}
		for len(claude.Requests()) == tried && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond)
		}
		return fake.Reply{Text: "delegated"}
	})
	want(t, "the answer", w.Exec(prompt).Answer, "delegated")
	want(t, "that the worker has its task", claude.Requests()[tried].Has("READ THE PROJECT"), true)
	d.click("start/finish", "page/agents")
	d.see("Use a sub-agent to", sonnet)
}

func TestSettingsPageAndTheServiceGoingDown(t *testing.T) {
	w, d := startWindow(t, "settings")
	d.save("login")
	want(t, "start at login", d.machine.login.Load(), true)
	d.save("setting/websockets")
	wantIn(t, w, w.ConfigJSON(), `"websockets": false`, true)
	d.save("sync")
	link := filepath.Join(w.Home, "my codex")
	must(t, os.Symlink(w.CodexPath, link))
	d.set("setting/codexPath", link)
	wantIn(t, w, w.ConfigJSON(), link, true)
	d.set("setting/proxy", w.Native.URL)
	wantIn(t, w, w.ConfigJSON(), w.Native.URL, true)
	d.fill("setting/caFile", "/no/such.pem")
	d.press(fyne.KeyReturn)
	d.click("toast/dismiss")
	want(t, "the refused field", d.field("setting/caFile").Text, "/no/such.pem")
	wantIn(t, w, w.ConfigJSON(), "such.pem", false)

	d.click("routing")
	d.see("Codex not connected")
	wantIn(t, w, w.ConfigTOML(), "opencodex", false)
	d.click("page/doctor", "fix/doctor/*"+string(messages.RoutingOff.Code()))
	d.see("Codex connected", "Nothing was found to be wrong.", "1 provider has not been seen to answer yet.")
	d.click("doctor/run", "page/settings")

	d.pick("language", "ru")
	d.see("Настройки", "Сохранено.")
	d.choose("language", "")

	d.click("stop")
	d.see("opencodex is not running")
	w.Wait()
	d.click("start")
	d.see("Codex connected")
	w.Ocx("agent", "injection", "set", "--model", haiku)
	d.click("page/dashboard")
	d.see(haiku)
}

func TestProblemsLeadToTheirRemedies(t *testing.T) {
	w, claude := newWorld(t)
	w.Set("providers/anthropic/apiKey", "${A_KEY_THAT_IS_NOT_SET}")
	w.Set("injectionModel", sonnet)
	w.Set("multiAgentMode", "v1")
	w.Env = append(w.Env, "NO_PROXY=")
	w.Start()
	d := openWindow(t, w, settings.Options{})
	d.click("fix/verdict/" + string(messages.MissingKey.Code()))
	d.fill("form/key", claude.Key)
	d.confirm()
	d.click("fix/verdict/" + string(messages.NotSteered.Code()))
	d.see("can hand work to")
	wantIn(t, w, w.ConfigTOML(), `default_subagent_model = "`+sonnet+`"`, true)

	// Away from the Dashboard, the warning comes with the change.
	d.click("page/models", "mode/v2")
	d.see("cannot read v2 tasks")
	d.save("fix/toast")
	want(t, "the surface", catalog(t, w, nativeV2).Version, "v1")

	d.click("page/doctor", "fix/doctor/*"+string(messages.ProxyCatchesLocal.Code()))
	want(t, "that the command is copied", strings.Contains(fyne.CurrentApp().Clipboard().Content(), "NO_PROXY"), true)
}

func TestChangesFromElsewhereAppear(t *testing.T) {
	w, d := startWindow(t, "")
	d.see("Each model keeps")
	var delays []time.Duration
	for i := range 10 {
		mode := [][2]string{{"v1", "gets the v1 tools"}, {"v2", "newer v2 tools"}}[i%2]
		w.API("PUT", "/api/v2", `{"multiAgentMode":"`+mode[0]+`"}`, nil)
		began := time.Now()
		d.see(mode[1])
		delays = append(delays, time.Since(began))
	}
	slices.Sort(delays)
	t.Logf("from the answer to the drawing: median %v, worst %v", delays[5], delays[9])

	// What is being typed outlasts a change from elsewhere.
	d.fill("setting/subagentTreeLimits.maxAgents", "4")
	w.Ocx("v2", "mode", "v1")
	d.see("gets the v1 tools")
	want(t, "the field", d.field("setting/subagentTreeLimits.maxAgents").Text, "4")
	d.press(fyne.KeyEscape)
	want(t, "the field after Escape", d.field("setting/subagentTreeLimits.maxAgents").Text, "")

	w.AppServer().Thread("")
	w.API("PUT", "/api/disabled-models", `{"models":["`+haiku+`"]}`, nil)
	d.see("Restart Codex")

	w.Kill()
	d.see("opencodex is not running")
	w.Start()
	w.Ocx("v2", "mode", "base")
	d.see("Each model keeps")
}

func TestTabReachesEveryControlAndShowsIt(t *testing.T) {
	w := busyWorld(t)
	d := openWindow(t, w, settings.Options{})
	for _, page := range []string{"dashboard", "providers", "combos", "settings"} {
		d.click("page/" + page)
		reached := map[string]bool{}
		for range d.controls() {
			d.press(fyne.KeyTab)
			control := d.frame.Canvas().Focused().(ui.Control)
			if y := fyne.CurrentApp().Driver().AbsolutePositionForObject(control).Y; y < 0 || y+control.Size().Height > 600 {
				t.Errorf("%s has the focus out of sight, at %v", control.ID(), y)
			}
			reached[control.ID()] = true
		}
		for _, control := range d.controls() {
			if !reached[control.ID()] && !d.disabled(control.ID()) {
				t.Errorf("Tab never reaches %s", control.ID())
			}
		}
	}
}

func TestAgentsAndActivityFollowTheRealCodex(t *testing.T) {
	w, claude := newWorld(t)
	release := make(chan struct{})
	claude.SetScript(delegating(haiku, release))
	w.Set("multiAgentMode", "v2")
	w.Start()
	d := openWindow(t, w, settings.Options{Page: "agents"})
	d.see("No threads yet")
	ended := make(chan rig.Turn, 1)
	go func() { ended <- w.TryExec("-m", sonnet, "PARENT") }()
	d.see("1 sub-agent running", "helper", haiku)
	close(release)
	turn := <-ended
	want(t, "the answer", turn.Answer, "finished")
	d.see("480", "1 sub-agent")
	d.click("agent/" + turn.Thread)
	d.see(turn.Thread, "480 tokens")
	d.click("dialog/close", "agent/"+turn.Thread+"/fold")
	want(t, "that a folded child shows", d.shows("helper"), false)

	d.click("page/activity")
	d.see("By sub-agents: 25%", haiku)
	d.click("chart")
	d.see("No tokens were spent in this time.")
	d.click("period/all", "period/30d", "activity/log")
	d.see("4 requests")
	d.click("request/*")
	d.see("Answered by " + sonnet)
	d.press(fyne.KeyEscape)
	d.pick("log/provider", "anthropic")
	d.pick("log/status", api.AnyFailure)
	d.see("No requests")

	w.API("PUT", "/api/subagent-tree-limits", `{"maxTokens":1}`, nil)
	w.Exec("-m", sonnet, "PARENT")
	d.click("page/agents")
	d.see("reached its token limit", "Limited")
	d.click("continue/*")
	d.see("The limits no longer apply")
	want(t, "that the banner stays", d.shows("reached its token limit"), false)
}
