package threads

import (
	"database/sql"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

const (
	threadID     = "01a2df52-53ab-7950-9b40-6aa408524866"
	ourReasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"ocxr2:a:e30="}`
	userMessage  = `{"type":"message","role":"user","content":[{"type":"input_text","text":"\"compacted\" ocx1: ocxr2:"}]}`
)

func numbered(kind, payload string) string {
	return `{"timestamp":"2027-01-04T06:10:44.269Z","ordinal":1,"type":"` + kind + `","payload":` + payload + "}\n"
}

func summary(text string) string {
	encoded := base64.StdEncoding.EncodeToString([]byte(text))
	return `{"type":"compaction","id":"cmp_` + strings.Repeat("0", 32) + `","encrypted_content":"ocx1:` + encoded + `"}`
}

func routedThread(provider string) string {
	return numbered("session_meta", `{"model_provider":"`+provider+`"}`) +
		numbered("turn_context", `{"model":"anthropic/claude","effort":"max"}`) + numbered("response_item", userMessage)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func history(home string) History {
	routed := func(model string) bool { return !strings.HasPrefix(model, "gpt") }
	return History{Home: codex.Home(home), Model: "gpt-native", Routed: routed}
}

// newHome makes a Codex home with one thread on a routed model.
func newHome(t testing.TB, provider, content string) (h History, path string) {
	t.Helper()
	t.Setenv("CODEX_SQLITE_HOME", "")
	home := t.TempDir()
	path = filepath.Join(home, "sessions", "2027", "rollout-2027-01-04T06-10-44-"+threadID+".jsonl")
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
	db, err := sql.Open("sqlite", filepath.Join(home, "state_5.sqlite"))
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), `CREATE TABLE threads (id, title, model_provider, model, reasoning_effort);
		INSERT INTO threads VALUES (?, 'title', ?, 'anthropic/claude', 'max')`, threadID, provider)
	must(t, err)
	return history(home), path
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func wantRelease(t *testing.T, h History, states ...api.ThreadState) {
	t.Helper()
	result, err := h.Release(t.Context())
	must(t, err)
	var got []api.ThreadState
	for _, thread := range result.Threads {
		got = append(got, thread.State)
	}
	if fmt.Sprint(got) != fmt.Sprint(states) {
		t.Fatalf("got %+v, want %v", result, states)
	}
}

func TestAReleaseThatStopsAtAnyStepLosesNothingAndCanBeFinished(t *testing.T) {
	original := routedThread("opencodex") + numbered("response_item", ourReasoning) + `{"type":"turn_context","payload":{"mod`
	steps := 0
	h, path := newHome(t, "opencodex", original)
	h.afterStep = func() { steps++ }
	wantRelease(t, h, api.ThreadReleased)
	released := read(t, path)
	if steps == 0 || len(released) != len(original) || strings.Contains(released, "opencodex") || !strings.Contains(released, userMessage) {
		t.Fatalf("after %d steps:\n%s", steps, released)
	}
	for stop := 1; stop <= steps; stop++ {
		h, path := newHome(t, "opencodex", original)
		runUntil(t, h, stop)
		if now := read(t, path); now != original && now != released {
			t.Fatalf("step %d left\n%s", stop, now)
		}
		wantRelease(t, h, api.ThreadReleased)
		wantRelease(t, h)
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("after step %d there stay %v", stop, files)
		}
		backups, _ := filepath.Glob(filepath.Join(string(h.Home), "opencodex-backups/*/sessions/2027/rollout-*"))
		if read(t, path) != released || len(backups) == 0 || read(t, backups[0]) != original {
			t.Fatalf("after step %d the backups are %v, and the thread is\n%s", stop, backups, read(t, path))
		}
		db, err := openDatabase(t.Context(), h.Home, readOnly)
		must(t, err)
		db.close()
		if got := db.rows[threadID]; got != (row{ID: threadID, Title: "title", Provider: "openai", Model: "gpt-native"}) {
			t.Errorf("after step %d the row is %+v", stop, got)
		}
	}
}

// runUntil ends a release after a step, with no chance to tidy its files.
func runUntil(t *testing.T, h History, step int) {
	defer func() { _ = recover() }()
	h.afterStep = func() {
		step--
		if step == 0 {
			panic("killed")
		}
	}
	_, _ = h.Release(t.Context())
	t.Error("the release was not stopped")
}

func TestAThreadThatCodexLocksOrWritesIsLeftAlone(t *testing.T) {
	content := routedThread("openai")
	h, path := newHome(t, "openai", content)
	unlock, err := lockThread(t.Context(), string(h.Home), threadID)
	must(t, err)
	wantRelease(t, h, api.ThreadOpen)
	unlock()
	h.afterStep = func() {
		content += numbered("response_item", userMessage)
		must(t, os.WriteFile(path, []byte(content), 0o600))
	}
	wantRelease(t, h, api.ThreadOpen)
	if read(t, path) != content {
		t.Errorf("the thread became\n%s", read(t, path))
	}
}

func TestAThreadOfTheUsersOwnProviderIsNotOurs(t *testing.T) {
	content := routedThread("openrouter") + numbered("response_item", `{"type":"reasoning","id":"rs_1","encrypted_content":null}`)
	h, path := newHome(t, "openrouter", content)
	wantRelease(t, h)
	if read(t, path) != content {
		t.Errorf("the thread became\n%s", read(t, path))
	}
}

func TestAThreadThatCannotBeReleasedStaysWhole(t *testing.T) {
	for name, spoil := range map[string]func(*History){
		"no native model": func(h *History) { h.Model = "" },
		"no room":         func(h *History) { h.Model = "gpt" + strings.Repeat("-long", 20) },
		"no backup": func(h *History) {
			must(t, os.WriteFile(filepath.Join(string(h.Home), "opencodex-backups"), nil, 0o600))
		},
	} {
		h, path := newHome(t, "openai", routedThread("openai"))
		spoil(&h)
		wantRelease(t, h, api.ThreadFailed)
		if read(t, path) != routedThread("openai") {
			t.Errorf("with %s the thread became\n%s", name, read(t, path))
		}
	}
}

func TestACompactedHistoryKeepsItsLengthItsSummaryAndItsPairs(t *testing.T) {
	words := rapid.SampledFrom([]string{"plain words ", "a line ends\n", `he said "yes" `, "é🙂", `C:\Users\me `, "<b>"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(words, 1, 200).Draw(t, "words"), "")
		line := numbered("compacted", `{"replacement_history":[`+ourReasoning+`,`+userMessage+`],"replacement_history_metadata":[1,2]}`)
		edit := editor{history: history("")}
		payload := rawjson.Value(edit.line([]byte(line))).Object().Get("payload")
		if string(payload) != `{"replacement_history":[`+userMessage+`],"replacement_history_metadata":[2]}` {
			t.Fatalf("the reasoning left %s", payload)
		}
		line = numbered("compacted", `{"replacement_history":[`+summary(text)+`]}`)
		released := edit.line([]byte(line))
		items := rawjson.Value(released).Object().Get("payload").Object().Get("replacement_history").Elements()
		if edit.err != nil || len(released) != len(line) || !strings.HasSuffix(responses.ParseItem(items[0]).Content[0].Text.String(), text) {
			t.Fatalf("%v: %s", edit.err, released)
		}
		if again := edit.line(released); string(again) != string(released) {
			t.Fatalf("a second release made %s", again)
		}
	})
}

func BenchmarkRelease(b *testing.B) {
	turn := routedThread("openai") + numbered("response_item", ourReasoning) +
		numbered("response_item", `{"type":"function_call_output","output":"`+strings.Repeat("x", 10000)+`"}`)
	for _, turns := range []int{100, 10000} {
		b.Run(fmt.Sprint(turns, " turns"), func(b *testing.B) {
			b.SetBytes(int64(len(turn) * turns))
			for b.Loop() {
				b.StopTimer()
				h, _ := newHome(b, "openai", strings.Repeat(turn, turns))
				b.StartTimer()
				_, err := h.Release(b.Context())
				must(b, err)
			}
		})
	}
}
