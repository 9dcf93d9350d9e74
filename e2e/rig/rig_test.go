package rig_test

import (
	"fmt"
	"net/http"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// These tests leave the product out. They hold the rig and the native fake to the real Codex.

func TestMain(m *testing.M) { rig.Main(m) }

func TestCodexReadsTheNativeFake(t *testing.T) {
	for _, version := range []rig.Version{rig.Current, rig.Older} {
		for login, refusal := range map[rig.Login]int{rig.ChatGPT: http.StatusUpgradeRequired, rig.APIKey: 0} {
			t.Run(fmt.Sprint(version, "/", login), func(t *testing.T) {
				t.Parallel()
				w := rig.New(t, rig.Options{Login: login, Codex: version, Native: fake.Config{RefuseUpgrade: refusal, Script: fake.Sequence(
					fake.Reply{Reasoning: "a plan", Calls: []fake.Call{
						{Tool: "exec_command", Args: `{"cmd":"echo $((6*7))"}`},
						{Tool: "apply_patch", Input: "*** Begin Patch\n*** Add File: new.txt\n+made\n*** End Patch\n"},
					}},
					fake.Reply{Text: "first"}, fake.Reply{Text: "second"},
				)}})
				first := w.Exec("-m", "gpt-5.5", "-c", `model_reasoning_effort="low"`, "work")
				second := w.Resume(first.Thread, "-m", "gpt-5.5", "more")
				if first.Answer != "first" || second.Answer != "second" || w.Read("new.txt") != "made\n" {
					t.Fatalf("first: %s\nsecond: %s", first, second)
				}
				requests := w.Native.Requests()
				if last := requests[2]; !last.Has("42") || !last.Has("a plan") || last.WebSocket != (refusal == 0) || requests[0].Effort != "low" {
					t.Errorf("the resumed turn: %s", last.Outline())
				}
			})
		}
	}
}

func TestNativeFakeEncryptsAndReadsTasks(t *testing.T) {
	for _, version := range []rig.Version{rig.Current, rig.Older} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			parent := fake.Sequence(
				fake.Reply{Calls: []fake.Call{{Tool: "spawn_agent", Args: `{"task_name":"w","message":"the secret task","fork_turns":"none"}`}}},
				fake.Reply{Text: "spawned"}, fake.Reply{Text: "a summary"}, fake.Reply{Text: "later"})
			child := make(chan *fake.Request, 1)
			w := rig.New(t, rig.Options{Codex: version, Native: fake.Config{EncryptTasks: true, Script: func(r *fake.Request) fake.Reply {
				if r.Header.Get("X-Openai-Subagent") == "" {
					return parent(r)
				}
				child <- r
				<-r.Done
				return fake.Reply{}
			}}})
			thread := w.AppServer().Thread("gpt-5.6-sol")
			thread.Say("delegate")
			rig.Eventually(t, "the child asks", func() bool { return len(child) == 1 })
			if task := <-child; !task.Has("the secret task") {
				t.Errorf("the child's request: %s", task.Outline())
			}
			thread.Compact()
			if answer := thread.Say("go on"); answer != "later" {
				t.Errorf("after the compaction the answer is %q", answer)
			}
			requests := w.Native.Requests()
			if last := requests[len(requests)-1]; len(last.Of(fake.Summary)) != 1 {
				t.Errorf("no summary in %s", last.Outline())
			}
		})
	}
}
