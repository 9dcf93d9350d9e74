package proxy

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

func TestTooLargeInAnyWordsLetsCodexCompact(t *testing.T) {
	for _, refusal := range []string{`{"error":{"code":"1261","message":"Prompt exceeds max length"}}`, errorOf("입력이 너무 깁니다")} {
		p := newPicky(t, fake.Chat)
		p.refuse(400, refusal, longerThan(30_000))
		words := provider.Failure(400, nil, []byte(refusal)).Message
		if answer, _ := p.ask(plainTool, longHistory()); !strings.Contains(answer, overflowed) || !strings.Contains(answer, words) ||
			strings.Contains(answer, "done") {
			t.Errorf("the turn: %s", answer)
		}
		if answer, _ := p.ask(plainTool, longHistory(), summarize); !strings.Contains(answer, "ocx1:") {
			t.Errorf("the summary: %s", answer)
		}
		if answer, sent := p.ask(plainTool, hello); !strings.Contains(answer, completed) || len(sent) != 1 || len(p.lessons()) > 0 {
			t.Errorf("the next turn, with the lessons %q: %s", p.lessons(), answer)
		}
	}
}

func TestASizeThatHasWorkedIsNotBlamed(t *testing.T) {
	p := newPicky(t, fake.Chat)
	p.refuse(400, "nej", holds("odd words"))
	p.ask(plainTool, longHistory(), longHistory())
	if answer, _ := p.ask(plainTool, `{"role":"user","content":"odd words"}`, longHistory()); !strings.Contains(answer, finalCode) {
		t.Error(answer)
	}
}

func TestASizeLimitInRandomWords(t *testing.T) {
	output := `"` + strings.Repeat("x", 6000) + `"`
	history := step("a", output) + "," + step("b", output)
	providers := []*picky{newPicky(t, fake.Chat), newPicky(t, fake.Responses), newPicky(t, fake.Anthropic), newPicky(t, fake.Gemini)}
	rapid.Check(t, func(t *rapid.T) {
		p := providers[rapid.IntRange(0, len(providers)-1).Draw(t, "protocol")]
		p.restart()
		other := rapid.SampledFrom([]func(string) bool{holds(), hasImage, holds("$ref"), callsWithoutTools}).Draw(t, "other objection")
		p.refuseInRandomWords(t, other, longerThan(rapid.IntRange(5000, 10_000).Draw(t, "limit")))
		tools := toolWith(`{"$ref":"#/$defs/any"}`)
		if answer, sent := p.ask(tools, withImage, history); !strings.Contains(answer, overflowed) || len(sent) > mostRequests {
			t.Fatalf("the turn, after %d requests: %.900s", len(sent), answer)
		}
		if answer, sent := p.ask(tools, withImage, history, summarize); !strings.Contains(answer, "ocx1:") {
			t.Fatalf("the summary, after %d requests: %.900s", len(sent), answer)
		}
		if answer, sent := p.ask(tools, withImage); !strings.Contains(answer, completed) {
			t.Fatalf("the next turn, after %d requests: %.900s", len(sent), answer)
		}
	})
}

func TestNearItsWindowTheSizeIsSuspectedFirst(t *testing.T) {
	p := newPicky(t, fake.Chat)
	p.snapshot.Providers[0].Config.ContextWindow = 26_000
	p.refuse(400, "nej", longerThan(30_000))
	if answer, sent := p.ask(plainTool, longHistory()); !strings.Contains(answer, overflowed) || len(sent) != 2 {
		t.Errorf("after %d requests: %s", len(sent), answer)
	}
	p.refuse(400, "nej", holds("stream_options"))
	if answer, sent := p.ask(plainTool, longHistory()); !strings.Contains(answer, completed) || !longerThan(100_000)(sent[len(sent)-1]) {
		t.Errorf("when the size is not the cause, after %d requests: %s", len(sent), answer)
	}
}

func TestASecondOverflowUrgesOneCompactionInATurn(t *testing.T) {
	p := newPicky(t, fake.Chat)
	p.refuse(413, "", longerThan(30_000))
	for i, step := range []struct{ turn, input, want string }{
		{"1", longHistory(), overflowed},
		{"2", longHistory(), `"end_turn":false`},
		{"2", longHistory(), overflowed},
		{"2", longHistory(), overflowed},
		{"3", hello, "done"},
		{"4", longHistory(), overflowed},
	} {
		metadata := rawjson.String(`{"thread_id":"t","turn_id":"` + step.turn + `"}`)
		fields := `"client_metadata":{"x-codex-turn-metadata":` + string(metadata) + `},`
		if answer, _ := p.ask(plainTool+fields, step.input); !strings.Contains(answer, step.want) {
			t.Errorf("step %d lacks %s: %s", i, step.want, answer)
		}
	}
}

func TestOneHugeMessageCanBeSummarised(t *testing.T) {
	huge := `{"role":"user","content":"` + strings.Repeat(`é\n`, 40_000) + `"}`
	for _, history := range []string{huge, huge + "," + huge, longHistory() + "," + huge} {
		p := newPicky(t, fake.Chat)
		p.refuse(413, "", longerThan(80_000))
		if answer, sent := p.ask(plainTool, history, summarize); !strings.Contains(answer, "ocx1:") {
			t.Errorf("after %d requests: %s", len(sent), answer)
		}
	}
}
