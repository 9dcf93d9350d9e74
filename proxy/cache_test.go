package proxy

import (
	"fmt"
	"strings"
	"testing"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

func TestSummaryReadsTheCacheOrIsAskedForWithoutTools(t *testing.T) {
	const (
		tools   = `"tools":[{"type":"function","name":"look","parameters":{"type":"object","properties":{"at":{"type":"string"}}}}],`
		trigger = `,{"type":"compaction_trigger"}`
		markup  = `<tool_call>{"name":"look","arguments":{"at":"x"}}</tool_call>`
	)
	summary := fake.Reply{Text: "the summary"}
	for name, c := range map[string]struct {
		cached int
		first  fake.Reply
		// want has a T for each request with tools, and a dash for each without.
		want string
	}{
		"a model that summarises":  {5000, summary, "T"},
		"a model with no cache":    {0, summary, "-"},
		"one that goes on working": {5000, fake.Reply{Text: "Let me look.", Calls: []fake.Call{{Tool: "look"}}}, "T-"},
		"one that writes its call": {5000, fake.Reply{Text: "Let me look.\n" + markup}, "T-"},
		"one that only thinks":     {5000, fake.Reply{Reasoning: "Hm."}, "T-"},
		"a history that is full":   {5000, fake.Reply{Overflow: true}, "T-"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, fake.Config{Protocol: fake.Anthropic}, nil)
			turn := fake.Reply{Text: "hi", Usage: fake.Usage{Input: 6000, Cached: c.cached, Output: 1}}
			b.upstream.SetScript(fake.Sequence(turn, c.first, summary))
			b.post([]byte(b.request(tools, hello)), "")
			answer := b.post([]byte(b.request(tools, hello+trigger)), "")

			got := ""
			for _, r := range b.upstream.Requests()[1:] {
				got += map[bool]string{true: "T", false: "-"}[r.Offers("look")]
				if !r.Offers("look") && strings.Contains(string(r.Body), "cache_control") {
					t.Error("a prompt that nothing will read again was written to the cache")
				}
			}
			if got != c.want {
				t.Errorf("the requests were %s, want %s", got, c.want)
			}
			const encodedSummary = "dGhlIHN1bW1hcnk="
			if !strings.Contains(answer, encodedSummary) || strings.Contains(answer, "function_call") {
				t.Error(answer)
			}
		})
	}
}

func TestWhatSiblingsShareIsMarkedOverChatToo(t *testing.T) {
	b := newBench(t, fake.Config{Protocol: fake.Chat, Flavour: fake.OpenRouter}, func(s *Snapshot) {
		s.Providers[0].Config.Traits = []provider.Rule{{Set: []byte(`{"cacheMarks":true}`)}}
	})
	const first = `{"role":"developer","content":"instructions"},{"role":"user","content":"house rules"},{"role":"user","content":"a task"}`
	for input, want := range map[string]string{
		first: "[instructions house rules]",
		first + `,{"role":"assistant","content":"done"},` + hello: "[instructions]",
	} {
		if answer := b.post([]byte(b.request("", input)), ""); !strings.Contains(answer, completed) {
			t.Fatal(answer)
		}
		requests := b.upstream.Requests()
		var marked []string
		for _, message := range rawjson.Value(requests[len(requests)-1].Body).Object().Get("messages").Elements() {
			for _, part := range message.Object().Get("content").Elements() {
				if part.Object().Get("cache_control") != nil {
					marked = append(marked, part.Object().Get("text").Text().String())
				}
			}
		}
		if got := fmt.Sprint(marked); got != want {
			t.Errorf("marked %s, want %s", got, want)
		}
	}
}
