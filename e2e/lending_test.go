package e2e_test

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

const (
	privateWords = "PRIVATE-PLAN"
	query        = "latest release of frobnicate"
	foundText    = "frobnicate 9.4 is out"
	foundPage    = "https://frobnicate.example/news"
	seenText     = "A dialog that says ERROR 7731"
)

// curious is a model that searches, looks at a screenshot, and answers with what it has learned.
func curious(r *fake.Request) fake.Reply {
	switch results := r.Of(fake.ToolResult); {
	case len(results) == 0 && r.Offers("search_web"):
		return calls(fake.Call{Tool: "search_web", Args: `{"query":` + quoted(query) + `}`})
	case len(results) == 0 && r.Offers("run"):
		return calls(fake.Call{Tool: "run", Args: `{"search_query":[{"q":` + quoted(query) + `}]}`})
	case len(results) == 1:
		return calls(fake.Call{Tool: "view_image", Args: `{"path":"shot.png"}`})
	case r.Has(foundText) && r.Has(foundPage) && r.Has(seenText):
		return fake.Reply{Text: childAnswer}
	}
	return fake.Reply{Text: "I learned nothing:\n" + r.Outline()}
}

func lending(r *fake.Request) fake.Reply {
	if len(r.Of(fake.Image)) > 0 {
		return fake.Reply{Text: seenText}
	}
	return fake.Reply{Text: foundText, Source: foundPage}
}

// lendingWorld has a model that reads only text, and Claude to lend to it.
func lendingWorld(t *testing.T, options rig.Options, script fake.Script) (w *rig.World, worker, lender rig.Provider) {
	w = rig.New(t, options)
	worker = upstream{"cheap", fake.Config{Protocol: fake.Chat, Flavour: fake.TextOnly, Script: script}}.add(w)
	lender = w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: lending})
	w.Write("shot.png", string(picture()))
	return w, worker, lender
}

// wantOnlyErrands checks that a lender was sent one query and one image, and nothing of the thread.
func wantOnlyErrands(t *testing.T, lender *fake.Server, thread string) {
	t.Helper()
	requests := lender.Requests()
	if len(requests) != 2 {
		t.Fatalf("the lender got %d requests", len(requests))
	}
	if items := requests[0].Items; len(items) != 1 || items[0].Text != query {
		t.Errorf("the search was sent: %s", requests[0].Outline())
	}
	if len(requests[1].Items) != 2 || len(requests[1].Of(fake.Image)) != 1 {
		t.Errorf("the description was sent: %s", requests[1].Outline())
	}
	for _, r := range requests {
		var sent strings.Builder
		sent.Write(r.Body)
		_ = r.Header.Write(&sent) // a builder takes every write
		if strings.Contains(sent.String(), privateWords) || strings.Contains(sent.String(), thread) {
			t.Errorf("part of the thread was sent: %s", &sent)
		}
	}
}

func TestRootBorrowsSearchAndSight(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		codex      rig.Version
		login      rig.Login
		webSockets bool
		// standalone has Codex offer the search tool that it runs itself.
		standalone string
	}{
		{rig.Current, rig.NoAccount, false, "false"},
		{rig.Current, rig.ChatGPT, true, "false"},
		{rig.Current, rig.ChatGPT, false, "true"},
		{rig.Older, rig.APIKey, false, "false"},
	} {
		parallel(t, func(t *testing.T) {
			w, worker, lender := lendingWorld(t, rig.Options{Codex: c.codex, Login: c.login}, curious)
			w.Set("websockets", c.webSockets)
			w.Start()
			w.Ocx("lend", "set", "--search", lender.Slug(), "--vision", lender.Slug())
			flags := []string{"-c", `sandbox_mode="read-only"`, "-c", "features.standalone_web_search=" + c.standalone, "-m", worker.Slug()}
			turn := w.Exec(append(flags, privateWords)...)
			if turn.Answer != childAnswer || !strings.Contains(turn.Stdout, `"type":"web_search"`) {
				t.Fatalf("Codex must show the search and the answer: %s", turn)
			}

			before := lastRequest(t, worker.Server).Items
			w.Resume(turn.Thread, append(flags, "-i", "shot.png", "--", "and again")...)
			after := lastRequest(t, worker.Server)
			if !slices.Equal(after.Items[:len(before)], before) || after.Count(seenText) != 2 {
				t.Errorf("the next turn must extend this one: %s", after.Outline())
			}
			wantOnlyErrands(t, lender.Server, turn.Thread)
			for _, r := range slices.Concat(w.Native.Requests(), w.Native.Others()) {
				if r.Method == http.MethodPost {
					t.Errorf("OpenAI was sent %s", r.Path)
				}
			}
		}, c.codex, c.login, c.webSockets, c.standalone)
	}
}

