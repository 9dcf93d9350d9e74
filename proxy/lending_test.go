package proxy

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"opencodex/internal/fake"
	"opencodex/proxy/lend/search"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
	"opencodex/proxy/sse"
)

const (
	cachedSearch = `"tools":[{"type":"function","name":"shell"},{"type":"web_search","external_web_access":false}],`
	sourcePage   = "https://pages.example/found"
)

// lendingBench has the worker "p", and a second provider that lends to it.
type lendingBench struct {
	bench
	lender *fake.Server
}

func newLendingBench(t *testing.T, worker fake.Config, lenderName string, lender fake.Config) lendingBench {
	server := fake.Start(t, lender)
	b := newBench(t, worker, func(s *Snapshot) {
		config := provider.Config{Adapter: provider.Protocol(lender.Protocol), BaseURL: server.URL}
		s.Providers = append(s.Providers, provider.New(lenderName, config, nil, func() (string, error) { return server.Key, nil }))
		s.SearchModel = lenderName + "/" + server.Model()
		s.VisionModel = s.SearchModel
	})
	return lendingBench{b, server}
}

func claudeLends(t *testing.T, worker fake.Config, script fake.Script) lendingBench {
	return newLendingBench(t, worker, "anthropic", fake.Config{Protocol: fake.Anthropic, Script: script})
}

// work plays Codex for one turn: it runs the calls, and asks again until the model is done.
func (b lendingBench) work(history string) (thread string) {
	for range 2 * search.MaxPerTurn {
		answer := b.post([]byte(b.request(cachedSearch, history)), "")
		if !strings.Contains(answer, completed) {
			b.Fatal(answer)
		}
		var results string
		events := sse.NewReader(strings.NewReader(answer))
		for event, err := events.Next(); err == nil; event, err = events.Next() {
			if string(event.Name) != "response.output_item.done" {
				continue
			}
			item := responses.ParseItem(rawjson.Value(event.Data).Object().Get("item"))
			history += "," + string(item.Raw)
			if item.IsCall() {
				results += fmt.Sprintf(`,{"type":"function_call_output","call_id":"%s","output":"ran"}`, item.CallID)
			}
		}
		history += results
		if results == "" && !strings.Contains(answer, `"end_turn":false`) {
			return history
		}
	}
	b.Fatal("the turn does not end")
	return ""
}

func (b lendingBench) lastSeen() *fake.Request {
	requests := b.upstream.Requests()
	return requests[len(requests)-1]
}

func searchFor(query string) fake.Call {
	return fake.Call{Tool: "search_web", Args: fmt.Sprintf(`{"query":%q}`, query)}
}

func searchesOnce(protocol fake.Protocol, calls ...fake.Call) fake.Config {
	script := fake.Sequence(fake.Reply{Reasoning: "I must look.", Text: "Looking.", Calls: calls}, fake.Reply{Text: "done"})
	return fake.Config{Protocol: protocol, Script: script}
}

func finds(r *fake.Request) fake.Reply {
	return fake.Reply{Text: "about " + r.Items[0].Text, Source: sourcePage}
}

func TestEachVendorSearchesAndNamesItsSources(t *testing.T) {
	for name, lender := range map[string]fake.Config{
		"anthropic":     {Protocol: fake.Anthropic},
		"google":        {Protocol: fake.Gemini},
		"openai-apikey": {Protocol: fake.Responses},
		"openrouter":    {Protocol: fake.Chat, Flavour: fake.OpenRouter},
	} {
		t.Run(name, func(t *testing.T) {
			lender.Script = finds
			b := newLendingBench(t, searchesOnce(fake.Chat, searchFor("otters")), name, lender)
			b.work(hello)
			if seen := b.lastSeen(); !seen.Has("about otters") || !seen.Has("A page "+sourcePage) {
				t.Fatal(seen.Outline())
			}
			if asked := b.lender.Requests()[0]; len(asked.Tools) != 1 || asked.Has("hello") {
				t.Errorf("%s", asked.Body)
			}
		})
	}
}

