package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"opencodex/app/activity"
	"opencodex/app/api"
	"opencodex/internal/home"
	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
	"opencodex/proxy/modeltable"
	"opencodex/proxy/record"
)

// activityService serves a real store, and sends an event only when the test says so.
type activityService struct {
	*activity.Store
	dir    home.Dir
	events chan struct{}
}

var rates = map[string]cost.Rate{
	"big":   {Price: modeltable.Price{{Input: 100, CacheRead: 10, Output: 600}}, OnPlan: true},
	"cheap": {Price: modeltable.Price{{Input: 20, CacheRead: 5, Output: 600}}},
}

func startActivityService(t *testing.T) *activityService {
	dir := home.Dir(t.TempDir())
	s := &activityService{activity.Open(dir.File("activity.db"), nil), dir, make(chan struct{})}
	s.SetRates(func(model string) cost.Rate { return rates[model] })
	server := httptest.NewServer(s)
	unlock, err := dir.LockService()
	if err == nil {
		err = dir.Announce(home.Runtime{Port: server.Listener.Addr().(*net.TCPAddr).Port})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		server.Close()
		unlock()
		_ = s.Close()
	})
	return s
}

func (s *activityService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	number := func(name string) int {
		n, _ := strconv.Atoi(r.FormValue(name))
		return n
	}
	var answer any
	var err error
	switch r.URL.Path {
	case "/api/agents":
		answer = s.Agents()
	case "/api/usage":
		answer, err = s.Usage(r.Context(), r.FormValue("range"))
	case "/api/logs":
		query := api.LogQuery{Status: r.FormValue("status"), Limit: number("limit"), Offset: number("offset"), After: int64(number("after"))}
		answer, err = s.Logs(r.Context(), query)
	case "/api/events":
		for {
			_, _ = fmt.Fprint(w, "data: {}\n\n")
			w.(http.Flusher).Flush()
			select {
			case <-s.events:
			case <-r.Context().Done():
				return
			}
		}
	}
	if err != nil {
		w.WriteHeader(http.StatusBadRequest)
		answer = api.Error{Message: err.Error()}
	}
	_ = json.MarshalWrite(w, answer)
}

func (s *activityService) request(id, thread, parent, model string) {
	r := &record.Record{
		ID: id, Started: time.Now(), Purpose: "turn", RootID: "T1", ThreadID: thread, ParentID: parent, Child: parent != "", Surface: "v2",
		Model: model, Preferred: "cheap", RequestedEffort: "max", Status: http.StatusOK,
	}
	spent := record.Spent{Effort: "high", Usage: llm.Usage{Input: 1000, CachedInput: 400, Output: 10}}
	r.Add(record.Attempt{Provider: "one", Model: model, Status: http.StatusOK, Spent: spent, Cost: rates[model].Of(spent.Usage, cost.Bill{})})
	_ = s.Begin(r) // No limit is set.
	s.End(r)
}

// launch starts a command.
func (s *activityService) launch(t *testing.T, args ...string) (output func() string, done <-chan error, interrupt func()) {
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	root := (&program{stdout: file, stderr: file, client: api.NewClient(s.dir)}).root()
	root.SetArgs(args)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- root.ExecuteContext(ctx) }()
	return func() string {
		text, _ := os.ReadFile(file.Name())
		return string(text)
	}, ended, cancel
}

func (s *activityService) print(t *testing.T, args ...string) string {
	t.Helper()
	output, done, _ := s.launch(t, args...)
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	return output()
}

func awaitText(t *testing.T, output func() string, text string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(output(), text); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%q never came: %.2000s", text, output())
		}
	}
}

