package proxy

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/caller"
	"opencodex/internal/fake"
	"opencodex/proxy/combo"
	"opencodex/proxy/llm"
	"opencodex/proxy/protocol"
	"opencodex/proxy/provider"
	"opencodex/proxy/record"
)

// askAsChild sends a spawned sub-agent's request, and returns its record.
func (b bench) askAsChild(model string) *record.Record {
	child := &caller.Caller{URL: strings.TrimSuffix(b.url, "/v1/responses"), Header: http.Header{"X-Openai-Subagent": {"collab_spawn"}}}
	defer child.Close()
	child.Ask(model, "hello")
	return <-b.records
}

func TestAnotherModelOfTheSameProviderServesAtOnce(t *testing.T) {
	models := []fake.Model{{ID: "big", Window: 100_000}, {ID: "small", Window: 100_000}, {ID: "tiny", Window: 100_000}}
	for model, adjust := range map[string]func(*Snapshot){
		"p/big": func(s *Snapshot) { s.Fallback = []string{"p/small", "p/tiny"} },
		"combo/c": func(s *Snapshot) {
			targets := []combo.Target{{Provider: "p", Model: "big"}, {Provider: "p", Model: "small"}, {Provider: "p", Model: "tiny"}}
			s.Combos = map[string]combo.Config{"c": {Targets: targets}}
		},
	} {
		b := newBench(t, fake.Config{Protocol: fake.Chat, Models: models}, adjust)
		b.upstream.SetScript(func(r *fake.Request) fake.Reply {
			if r.Model == "big" {
				return fake.Reply{Status: http.StatusTooManyRequests, Message: "slow down", RetryAfter: time.Minute}
			}
			return fake.Reply{Text: "ok"}
		})
		if r := b.askAsChild(model); len(r.Attempts) != 2 || r.Last().Model != "p/small" || r.Status != http.StatusOK {
			t.Errorf("%s: %+v", model, r.Attempts)
		}
	}
}

func TestAnAnswerOfReasoningAloneIsRetriedBySomebody(t *testing.T) {
	for _, protocol := range []fake.Protocol{fake.Chat, fake.Anthropic, fake.Gemini} {
		b := newBench(t, fake.Config{Protocol: protocol}, nil)
		b.upstream.SetScript(fake.Sequence(fake.Reply{Reasoning: "let me think"}, fake.Reply{Text: "ok"}))
		answer := b.post([]byte(b.request(`"reasoning":{"effort":"high"},`, hello)), "")
		if !strings.Contains(answer, completed) && !strings.Contains(answer, "server_error") {
			t.Errorf("%s: Codex would give up on %s", protocol, answer)
		}
	}
}

func TestTheTokensOfFailedAttemptsCount(t *testing.T) {
	usage := fake.Usage{Input: 50_000, Output: 10}
	retried := newBench(t, fake.Config{Protocol: fake.Chat}, nil)
	retried.upstream.SetScript(fake.Sequence(fake.Reply{Usage: usage}, fake.Reply{Text: "ok", Usage: usage}))
	retried.post([]byte(retried.request("", hello)), "")
	if r := <-retried.records; r.Usage().Input != 2*usage.Input {
		t.Errorf("two billed attempts were recorded as %+v", r.Attempts)
	}

	cut := newBench(t, fake.Config{Protocol: fake.Anthropic}, nil)
	cut.upstream.SetScript(fake.Sequence(fake.Reply{Text: "half an answer", Fault: fake.Cut, Late: true, Usage: usage}))
	cut.post([]byte(cut.request("", hello)), "")
	if r := <-cut.records; r.Usage().Input != usage.Input {
		t.Errorf("a stream that was cut was recorded as %+v", r.Attempts)
	}
}

func TestExtraBodyRepeatsNoMember(t *testing.T) {
	for _, c := range []struct {
		protocol           provider.Protocol
		model, extra, want string
	}{
		{provider.Google, "gemini-3-flash", `{"generationConfig":{"temperature":0}}`, `"temperature":0`},
		{provider.Anthropic, "claude-sonnet-5", `{"max_tokens":1000}`, `"max_tokens":1000`},
	} {
		rules := []provider.Rule{{Set: jsontext.Value(`{"extraBody":` + c.extra + `}`)}}
		target := provider.New("x", provider.Config{Adapter: c.protocol, BaseURL: "http://127.0.0.1:1", Traits: rules}, nil, nil).Target(c.model)
		prompt, _ := new(llm.Preparer).Prepare(&llm.Request{History: []llm.Block{llm.Say(llm.User, "hi")}}, target.Rules())
		prompt.Effort = "high"
		body := protocol.Adapter(c.protocol).Codec.Encode(target, prompt).Body.Bytes()
		if !jsontext.Value(body).IsValid() || !strings.Contains(string(body), c.want) {
			t.Errorf("%s: %s", c.protocol, body)
		}
	}
}

func TestABadFallbackDoesNotMakeABriefLimitFinal(t *testing.T) {
	models := []fake.Model{{ID: "big", Window: 100_000}, {ID: "spent", Window: 100_000}}
	b := newBench(t, fake.Config{Protocol: fake.Chat, Models: models}, func(s *Snapshot) { s.Fallback = []string{"p/spent"} })
	b.upstream.SetScript(fake.Sequence(
		fake.Reply{Status: http.StatusTooManyRequests, Message: "slow down"},
		fake.Reply{Status: http.StatusPaymentRequired, Message: "out of credit"},
		fake.Reply{Text: "ok"},
	))
	if r := b.askAsChild("p/big"); r.Last().Model != "p/big" || r.Status != http.StatusOK {
		t.Errorf("the attempts were %+v", r.Attempts)
	}
}
