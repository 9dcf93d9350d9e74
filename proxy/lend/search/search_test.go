package search

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

func keptBlock(id, result string, last bool) llm.Block {
	data := Keep(llm.ToolCall{ID: id, Input: []byte(`{"query":"q"}`)}, result, last)
	return llm.Block{Kind: llm.Reasoning, Role: llm.Assistant, State: &llm.State{Origin: Issuer, Data: data}}
}

// Whatever the mix of searches and other calls, each answer comes back as its calls, in order, and then its results.
func TestRestoreGivesEachAnswerBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var history []llm.Block
		var want []string
		for answer, isSearch := range rapid.SliceOfN(rapid.SliceOfN(rapid.Bool(), 1, 4), 1, 5).Draw(t, "answers") {
			var results []llm.Block
			var ours, codexs []string
			for i := range isSearch {
				id := fmt.Sprint(answer, "-", i)
				want = append(want, "call "+id)
				if isSearch[i] {
					text := rapid.String().Draw(t, "result")
					history = append(history, keptBlock(id, text, i == len(isSearch)-1))
					ours = append(ours, "result "+id+text)
					continue
				}
				history = append(history, llm.Block{Kind: llm.Call, Role: llm.Assistant, CallID: id})
				results = append(results, llm.Block{Kind: llm.Result, CallID: id, Content: []llm.Block{{}}})
				codexs = append(codexs, "result "+id)
			}
			history = append(history, results...)
			want = slices.Concat(want, ours, codexs)
		}
		var got []string
		for _, block := range Restore(history) {
			if block.Kind == llm.Call {
				got = append(got, "call "+block.CallID)
			} else {
				got = append(got, "result "+block.CallID+block.Content[0].Text.String())
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	})
}

// Threads hold this format, so it must always be read.
func TestAStoredSearchIsRead(t *testing.T) {
	const stored = `{"callId":"c","arguments":"{\"query\":\"q\"}","result":"found","last":true}`
	blocks := Restore([]llm.Block{{Kind: llm.Reasoning, State: &llm.State{Origin: "search", Data: rawjson.Value(stored)}}})
	if len(blocks) != 2 || blocks[0].Text.String() != `{"query":"q"}` || blocks[1].Content[0].Text.String() != "found" {
		t.Errorf("got %+v", blocks)
	}
}

func TestCitedSourcesComeFirstAndOnce(t *testing.T) {
	var sources Sources
	for i := range 30 {
		sources.Hear(fmt.Appendf(nil, `{"content_block":{"content":[{"url":"https://e.example/%d","title":"two\nlines"}]}}`, i))
	}
	for _, event := range []string{
		`{"delta":{"citation":{"url":"https://e.example/25"}}}`, `[DONE]`, `{"delta":"text"}`,
		`{"content_block":{"content":{"type":"web_search_tool_result_error"}}}`,
	} {
		sources.Hear([]byte(event))
	}
	_, list, _ := strings.Cut(Found("an answer", &sources), "Sources:\n")
	lines := strings.Split(list, "\n")
	if len(lines) != maxSources || lines[0] != "- two lines https://e.example/25" || lines[1] != "- two lines https://e.example/0" {
		t.Errorf("got %q", lines)
	}
	if result := Found("from memory", new(Sources)); !strings.Contains(result, "unverified") {
		t.Error(result)
	}
}

func TestTheUsersDomainsReachTheSearch(t *testing.T) {
	request, err := responses.Parse([]byte(
		`{"model":"m","tools":[{"type":"web_search","external_web_access":false,"filters":{"allowed_domains":["go.dev"]}}]}`))
	if err != nil {
		t.Fatal(err)
	}
	errand := Errand("q", OfferFor(request).Scope)
	const want = `{"type":"web_search","external_web_access":false,"filters":{"allowed_domains":["go.dev"]}}`
	if string(errand.Tool) != want || !strings.Contains(errand.Instructions, "go.dev") {
		t.Errorf("got %s, %s", errand.Tool, errand.Instructions)
	}
}

func BenchmarkRestore(b *testing.B) {
	for _, searches := range []int{0, 100} {
		history := make([]llm.Block, 2000)
		for i := range searches {
			history[i*20] = keptBlock("c", strings.Repeat("found ", 500), true)
		}
		b.Run(fmt.Sprint(searches, " searches"), func(b *testing.B) {
			for b.Loop() {
				Restore(history)
			}
		})
	}
}
