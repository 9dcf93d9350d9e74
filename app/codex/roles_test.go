package codex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func drawRoles(t *rapid.T) (roles []Role) {
	pieces := rapid.SampledFrom([]string{`"""`, "'''", `"`, `\`, "\n[x]\n", "\r\n", "#", "\x00", "\x7f", " ", "model = 1", "語"})
	names := rapid.SampledFrom([]string{"explorer", "default", "enabled", "max_threads", "a-b"})
	for _, name := range rapid.SliceOfDistinct(names, rapid.ID).Draw(t, "names") {
		text := "text" + strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "text"), "")
		roles = append(roles, Role{Name: name, Description: text, Instructions: text, Model: "acme/large", Effort: "low"})
	}
	return roles
}

// expectWholeRoles checks that each role which config.toml declares has its file.
func expectWholeRoles(t *rapid.T, h Home) (declared int) {
	for key, file := range meaning(t, configOf(t, h)) {
		if strings.HasPrefix(key, "agents."+roleTablePrefix) {
			declared++
			if !exists(h.file(fmt.Sprint(file))) {
				t.Fatalf("%s names %v, which is missing", key, file)
			}
		}
	}
	return declared
}

func TestRolesStayTextAndLeaveNothingBehind(outer *testing.T) {
	rapid.Check(outer, func(t *rapid.T) {
		h := Home(outer.TempDir())
		own := rapid.SampledFrom([]string{
			"", "model = 'gpt-5.5'", "[agents]\r\nmax_depth = 2\r\n", "agents = {}\n", "agents = { max_depth = 2 }\n", "agents.max_depth = 2\n",
			"[agents.mine]\ndescription = 'x'\n\n[other]\na = 1\n",
		}).Draw(t, "own")
		put(t, h.ConfigPath(), own)
		for range rapid.IntRange(1, 3).Draw(t, "wirings") {
			w := Wiring{BaseURL: testURL, Roles: drawRoles(t), SubagentModel: rapid.SampledFrom([]string{"", "acme/large"}).Draw(t, "worker")}
			d, err := h.load()
			must(t, err)
			_, err = d.wire(w)
			must(t, err)
			steps, err := d.steps()
			must(t, err)
			for _, step := range steps[:rapid.IntRange(0, len(steps)).Draw(t, "steps before a crash")] {
				must(t, step.run())
				expectWholeRoles(t, h)
			}
			if rapid.Bool().Draw(t, "starts again") {
				wire(t, h, w)
				expectRoles(t, h, w.Roles)
			}
		}
		restore(t, h)
		expectOnlyConfig(t, h, own)
	})
}

func expectRoles(t *rapid.T, h Home, roles []Role) {
	if declared := expectWholeRoles(t, h); declared != len(roles) {
		t.Fatalf("%d of %d roles are declared", declared, len(roles))
	}
	for _, role := range roles {
		text, _, err := readFile(h.file(role.fileName()))
		must(t, err)
		got := meaning(t, string(text))
		if len(got) != 5 || got["description"] != role.Description || got["developer_instructions"] != role.Instructions {
			t.Fatalf("%+v reads as %q", role, got)
		}
	}
}

func TestRolesAreTakenOutWithoutTheJournal(t *testing.T) {
	const own = "model = 'gpt-5.5'\n"
	h := homeWith(t, own)
	wire(t, h, Wiring{BaseURL: testURL, Roles: []Role{{Name: "reviewer", Description: "Reads."}}})
	must(t, os.Remove(h.JournalPath()))
	restore(t, h)
	expectOnlyConfig(t, h, own)
}

func TestOwnRoles(t *testing.T) {
	h := homeWith(t, "[agents]\nmax_depth = 2\n[agents.declared]\ndescription = 'd'\nconfig_file = 'agents/plain.toml'\n"+
		"[agents.lost]\ndescription = 'd'\nconfig_file = 'nowhere.toml'\n")
	const whole = "description = 'd'\ndeveloper_instructions = 'i'\n"
	for name, text := range map[string]string{
		"plain.toml": "model = 'a/plain'", "deep/x.toml": whole + "name = 'nested'\nmodel = 'a/nested'", "z.toml": whole + "name = 'nested'",
		"half.toml": "name = 'half'", "torn.toml": "name =", "notes.md": "",
	} {
		put(t, filepath.Join(h.RolesDir(), name), text)
	}
	wire(t, h, Wiring{BaseURL: testURL, Roles: []Role{{Name: "ours", Description: "d"}}})
	var got []string
	for _, role := range h.OwnRoles() {
		got = append(got, fmt.Sprint(role.Name, ":", role.Model, ":", role.Fault == ""))
	}
	if want := "[declared:a/plain:true half::false lost::false nested:a/nested:true torn::false]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestLayersOfAProject(t *testing.T) {
	root := realPath(t.TempDir())
	for _, path := range []string{
		".codex/config.toml", "repo/.git/HEAD", "repo/.codex/config.toml", "repo/sub/.codex/config.toml", "repo/vendor/.codex/config.toml",
		"tree/.codex/config.toml", "other/.codex/config.toml",
	} {
		put(t, filepath.Join(root, path), "")
	}
	put(t, filepath.Join(root, "tree", ".git"), "gitdir: "+filepath.Join(root, "repo", ".git", "worktrees", "tree")+"\n")
	h := homeWith(t, fmt.Sprintf("[projects.%q]\ntrust_level = 'trusted'\n[projects.%q]\ntrust_level = 'untrusted'\n",
		filepath.Join(root, "repo"), filepath.Join(root, "repo", "vendor")))
	for dir, want := range map[string]string{"repo/sub": "[repo sub]", "repo/vendor": "[repo]", "tree": "[tree]", "other": "[]", ".": "[]"} {
		layers, err := h.Layers("", filepath.Join(root, dir))
		must(t, err)
		var got []string
		for _, layer := range layers {
			got = append(got, filepath.Base(filepath.Dir(filepath.Dir(layer.Path))))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s has the layers %v, want %s", dir, got, want)
		}
	}
}
