package activity

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"

	"opencodex/app/api"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
)

// reported is all that a store reports. testdata/version1.json has it as 518704b
// reported it for testdata/version1.db, which that release wrote.
type reported struct {
	Logs   []api.LogRow     `json:"logs"`
	Trees  []api.Agent      `json:"trees"`
	Models []api.UsageShare `json:"models"`
}

func checked[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// unpriced is the cost of tokens that have no price.
func unpriced(tokens int) api.Cost {
	if tokens == 0 {
		return api.Cost{}
	}
	return api.Cost{CostUSD: cost.Unknown, UnpricedTokens: tokens}
}

func leaveUnpriced(agents []api.Agent) {
	for i, a := range agents {
		agents[i].Cost = unpriced(a.Total())
		agents[i].Whole = api.TotalCost(unpriced(a.TotalTokens))
		leaveUnpriced(a.Children)
	}
}

func TestFirstReleasesFileOpensWhole(t *testing.T) {
	var want reported
	if err := json.Unmarshal(checked(os.ReadFile("testdata/version1.json")), &want); err != nil || len(want.Logs) != 8 {
		t.Fatal(want, err)
	}
	for i, row := range want.Logs {
		want.Logs[i].ChosenEffort = row.RequestedEffort
		want.Logs[i].RequestedEffort = "" // the API's handler fills it in
		want.Logs[i].Cost = unpriced(row.TotalTokens)
	}
	leaveUnpriced(want.Trees)
	for i, root := range want.Trees {
		want.Trees[i].Saving = new(api.SavingOf(cost.Saving{}, root.TotalTokens-root.Total()))
	}
	for i, model := range want.Models {
		want.Models[i].Cost = unpriced(model.TotalTokens)
		want.Models[i].Saving = api.Saving{SavedUSD: cost.Unknown, UncomparedTokens: model.ChildTokens}
	}
	path := filepath.Join(t.TempDir(), "activity.db")
	if err := os.WriteFile(path, checked(os.ReadFile("testdata/version1.db")), 0o600); err != nil {
		t.Fatal(err)
	}
	s := open(t, path)
	s.disk.keep.age *= 400 // the file grows older every day
	s.disk.keep.usageDays = 36_500

	got := reported{checked(s.Logs(t.Context(), api.LogQuery{})).Logs, s.Agents().Trees, checked(s.Usage(t.Context(), "all")).Models}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if model := s.ModelOf("a"); model != "combo/fast" {
		t.Errorf("the thread's model is %q", model)
	}

	first := want.Logs[0]
	found := checked(s.Logs(t.Context(), api.LogQuery{Model: first.Model, Day: dayOf(first.Timestamp)}))
	if found.Total == 0 || found.Logs[0].RequestID != first.RequestID {
		t.Errorf("the first request's model and day select %+v", found.Logs)
	}

	admit(t, s, turn("r"))
	logs := checked(s.Logs(t.Context(), api.LogQuery{ConversationID: "r"}))
	if newest := logs.Logs[len(logs.Logs)-1]; logs.Total != 7 || newest.Usage != turnUsage {
		t.Errorf("after one more request the tree has %d, the last of them %+v", logs.Total, newest)
	}
}

func TestEachAttemptCountsUnderItsOwnModel(t *testing.T) {
	s := open(t, scratch(t))
	wasted := llm.Usage{Input: 5000, CacheWrite: 4000, Output: 1}
	admit(t, s, turn("r", func(r *record.Record) {
		failed := record.Attempt{Provider: "two", Model: "two/big", Status: 502, Spent: record.Spent{Usage: wasted}}
		r.Attempts = []record.Attempt{failed, r.Attempts[0]}
	}))
	row := checked(s.Logs(t.Context(), api.LogQuery{})).Logs[0]
	if row.Usage != wasted.Plus(turnUsage) || row.Attempts[0].Usage != wasted {
		t.Errorf("the log has %+v", row)
	}
	models := checked(s.Usage(t.Context(), "7d")).Models
	if len(models) != 2 || models[0].Usage != wasted || models[0].Requests != 0 || models[1].Usage != turnUsage || models[1].Requests != 1 {
		t.Errorf("usage has %+v", models)
	}
	wantTrees(t, s, "r:done:5111")
}
