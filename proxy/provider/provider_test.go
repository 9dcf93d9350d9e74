package provider

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"pgregory.net/rapid"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
)

func configured(t *testing.T, name, settings string, discovered ...Model) *Provider {
	t.Helper()
	var c Config
	if err := json.Unmarshal([]byte(settings), &c); err != nil {
		t.Fatal(err)
	}
	return New(name, c, discovered, nil)
}

func TestEmbeddedDataIsValid(t *testing.T) {
	rules := slices.Clone(known().Rules)
	for _, remedy := range remedies() {
		rules = append(rules, remedy.Then)
		if strings.ToLower(strings.Join(remedy.When, "")) != strings.Join(remedy.When, "") {
			t.Errorf("%q would never match", remedy.When)
		}
	}
	for _, preset := range Presets() {
		rules = append(rules, preset.Traits...)
		p := New(preset.ID, Config{BaseURL: strings.NewReplacer("{", "", "}", "").Replace(preset.BaseURL)}, nil, nil)
		if p.Unsupported != "" || p.Preset().ID != preset.ID {
			t.Errorf("%s is taken for %q: %s", preset.ID, p.Preset().ID, p.Unsupported)
		}
	}
	for _, rule := range rules {
		if err := rule.validate(); err != nil {
			t.Errorf("%s: %v", rule.Set, err)
		}
	}
}

func TestTraitsAreLayeredFromGeneralToParticular(t *testing.T) {
	byAddress := configured(t, "mine", `{"adapter":"openai-chat","baseUrl":"https://api.deepseek.com/v1"}`).Target("x").Traits
	if byAddress.Images || byAddress.Replay != ReplayRequired {
		t.Errorf("a known address was not recognised: %+v", byAddress)
	}
	p := configured(t, "anthropic", `{"baseUrl":"https://gateway.example","modelContextWindows":{"claude-a":900000,"claude-b":300000},
		"traits":[{"models":["*-b"],"images":false,"effortMap":{"low":"medium"}}]}`, Model{ID: "claude-a", ContextWindow: 500_000})
	a := p.Target("claude-a").Traits
	b := p.Target("claude-b:tag").Traits
	if p.Config.BaseURL != "https://gateway.example" || a.ContextWindow != 500_000 || b.ContextWindow != 300_000 {
		t.Errorf("%s, %d, %d", p.Config.BaseURL, a.ContextWindow, b.ContextWindow)
	}
	if own := p.Target("claude-b").Traits; own.Images || own.WireEffort(effort.Low) != "medium" || !p.Target("claude-a").Traits.Images {
		t.Errorf("the user's rule is not applied to its model alone: %+v", own)
	}
	if why := configured(t, "groq", `{"traits":[{"imagez":false}]}`).Unsupported; !strings.Contains(why, "imagez") {
		t.Errorf("a misspelled trait gives %q", why)
	}
}

func TestPastedSpacesAreHarmlessAndBadIDsAreNamed(t *testing.T) {
	if p := configured(t, "groq", `{"baseUrl":" https://host.example/v1 ","models":[" a "]}`); !p.Usable() ||
		!slices.Equal(p.Offered(), []string{"a"}) {
		t.Errorf("%q, %s", p.Offered(), p.Unsupported)
	}
	if why := configured(t, "groq", `{"defaultModel":"a<b"}`).Unsupported; !strings.Contains(why, "a<b") {
		t.Errorf("a bad id gives %q", why)
	}
}

func TestUltraIsNeverSent(t *testing.T) {
	level := rapid.SampledFrom(append(effort.Ladder(), effort.None, effort.Minimal, "", "persistent"))
	rapid.Check(t, func(t *rapid.T) {
		traits := Traits{EffortMap: rapid.MapOf(level, rapid.Map(level, func(l effort.Level) string { return string(l) })).Draw(t, "map")}
		if rapid.Bool().Draw(t, "known") {
			traits.Efforts = effort.Sorted(rapid.SliceOf(level).Draw(t, "efforts"))
		}
		wire := effort.Level(traits.WireEffort(level.Draw(t, "asked")))
		if wire == effort.Ultra || len(traits.EffortMap) == 0 && wire != "" && traits.Efforts != nil &&
			!slices.ContainsFunc(traits.Efforts, func(l effort.Level) bool { return l.Wire() == wire }) {
			t.Fatalf("sent %q", wire)
		}
	})
}

