package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
	"opencodex/proxy/rawjson"
)

const (
	ourPrompt = "You are a coding agent running inside Codex"
	gptPrompt = "You are Codex, "
)

func cacheKeyOf(r *fake.Request) string {
	return rawjson.Value(r.Body).Object().Get("prompt_cache_key").Text().String()
}

func wantOurPromptAlone(t *testing.T, when string, r *fake.Request) {
	t.Helper()
	if body := string(r.Body); strings.Contains(body, gptPrompt) || strings.Count(body, ourPrompt) != 1 {
		t.Errorf("%s, the model got %d of GPT's prompts and %d of ours", when, strings.Count(body, gptPrompt), strings.Count(body, ourPrompt))
	}
}

func TestTheExampleOfAPatchApplies(t *testing.T) {
	t.Parallel()
	copyExample := func(r *fake.Request) fake.Reply {
		if len(r.Of(fake.ToolResult)) > 0 {
			return fake.Reply{Text: "done"}
		}
		example := regexp.MustCompile(`\*\*\* Begin Patch.*?\*\*\* End Patch`).Find(r.Body)
		return calls(fake.Call{Tool: "apply_patch", Input: rawjson.Text(example).String()})
	}
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			model := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: copyExample})
			w.Write("main.py", "def main():\n    unchanged line\n    old line\n")
			w.Write("old.txt", "old\n")
			w.Start()
			w.Exec("-m", model.Slug(), "edit")
			wantTexts(t, lastRequest(t, model.Server), "A notes.txt", "M main.py", "D old.txt")
			if body := string(lastRequest(t, model.Server).Body); strings.Contains(body, "must follow this grammar") {
				t.Error("Codex's grammar has a marker that the example lacks")
			}
		}, version)
	}
}

func TestChildOfGPTGetsOurPromptAndAllThatTheUserWrote(t *testing.T) {
	t.Parallel()
	const (
		rules     = "House rule: \"tabs\", <never> spaces.\n\n# Personality\nBe brief, ünïcödé and all."
		developer = "<model_switch>\nThe user's own words, in Codex's tag.\n\nAnd more.\n</model_switch>"
		role      = "You are the scribe.\nWrite the file, and nothing else."
	)
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			d := delegation{surface: "v1", model: "own/coder", file: "child.txt"}
			child := w.AddProvider("own", fake.Config{Protocol: fake.Responses, Models: []fake.Model{{ID: "coder"}}, Script: d.script})
			w.Native.SetScript(d.script)
			w.Set("multiAgentMode", "v1")
			w.Set("providers/own/traits", jsontext.Value(`[{"caching":true}]`))
			w.Write("AGENTS.md", rules)
			w.Write(w.ConfigTOML(), "developer_instructions = "+quoted(developer)+"\n")
			if err := os.Mkdir(filepath.Join(w.CodexHome, "agents"), 0o700); err != nil {
				t.Fatal(err)
			}
			w.Write(filepath.Join(w.CodexHome, "agents", "scribe.toml"),
				"name = \"scribe\"\ndescription = \"Writes.\"\ndeveloper_instructions = "+quoted(role)+"\n")
			w.Start()
			delegate := func(args ...string) *fake.Request {
				t.Helper()
				_ = os.Remove(filepath.Join(w.Project, d.file)) // there is none the first time
				d.check(t, w, w.Exec(append(args, "PARENT, delegate")...).Answer, child.Model())
				return lastRequest(t, child.Server)
			}

			for _, args := range [][]string{{"-m", plainNative}, {"-m", liteNative, "-c", `personality="none"`}} {
				r := delegate(args...)
				wantOurPromptAlone(t, fmt.Sprint("with ", args), r)
				wantTexts(t, r, rules, developer, childTask)
				if parent := cacheKeyOf(lastRequest(t, w.Native)); parent == "" || cacheKeyOf(r) != parent {
					t.Errorf("the child's cache key is %q, and not its tree's %q", cacheKeyOf(r), parent)
				}
			}

			// A file that began as a copy of GPT's prompt is the user's all the same.
			sent := lastRequest(t, w.Native).System
			copied, _, _ := strings.Cut(sent[strings.Index(sent, gptPrompt):], "\n<")
			own := strings.Replace(copied, "\n\n", "\n\nAlways answer in Welsh.\n\n", 1)
			w.Write("own.md", own)
			wantTexts(t, delegate("-m", plainNative, "-c", "model_instructions_file="+quoted(filepath.Join(w.Project, "own.md"))),
				strings.TrimSpace(own), rules)

			w.Native.SetScript(func(r *fake.Request) fake.Reply {
				reply := d.script(r)
				if len(reply.Calls) > 0 && reply.Calls[0].Tool == "spawn_agent" {
					reply.Calls[0].Args = `{"agent_type":"scribe",` + reply.Calls[0].Args[1:]
				}
				return reply
			})
			r := delegate("-m", plainNative)
			wantOurPromptAlone(t, "in a role", r)
			wantTexts(t, r, role, rules)
		}, version)
	}
}

func TestThreadThatChangesModelsHasOurPromptOnce(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			p := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
			w.Start()
			thread := w.AppServer().Thread(plainNative)
			for i, model := range []string{plainNative, p.Slug(), liteNative, p.Slug()} {
				thread.Model = model
				thread.Say(fmt.Sprint("message ", i))
			}
			r := lastRequest(t, p.Server)
			wantOurPromptAlone(t, "after three changes", r)
			wantTexts(t, r, "message 0", "message 1", "message 2", "message 3")
			if !lastRequest(t, w.Native).Has(gptPrompt) {
				t.Error("GPT lost its own prompt")
			}
		}, version)
	}
}

