package codex

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTheDisplacedModelLineComesBack(t *testing.T) {
	const own = "# mine\nmodel = 'gpt-5.5' # my choice\nhide_agent_reasoning = true\n"
	for name, choose := range map[string]func(Home){
		"through us": func(h Home) { must(t, h.Edit(Edit{Model: new("acme/large")})) },
		"in Codex's picker": func(h Home) {
			put(t, h.ConfigPath(), strings.Replace(configOf(t, h), "'gpt-5.5'", `"acme/large"`, 1))
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := Home(t.TempDir())
			put(t, h.ConfigPath(), own)
			wire(t, h, plainWiring())
			choose(h)
			for range 2 {
				wire(t, h, plainWiring())
				expectValue(t, h, "model", "acme/large")
				if got := read(t, h).ModelWithoutUs; got != "gpt-5.5" {
					t.Errorf("the model without us is %q", got)
				}
				restore(t, h)
				expectConfig(t, h, own)
			}
			must(t, h.Forget())
			expectOnlyConfig(t, h, own)
		})
	}
}

func drawProfile(t *rapid.T) string {
	lines := []string{
		oneOf(t, "model", "", `model = "acme/large"`, "  model='fast' # cheap", `model = "gpt-5.5"`),
		oneOf(t, "review", "", `review_model = "acme/small"`, `review_model = "gpt-5.5"`),
		oneOf(t, "provider", "", "", `model_provider = "openai"`, `model_provider = "openrouter"`),
		oneOf(t, "other", "", "# model = 'a/b'", "[memories]\nextract_model = 'acme/small'"),
	}
	text := oneOf(t, "start", "", byteOrderMark) + strings.Join(lines, "\n") + oneOf(t, "end", "", "\n")
	return strings.ReplaceAll(text, "\n", oneOf(t, "line end", "\n", "\r\n"))
}

func textOf(t failer, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

func TestNoProfileAsksOpenAIForARoutedModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp("", "home")
		must(t, err)
		defer os.RemoveAll(dir)
		h := Home(dir)
		path := h.file("work.config.toml")
		original := drawProfile(t)
		put(t, path, original)
		put(t, h.ConfigPath(), "review_model = 'acme/small'\n")
		wire(t, h, plainWiring())

		for range rapid.IntRange(1, 3).Draw(t, "ends") {
			_, err := rapid.SampledFrom([]func() (bool, error){h.Restore, h.Hold}).Draw(t, "end")()
			must(t, err)
			expectValue(t, h, "review_model", nil)
			values := meaning(t, textOf(t, path))
			if provider := values["model_provider"]; provider != nil && provider != "openai" {
				continue
			}
			for key, value := range values {
				if isRouted(fmt.Sprint(value)) {
					t.Fatalf("%s would go to OpenAI, in\n%s", key, textOf(t, path))
				}
			}
		}
		if strings.Contains(original, "openrouter") && textOf(t, path) != original {
			t.Fatalf("a profile of another provider became\n%s", textOf(t, path))
		}
		wire(t, h, plainWiring())
		expectValue(t, h, "review_model", "acme/small")
		if got := textOf(t, path); got != original {
			t.Fatalf("%q came back as %q", original, got)
		}
	})
}

func TestAProfilesNewModelOutranksTheParkedOne(t *testing.T) {
	h := Home(t.TempDir())
	path := h.file("work.config.toml")
	put(t, path, "model = 'acme/large'\n")
	wire(t, h, plainWiring())
	restore(t, h)
	put(t, path, textOf(t, path)+"model = 'gpt-5.5'\n")
	wire(t, h, plainWiring())
	if got := textOf(t, path); got != "model = 'gpt-5.5'\n" {
		t.Errorf("the profile is %q", got)
	}
}
