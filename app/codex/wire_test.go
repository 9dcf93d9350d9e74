package codex

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const userConfig = `# mine
model = 'gpt-5.5'  # the best
model_catalog_json = "mine.json"

[features]
multi_agent_v2 = true

[agents.reviewer]
description = "Reviews."
`

func TestWiredFile(t *testing.T) {
	h := homeWith(t, userConfig)
	put(t, h.file("mine.json"), "theirs")
	before := read(t, h)
	if !wire(t, h, fullWiring()) || wire(t, h, fullWiring()) {
		t.Error("only the first Wire has something to change")
	}
	expectConfig(
		t,
		h,
		strings.NewReplacer("ADDED", noteAdded, "CHANGED ", noteChanged, "CATALOG", strconv.Quote(h.CatalogPath())).Replace(`# mine
model = "acme/large" CHANGED "gpt-5.5"  # the best
model_catalog_json = CATALOG CHANGED "mine.json"
openai_base_url = "`+testURL+`" ADDED. If ocx is gone, delete each line that says so
model_provider = "opencodex" ADDED

[features]
multi_agent_v2 = false CHANGED true

[agents.reviewer]
description = "Reviews."

[model_providers.opencodex] ADDED
name = "opencodex" ADDED
base_url = "`+testURL+`" ADDED
supports_websockets = true ADDED

[agents] ADDED
default_subagent_model = "acme/small" ADDED
default_subagent_reasoning_effort = "low" ADDED
`),
	)
	before.Wired = true
	before.BaseURL = testURL
	if read(t, h) != before {
		t.Errorf("got %+v, want %+v", read(t, h), before)
	}
	if !holds(h.CatalogPath(), []byte(testCatalog)) || !holds(h.file("mine.json"), []byte("theirs")) {
		t.Error("the catalog went to the wrong file")
	}
	if !restore(t, h) || restore(t, h) {
		t.Error("only the first Restore has something to change")
	}
	must(t, os.Remove(h.file("mine.json")))
	expectOnlyConfig(t, h, userConfig)
}

