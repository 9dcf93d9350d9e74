//go:build linux

package desktop_test

import (
	"os"
	"path/filepath"
	"testing"

	"fyne.io/fyne/v2"

	"opencodex/app/messages"
	"opencodex/internal/fake"
	"opencodex/settings"
	"opencodex/settings/words"
)

func TestTeamPageSetsRolesAndSwitchesTeams(t *testing.T) {
	w, d := startWindow(t, "team")
	explorer := filepath.Join(w.CodexHome, "opencodex-role-explorer.toml")
	d.choose("role/explorer/model", haiku)
	d.see("Will fail")
	d.click("fix/role/explorer/" + string(messages.RoleUnreadableTask.Code()))
	d.see("runs on " + haiku)
	wantIn(t, w, explorer, haiku, true)

	d.click("role/add")
	d.fill("form/name", "Tester")
	d.pick("form/model", sonnet)
	d.pick("form/effort", "high")
	d.fill("form/instructions", "Run the tests.")
	d.confirm()
	d.await("role/tester/edit")
	wantIn(t, w, filepath.Join(w.CodexHome, "opencodex-role-tester.toml"), "Run the tests.", true)

	d.press(fyne.KeyEnd) // out from under the toast
	d.pick("delegation/model", haiku)
	d.await("fix/verdict/" + string(messages.NotSteered.Code()))
	d.save("team/policy/enforce")
	d.click("team/save")
	d.fill("form/name", "cheap")
	d.confirm()
	d.see("In use")
	wantIn(t, w, w.ConfigJSON(), `"enforce"`, true)

	d.press(fyne.KeyHome)
	d.choose("role/explorer/model", sonnet)
	d.until("the team is no longer in use", func() bool { return !d.shows("In use") })
	d.click("role/tester/remove")
	d.confirm()
	d.press(fyne.KeyEnd)
	d.click("team/saved/cheap/use")
	d.await("role/tester/edit")
	wantIn(t, w, explorer, haiku, true)
}

func TestScreensOfATeam(t *testing.T) {
	w, _ := newWorld(t)
	w.AddProvider("google", fake.Config{Protocol: fake.Gemini})
	w.AddProvider("local", fake.Config{Protocol: fake.Chat})
	must(t, os.Mkdir(filepath.Join(w.CodexHome, "agents"), 0o700))
	w.Write(filepath.Join(w.CodexHome, "agents", "docs.toml"),
		"name = 'docs'\ndescription = 'Writes.'\ndeveloper_instructions = 'Write.'\nmodel = 'gpt-5.5'\n")
	fresh := w.Read(w.ConfigJSON())
	w.Start()
	for _, language := range words.Languages() {
		t.Run(language.Code, func(t *testing.T) {
			w.Write(w.ConfigJSON(), fresh)
			tr := startTour(t, w, language.Code, settings.Options{Page: "team"})
			tr.await("team/suggested")
			tr.scene("team-new")
			tr.click("team/suggested")
			tr.await("role/reviewer/edit")
			w.Exec("-m", sonnet, "hello")
			tr.see(tr.T("Works"))
			tr.scene("team")
			tr.dialog("role-edit", "role/reviewer/edit", "form/instructions")
			tr.press(fyne.KeyEnd)
			tr.scene("team-end")
			tr.press(fyne.KeyHome)
			w.Ocx("v2", "mode", "base")
			tr.see(tr.T("Will fail"))
			tr.scene("team-problem")
		})
	}
}

func TestTraySwitchesTeams(t *testing.T) {
	t.Parallel()
	w, _ := newWorld(t)
	s, _ := startTray(t, w)
	w.Ocx("team", "save", "plain")
	w.Ocx("v2", "mode", "v1")
	w.Ocx("agent", "role", "set", "explorer", "--model", haiku)
	w.Ocx("team", "save", "cheap")
	s.marked("Team: cheap > cheap", true)
	s.switchTo("> plain", true)
	s.wantIcon("base")
	wantIn(t, w, w.ConfigTOML(), "explorer", false)
	s.switchTo("> cheap", true)
	s.wantIcon("v1")
	wantIn(t, w, w.ConfigTOML(), "explorer", true)
}
