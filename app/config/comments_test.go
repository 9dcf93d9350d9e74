package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/provider"
)

// withComments puts a numbered comment at some of the places that "·" marks.
func withComments(t *rapid.T, template string) (text string, comments []string) {
	for i, part := range strings.Split(template, "·") {
		form := rapid.SampledFrom([]string{"", "\n", "/* note %d */", "// note %d;\n", "\r\n\t// note %d;\r\n\t"}).Draw(t, "gap")
		if strings.Contains(form, "%d") {
			form = fmt.Sprintf(form, i)
			comments = append(comments, strings.TrimSpace(form))
		}
		text += form + part
	}
	return text, comments
}

func TestCommentsOutliveEveryChange(t *testing.T) {
	const template = `{·"port"·:·1234·,·"subagentModels":[·"a/m"·,·]·,·"providers":{·"a":{·"adapter":"google"·,·}·}·,·"language":·"ru"·,·}·`
	edits := []func(*Config){
		func(c *Config) { c.Port = 4321 },
		func(c *Config) { c.Port = Defaults().Port },
		func(c *Config) { c.Language = "" },
		func(c *Config) { c.Roster = []string{"b/m"} },
		func(c *Config) { c.Roster = nil },
		func(c *Config) { c.TreeLimits.MaxAgents = 3 },
		func(c *Config) { c.Providers = nil },
		func(c *Config) {
			c.Providers = Providers{{"a", provider.Config{Adapter: provider.Chat, Note: "// text"}}}
		},
	}
	path := fileWith(t, "{}", 0o600)
	rapid.Check(t, func(t *rapid.T) {
		text, comments := withComments(t, template)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		want := must(Load(path))
		for _, edit := range rapid.SliceOfN(rapid.SampledFrom(edits), 1, 4).Draw(t, "edits") {
			edit(want)
			change(t, path, edit)
		}
		saved := string(must(os.ReadFile(path)))
		if !must(must(Load(path)).Equal(want)) {
			t.Fatalf("the settings are wrong in %s", saved)
		}
		for _, comment := range comments {
			if strings.Count(saved, comment) != 1 {
				t.Fatalf("%s is not once in %s", comment, saved)
			}
		}
	})
}
