package state

import (
	"fmt"
	"os"
	"testing"

	"pgregory.net/rapid"
)

func drawSettings(t *rapid.T) string {
	either := func(label string, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, label) }
	provider := either("provider", ``, ``, `,"contextWindow":9000`, `,"disabled":true`,
		`,"selectedModels":["b"]`, `,"noReasoningModels":["a"]`)
	other := either("other", ``, `,"language":"ja"`, `,"multiAgentMode":"v1"`, `,"providerContextCaps":{"p":50000}`,
		`,"visionModel":"gpt-5.5"`, `,"disabledModels":["p/a"]`, `,"subagentModels":["p/b"]`,
		`,"customModels":[{"id":"1","provider":"p","modelId":"a","displayName":"A"}]`,
		`,"injectionModel":"p/gone","syncCodexSubagentDefaults":true`)
	const settings = `{"providers":{"p":{"adapter":"openai-chat","baseUrl":"http://127.0.0.1:1/v1",` +
		`"liveModels":false,"models":["a","b"]%s}}%s}`
	return fmt.Sprintf(settings, provider, other)
}

func TestWhatASyncPassesOnNeverShowsInTheCatalog(t *testing.T) {
	root := t.TempDir()
	newDir := func(t *rapid.T) string {
		dir, err := os.MkdirTemp(root, "")
		must(t, err)
		return dir
	}
	rapid.Check(t, func(t *rapid.T) {
		s := openScratch(t, newDir(t), drawSettings(t))
		defer func() { must(t, s.Close(nil)) }()
		path := s.options.Codex.CatalogPath()
		var settings string
		for range rapid.IntRange(1, 3).Draw(t, "changes") {
			switch rapid.IntRange(0, 4).Draw(t, "damage") {
			case 0:
				s.write(path, `{"models":[]}`)
			case 1:
				must(t, os.Remove(path))
			}
			settings = drawSettings(t)
			s.write(s.options.Dir.Config(), settings)
			must(t, s.Reload().ConfigErr)
		}
		fresh := openScratch(t, newDir(t), settings)
		defer func() { must(t, fresh.Close(nil)) }()
		if got, want := s.read(path), fresh.read(fresh.options.Codex.CatalogPath()); got != want {
			t.Fatalf("after the changes the catalog is\n%.2000s\nand from a fresh start\n%.2000s", got, want)
		}
	})
}