func TestChildBorrowsFromOpenAIAndPaysForIt(t *testing.T) {
	t.Parallel()
	d := delegation{surface: "v1"}
	script := func(r *fake.Request) fake.Reply {
		if r.Has("PARENT") {
			return d.script(r)
		}
		return curious(r)
	}
	w, worker, _ := lendingWorld(t, rig.Options{Native: fake.Config{Script: lending}}, script)
	w.Set("multiAgentMode", "v1")
	w.Set("searchModel", plainNative)
	w.Set("visionModel", plainNative)
	w.Start()
	turn := w.Exec("-m", worker.Slug(), "PARENT "+privateWords)
	if !strings.Contains(turn.Answer, childAnswer) {
		t.Fatal(turn)
	}
	wantOnlyErrands(t, w.Native, turn.Thread)

	var agents api.Agents
	w.API("GET", "/api/agents", "", &agents)
	root := agents.Trees[0]
	child := root.Children[0]
	if child.Searches != 1 || child.Descriptions != 1 || child.Requests != 5 || child.ServedModel != worker.Slug() || root.Searches != 0 {
		t.Errorf("the tree: %+v", root)
	}
	var logs api.Logs
	w.API("GET", "/api/logs?provider=openai", "", &logs)
	var purposes []string
	for _, row := range logs.Logs {
		if row.ThreadID == child.ThreadID && row.PlanValueUSD > 0 {
			purposes = append(purposes, row.Purpose)
		}
	}
	if !slices.Equal(purposes, []string{"search", "vision"}) {
		t.Errorf("the log: %+v", logs)
	}
	if tree := w.Ocx("agent", "tree"); !strings.Contains(tree, "1 search, 1 image described") {
		t.Error(tree)
	}
}

func TestNothingIsLentUnasked(t *testing.T) {
	t.Parallel()
	w, worker, lender := lendingWorld(t, rig.Options{}, fake.Say("ok"))
	w.Start()
	offersSearch := func(flags ...string) bool {
		w.Exec(append(flags, "-m", worker.Slug(), "--", privateWords)...)
		r := lastRequest(t, worker.Server)
		return r.Offers("search_web") || r.Offers("web__run")
	}
	if offersSearch("-i", "shot.png") || offersSearch("-c", "features.standalone_web_search=true") {
		t.Error("search is offered with no model named")
	}
	w.Ocx("lend", "set", "--search", lender.Slug())
	if offersSearch("-c", `web_search="disabled"`) || !offersSearch() {
		t.Error("search must follow Codex's web_search")
	}
	if len(lender.Requests()) > 0 || len(w.Native.Requests()) > 0 {
		t.Error("a request left for another model")
	}
}

func TestAThreadKeepsWhatItBorrowed(t *testing.T) {
	t.Parallel()
	w, worker, lender := lendingWorld(t, rig.Options{}, curious)
	w.Set("searchModel", lender.Slug())
	w.Set("visionModel", lender.Slug())
	w.Start()
	turn := w.Exec("-m", worker.Slug(), "go")

	w.Ocx("lend", "set", "--search", "-")
	w.Stop()
	for _, content := range filesUnder(t, w.State) {
		if strings.Contains(content, seenText) || strings.Contains(content, query) {
			t.Error("a description or a query was written to disk")
		}
	}
	w.Start()
	if again := w.Resume(turn.Thread, "-m", worker.Slug(), "again"); again.Answer != childAnswer {
		t.Errorf("after a restart, with search off: %s", again.Answer)
	}
	// The fakes refuse a history that their vendors would.
	lender.SetScript(fake.Say("ok"))
	w.Resume(turn.Thread, "-m", lender.Slug(), "on Claude")
	wantTexts(t, lastRequest(t, lender.Server), foundText)
	w.Resume(turn.Thread, "-m", plainNative, "on OpenAI")

	w.Resume(turn.Thread, "-m", worker.Slug(), "and back")
	worker.SetScript(fake.Say("a summary"))
	w.AppServer().Resume(turn.Thread).Compact()
	wantTexts(t, lastRequest(t, worker.Server), foundText, seenText, "replaced by notes")
}

func filesUnder(t *testing.T, dir string) (contents []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		contents = append(contents, string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return contents
}
