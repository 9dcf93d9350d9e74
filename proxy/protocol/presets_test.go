package protocol

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

func configured(t *testing.T, name, settings string, listed ...provider.Model) *provider.Provider {
	t.Helper()
	var c provider.Config
	if err := json.Unmarshal([]byte(settings), &c); err != nil {
		t.Fatal(err)
	}
	p := provider.New(name, c, listed, func() (string, error) { return "made-up-key", nil })
	if p.Unsupported != "" {
		t.Fatalf("%s: %s", name, p.Unsupported)
	}
	return p
}

// cannedList answers every request with one page, in memory, and notes the first address.
type cannedList struct{ page, asked string }

func (c *cannedList) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.asked == "" {
		c.asked = request.URL.String()
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(c.page))}, nil
}

func discover(t *testing.T, p *provider.Provider, page string) (models []provider.Model, address string) {
	t.Helper()
	list := &cannedList{page: page}
	models, err := p.Discover(t.Context(), &http.Client{Transport: list}, Adapter(p.Config.Adapter))
	if err != nil {
		t.Fatal(err)
	}
	return models, list.asked
}

func TestWhereEachModelIsAsked(t *testing.T) {
	const (
		zen     = "https://opencode.ai/inference"
		oldGo   = `{"adapter":"openai-chat","baseUrl":"https://opencode.ai/zen/go/v1"}`
		azure   = "https://mine.openai.azure.com/openai"
		streams = ":streamGenerateContent?alt=sse"
	)
	for _, c := range []struct{ name, settings, model, want string }{
		{"opencode-zen", `{}`, "kimi-k3", zen + "/openai/v1/chat/completions"},
		{"opencode-zen", `{}`, "qwen3.8-flash", zen + "/anthropic/v1/messages"},
		{"opencode-zen", `{}`, "claude-not-yet-listed", zen + "/anthropic/v1/messages"},
		{"opencode-zen", `{}`, "grok-4.7", zen + "/openai/v1/responses"},
		{"opencode-zen", `{}`, "gemini-helium", zen + "/google/v1beta/models/gemini-helium" + streams},
		{"opencode-zen", `{"modelAdapters":{"grok-4.7":"openai-chat"}}`, "grok-4.7", zen + "/openai/v1/chat/completions"},
		{"opencode-go", `{}`, "minimax-m4", zen + "/go/anthropic/v1/messages"},
		{"opencode-go", `{}`, "gpt-6-luna", zen + "/go/openai/v1/responses"},
		{"alibaba", `{}`, "m", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1/chat/completions"},
		{"alibaba-coding-plan", `{}`, "m", "https://coding-intl.dashscope.aliyuncs.com/v1/chat/completions"},
		{"xai", `{}`, "m", "https://api.x.ai/v1/responses"},
		{"minimax", `{}`, "m", "https://api.minimax.io/anthropic/v1/messages"},

		// What the first release stored, or let people write, stays where it was.
		{"mine", oldGo, "minimax-m4", "https://opencode.ai/zen/go/v1/messages"},
		{"opencode-go", oldGo, "gemini-4-argon", "https://opencode.ai/zen/go/v1/models/gemini-4-argon" + streams},
		{"xai", `{"adapter":"openai-chat","baseUrl":"https://api.x.ai/v1"}`, "grok-4.7", "https://api.x.ai/v1/chat/completions"},
		{"minimax", `{"baseUrl":"https://api.minimax.io/v1"}`, "MiniMax-M4", "https://api.minimax.io/v1/chat/completions"},
		{"minimax", `{"adapter":"openai-chat"}`, "MiniMax-M4", "https://api.minimax.io/v1/chat/completions"},

		// A base URL may have a version of its own.
		{"mine", `{"adapter":"openai-responses","baseUrl":"http://host/api/plan/v3"}`, "m", "http://host/api/plan/v3/responses"},
		{"mine", `{"adapter":"openai-responses","baseUrl":"http://host/llm/v2beta/"}`, "m", "http://host/llm/v2beta/responses"},

		// People paste the whole address of a call.
		{"azure-openai", `{"baseUrl":"` + azure + `/v1/responses"}`, "m", azure + "/v1/responses"},
		{"azure-openai", `{"baseUrl":"` + azure + `/responses?api-version=2025-04-01-preview"}`, "m", azure + "/v1/responses"},
		{"azure-openai", `{"baseUrl":"` + azure + `/deployments/m/chat/completions?api-version=1"}`, "m", azure + "/v1/responses"},
		{"groq", `{"baseUrl":"https://host.example/v4/chat/completions/"}`, "m", "https://host.example/v4/chat/completions"},
		{"anthropic", `{"baseUrl":"https://host.example/v1/messages"}`, "m", "https://host.example/v1/messages"},
		{"anthropic", `{"baseUrl":"http://messages"}`, "m", "http://messages/v1/messages"},
	} {
		target := configured(t, c.name, c.settings).Target(c.model)
		if got := Adapter(target.Protocol).Endpoint.AnswerURL(target); got != c.want {
			t.Errorf("%s %s %s:\ngot  %s\nwant %s", c.name, c.settings, c.model, got, c.want)
		}
	}
	for settings, want := range map[string]string{`{}`: zen + "/go/v1/models", oldGo: "https://opencode.ai/zen/go/v1/models"} {
		if _, got := discover(t, configured(t, "opencode-go", settings), `{"data":[]}`); got != want {
			t.Errorf("the list was read from %s, not %s", got, want)
		}
	}
}

func TestWhatEachPresetIsSent(t *testing.T) {
	for _, c := range []struct {
		name, model string
		level       effort.Level
		// Each word of parts must be in the body, or with a ! before it must not.
		parts string
	}{
		{"moonshot", "kimi-k3", effort.Medium, `"reasoning_effort":"high"`},
		{"moonshot", "kimi-k4-not-yet-listed", effort.Medium, `"reasoning_effort":"high"`},
		{"moonshot", "kimi-k2.6", effort.High, `!effort`},
		{"kimi-code", "kimi-for-coding", effort.Low, `"reasoning_effort":"low"`},
		{"kimi-code", "kimi-for-coding-highspeed", effort.Low, `!effort`},
		{"deepseek", "deepseek-flash", effort.Low, `image_url "reasoning_effort":"low"`},
		{"deepseek", "deepseek-v4-pro", effort.Low, `!image_url "reasoning_effort":"high"`},
		{"openrouter", "~anthropic/claude-opus-latest", effort.High, `cache_control`},
		{"openrouter", "anthropic/claude-opus-5", effort.High, `cache_control`},
		{"openrouter", "z-ai/glm-5.3", effort.High, `!cache_control`},
		{"mistral", "mistral-large-4", effort.Medium, `"reasoning_effort":"medium"`},
		{"mistral", "mistral-small-latest", effort.Low, `"reasoning_effort":"none"`},
		{"mistral", "codestral-latest", effort.High, `!effort`},
		{"groq", "qwen/qwen3.8-27b", effort.High, `"reasoning_effort":"high"`},
		{"cerebras", "qwen-3.8-27b", effort.Low, `"reasoning_effort":"low"`},
		{"minimax", "MiniMax-M4", effort.XHigh, `"adaptive" "effort":"xhigh" !reasoning_split`},
		{"minimax-cn", "MiniMax-M2.7", effort.High, `budget_tokens !effort`},
		{"alibaba", "qwen3.8-max", effort.XHigh, `"enable_thinking":true "preserve_thinking":true "reasoning_effort":"xhigh" !budget`},
		{"alibaba-token-plan", "qwen4-max", effort.None, `"enable_thinking":false !effort`},
		{"alibaba-coding-plan", "qwen3.6-flash", effort.Low, `"enable_thinking":true "thinking_budget":4096 !preserve`},
		{"zai", "glm-5.3", effort.High, `{"type":"enabled","clear_thinking":false} "tool_stream":true !image_url`},
		{"zhipu-bigmodel", "glm-4.7", effort.Low, `"thinking":{"type":"disabled"} !image_url`},
		{"zhipu-bigmodel", "glm-4.6v", effort.High, `image_url`},
		{"xai", "grok-4.7", effort.XHigh, `"effort":"xhigh" reasoning.encrypted_content prompt_cache_key`},
		{"google", "gemini-helium", effort.XHigh, `"XHIGH" googleSearch`},
		{"google", "gemini-flash-latest", effort.XHigh, `"HIGH" googleSearch`},
		{"google", "gemini-2.5-pro", effort.High, `thinkingBudget !googleSearch`},
		{"google", "gemma-4-31b-it", effort.Low, `"MINIMAL" !googleSearch`},
	} {
		request := sampleRequest()
		request.WebSearch = true
		_, body := written(t, configured(t, c.name, `{}`).Target(c.model), request, c.level)
		for part := range strings.FieldsSeq(c.parts) {
			text, banned := strings.CutPrefix(part, "!")
			if strings.Contains(string(body), text) == banned {
				t.Errorf("%s/%s at %s: want %s in %s", c.name, c.model, c.level, part, body)
			}
		}
	}
}

func TestAGeminiWithNoVersionInItsNameIsANewOne(t *testing.T) {
	for model, isNew := range map[string]bool{"gemini-helium": true, "gemini-pro-latest": true, "gemini-2.5-pro": false} {
		if got := configured(t, "google", `{}`).Target(model).Traits.ImagesInResults; got != isNew {
			t.Errorf("%s: images in results is %t", model, got)
		}
	}
}

func TestAConversationKeepsItsSessionHeader(t *testing.T) {
	for slug, header := range map[string]string{
		"opencode-go/kimi-k3": "x-opencode-session", "opencode-go/minimax-m4": "x-opencode-session",
		"opencode-zen/gpt-5.5": "x-opencode-session", "opencode-zen/gemini-helium": "x-opencode-session", "openrouter/m": "x-session-id",
	} {
		name, model, _ := strings.Cut(slug, "/")
		session := func(key string, more ...llm.Block) string {
			request := sampleRequest()
			request.CacheKey = key
			request.History = append(request.History, more...)
			post, _ := written(t, configured(t, name, `{}`).Target(model), request, effort.High)
			return post.Header.Get(header)
		}
		for _, key := range []string{"thread-1", "", "two\nlines"} {
			first := session(key)
			if first == "" || strings.Contains(first, "\n") || first != session(key, llm.Say(llm.User, "And now?")) || first == session("other") {
				t.Errorf("%s with the key %q: the session is %q", slug, key, first)
			}
		}
	}
}

func TestOpenRoutersListGivesEffortsAndHidesBatches(t *testing.T) {
	models, _ := discover(t, configured(t, "openrouter", `{}`), `{"data":[{"id":"lab/new:batch"},
		{"id":"lab/new","supported_parameters":["reasoning"],"reasoning":{"supported_efforts":["max","high"]}},
		{"id":"lab/any","supported_parameters":["reasoning"],"reasoning":{"supported_efforts":null}}]}`)
	p := configured(t, "openrouter", `{}`, models...)
	got := fmt.Sprint(p.Offered(), p.Target("lab/new").Traits.Ladder(), p.Target("lab/any").Traits.Efforts == nil)
	if got != "[lab/new lab/any] [high max] true" {
		t.Error(got)
	}
}

func TestLlamaCppsListIsReadOnEveryAdapter(t *testing.T) {
	const page = `{"models":[{"model":"blind","capabilities":["completion"]},{"model":"seeing","capabilities":["completion","multimodal"]}],
		"object":"list","data":[{"id":"blind","meta":{"n_ctx":65536}},{"id":"seeing"}]}`
	for _, adapter := range []string{"openai-chat", "anthropic", "openai-responses"} {
		settings := `{"adapter":"` + adapter + `","baseUrl":"http://127.0.0.1:8080/v1"}`
		models, _ := discover(t, configured(t, "local", settings), page)
		p := configured(t, "local", settings, models...)
		if blind := p.Target("blind").Traits; blind.ContextWindow != 65536 || blind.Images || !p.Target("seeing").Traits.Images {
			t.Errorf("%s: %+v", adapter, models)
		}
	}
}

func TestSchemasAreWrittenAsEachVendorReadsThem(t *testing.T) {
	request := sampleRequest()
	request.Tools[0].Schema = rawjson.Value(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object",` +
		`"properties":{"at":{"type":"array","items":[{"type":"number"}]},"kind":{"const":"dot"}}}`)
	for name, want := range map[string]string{"anthropic": `"prefixItems":[{"type":"number"}]`, "google": `"enum":["dot"]`} {
		_, body := written(t, configured(t, name, `{}`).Target("m"), request, effort.High)
		if !strings.Contains(string(body), want) || strings.Contains(string(body), `"items":[`) {
			t.Errorf("%s: %s", name, body)
		}
	}
}

func TestMistralGetsNoUserMessageStraightAfterAResult(t *testing.T) {
	request := sampleRequest()
	request.History = append(request.History, llm.Say(llm.User, "And now?"))
	for _, adapter := range []string{"openai-chat", "anthropic", "openai-responses"} {
		p := configured(t, "local", `{"adapter":"`+adapter+`","baseUrl":"http://127.0.0.1:8080/v1"}`)
		_, body := written(t, p.Target("Devstral-Small"), request, effort.High)
		_, afterResult, _ := strings.Cut(string(body), "dot.png")
		between, _, _ := strings.Cut(afterResult, "And now?")
		if !strings.Contains(between, `"role":"assistant"`) {
			t.Errorf("%s: %s", adapter, body)
		}
	}
}

func TestPlansAreKnownAtOldAndNewAddresses(t *testing.T) {
	for _, c := range []struct {
		name, settings string
		onPlan         bool
	}{
		{"opencode-go", `{}`, true},
		{"mine", `{"adapter":"openai-chat","baseUrl":"https://opencode.ai/zen/go/v1"}`, true},
		{"opencode-zen", `{}`, false},
		{"alibaba", `{}`, false},
		{"alibaba", `{"baseUrl":"https://coding-intl.dashscope.aliyuncs.com/v1"}`, true},
		{"alibaba-token-plan", `{}`, true},
	} {
		if got := configured(t, c.name, c.settings).Rate("glm-5.3").OnPlan; got != c.onPlan {
			t.Errorf("%s %s: on a plan is %t", c.name, c.settings, got)
		}
	}
}