func TestActivityInWords(t *testing.T) {
	s := startActivityService(t)
	s.request("1", "T1", "", "big")
	s.request("2", "0123456789-a", "T1", "big")
	s.request("3", "b", "0123456789-a", "cheap")
	s.request("4", "c", "T1", "cheap")
	s.request("5", "d", "T1", "new")
	for command, want := range map[string]string{
		"agent tree": `
AGENT        ID        STATE  MODEL  EFFORT      REQUESTS  TOKENS  TOTAL  COST
root         T1        done   big    max → high  1         1,010   5,050  plan $0.07  v2
├─ agent     456789-a  done   big    max → high  1         1,010   2,020  plan $0.07  on its parent's model, not cheap
│  └─ agent  b         done   cheap  max → high  1         1,010   1,010  $0.02
├─ agent     c         done   cheap  max → high  1         1,010   1,010  $0.02
└─ agent     d         done   new    max → high  1         1,010   1,010  unknown
The tree cost about $0.04. That lacks 1,010 tokens with no price (` + "`ocx models price`" + `). A plan covered work worth $0.14.
Delegating saved about $0.10 against the root's model, not counting 1,010 tokens with no price.
`,
		"logs -n 1 --offset 1": "200     child  0.0s  1,010   $0.02  max → high  cheap\n1 of 5 requests.\n",
		"logs --status 5xx":    "No requests.\n",
		"usage --range 7d": `
MODEL  REQUESTS  INPUT  CACHED       OUTPUT  CHILDREN  TOTAL  COST     ON PLAN
big    2         2,000  800 (40%)    20      1,010     2,020  $0.00    $0.14  ░░░░░░░░░░░░░░░░░░░░
cheap  2         2,000  800 (40%)    20      2,020     2,020  $0.04    -      ██████
new    1         1,000  400 (40%)    10      1,010     1,010  unknown  -
total  5         5,000  2,000 (40%)  50      4,040     5,050  $0.04+   $0.14
`,
		"usage --by role":        "\ndefault  4         4,000  1,600 (40%)  40      4,040     4,040  $0.04+  $0.07",
		"usage --by model --csv": ",cheap,2,2000,800,0,20,2020,2020,0.04,0,0,0,0.1,0\n",
	} {
		if got := s.print(t, strings.Fields(command)...); !strings.Contains(got, want) {
			t.Errorf("ocx %s:\n%s\nwant it to have:\n%s", command, got, want)
		}
	}
}

func TestCallersCannotSteerTheTerminal(t *testing.T) {
	s := startActivityService(t)
	const hostile = "x\x1b[2J\u009b\u202e\x7f\r\nFORGED"
	s.request("1", hostile, "", hostile)
	s.request("2", "child", hostile, hostile)
	for _, command := range []string{"agent tree", "agent tree --watch", "logs", "logs --follow", "usage"} {
		for _, format := range []string{"", " --json"} {
			output, done, interrupt := s.launch(t, strings.Fields(command+format)...)
			awaitText(t, output, "FORGED")
			interrupt()
			if err := <-done; err != nil || strings.ContainsAny(output(), "\x1b\u009b\u202e\x7f\r") || strings.Contains(output(), "\nFORGED") {
				t.Errorf("ocx %s%s: %v, %.300q", command, format, err, output())
			}
		}
	}
}

func TestFollowPrintsEveryRequestOnceAndInOrder(t *testing.T) {
	s := startActivityService(t)
	next := 0
	add := func(n int) string {
		for range n {
			next++
			s.request(strconv.Itoa(next), "T1", "", "big")
		}
		return fmt.Sprintf(`"requestId":"%d"`, next)
	}
	last := add(5)
	output, done, interrupt := s.launch(t, "logs", "--follow", "--json", "--limit", "2")
	awaitText(t, output, last)
	last = add(maxLogRows + 1500)
	s.events <- struct{}{}
	awaitText(t, output, last)
	interrupt()
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	want := 4
	for line := range strings.Lines(output()) {
		var row api.LogRow
		if err := json.Unmarshal([]byte(line), &row); err != nil || row.RequestID != strconv.Itoa(want) {
			t.Fatalf("want request %d: %s", want, line)
		}
		want++
	}

	_, done, _ = s.launch(t, "logs", "--follow", "--status", "bad")
	if err := <-done; err == nil || !strings.Contains(err.Error(), "status must be") {
		t.Errorf("a bad filter gave %v", err)
	}
}

func TestWatchShowsEachChangeOnce(t *testing.T) {
	s := startActivityService(t)
	output, done, interrupt := s.launch(t, "agent", "tree", "--watch")
	awaitText(t, output, "No agents yet")
	s.events <- struct{}{}
	s.request("1", "T1", "", "big")
	s.events <- struct{}{}
	awaitText(t, output, "1,010")
	interrupt()
	if err := <-done; err != nil || strings.Count(output(), "No agents yet") != 1 {
		t.Errorf("%v: %s", err, output())
	}
}