func TestAMissingFileGoesAwayAgain(t *testing.T) {
	h := Home(filepath.Join(t.TempDir(), "new"))
	if read(t, h) != (Settings{}) || restore(t, h) || exists(string(h)) {
		t.Fatal("a missing home has no settings and nothing to undo")
	}
	wire(t, h, plainWiring())
	wire(t, h, fullWiring())
	restore(t, h)
	if left, _ := os.ReadDir(string(h)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestANewCatalogLeavesTheOtherFilesAlone(t *testing.T) {
	h := homeWith(t, userConfig)
	w := plainWiring()
	wire(t, h, w)
	w.Catalog = append(w.Catalog, '\n')
	d, err := h.load()
	must(t, err)
	_, err = d.wire(w)
	must(t, err)
	if steps, err := d.steps(); err != nil || len(steps) != 1 {
		t.Errorf("%d writes, %v", len(steps), err)
	}
	w.Catalog = nil
	wire(t, h, w)
	expectValue(t, h, "model_catalog_json", "mine.json")
	if exists(h.CatalogPath()) {
		t.Error("the catalog outlived its key")
	}
}

func TestTheUsersSubagentDefaultsWin(t *testing.T) {
	h := homeWith(t, "agents.default_subagent_reasoning_effort = 'high'\n")
	wire(t, h, fullWiring())
	expectValue(t, h, "agents.default_subagent_model", nil)
	expectValue(t, h, "agents.default_subagent_reasoning_effort", "high")
}

func TestForeignRoutingIsLeftAlone(t *testing.T) {
	for _, config := range []string{
		"model_provider = 'router'\nmodel = 'acme/large'\n",
		"openai_base_url = 'https://user:secret@example.invalid/v1'\n",
		"openai_base_url = 'http://127.0.0.1:8080/v1'\n",
		"model_provider = 'opencodex'\n[model_providers.opencodex]\nname = 'far'\nbase_url = 'http://example.invalid:10100/v1'\n",
	} {
		h := homeWith(t, config)
		changed, err := h.Wire(fullWiring())
		if changed || !errors.Is(err, ErrForeign) || err.Error() != read(t, h).ForeignRouting || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v, %v", config, changed, err)
		}
		restore(t, h)
		expectOnlyConfig(t, h, config)
	}
}

func TestAnAddressThatTheUserChangesIsTheirs(t *testing.T) {
	const theirs = "http://127.0.0.1:8080/v1"
	for want, w := range map[string]Wiring{
		"openai_base_url = \"" + theirs + "\"\n": plainWiring(),
		"model_provider = \"opencodex\"\n\n[model_providers.opencodex]\nname = \"opencodex\"\nbase_url = \"" + theirs +
			"\"\nsupports_websockets = true\n": fullWiring(),
	} {
		h := homeWith(t, "")
		wire(t, h, w)
		key := "\nbase_url = \""
		if w.Provider == NoProvider {
			key = "openai_base_url = \""
		}
		rewrite(t, h, key+testURL, key+theirs)
		must(t, h.Edit(Edit{V2Flag: new(false)}))
		for range 2 {
			if _, err := h.Wire(w); !errors.Is(err, ErrForeign) {
				t.Fatal(err)
			}
			expectOnlyConfig(t, h, want)
		}
	}
}

func TestKeysThatTheUserChangesOrAddsStay(t *testing.T) {
	h := homeWith(t, "")
	wire(t, h, fullWiring())
	rewrite(t, h, `"low"`, `"high"`)
	rewrite(t, h, "supports_websockets", "request_max_retries = 9\nsupports_websockets")
	restore(t, h)
	const want = "\n[model_providers.opencodex]\nname = \"opencodex\"\nrequest_max_retries = " +
		"9\n\n[agents]\ndefault_subagent_reasoning_effort = \"high\"\n"
	if got := meaning(t, configOf(t, h)); len(got) != 3 {
		t.Errorf("got %v", got)
	}
	for name, value := range meaning(t, want) {
		expectValue(t, h, name, value)
	}
	own := configOf(t, h)
	wire(t, h, fullWiring())
	restore(t, h)
	expectOnlyConfig(t, h, own)
}

func TestARoutedModelIsParked(t *testing.T) {
	for _, model := range []string{"acme/large", "fast"} {
		h := homeWith(t, "a = 1\nmodel = 'gpt-5.5' # why\nb = 2\n")
		w := plainWiring()
		wire(t, h, w)
		rewrite(t, h, "gpt-5.5", model)
		picked := configOf(t, h)
		restore(t, h)
		expectConfig(t, h, "a = 1\nmodel = 'gpt-5.5' # why\nb = 2\n")
		if s := read(t, h); s != (Settings{Model: model, ModelWithoutUs: "gpt-5.5", ModelParked: true}) || restore(t, h) {
			t.Errorf("got %+v", s)
		}
		wire(t, h, w)
		expectConfig(t, h, picked)

		// A model whose provider has gone stays the default: no other is the user's choice.
		gone := w
		gone.DefaultModel = "other/model"
		wire(t, h, gone)
		expectConfig(t, h, picked)
		wire(t, h, w)
		expectConfig(t, h, picked)

		restore(t, h)
		rewrite(t, h, "gpt-5.5", "gpt-6-sol")
		wire(t, h, w)
		restore(t, h)
		expectOnlyConfig(t, h, "a = 1\nmodel = 'gpt-6-sol' # why\nb = 2\n")
	}
}

func TestWithoutTheJournal(t *testing.T) {
	original := strings.ReplaceAll(userConfig, "'", `"`)
	for _, w := range []Wiring{plainWiring(), fullWiring()} {
		for _, damage := range []func(Home){
			func(h Home) { must(t, os.Remove(h.JournalPath())) },
			func(h Home) { put(t, h.JournalPath(), `{"version":1,"chan`) },
		} {
			h := homeWith(t, original)
			wire(t, h, w)
			damage(h)
			copied := homeWith(t, configOf(t, h))
			for _, h := range []Home{copied, h} {
				if !read(t, h).Wired {
					t.Error("the wiring went unnoticed")
				}
				restore(t, h)
				expectOnlyConfig(t, h, original)
			}
		}
		h := homeWith(t, "")
		w.SubagentModel = "" // with its comment gone, nothing tells it from the user's
		wire(t, h, w)
		must(t, os.Remove(h.JournalPath()))
		reformat(t, h)
		restore(t, h)
		if left := meaning(t, configOf(t, h)); len(left) > 0 {
			t.Errorf("without comments either, %v stayed", left)
		}
	}
}

func TestAnotherProgramWritesFirst(t *testing.T) {
	h := homeWith(t, "a = 0\n")
	attempts := 0
	interrupted := func(times int) error {
		_, err := h.update(func(d *draft) error {
			times--
			if times >= 0 {
				attempts++
				rewrite(t, h, "a = "+strconv.Itoa(attempts-1), "a = "+strconv.Itoa(attempts))
			}
			_, err := d.wire(plainWiring())
			return err
		})
		return err
	}
	if err := interrupted(maxAttempts); err == nil || !strings.Contains(err.Error(), "keeps changing") || read(t, h).Wired {
		t.Fatal(err)
	}
	must(t, interrupted(2))
	expectValue(t, h, "openai_base_url", testURL)
	restore(t, h)
	expectOnlyConfig(t, h, "a = 12\n")
}

func TestRefusalsChangeNothing(t *testing.T) {
	for want, spoil := range map[string]func(Home){
		"config.toml is not valid TOML: line 2: ": func(h Home) { put(t, h.ConfigPath(), "a = 1\nb = \n") },
		"save it as UTF-8":                        func(h Home) { put(t, h.ConfigPath(), "\xff\xfea\x00=\x001\x00") },
		"limit of 4 MiB":                          func(h Home) { put(t, h.ConfigPath(), strings.Repeat("#", maxConfigSize+1)) },
		"line 1: agents is not a table":           func(h Home) { put(t, h.ConfigPath(), "agents = 3\n") },
		"config.toml is read-only":                func(h Home) { must(t, os.Chmod(h.ConfigPath(), 0o400)) },
		"from a newer opencodex":                  func(h Home) { put(t, h.JournalPath(), `{"version":2,"changes":7}`) },
	} {
		h := homeWith(t, userConfig)
		spoil(h)
		config, err := os.ReadFile(h.ConfigPath())
		must(t, err)
		hadJournal := exists(h.JournalPath())
		_, wireErr := h.Wire(fullWiring())
		for _, err := range []error{wireErr, h.Edit(Edit{ThreadLimit: new(2), Model: new("acme/large")})} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		if !holds(h.ConfigPath(), config) || exists(h.CatalogPath()) || exists(h.JournalPath()) != hadJournal {
			t.Errorf("%s: a file changed", want)
		}
	}
}

func TestACatalogThatCannotBeWrittenIsNotNamed(t *testing.T) {
	h := homeWith(t, userConfig)
	must(t, os.Mkdir(h.CatalogPath(), 0o700))
	if _, err := h.Wire(fullWiring()); err == nil || !strings.Contains(err.Error(), catalogName) {
		t.Fatal(err)
	}
	expectConfig(t, h, userConfig)
	if exists(h.JournalPath()) {
		t.Error("the journal lists changes that were never made")
	}
}

func TestALinkedFileStaysLinked(t *testing.T) {
	target := homeWith(t, userConfig)
	h := Home(t.TempDir())
	must(t, os.Symlink(target.ConfigPath(), h.ConfigPath()))
	wire(t, h, plainWiring())
	expectValue(t, target, "openai_base_url", testURL)
	restore(t, h)
	expectOnlyConfig(t, target, userConfig)
}

func BenchmarkModeSwitch(b *testing.B) {
	h := Home(b.TempDir())
	w := fullWiring()
	put(b, h.ConfigPath(), userConfig)
	long := strings.ReplaceAll(testCatalog, "Help.", strings.Repeat(`Help out.\n`, 30_000)) // the real one has about 1 MB
	catalogs := [][]byte{[]byte(long), []byte(long + "\n")}
	for n := 0; b.Loop(); n++ {
		w.Catalog = catalogs[n%2]
		w.SuppressV2Flag = n%2 == 0
		wire(b, h, w)
	}
}
