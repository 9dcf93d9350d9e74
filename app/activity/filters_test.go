package activity

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

func finished(id, thread, model string, status int, started time.Time) *record.Record {
	return &record.Record{
		ID: id, Started: started, Purpose: "turn", ThreadID: thread, RootID: thread, Model: model, Status: status,
		Attempts: []record.Attempt{{Provider: "p", Model: model, Status: status}},
	}
}

func TestFiltersSelectWhatAScanWould(t *testing.T) {
	s := Open(filepath.Join(t.TempDir(), "activity.db"), nil)
	defer s.Close()
	statuses := []int{200, 401, record.StatusAbandoned, 503}
	var all []*record.Record
	for i := range 300 {
		r := finished(fmt.Sprint(i), fmt.Sprint("t", i%3), fmt.Sprint("p/m", i%5), statuses[i%4], time.Now().AddDate(0, 0, -i%7))
		all = append(all, r)
		s.End(r)
	}
	rapid.Check(t, func(t *rapid.T) {
		q := api.LogQuery{
			ConversationID: rapid.SampledFrom([]string{"", "t1"}).Draw(t, "thread"),
			Model:          rapid.SampledFrom([]string{"", "p/m2", "p/none"}).Draw(t, "model"),
			Day:            rapid.SampledFrom([]string{"", dateOf(time.Now().AddDate(0, 0, -2))}).Draw(t, "day"),
			Status:         rapid.SampledFrom([]string{"", api.AnyFailure}).Draw(t, "status"),
			Limit:          rapid.IntRange(1, 9).Draw(t, "limit"),
		}
		var want, got []string
		for _, r := range all {
			passes := func(wanted, value string) bool { return wanted == "" || wanted == value }
			failed := r.Status == 401 || r.Status == 503
			if passes(q.ConversationID, r.ThreadID) && passes(q.Model, r.Model) && passes(q.Day, dateOf(r.Started)) && (q.Status == "" || failed) {
				want = append(want, r.ID)
			}
		}
		logs, err := s.Logs(t.Context(), q)
		for _, row := range logs.Logs {
			got = append(got, row.RequestID)
		}
		if err != nil || logs.Total != len(want) || !slices.Equal(got, want[max(0, len(want)-q.Limit):]) {
			t.Fatalf("got %v of %d (%v), want the end of %v", got, logs.Total, err, want)
		}
	})
	usage, err := s.Usage(t.Context(), "7d")
	if err != nil || usage.Failed != 150 {
		t.Errorf("usage counts %d failures (%v), want 150", usage.Failed, err)
	}
}

func TestAnAgentCutOffByACrashIsNotFinished(t *testing.T) {
	path := filepath.Join(t.TempDir(), "activity.db")
	crashed := Open(path, nil)
	defer crashed.Close()
	request := finished("r", "t", "p/m", 0, time.Now())
	if err := crashed.Begin(request); err != nil {
		t.Fatal(err)
	}
	if logs, _ := crashed.Logs(t.Context(), api.LogQuery{ConversationID: "t"}); len(logs.Open) != 1 {
		t.Errorf("the log has %v under way", logs.Open)
	}
	next := Open(path, nil)
	defer next.Close()
	if trees := next.Agents().Trees; len(trees) != 1 || trees[0].State != api.Running {
		t.Fatalf("the next service sees %+v", trees)
	}
	if state := next.forest.view(time.Now().Add(toolPatience)).Trees[0].State; state != api.Interrupted {
		t.Errorf("after a long silence it is %s", state)
	}
}

func TestOlderTreesCanBePaged(t *testing.T) {
	s := Open(filepath.Join(t.TempDir(), "activity.db"), nil)
	defer s.Close()
	const count = 2*recentTrees + 7
	for i := range count {
		r := finished("r", fmt.Sprintf("t%03d", i), "p/m", 200, time.Now())
		_ = s.Begin(r) // a root is never refused
		s.End(r)
	}
	s.Flush()
	seen := map[string]bool{}
	for page := s.Agents(); ; {
		for _, root := range page.Trees {
			seen[root.ThreadID] = true
		}
		if !page.More {
			break
		}
		var err error
		if page, err = s.OlderAgents(len(seen)); err != nil {
			t.Fatal(err)
		}
	}
	if len(seen) != count {
		t.Errorf("the pages have %d trees, want %d", len(seen), count)
	}
}
