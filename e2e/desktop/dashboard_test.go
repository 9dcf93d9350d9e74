//go:build linux

package desktop_test

import (
	"testing"

	"fyne.io/fyne/v2"
)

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