// The fakes check the signatures, and that each call has its result in its place.
func TestSearchesAmongOtherCallsSuitEveryProtocol(t *testing.T) {
	shell := fake.Call{Tool: "shell"}
	for _, protocol := range []fake.Protocol{fake.Chat, fake.Anthropic, fake.Gemini, fake.Responses} {
		for _, calls := range [][]fake.Call{{searchFor("a"), shell, searchFor("b")}, {shell, searchFor("a"), searchFor("b"), shell}} {
			b := claudeLends(t, searchesOnce(protocol, calls...), finds)
			b.work(b.work(hello) + "," + hello)
			seen := b.upstream.Requests()[1]
			results := seen.Of(fake.ToolResult)
			if len(results) != len(calls) || !seen.Has("about a") || !seen.Has("about b") || len(b.lender.Requests()) != 2 {
				t.Fatalf("%s: %s", protocol, seen.Outline())
			}
			for i, call := range calls {
				if (call == shell) != strings.Contains(results[i].Text, "ran") {
					t.Errorf("%s: result %d is %q", protocol, i, results[i].Text)
				}
			}
		}
	}
}

func silent(r *fake.Request) fake.Reply {
	<-r.Done
	return fake.Reply{}
}

func TestAFailedSearchIsAResult(t *testing.T) {
	for want, c := range map[string]struct {
		call   fake.Call
		lender fake.Script
	}{
		"ocx provider key anthropic": {searchFor("q"), fake.Sequence(fake.Reply{Status: http.StatusUnauthorized})},
		"web_search is off":          {searchFor("q"), fake.Sequence(fake.Reply{Status: 400, Message: "web_search is off"})},
		"no answer in time":          {searchFor("q"), silent},
		"Shorten it":                 {searchFor(strings.Repeat("secret ", 400)), finds},
		`needs a "query"`:            {fake.Call{Tool: "search_web"}, finds},
	} {
		t.Run(want, func(t *testing.T) {
			b := claudeLends(t, searchesOnce(fake.Chat, c.call), c.lender)
			if want == "no answer in time" {
				b.proxy.lender.SearchTimeout = 50 * time.Millisecond
			}
			b.work(hello)
			if seen := b.lastSeen(); !seen.Has("The search failed") || !seen.Has(want) {
				t.Error(seen.Outline())
			}
			for _, asked := range b.lender.Requests() {
				if len(asked.Tools) != 1 || asked.Has("secret") {
					t.Errorf("the lender was sent %s", asked.Body)
				}
			}
		})
	}
}

func TestSearchesOfATurnAreBounded(t *testing.T) {
	insatiable := func(r *fake.Request) fake.Reply {
		if r.Offers("search_web") {
			return fake.Reply{Calls: []fake.Call{searchFor("more"), searchFor("and more"), searchFor("again")}}
		}
		return fake.Reply{Text: "done"}
	}
	b := claudeLends(t, fake.Config{Protocol: fake.Chat, Script: insatiable}, finds)
	thread := b.work(hello)
	if len(b.lender.Requests()) != search.MaxPerTurn || !b.lastSeen().Has("Go on with what you have") {
		t.Fatalf("%d searches: %s", len(b.lender.Requests()), b.lastSeen().Outline())
	}
	b.work(thread + "," + hello)
	if len(b.lender.Requests()) != 2*search.MaxPerTurn {
		t.Errorf("%d searches in two turns", len(b.lender.Requests()))
	}
}

func TestAModelKeepsItsOwnLiveSearch(t *testing.T) {
	b := claudeLends(t, fake.Config{Protocol: fake.Chat}, fake.Say("ok"))
	for live, want := range map[bool]string{true: "web_search", false: "search_web"} {
		tools := fmt.Sprintf(`[{"type":"web_search","external_web_access":%t}]`, live)
		b.post(fmt.Appendf(nil, `{"model":"anthropic/%s","stream":true,"tools":%s,"input":[%s]}`, b.lender.Model(), tools, hello), "")
		requests := b.lender.Requests()
		if offered := requests[len(requests)-1].Tools; len(offered) != 1 || offered[0].Name != want {
			t.Errorf("live %t: %v", live, offered)
		}
	}
}

