package codex

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/app/codex/tomledit"
)

// story is a home with what its user must find there, whatever has happened.
type story struct {
	home   Home
	own    Settings
	others map[string]any // the values of keys that are never ours
}

func newStory(t *rapid.T) *story {
	dir, err := os.MkdirTemp("", "home")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	s := &story{home: Home(dir)}
	if rapid.IntRange(0, 9).Draw(t, "has a file") < 9 {
		put(t, s.home.ConfigPath(), drawConfig(t))
	}
	s.own, s.others = read(t, s.home), s.otherKeys(t)
	return s
}

func (s *story) otherKeys(t *rapid.T) map[string]any {
	values := meaning(t, configOf(t, s.home))
	for _, key := range slices.Concat(fixedKeys, []tomledit.Key{keyThreads, keyThreadsAlias, keyV2Slots}) {
		delete(values, key.String())
	}
	return values
}

func (s *story) check(t *rapid.T) {
	got := read(t, s.home)
	got.Wired = false
	got.BaseURL = ""
	got.ModelParked = false
	got.Held = false
	got.ModelWithoutUs = s.own.ModelWithoutUs
	if got != s.own {
		t.Fatalf("the user's settings are %+v, want %+v, in\n%s", got, s.own, configOf(t, s.home))
	}
	if others := s.otherKeys(t); !reflect.DeepEqual(others, s.others) {
		t.Fatalf("other keys are %v, want %v", others, s.others)
	}
	values := meaning(t, configOf(t, s.home))
	if values["model_catalog_json"] == s.home.CatalogPath() && !exists(s.home.CatalogPath()) ||
		values["model_provider"] == providerID && values[keyProviderName.String()] == nil {
		t.Fatalf("Codex would not start on\n%s", configOf(t, s.home))
	}
}

func (s *story) wire(t *rapid.T) {
	w := drawWiring(t)
	wire(t, s.home, w)
	if wire(t, s.home, w) {
		t.Fatalf("the second Wire changed something")
	}
	expectValue(t, s.home, keyBaseURL.String(), w.BaseURL)
	if w.Provider != NoProvider {
		expectValue(t, s.home, keyProviderURL.String(), w.BaseURL)
	}
	expectValue(t, s.home, keyProviderVariable.String(), nil)
	switch model := s.own.Model; {
	case isRouted(model), model != "" && w.DefaultModel == "":
		expectValue(t, s.home, "model", model)
	case w.DefaultModel != "":
		expectValue(t, s.home, "model", w.DefaultModel)
	}
	if w.SubagentModel != "" && s.own.SubagentModel == "" {
		expectValue(t, s.home, keySubagentModel.String(), w.SubagentModel)
	}
	values := meaning(t, configOf(t, s.home))
	if on := values[keyFlag.String()] == true || values[keyFlagEnabled.String()] == true; on != (s.own.V2Flag && !w.SuppressV2Flag) {
		t.Fatalf("the flag is %v", on)
	}
}

func (s *story) restore(t *rapid.T) {
	restore(t, s.home)
	config := configOf(t, s.home)
	if strings.Contains(config, "127.0.0.1") || strings.Contains(config, "ocx") || exists(s.home.CatalogPath()) || restore(t, s.home) {
		t.Fatalf("something of ours is left with\n%s", config)
	}
	if model, _ := meaning(t, config)["model"].(string); isRouted(model) || exists(s.home.JournalPath()) != isRouted(s.own.Model) {
		t.Fatalf("%q is not parked, or only that", s.own.Model)
	}
}

func (s *story) hold(t *rapid.T) {
	before := read(t, s.home)
	_, err := s.home.Hold()
	must(t, err)
	if again, err := s.home.Hold(); again || err != nil {
		t.Fatalf("the second Hold changed something: %v", err)
	}
	config := configOf(t, s.home)
	if strings.Contains(config, "127.0.0.1") {
		t.Fatalf("another program could be given the user's text by\n%s", config)
	}
	if isRouted(s.own.Model) && (before.Wired || before.ModelParked) {
		expectValue(t, s.home, "model", s.own.Model)
		expectValue(t, s.home, keyProviderVariable.String(), unsetVariable)
	}
}

// crash stops a Wire or a Restore between two writes, as kill -9 or a full disk does.
func (s *story) crash(t *rapid.T) {
	d, err := s.home.load()
	must(t, err)
	switch oneOf(t, "in", "Restore", "Hold", "Wire") {
	case "Restore":
		err = d.restore()
	case "Hold":
		err = d.hold()
	default:
		_, err = d.wire(drawWiring(t))
	}
	must(t, err)
	steps, err := d.steps()
	must(t, err)
	must(t, d.save(steps[:rapid.IntRange(0, len(steps)).Draw(t, "writes")]))
}

func (s *story) edit(t *rapid.T) {
	e := drawEdit(t)
	must(t, s.home.Edit(e))
	if e.V2Flag != nil {
		s.own.V2Flag = *e.V2Flag
	}
	if e.ThreadLimit != nil {
		s.own.ThreadLimit = *e.ThreadLimit
	}
	if e.Model != nil {
		s.own.Model = *e.Model
	}
}

// pick changes the model as Codex's picker does, which keeps the comment beside it.
func (s *story) pick(t *rapid.T) {
	models := []string{"gpt-5.5", "gpt-6-sol"}
	if values := meaning(t, configOf(t, s.home)); values["model_catalog_json"] == s.home.CatalogPath() {
		models = append(models, "acme/large", "fast")
	}
	picked := oneOf(t, "picked", models...)
	d, err := s.home.load()
	must(t, err)
	if d.journal.Parked.Text != "" && d.journal.Displaced.Value().Text() == picked {
		return // the file shows no choice
	}
	s.own.Model = picked
	doc := d.doc
	doc.Set(keyModel, tomledit.String(s.own.Model))
	config, err := doc.Result()
	must(t, err)
	put(t, s.home.ConfigPath(), string(config))
}

func (s *story) addServer(t *rapid.T) {
	table := fmt.Sprintf("\n[mcp_servers.added%d]\ncommand = 'serve'\n", len(s.others))
	put(t, s.home.ConfigPath(), configOf(t, s.home)+table)
	maps.Copy(s.others, meaning(t, table))
}

func TestRestoreGivesTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory(t)
		original := configOf(t, s.home)
		existed := exists(s.home.ConfigPath())
		for range rapid.IntRange(1, 6).Draw(t, "changes") {
			rapid.SampledFrom([]func(*rapid.T){s.wire, s.crash, s.restore, s.hold}).Draw(t, "change")(t)
			s.check(t)
		}
		s.restore(t)
		expectOnlyConfig(t, s.home, original)
		if exists(s.home.ConfigPath()) != existed {
			t.Fatalf("config.toml was there: %v", existed)
		}
	})
}

func TestTheUsersSettingsSurviveAnySequence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := newStory(t)
		t.Repeat(map[string]func(*rapid.T){
			"": s.check, "wire": s.wire, "restore": s.restore, "hold": s.hold, "crash": s.crash, "edit": s.edit,
			"pick": s.pick, "add a server": s.addServer, "strip comments": func(t *rapid.T) { reformat(t, s.home) },
		})
		s.restore(t)
		s.check(t)
	})
}
