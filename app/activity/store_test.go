package activity

import (
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"opencodex/app/api"
	"opencodex/app/setting"
	"opencodex/proxy/llm"
	"opencodex/proxy/record"
)

// TestMain seeds the property tests, unless RAPID_SEED or -rapid.seed does.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // rapid defines it
	}
	m.Run()
}

// scratch returns a path with the characters that mean something in a URL.
func scratch(t testing.TB) string { return filepath.Join(t.TempDir(), "a b#%41&é", "activity.db") }

func open(t testing.TB, path string) *Store {
	s := Open(path, nil)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

var turnUsage = llm.Usage{Input: 100, CachedInput: 40, CacheWrite: 20, Output: 10, Reasoning: 3}

// turn is a whole answer of 110 tokens to the last thread of a path such as "root/child".
func turn(path string, changes ...func(*record.Record)) *record.Record {
	threads := strings.Split(path, "/")
	r := &record.Record{
		ID: rand.Text(), Started: time.Now(), Purpose: "turn", RootID: threads[0], ThreadID: threads[len(threads)-1], AgentName: "/" + path,
		Surface: "v2", Model: "combo/fast", RequestedEffort: "max", Status: 200,
		Attempts: []record.Attempt{{Provider: "one", Model: "one/small", Status: 200, Spent: record.Spent{Effort: "high", Usage: turnUsage}}},
	}
	if len(threads) > 1 {
		r.Child = true
		r.ParentID = threads[len(threads)-2]
	}
	for _, change := range changes {
		change(r)
	}
	return r
}

func callsTools(r *record.Record) { r.CallsTools = true }
func fails(r *record.Record) {
	r.Status = 502
	r.ErrorCode = "upstream_error"
	r.Attempts[0].Usage = llm.Usage{}
}

// serve takes a request through the store as the proxy does.
func serve(s *Store, r *record.Record) error {
	err := s.Begin(r)
	if err != nil {
		r.Status = 400
		r.ErrorCode = "tree_limit"
		r.Attempts = nil
		r.CallsTools = false
	}
	s.End(r)
	return err
}

func admit(t testing.TB, s *Store, records ...*record.Record) {
	t.Helper()
	for _, r := range records {
		if err := serve(s, r); err != nil {
			t.Fatalf("%s was refused: %v", r.ThreadID, err)
		}
	}
}

func sketch(agents []api.Agent) string {
	var parts []string
	for _, a := range agents {
		part := fmt.Sprintf("%s:%s:%d", a.ThreadID, a.State, a.TotalTokens)
		if len(a.Children) > 0 {
			part += "(" + sketch(a.Children) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func wantTrees(t *testing.T, s *Store, want string) {
	t.Helper()
	if got := sketch(s.Agents().Trees); got != want {
		t.Fatalf("trees:\n got %s\nwant %s", got, want)
	}
}

// pass lets time go by on synctest's clock.
func pass(d time.Duration) {
	<-time.After(d)
	synctest.Wait()
}

type eventLog struct {
	mu     sync.Mutex
	events []api.Event
}

func (l *eventLog) add(e api.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, e)
}

func (l *eventLog) take(kind api.EventType) []api.Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	events := l.events
	l.events = nil
	return slices.DeleteFunc(events, func(e api.Event) bool { return e.Type != kind })
}

func TestEventsComeAtOnceThenCoalescedThenNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log eventLog
		s := Open(scratch(t), log.add)
		defer func() { _ = s.Close() }()
		want := func(when string, running ...int) {
			t.Helper()
			var got []int
			for _, e := range log.take(api.ActivityChanged) {
				got = append(got, e.RunningAgents)
			}
			if !slices.Equal(got, running) {
				t.Fatalf("%s: events count %v, want %v", when, got, running)
			}
		}
		for i := range 100 {
			admit(t, s, turn(fmt.Sprint("r/", i), callsTools))
		}
		want("at once", 1)
		pass(time.Minute)
		want("after the gap", 100)
		pass(toolPatience)
		want("once they expire", 0)
		if s.eventTimer.Stop() || s.writeTimer != nil {
			t.Error("an idle store has a timer running")
		}
	})
}

func TestRecordsReachTheDiskWithoutAReadOrAClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := scratch(t)
		s := open(t, path)
		admit(t, s, turn("r"))
		pass(writeDelay)
		wantTotal(t, open(t, path), 1)
		for range batchSize {
			admit(t, s, turn("r"))
		}
		pass(time.Millisecond)
		wantTotal(t, open(t, path), 1+batchSize)
	})
}

func TestConcurrentUseLosesNothing(t *testing.T) {
	path := scratch(t)
	stores := []*Store{open(t, path), open(t, path)}
	var wg sync.WaitGroup
	for worker := range 8 {
		wg.Go(func() {
			s := stores[worker%2]
			s.SetLimits(setting.TreeLimits{MaxAgents: 100})
			for i := range 300 {
				if err := serve(s, turn(fmt.Sprint("r/", i%3))); err != nil {
					t.Error(err)
				}
				if i%50 == 0 {
					s.Agents()
					if _, err := s.Logs(t.Context(), api.LogQuery{Limit: 1}); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	wg.Wait()
	if err := stores[0].Close(); err != nil {
		t.Fatal(err)
	}
	for _, s := range []*Store{stores[1], open(t, path)} {
		wantTotal(t, s, 2400)
		wantTrees(t, s, "r:done:264000(0:done:88000 1:done:88000 2:done:88000)")
	}
}