func TestCodexsOwnSearchKeepsTheConversationHere(t *testing.T) {
	b := claudeLends(t, fake.Config{Protocol: fake.Chat}, finds)
	ask := func(commands string) string {
		body := `{"id":"t","model":"p/m","input":[{"role":"user","content":"secret"}],"commands":` + commands + `}`
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/alpha/search", strings.NewReader(body))
		request.Header.Set("X-Codex-Turn-Metadata", `{"turn_id":"1"}`)
		answer := httptest.NewRecorder()
		b.proxy.ServeHTTP(answer, request)
		if answer.Code != http.StatusOK {
			t.Fatal(answer)
		}
		return answer.Body.String()
	}
	if answer := ask(`{"weather":[{"location":"Oslo"}]}`); !strings.Contains(answer, "only search_query") {
		t.Error(answer)
	}
	for range search.MaxPerTurn {
		if answer := ask(`{"search_query":[{"q":"otters"}]}`); !strings.Contains(answer, "about otters") {
			t.Fatal(answer)
		}
	}
	leaks := func(r *fake.Request) bool { return r.Has("secret") }
	answer := ask(`{"search_query":[{"q":"x"}]}`)
	if !strings.Contains(answer, "Go on with") || slices.ContainsFunc(b.lender.Requests(), leaks) {
		t.Error(answer)
	}
}

// withImages is a message and a tool's result that each show the images.
func withImages(names ...string) string {
	var parts []string
	for _, name := range names {
		parts = append(parts, `{"type":"input_image","image_url":"https://images.example/`+name+`.png"}`)
	}
	return fmt.Sprintf(`{"role":"user","content":[%[1]s]},{"type":"function_call","call_id":"c1","name":"shell","arguments":"{}"},`+
		`{"type":"function_call_output","call_id":"c1","output":[%[1]s]}`, strings.Join(parts, ","))
}

// textOnly is a model that is found to read only text by its refusal.
var textOnly = fake.Config{Protocol: fake.Chat, Flavour: fake.TextOnly, AllowRejections: true}

func TestAnImageIsDescribedOnce(t *testing.T) {
	b := claudeLends(t, textOnly, fake.Sequence(fake.Reply{Text: "first words"}, fake.Reply{Text: "other words"}))
	var agents sync.WaitGroup
	for range 8 {
		agents.Go(func() { b.post([]byte(b.request("", withImages("a"))), "") })
	}
	agents.Wait()
	b.proxy.Release()
	b.work(withImages("a", "b"))
	seen := b.lastSeen()
	if len(b.lender.Requests()) != 2 || seen.Count("first words") != 2 || seen.Count("other words") != 2 {
		t.Errorf("%d descriptions: %s", len(b.lender.Requests()), seen.Outline())
	}
}

func TestAModelThatSeesGetsTheImage(t *testing.T) {
	b := claudeLends(t, fake.Config{Protocol: fake.Anthropic}, fake.Say("words"))
	b.work(withImages("a"))
	if len(b.lender.Requests()) != 0 || len(b.lastSeen().Of(fake.Image)) != 2 {
		t.Error(b.lastSeen().Outline())
	}
}

func TestAFailedDescriptionTakesTheImagesPlace(t *testing.T) {
	t.Run("a lender that turns out to be blind", func(t *testing.T) {
		b := newLendingBench(t, textOnly, "blind", textOnly)
		b.work(withImages("a"))
		answered := func(r *fake.Request) bool { return r.Rejection == "" }
		if b.lastSeen().Count("describing the image failed") != 2 || slices.ContainsFunc(b.lender.Requests(), answered) {
			t.Error(b.lastSeen().Outline())
		}
	})
	t.Run("a silent one is not waited for on each image", func(t *testing.T) {
		b := claudeLends(t, textOnly, silent)
		b.proxy.lender.VisionTimeout = 50 * time.Millisecond
		b.work(withImages(strings.Split("abcdefghijkl", "")...))
		if b.lastSeen().Count("no answer in time") != 24 || len(b.lender.Requests()) > 4 {
			t.Errorf("%d requests: %s", len(b.lender.Requests()), b.lastSeen().Outline())
		}
	})
}

func TestALenderOnTheWorkersOwnProviderGetsItsPlace(t *testing.T) {
	models := []fake.Model{{ID: "claude-sonnet-5", Window: 200_000}, {ID: "claude-haiku-4-5", Window: 200_000}}
	config := fake.Config{Protocol: fake.Anthropic, Script: fake.Say("words"), Models: models}
	b := lendingBench{bench: newBench(t, config, func(s *Snapshot) {
		p := s.Providers[0]
		p.Config.MaxConcurrency = 1
		p.Config.ModelInputModalities = map[string][]string{"claude-sonnet-5": {"text"}}
		s.Providers[0] = provider.New("p", p.Config, nil, p.Key)
		s.VisionModel = "p/claude-haiku-4-5"
	})}
	b.work(withImages("a"))
	if b.lastSeen().Count("words") != 2 {
		t.Error(b.lastSeen().Outline())
	}
}
