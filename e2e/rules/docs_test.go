package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"opencodex/app/config"
	"opencodex/app/control"
	"opencodex/docs"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/combo"
	"opencodex/proxy/provider"
)

func examples(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(docs.Page(page)), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// prelude makes a failed call fail the script, and points the preset at its fake.
const prelude = `set -e
curl() { command curl -sS --fail-with-body "$@"; }
ocx() {
	if [ "$*" = "provider add anthropic" ]; then echo %[2]s | %[1]q "$@" --force --base-url %[3]s; else %[1]q "$@"; fi
}
`

func TestExamplesRunAsPrinted(t *testing.T) {
	for page, want := range map[string]string{
		"subagents.md": "hand work to anthropic/claude-sonnet-5", "providers.md": "combo/worker",
		"cli.md": `"multiAgentMode": "default"`, "api.md": `"text":"ok"`,
	} {
		t.Run(page, func(t *testing.T) {
			w := newWorld(t)
			claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic})
			local := fake.Start(t, fake.Config{Protocol: fake.Chat, AllowRejections: true})
			w.start()
			script := strings.NewReplacer(
				"localhost:10100",
				fmt.Sprint("localhost:", w.Port),
				"http://localhost:8080/v1",
				local.URL,
			).Replace(strings.Join(examples(page, "sh"), ""))
			result := w.Run(w.Command("bash", "-c", fmt.Sprintf(prelude, rig.Binary(t), claude.Key, claude.URL)+script))
			if result.Code != 0 || !strings.Contains(result.Stdout, want) {
				t.Error(result)
			}
		})
	}
}

func TestExampleSettingsLoad(t *testing.T) {
	for _, text := range append(examples("configuration.md", "json"), examples("providers.md", "json")[0]) {
		c, err := config.Parse([]byte(text))
		if err != nil || len(c.Unknown) > 0 {
			t.Fatalf("%v in %s", err, text)
		}
		for _, p := range c.Providers {
			equal(t, "what is wrong with "+p.Name, p.Unsupported()+string(p.Unknown), "")
		}
		for id := range c.Combos {
			equal(t, "what is wrong with "+id, c.CheckCombo(id), nil)
		}
	}
}

func TestReferencesAreComplete(t *testing.T) {
	for _, route := range control.Routes() {
		has(t, string(docs.Page("api.md")), "`"+route+"`")
	}
	for page, types := range map[string][]any{"configuration.md": {provider.Config{}, combo.Config{}}, "providers.md": {provider.Traits{}}} {
		for _, value := range types {
			for field := range reflect.TypeOf(value).Fields() {
				if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" {
					has(t, string(docs.Page(page)), "`"+key+"`")
				}
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(rig.Root(), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(rig.Root(), "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^:)#]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			headings := strings.NewReplacer("# ", "#", " ", "-").Replace(strings.ToLower(string(target)))
			if err != nil || link[2] != "" && !strings.Contains(headings, "#"+link[2]+"\n") {
				t.Errorf("%s links to %s", page, link[0])
			}
		}
	}
}
