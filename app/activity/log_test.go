package activity

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"opencodex/app/api"
	"opencodex/proxy/record"
)

func wantTotal(t *testing.T, s *Store, want int) {
	t.Helper()
	if logs, err := s.Logs(t.Context(), api.LogQuery{Limit: 1}); err != nil || logs.Total != want {
		t.Fatalf("the log has %d rows, want %d; %v, %v", logs.Total, want, err, s.Problem())
	}
}

// fill serves many requests, no faster than they can be stored.
func fill(t testing.TB, s *Store, n int, request func(i int) *record.Record) {
	for i := range n {
		admit(t, s, request(i))
		if i%1000 == 999 || i == n-1 {
			if err := s.flush(); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestLogRow(t *testing.T) {
	s := open(t, scratch(t))
	r := turn("r/a'\x00;", func(r *record.Record) {
		r.Duration = 2 * time.Second
		r.FirstOutput = time.Second
		r.Attempts[0].Estimated = true
		r.Attempts = slices.Insert(r.Attempts, 0, record.Attempt{Provider: "two", Model: "two/big", Status: 503, ErrorCode: "busy"})
	})
	admit(t, s, r, turn("r", fails))
	logs, err := s.Logs(t.Context(), api.LogQuery{})
	if err != nil || len(logs.Logs) != 2 {
		t.Fatal(logs, err)
	}
	if want := (api.LogRow{
		Sequence: 1, RequestID: r.ID, Timestamp: r.Started.UnixMilli(), ThreadID: r.ThreadID, Child: true, Purpose: "turn",
		RequestedModel: "combo/fast", Model: "one/small", Provider: "one", ChosenEffort: "max", EffectiveEffort: "high",
		Status: 200, DurationMs: 2000, FirstOutputMs: 1000, UsageStatus: "estimated", TotalTokens: 110,
		Usage: turnUsage, CacheWriteTokens: 20, Cost: unpriced(110),
		Attempts: []api.Attempt{{Provider: "two", Model: "two/big", Status: 503, ErrorCode: "busy"}},
	}); !reflect.DeepEqual(logs.Logs[0], want) {
		t.Errorf("got %+v\nwant %+v", logs.Logs[0], want)
	}
	if row := logs.Logs[1]; row.UsageStatus != "unreported" || row.ErrorCode != "upstream_error" || row.Attempts != nil {
		t.Errorf("got %+v", row)
	}
}

func TestQueriesAgreeWithAPlainFilter(t *testing.T) {
	s := open(t, scratch(t))
	s.disk.keep.requests = 2*blockSize + 500
	var all []*record.Record
	fill(t, s, 4*blockSize, func(i int) *record.Record {
		r := turn([]string{"r", "r/a", "r/b", "s", ""}[i%5])
		r.ID = strconv.Itoa(i)
		r.Attempts[0].Provider = []string{"one", "two", ""}[i/2500%3]
		r.Status = []int{200, 200, 429, 400, 200, 502, 200}[i%7]
		all = append(all, r)
		return r
	})
	everything, err := s.Logs(t.Context(), api.LogQuery{Limit: 1})
	if extra := everything.Total - int(s.disk.keep.requests); err != nil || extra < 0 || extra > pruneStep {
		t.Fatalf("%d rows are kept, %v", everything.Total, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		position := rapid.OneOf(
			rapid.Just(0),
			rapid.IntRange(0, len(all)+1),
			rapid.SampledFrom([]int{blockSize, 3*blockSize - 1, 3 * blockSize, math.MaxInt}),
		)
		q := api.LogQuery{
			Provider:       rapid.SampledFrom([]string{"", "one", "two", "none"}).Draw(t, "provider"),
			Status:         rapid.SampledFrom([]string{"", "200", "4xx", "429", "3xx"}).Draw(t, "status"),
			ConversationID: rapid.SampledFrom([]string{"", "r", "a", "s"}).Draw(t, "conversation"),
			Limit:          rapid.IntRange(1, maxLogRows).Draw(t, "limit"),
			Offset:         position.Draw(t, "offset"), After: int64(position.Draw(t, "after")),
		}
		var want, got []string
		for i, r := range all {
			if i >= len(all)-everything.Total && int64(i) >= q.After && (q.Provider == "" || q.Provider == r.Attempts[0].Provider) &&
				strings.HasPrefix(strconv.Itoa(r.Status), strings.TrimRight(q.Status, "x")) &&
				slices.Contains([]string{"", r.RootID, r.ThreadID}, q.ConversationID) {
				want = append(want, r.ID)
			}
		}
		logs, err := s.Logs(t.Context(), q)
		for _, row := range logs.Logs {
			got = append(got, row.RequestID)
		}
		end := max(0, len(want)-q.Offset)
		if err != nil || logs.Total != len(want) || !slices.Equal(got, want[max(0, end-q.Limit):end]) {
			t.Fatalf("got %d of %d, want a total of %d; %v", len(got), logs.Total, len(want), err)
		}
	})
}

func TestBadQueriesNameTheField(t *testing.T) {
	s := open(t, scratch(t))
	check := func(field string, err error) {
		if !errors.Is(err, ErrBadQuery) || !strings.Contains(err.Error(), field+" must be") {
			t.Errorf("%s: %v", field, err)
		}
	}
	for field, queries := range map[string][]api.LogQuery{
		"limit": {{Limit: -1}, {Limit: 2001}}, "offset": {{Offset: -1}}, "after": {{After: -1}},
		"status": {{Status: "ok"}, {Status: "40x"}, {Status: "9xx"}, {Status: "+42"}, {Status: "0200"}, {Status: "xx"}},
	} {
		for _, q := range queries {
			_, err := s.Logs(t.Context(), q)
			check(field, err)
		}
	}
	_, err := s.Usage(t.Context(), "1y")
	check("range", err)
}

func TestUsageOutlivesTheLogAndTheTrees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const day = 24 * time.Hour
		path := scratch(t)
		s := open(t, path)
		admit(t, s, turn("old"), turn("old/gone"))
		pass(100 * day)
		admit(t, s, turn("r"))
		pass(10 * day)
		admit(t, s, turn("r"), turn("r/a"), turn("r/b", func(r *record.Record) {
			r.Attempts[0].Provider = "two"
			r.Attempts[0].Model = "two/big"
		}),
			turn("r/c", func(r *record.Record) { r.Attempts[0].Model = "one/big" }), turn("r", fails, func(r *record.Record) { r.Attempts = nil }))
		wantTotal(t, s, 6)
		if trees := open(t, path).Agents().Trees; len(trees) != 1 {
			t.Errorf("stored trees: %s", sketch(trees))
		}
		for period, want := range map[string]string{
			"7d":  "7 days, 4 requests, 110+330, one/small 220, one 0.75",
			"":    "30 days, 5 requests, 220+330, one/small 330, one 0.80",
			"all": "111 days, 7 requests, 330+440, one/small 550, one 0.86",
		} {
			u, err := s.Usage(t.Context(), period)
			if err != nil {
				t.Fatal(err)
			}
			got := fmt.Sprintf("%d days, %d requests, %d+%d, %s %d, %s %.2f",
				len(u.Days), u.Summary.Requests, u.Summary.ParentTokens, u.Summary.ChildTokens,
				u.Models[0].Model, u.Models[0].TotalTokens, u.Providers[0].Provider, u.Providers[0].ShareRatio)
			today := u.Days[len(u.Days)-1]
			if got != want || today.Date != time.Now().Format(time.DateOnly) || today.TotalTokens != 440 || len(today.Models) != 3 ||
				time.UnixMilli(u.Since).Format(time.DateOnly) != u.Days[0].Date {
				t.Errorf("%q: got %s, want %s; today is %+v", period, got, want, today)
			}
		}
	})
}
