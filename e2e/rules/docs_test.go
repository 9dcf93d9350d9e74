package rules

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"opencodex/app/config"
	"opencodex/app/control"
	"opencodex/docs"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func examples(page, language string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(docs.Page(page)), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// prelude makes a failed call fail the script, and points the presets at their fakes.
const prelude = `set -e
curl() { command curl -sS --fail-with-body "$@"; }
ocx() {
	case "$*" in
	"provider add anthropic") echo %[2]s | %[1]q "$@" --force --base-url %[3]s ;;
	"provider add ollama") echo %[4]s | %[1]q "$@" --force --base-url %[5]s --api-key - ;;
	*) %[1]q "$@" ;;
	esac
}
`

func TestExamplesRunAsPrinted(t *testing.T) {
	wanted := map[string]string{
		"workers": "hand work to anthropic/claude-sonnet-5", "subagents": "hand work to anthropic/claude-sonnet-5",
		"local-models": "works as an agent", "team": "reviewer", "money": "dailyBudgetUsd: 20", "troubleshooting": "## Versions",
		"providers": "combo/worker", "search-and-sight": "gpt-5.6-luna", "cli": `"multiAgentMode": "default"`, "api": `"text":"ok"`,
	}
	for _, topic := range docs.Topics() {
		script := strings.Join(examples(topic+".md", "sh"), "")
		if script == "" {
			continue
		}
		t.Run(topic, func(t *testing.T) {
			w := newWorld(t)
			claude := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic})
			qwen := []fake.Model{{ID: "qwen3:8b"}}
			local := w.AddProvider("ollama", fake.Config{Protocol: fake.Chat, Models: qwen, Script: fake.PassLiveTest, AllowRejections: true})
			w.start()
			script := strings.NewReplacer("localhost:10100", fmt.Sprint("localhost:", w.Port), "http://localhost:8080/v1", local.URL).Replace(script)
			result := w.Run(w.Command("bash", "-c", fmt.Sprintf(prelude, rig.Binary(t), claude.Key, claude.URL, local.Key, local.URL)+script))
			if result.Code != 0 || wanted[topic] == "" || !strings.Contains(result.Stdout, wanted[topic]) {
				t.Error(result)
			}
		})
	}
}

func TestExampleSettingsLoad(t *testing.T) {
	for _, text := range append(examples("configuration.md", "json"), examples("provider-keys.md", "json")...) {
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
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(filepath.Join(rig.Root(), "docs", "*.md"))
	for _, page := range append(pages, filepath.Join(rig.Root(), "README.md"), filepath.Join(rig.Root(), "CHANGELOG.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([^:)#]+)(?:#([^)]+))?\)`).FindAllStringSubmatch(string(text), -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			headings := strings.NewReplacer("# ", "#", " ", "-", "'", "").Replace(strings.ToLower(string(target)))
			if err != nil || link[2] != "" && !strings.Contains(headings, "#"+link[2]+"\n") {
				t.Errorf("%s links to %s", page, link[0])
			}
		}
	}
}