// lookUpNote searches for the MCP server's tool if it must, and calls it.
func lookUpNote(r *fake.Request) fake.Reply {
	switch {
	case r.Has("remember the milk"), len(r.Of(fake.ToolCall)) > 2:
		return fake.Reply{Text: "looked it up"}
	case mcpTool(r) == "":
		return calls(fake.Call{Tool: "tool_search", Args: `{"query":"look up a note"}`})
	}
	return calls(fake.Call{Tool: mcpTool(r), Args: `{` + noteKey.FindString(string(r.Body)) + `:"n1"}`})
}

func TestLargeSetOfToolsIsHiddenAndFoundOnEveryAdapter(t *testing.T) {
	t.Parallel()
	gpt := upstream{"gpt", fake.Config{Protocol: fake.Responses, Models: []fake.Model{{ID: "gpt-5.5", Window: 272000}}}}
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			providers := addProviders(w, append(adapters(), gpt))
			w.Set("providers/gpt/traits", jsontext.Value(`[{"deferTools":true}]`))
			w.Set("multiAgentMode", "v1")
			w.Write(w.ConfigTOML(), "[mcp_servers.office]\nrequired = true\nurl = "+quoted(fake.StartLargeMCP(t, 120))+"\n")
			w.Start()
			codex := w.AppServer()
			for _, p := range providers {
				p.SetScript(lookUpNote)
				codex.Thread(p.Slug()).Say("look it up")
				requests := p.Requests()
				if len(requests) != 3 {
					t.Fatalf("%s got %d requests, and not a search, a call and an answer: %s", p.Name, len(requests), lastRequest(t, p.Server).Outline())
				}
				first := requests[0]
				if strings.Contains(string(first.Body), "audit trail") || len(first.Of(fake.ToolCall)) > 0 {
					t.Errorf("%s was shown hidden tools, or a search of ours: %s", p.Name, first.Outline())
				}
				for _, tool := range strings.Fields("spawn_agent send_input wait_agent resume_agent close_agent") {
					if !first.Offers(tool) {
						t.Errorf("%s lacks %s", p.Name, tool)
					}
				}
				wantTexts(t, requests[2], "note n1 says: remember the milk")
				if later := requests[2].Tools; !slices.Equal(later[:len(first.Tools)-1], first.Tools[:len(first.Tools)-1]) {
					t.Errorf("%s: the tools in view moved from %v to %v", p.Name, first.Tools, later)
				}
				form := map[string]string{"anthropic": `"tool_reference"`, "gpt": `"additional_tools"`}[p.Name]
				if !strings.Contains(string(requests[2].Body), form) {
					t.Errorf("%s was not given the tool by %s", p.Name, form)
				}
				wantSDKAccepts(t, p, requests)
			}
		}, version)
	}
}

func TestFewToolsAndAgentToolsStayInViewThroughAThreadsLife(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			p := w.AddProvider("anthropic", fake.Config{Protocol: fake.Anthropic, Script: lookUpNote})
			w.Set("multiAgentMode", "v1")
			w.Write(w.ConfigTOML(), "[mcp_servers.x-9]\nrequired = true\nurl = "+quoted(fake.StartMCP(t))+"\n")
			w.Start()
			thread := w.AppServer().Thread(p.Slug())
			thread.Say("look it up")
			if got := len(p.Requests()); got != 2 {
				t.Errorf("it took %d requests, and not a call and an answer", got)
			}
			p.SetScript(fake.Say("fine"))
			for when, change := range map[string]func(){
				"a compaction": thread.Compact,
				"a restart":    func() { w.Kill(); w.Start() },
				"a turn of GPT": func() {
					thread.Model = plainNative
					thread.Say("over to you")
					thread.Model = p.Slug()
				},
			} {
				change()
				thread.Say("go on")
				if r := lastRequest(t, p.Server); mcpTool(r) == "" || !r.Offers("spawn_agent") || strings.Contains(string(r.Body), "ocxfind") {
					t.Errorf("after %s: %v\n%s", when, r.Tools, r.Outline())
				}
			}
		}, version)
	}
}

func TestViewFollowsServersThatComeAndGo(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			p := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
			w.Start()
			thread := w.Exec("-m", p.Slug(), "begin").Thread
			server := []string{"-c", "mcp_servers.notes.required=true", "-c", "mcp_servers.notes.url=" + quoted(fake.StartMCP(t))}
			for _, settings := range [][]string{server, nil} {
				w.Resume(thread, append(settings, "-m", p.Slug(), "go on")...)
				if r := lastRequest(t, p.Server); (mcpTool(r) != "") != (settings != nil) || !r.Offers("spawn_agent") {
					t.Errorf("with %v the tools are %v", settings, r.Tools)
				}
			}
		}, version)
	}
}

func TestGoalCanBeFinishedWithoutASearch(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{})
	p := w.AddProvider("chat", fake.Config{Protocol: fake.Chat})
	w.Start()
	codex := w.AppServer()
	thread := codex.Thread(p.Slug())
	thread.Say("begin")
	if lastRequest(t, p.Server).Offers("update_goal") {
		t.Error("a thread with no goal pays for the goal tools")
	}
	p.SetScript(fake.Sequence(calls(fake.Call{Tool: "update_goal", Args: `{"status":"complete"}`}), fake.Reply{Text: "done"}))
	codex.Call("thread/goal/set", `{"threadId":`+quoted(thread.ID)+`,"objective":"Finish."}`, nil)
	rig.Eventually(t, "the goal is worked on", func() bool { return len(p.Requests()) > 2 })
	if result := p.Requests()[2].Of(fake.ToolResult)[0].Text; !strings.Contains(result, `"status":"complete"`) {
		t.Errorf("the call gave %s", result)
	}
}
