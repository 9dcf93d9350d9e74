package codex

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	for config, want := range map[string]Settings{
		"model_provider = 'openai'\nopenai_base_url = ''":             {},
		"note = '''\nmodel = 'x'\n'''\n[profiles.a]\nmodel = 'y'":     {},
		"\ufeff\"model\" = \"gpt-\\u0035\"\r\n":                       {Model: "gpt-5", ModelWithoutUs: "gpt-5"},
		"features.multi_agent_v2 = true":                              {V2Flag: true},
		"features = { multi_agent_v2 = { enabled = true } }":          {V2Flag: true},
		"[features]\nmulti_agent_v2.enabled = true":                   {V2Flag: true},
		"[features.multi_agent_v2]\nenabled = false":                  {},
		"agents = { enabled = false, max_threads = 3 }":               {AgentsDisabled: true, ThreadLimit: 3},
		"[agents.enabled_role]\nmax_threads = 3":                      {},
		"agents.default_subagent_model = 'm'":                         {SubagentModel: "m"},
		"agents.max_threads = 9\n" + keyV2Slots.String() + " = 5":     {ThreadLimit: 4},
		"[agents]\nmax_concurrent_threads_per_session = 1_0 # plenty": {ThreadLimit: 10},
	} {
		if got := read(t, homeWith(t, config)); got != want {
			t.Errorf("%q: got %+v, want %+v", config, got, want)
		}
	}
}

func TestAWrongTypeIsReportedButStrandsNobody(t *testing.T) {
	for _, key := range []string{"agents.max_threads", "features.multi_agent_v2", "agents.enabled"} {
		config := "# mine\n" + key + " = '4'\n"
		h := homeWith(t, config)
		wire(t, h, plainWiring())
		if _, err := h.Read(); err == nil || !strings.Contains(err.Error(), "line 2: "+key+" must be") {
			t.Errorf("got %v", err)
		}
		restore(t, h)
		expectOnlyConfig(t, h, config)
	}
}

func TestTheUsersCatalogPath(t *testing.T) {
	h := homeWith(t, "")
	userHome := t.TempDir()
	t.Setenv("HOME", userHome)
	t.Setenv("USERPROFILE", userHome)
	copied := filepath.Join(userHome, catalogName)
	put(t, copied, "a copy that the user keeps")
	for setting, want := range map[string]string{"mine.json": h.file("mine.json"), "~/" +
		catalogName: copied, copied: copied, catalogName: ""} {
		put(t, h.ConfigPath(), "model_catalog_json = '"+setting+"'")
		if got := read(t, h).CatalogPath; got != want {
			t.Errorf("%s: got %q, want %q", setting, got, want)
		}
	}
}

func TestEditIsTheSameWiredOrNot(t *testing.T) {
	const limit = "max_concurrent_threads_per_session"
	for _, c := range []struct {
		name, before string
		edit         Edit
		after        string
	}{
		{"flag on", "a = 1\n", Edit{V2Flag: new(true)}, "a = 1\n\n[features]\nmulti_agent_v2 = true\n"},
		{"flag already off", "a = 1\n", Edit{V2Flag: new(false)}, "a = 1\n"},
		{"flag off", "features.multi_agent_v2 = true # why\n", Edit{V2Flag: new(false)}, "features.multi_agent_v2 = false # why\n"},
		{"flag as a table", "[features.multi_agent_v2]\n", Edit{V2Flag: new(true)}, "[features.multi_agent_v2]\nenabled = true\n"},
		{"new limit", "a = 1\n", Edit{ThreadLimit: new(4)}, "a = 1\n\n[agents]\n" + limit + " = 4\n"},
		{"limit by its alias", "agents = { max_threads = 2 }", Edit{ThreadLimit: new(4)}, "agents = { max_threads = 4 }"},
		{"both spellings", "[agents]\nmax_threads = 2\n" + limit + " = 3\n", Edit{ThreadLimit: new(4)}, "[agents]\n" + limit + " = 4\n"},
		{
			"v2 counts the root", "[agents]\n[features.multi_agent_v2]\n" + limit + " = 2\n", Edit{ThreadLimit: new(4)},
			"[agents]\n" + limit + " = 4\n[features.multi_agent_v2]\n" + limit + " = 5\n",
		},
		{"no limit", "a = 1\nagents.max_threads = 2\nfeatures.multi_agent_v2." + limit + " = 2\n", Edit{ThreadLimit: new(0)}, "a = 1\n"},
		{"model", "model = 'a' # why\n", Edit{Model: new("b")}, "model = \"b\" # why\n"},
		{"no model", "model = 'a'\na = 1\n", Edit{Model: new("")}, "a = 1\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, wired := range []bool{false, true} {
				h := homeWith(t, c.before)
				if wired {
					wire(t, h, fullWiring())
				}
				must(t, h.Edit(c.edit))
				if s := read(t, h); s.Wired != wired {
					t.Errorf("got %+v", s)
				}
				restore(t, h)
				expectOnlyConfig(t, h, c.after)
			}
		})
	}
}

func TestEditCannotLiftTheSuppression(t *testing.T) {
	h := homeWith(t, "")
	wire(t, h, fullWiring())
	must(t, h.Edit(Edit{V2Flag: new(true)}))
	expectValue(t, h, "features.multi_agent_v2", false)
	wire(t, h, plainWiring())
	expectValue(t, h, "features.multi_agent_v2", true)
}

func TestARoutedModelWaitsForTheWiring(t *testing.T) {
	for _, e := range []Edit{{Model: new("acme/large")}, {Model: new("fast"), ModelRouted: true}} {
		h := homeWith(t, "model = 'gpt-5.5'\n")
		must(t, h.Edit(e))
		expectValue(t, h, "model", "gpt-5.5")
		wire(t, h, plainWiring())
		expectValue(t, h, "model", *e.Model)
	}
}

func TestABadLimitChangesNothing(t *testing.T) {
	h := Home(t.TempDir())
	err := h.Edit(Edit{V2Flag: new(true), ThreadLimit: new(-1)})
	if files, _ := os.ReadDir(string(h)); err == nil || len(files) > 0 {
		t.Errorf("got %v and %v", err, files)
	}
}
