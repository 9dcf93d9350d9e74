package provider

import (
	"fmt"
	"testing"

	"opencodex/proxy/llm"
	"opencodex/proxy/modeltable"
)

func TestEveryPresetsTableExists(t *testing.T) {
	for _, preset := range Presets() {
		if preset.Table != "" && len(modeltable.IDs(preset.Table)) == 0 {
			t.Errorf("%s names the table %q, which `make models` does not write", preset.ID, preset.Table)
		}
	}
}

func TestTheTableKnowsWhatAListLeavesOut(t *testing.T) {
	const gateway = `{"adapter":"openai-chat","baseUrl":"https://gateway.example/v1"}`
	for _, c := range []struct{ name, settings, model, want string }{
		{"deepseek", `{}`, "deepseek-flash", "1000000 true [low high max]"},
		{"deepseek", `{}`, "deepseek-v4-pro", "1000000 false [high max]"},
		{"zhipu-bigmodel", `{}`, "glm-5.3", "1000000 false [low high max]"},
		{"zai", `{}`, "glm-5.4[1m]", "1000000 true [low high max]"},
		{"moonshot", `{}`, "kimi-k3", "1048576 true [low high max]"},
		{"minimax", `{}`, "MiniMax-M4", "1000000 true [low medium high xhigh max]"},
		{"openai-apikey", `{}`, "gpt-5.2-pro", "272000 true [medium high xhigh]"},
		{"google", `{}`, "gemini-helium", "1048576 true [low medium high xhigh]"},
		{"mine", gateway, "x-ai/grok-4.7", "500000 true [low medium high xhigh]"},
		{"mine", gateway, "never-heard-of", "0 true []"},
		{"ollama", `{}`, "glm-5.3", "32768 false [low medium high]"},
	} {
		target := configured(t, c.name, c.settings).Target(c.model)
		got := fmt.Sprint(target.Traits.ContextWindow, target.Traits.Images, target.Traits.Ladder())
		if got != c.want || target.WindowStated {
			t.Errorf("%s/%s: got %s, stated %t", c.name, c.model, got, target.WindowStated)
		}
	}
}

func TestTheListAndTheUserOutrankTheTable(t *testing.T) {
	listed := Model{ID: "deepseek-flash", ContextWindow: 64_000, Images: new(false)}
	for want, p := range map[int]*Provider{
		64_000:    configured(t, "deepseek", `{}`, listed),
		2_000_000: configured(t, "deepseek", `{"contextWindow":2000000,"modelInputModalities":{"deepseek-flash":["text"]}}`),
		1_000_000: configured(t, "deepseek", `{"traits":[{"contextWindow":1000000,"images":false}]}`),
	} {
		if got := p.Target("deepseek-flash"); got.Traits.ContextWindow != want || !got.WindowStated || got.Traits.Images {
			t.Errorf("want %d, got %+v", want, got)
		}
	}
}

func TestTheTablesOutputLimitIsSentOnlyToLowerAnother(t *testing.T) {
	traits := configured(t, "openai-apikey", `{}`).Target("gpt-4.1").Traits
	for asked, want := range map[int]int{0: 0, 100: 100, 99_999: 32_768} {
		if got := traits.OutputLimit(&llm.Prompt{Options: llm.Options{MaxOutputTokens: asked}}); got != want {
			t.Errorf("asked for %d, sent %d", asked, got)
		}
	}
}

func TestOnlyAServiceThatChargesByTheTokenHasAPrice(t *testing.T) {
	haiku := configured(t, "anthropic", `{}`).Target("claude-haiku-5-5").Price()
	if haiku.At(1000).Input <= 0 || haiku.At(500_000).Input <= haiku.At(1000).Input {
		t.Errorf("got %+v", haiku)
	}
	if NativePrice("gpt-5.5") == nil || NativePrice("gpt-unheard-of") != nil {
		t.Error("the native prices are wrong")
	}
	for _, name := range []string{"zai", "opencode-go", "ollama", "litellm"} {
		if price := configured(t, name, `{}`).Target("glm-5.3").Price(); price != nil {
			t.Errorf("%s charges %+v", name, price)
		}
	}
}