// Threads hold it, so a change would silently cost every open thread its reasoning.
func TestIssuerNeverChanges(t *testing.T) {
	if got := configured(t, "anthropic", `{}`).Target("claude-sonnet-5").Issuer(); got != "abc64a165d52" {
		t.Errorf("got %s", got)
	}
}

func TestFailure(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, cause string
		fault       llm.Fault
		delay       time.Duration
	}{
		{400, `{"error":"a string"}`, "a string", llm.Rejected, 0},
		{422, `{"message":{"detail":[{"loc":["body","x"],"msg":"extra"}]}}`, `"x"`, llm.Rejected, 0},
		{502, `<html><style>p{}</style><h1>Bad   gateway</h1></html>`, "Bad gateway", llm.Unavailable, 0},
		{503, ``, "Service Unavailable", llm.Unavailable, 0},
		{400, `{"error":{"message":"Provider failed","metadata":{"raw":"{\"error\":{\"message\":\"prompt is ` +
			`too long\"}}"}}}`, "failed: prompt is too long", llm.Overflow, 0},
		{429, `{"error":{"message":"too large; ` +
			`try again in 1m2.5s","code":"rate_limit_exceeded"}}`, "too large", llm.RateLimited, 62500 * time.Millisecond},
		{429, `[{"error":{"message":"slow","details":[{"retryDelay": "45.8s"}]}}]`, "slow", llm.RateLimited, 45800 * time.Millisecond},
		{429, `{"error":{"message":"spent","details":[{"quotaId":"RequestsPerDay"}]}}`, "spent", llm.Quota, 0},
		{400, `{"error":{"message":"no","details":[{"reason":"API_KEY_INVALID"}]}}`, "no", llm.Auth, 0},
		{400, `{"error":{"message":"bad call","code":"tool_use_failed"}}`, "bad call", llm.Unavailable, 0},
		{500, `{"detail":"System message must be at the beginning."}`, "System message", llm.Rejected, 0},
		{0, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, "Overloaded", llm.Unavailable, 0},
		{0, `{"error":{"code":429,"message":"later"}}`, "later", llm.RateLimited, 0},
	} {
		if got := Failure(c.status, nil, []byte(c.body)); got.Fault != c.fault || got.RetryAfter != c.delay ||
			!strings.Contains(got.Message, c.cause) {
			t.Errorf("%s: got %#v", c.body, *got)
		}
	}
	header := http.Header{"Retry-After-Ms": {"250"}, "Retry-After": {"9"}, "X-Should-Retry": {"false"}}
	if got := Failure(500, header, nil); got.RetryAfter != 250*time.Millisecond || !got.Final {
		t.Errorf("got %#v", *got)
	}
}

func TestListsOfOtherHosts(t *testing.T) {
	const list = `[{"id":"a","context_length":8192.0,"architecture":{"input_modalities":["text"]},"supported_parameters":["tools"]},
		{"id":"e","type":"embedding"},{"id":"b","max_model_len":null,"meta":{"n_ctx":4096}}]`
	models, next, err := OpenAIList{}.ParseModels([]byte(list))
	if err != nil || next != "" || len(models) != 2 || models[0].ContextWindow != 8192 || *models[0].Images || models[0].Efforts == nil ||
		models[1].ContextWindow != 4096 {
		t.Errorf("%+v, %v", models, err)
	}
	if _, _, err := (OpenAIList{}).ParseModels([]byte(`{"status":"up"}`)); err == nil {
		t.Error("what is no list would empty the last good one")
	}
}

func TestSignaturesFitOnlyTheCallsTheyCameWith(t *testing.T) {
	turn := []llm.Block{{Kind: llm.Text}, {Kind: llm.Call, Tool: llm.ToolName{Name: "f"}}, {Kind: llm.Call, Tool: llm.ToolName{Name: "g"}}}
	for tools, want := range map[string]bool{"f g": true, "g f": false, "f": false, "e f g": false, "f g h": false, "": false} {
		if got := CallsAre(turn, strings.Fields(tools)); got != want {
			t.Errorf("%q: got %t", tools, got)
		}
	}
}
