package diagnose

import (
	"slices"
	"testing"

	"opencodex/app/api"
	"opencodex/app/discovery"
	"opencodex/app/messages"
	"opencodex/proxy/provider"
)

const workers = `"multiAgentMode":"v1","providers":{
	"local":{"adapter":"openai-chat","baseUrl":"http://127.0.0.1:1","liveModels":false,"models":["m","blind","tiny"],
		"modelInputModalities":{"blind":["text"]},"modelContextWindows":{"tiny":8192}},
	"anthropic":{"baseUrl":"http://127.0.0.1:1","apiKey":"made-up","liveModels":false,"models":["claude-sonnet-5"]}},
	"combos":{"c":{"targets":[{"provider":"anthropic","model":"claude-sonnet-5"},{"provider":"local","model":"blind"}]}}`

func TestWhatAWorkerLacks(t *testing.T) {
	const (
		lent     = `,"searchModel":"gpt-5.5","visionModel":"gpt-5.5"`
		live     = `web_search = "live"`
		disabled = `web_search = "disabled"`
	)
	type ids = []messages.ID
	for _, c := range []struct {
		name, worker, settings, toml string
		want                         ids
	}{
		{"a native model", "gpt-two", "", "", nil},
		{"a text-only model", "local/blind", "", "", ids{messages.LacksSearch, messages.LacksSight}},
		{"with lenders", "local/blind", lent, "", nil},
		{"search is not wanted", "local/m", "", disabled, nil},
		{"its own search is live", "anthropic/claude-sonnet-5", "", "", ids{messages.SearchNotLive}},
		{"and so is Codex's", "anthropic/claude-sonnet-5", "", live, nil},
		{"one target of a combo", "combo/c", "", live, ids{messages.LacksSearch, messages.LacksSight}},
		{"a small window", "local/tiny", lent, "", ids{messages.LacksRoom}},
		{"a lender that cannot", "local/blind", `,"visionModel":"local/blind"`, disabled, ids{messages.VisionModelUnable}},
		{"a lender that is gone", "local/m", `,"searchModel":"gone/unlike-any"`, "", ids{messages.UnknownModel}},
	} {
		verdict := Check(viewOf(t, workers+c.settings, c.toml, apiLogin), api.CheckQuery{Parent: "gpt-5.5", Child: c.worker})
		if got := idsOf(t, verdict.Problems); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestAWorkerThatIsListedWithoutTools(t *testing.T) {
	const list = `[{"id":"m","supported_parameters":["temperature"]},{"id":"blind","supported_parameters":["tools"]},
		{"id":"tiny","capabilities":{"function_calling":false}}]`
	models, _, err := provider.OpenAIList{}.ParseModels([]byte(list))
	if err != nil {
		t.Fatal(err)
	}
	v := viewOf(t, workers, "", apiLogin)
	v.Lists = map[string]discovery.Listing{"local": {Models: models}}
	for worker, want := range map[string]bool{"local/m": true, "local/blind": false, "local/tiny": true} {
		got := idsOf(t, Check(v, api.CheckQuery{Child: worker}).Problems)
		if slices.Contains(got, messages.LacksTools) != want {
			t.Errorf("%s: got %v", worker, got)
		}
	}
}

func TestTheFixNamesOnlyTheModelThatHasTheThreads(t *testing.T) {
	for toml, want := range map[string]string{"": "ocx lend set --search gpt-5.5", `model = "local/m"`: "ocx lend status"} {
		problems := Check(viewOf(t, workers, toml, apiLogin), api.CheckQuery{Child: "local/m"}).Problems
		isFix := func(p api.Problem) bool { return messages.Of(p) == messages.LacksSearch && p.Fix.Command == want }
		if !slices.ContainsFunc(problems, isFix) {
			t.Errorf("%q: got %+v", toml, problems)
		}
	}
}

func TestANativeLenderNeedsALogin(t *testing.T) {
	got := idsOf(t, Settings(viewOf(t, workers+`,"searchModel":"gpt-5.5","visionModel":"gpt-5.5"`, "", "{}")))
	if !slices.Equal(got, []messages.ID{messages.NoLogin}) {
		t.Errorf("got %v", got)
	}
}
