//go:build linux

package desktop_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/test"

	"opencodex/app/api"
	"opencodex/app/messages"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/combo"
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

func TestDashboardModeAndDelegation(t *testing.T) {
	w, d := startWindow(t, "")
	for _, mode := range [][2]string{{"v2", "v2"}, {"default", ""}, {"v1", "v1"}} {
		d.save("mode/" + mode[0])
		want(t, "the surface in the catalog", catalog(t, w, sonnet).Version, mode[1])
	}
	d.see("Choose a model first.")
	want(t, "that the defaults and the effort are disabled", d.disabled("delegation/defaults") && d.disabled("delegation/effort"), true)
	d.pick("delegation/model", sonnet)
	d.click("delegation/defaults")
	d.see("can hand work to")
	d.choose("delegation/effort", "high")
	wantIn(t, w, w.ConfigTOML(), `default_subagent_model = "`+sonnet+`"`, true)
	wantIn(t, w, w.ConfigTOML(), `default_subagent_reasoning_effort = "high"`, true)
	d.save("delegation/guidance")
	wantIn(t, w, w.ConfigJSON(), `"multiAgentGuidanceEnabled": false`, true)

	d.click("mode/v2")
	d.see("cannot read v2 tasks")
	d.save("setting/keepNativeChatGptOnV1")
	want(t, "the native model's surface", catalog(t, w, nativeV2).Version, "v1")

	d.click("check")
	d.pick("check/parent", haiku)
	d.pick("check/child", sonnet)
	d.see(haiku + " can hand work to " + sonnet + " on v2")
	d.click("dialog/close")

	d.click("delegation/model")
	d.fill("options/search", "same as")
	d.save("option/")
	wantIn(t, w, w.ConfigTOML(), "default_subagent_model", false)

	w.Write(w.ConfigTOML(), w.Read(w.ConfigTOML())+"\n[agents]\ndefault_subagent_model = \""+nativePlain+"\"\n")
	d.pick("delegation/model", sonnet)
	d.see("Your own values in config.toml win: " + nativePlain)

	d.click("help", "help/full")
	d.see("fork_turns", "Encrypted tasks")
	d.until("the page is opened", func() bool { return d.machine.helps.Load() == 1 })
}

func TestDashboardListsAndLimits(t *testing.T) {
	w, d := startWindow(t, "")
	for list, key := range map[string]string{"roster": "subagentModels", "fallback": "subagentModelFallback"} {
		for _, slug := range []string{sonnet, haiku, nativeV2} {
			d.choose(list+"/add", slug)
		}
		d.save(list + "/" + nativeV2 + "/up")
		d.save(list + "/" + sonnet + "/down")
		d.save(list + "/" + haiku + "/remove")
		wantIn(t, w, w.ConfigJSON(), `"`+key+`": ["`+nativeV2+`", "`+sonnet+`"]`, true)
	}
	d.set("fallback/seconds", "90")
	d.set("setting/subagentTreeLimits.maxAgents", "12")
	d.set("setting/subagentTreeLimits.maxTokens", "2.5m")
	d.choose("setting/effortCap", "high")
	d.choose("setting/subagentEffortCap", "low")
	for _, text := range []string{
		`PollMs": 90000`, `"maxAgents": 12`, `"maxTokens": 2500000`, `"effortCap": "high"`, `"subagentEffortCap": "low"`,
	} {
		wantIn(t, w, w.ConfigJSON(), text, true)
	}

	d.set("limit/threads", "7")
	wantIn(t, w, w.ConfigTOML(), "= 7", true)
	d.fill("limit/threads", "lots")
	d.press(fyne.KeyTab)
	d.see("“lots” is not a whole number")
	want(t, "the refused field", d.field("limit/threads").Text, "lots")
	d.click("toast/dismiss")
	d.set("limit/threads", "")
	wantIn(t, w, w.ConfigTOML(), "= 7", false)

	d.click("prompt")
	d.see("of 700 characters", "fork_turns")
	d.fill("prompt/text", "Use:{{roster}}")
	d.see("Use: Models and their efforts")
	d.confirm()
	wantIn(t, w, w.ConfigJSON(), `"injectionPrompt": "Use:{{roster}}"`, true)
	d.click("prompt", "prompt/reset")
	d.confirm()
	wantIn(t, w, w.ConfigJSON(), "{{roster}}", false)
}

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
