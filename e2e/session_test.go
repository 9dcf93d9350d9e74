package e2e_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"opencodex/app/api"
	"opencodex/e2e/rig"
	"opencodex/e2e/sdk"
	"opencodex/internal/fake"
)

// wantSDKAccepts has the vendor's SDK decode everything that the provider received.
func wantSDKAccepts(t interface{ Fatalf(string, ...any) }, p rig.Provider, requests []*fake.Request) {
	// What Chat hosts add to OpenAI's format.
	extensions := map[fake.Flavour][]string{
		fake.DeepSeek: {"thinking"}, fake.GLM: {"thinking", "tool_stream"}, fake.GeminiChat: {"extra_content"},
		fake.OpenRouter: {"reasoning_details", "cache_control", "tools"},
	}[p.Flavour]
	if p.Protocol == fake.Chat {
		extensions = append(extensions, "reasoning_content", "reasoning")
	}
	for _, r := range requests {
		if err := sdk.Check(r, extensions...); err != nil {
			t.Fatalf("%s: %v", p.Name, err)
		}
	}
}

// mcpTool finds the MCP server's tool, whose name the service has had to shorten.
func mcpTool(r *fake.Request) string {
	for _, tool := range r.Tools {
		if strings.Contains(tool.Name, "shared_notebook") {
			return tool.Name
		}
	}
	return ""
}

var noteKey = regexp.MustCompile(`"\w*note.id"`)

// useEveryTool is a turn of four steps: parallel calls, the MCP tool, an image, an answer.
func useEveryTool(w *rig.World) fake.Script {
	return func(r *fake.Request) fake.Reply {
		switch {
		case len(r.Of(fake.ToolCall)) == 0:
			reply := calls(shell("echo $((6*7))00"), shell("echo $((6*8))00"), addFile("patched.txt", `a "quoted" line`))
			reply.Text = "Three things at once."
			reply.Redacted = true
			return reply
		case mcpTool(r) == "" && len(r.Of(fake.ToolCall)) == 3:
			return calls(fake.Call{Tool: "tool_search", Args: `{"query":"look up a note"}`})
		case !r.Has("remember the milk") && len(r.Of(fake.ToolCall)) < 6:
			// Gemini takes no hyphen in a parameter's name.
			key := noteKey.FindString(string(r.Body))
			return calls(fake.Call{Tool: mcpTool(r), Args: `{` + key + `:"n1"}`})
		case !r.Has("picture.png"):
			return calls(fake.Call{Tool: "view_image", Args: `{"path":` + quoted(filepath.Join(w.Project, "picture.png")) + `}`})
		}
		return fake.Reply{Reasoning: "All done.", Text: "used every tool"}
	}
}

func TestWholeSessionOnEveryUpstream(t *testing.T) {
	t.Parallel()
	for _, u := range upstreams() {
		parallel(t, func(t *testing.T) { wholeSession(t, rig.Options{}, u) }, u.name)
	}
	for _, u := range adapters() {
		parallel(t, func(t *testing.T) { wholeSession(t, rig.Options{Codex: rig.Older, Login: rig.APIKey}, u) }, u.name, rig.Older)
		parallel(t, func(t *testing.T) { wholeSession(t, rig.Options{Login: rig.NoAccount}, u) }, u.name, rig.NoAccount)
	}
}

func wholeSession(t *testing.T, options rig.Options, u upstream) {
	w := rig.New(t, options)
	p := u.add(w)
	w.Write(w.ConfigTOML(), "[mcp_servers.notes]\nrequired = true\nurl = "+quoted(fake.StartMCP(t))+"\n")
	w.Write("picture.png", string(picture()))
	w.Start()

	p.SetScript(useEveryTool(w))
	first := w.Exec("-m", p.Slug(), "use every tool")
	if first.Answer != "used every tool" || w.Read("patched.txt") != "a \"quoted\" line\n" {
		t.Fatalf("%s\n%s", first, lastRequest(t, p.Server).Outline())
	}
	r := lastRequest(t, p.Server)
	wantTexts(t, r, "4200", "4800", "Three things at once.", "note n1 says: remember the milk")
	known := modelOf(t, w, p.Slug())
	readsImages := slices.Contains(known.InputModalities, "image") && p.Flavour != fake.TextOnly
	if seen := len(r.Of(fake.Image)); (seen == 1) != readsImages {
		t.Errorf("the model was shown %d images: %s", seen, r.Outline())
	}

	// What the provider needs back must survive a crash, so it has to be in the thread itself.
	w.Kill()
	w.Start()
	p.SetScript(fake.Sequence(fake.Reply{Text: "nearly full", Usage: fake.Usage{Input: known.ContextWindow, Output: 10}}))
	w.Resume(first.Thread, "-m", p.Slug(), "after the restart")
	r = lastRequest(t, p.Server)
	wantTexts(t, r, "4200", "used every tool", "after the restart")
	if wantsReasoning(p) {
		wantTexts(t, r, "I need a tool.")
	}

	p.SetScript(fake.Sequence(fake.Reply{Text: "SUMMARY of the work so far"}, calls(shell("echo $((6*9))00")), fake.Reply{Text: "carried on"}))
	if last := w.Resume(first.Thread, "-m", p.Slug(), "after the compaction"); last.Answer != "carried on" {
		t.Fatal(last)
	}
	r = lastRequest(t, p.Server)
	wantTexts(t, r, "SUMMARY of the work so far", "after the compaction", "5400")
	if r.Has("Three things at once.") {
		t.Errorf("the thread was not compacted: %s", r.Outline())
	}
	wantSDKAccepts(t, p, p.Requests())
}

func modelOf(t *testing.T, w *rig.World, slug string) api.Model {
	t.Helper()
	var models []api.Model
	w.API(http.MethodGet, "/api/models", "", &models)
	return models[slices.IndexFunc(models, func(m api.Model) bool { return m.Slug == slug })]
}

// wantsReasoning reports whether the provider takes its reasoning back as more than a signature.
func wantsReasoning(p rig.Provider) bool {
	if p.Protocol == fake.Chat {
		return slices.Contains([]fake.Flavour{fake.DeepSeek, fake.Kimi, fake.OpenRouter}, p.Flavour)
	}
	return p.Protocol != fake.Gemini
}

func TestOneThreadMovesThroughEveryUpstream(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		for _, sockets := range []bool{true, false} {
			parallel(t, func(t *testing.T) {
				w := rig.New(t, rig.Options{Codex: version})
				native := party{plainNative, plainNative, w.Native}
				stops := []party{native}
				for _, p := range addProviders(w, upstreams()) {
					stops = append(stops, party{p.Slug(), p.Model(), p.Server})
				}
				w.Set("websockets", sockets)
				w.Start()
				thread := w.AppServer().Thread(plainNative)
				var said []string
				for i, stop := range append(stops, native) {
					answer := fmt.Sprintf("answer %d.", i)
					stop.server.SetScript(fake.Sequence(
						calls(shell(fmt.Sprintf("echo output $((%d)).", i)), addFile(fmt.Sprint(i), "text")), fake.Reply{Reasoning: "Done.", Text: answer}))
					thread.Model = stop.slug
					if thread.Say("go on") != answer {
						t.Fatalf("%s did not answer", stop.slug)
					}
					wantTexts(t, lastRequest(t, stop.server), append(said, fmt.Sprintf("output %d.", i))...)
					said = append(said, answer)
				}
			}, version, front(sockets))
		}
	}
}

func TestCompactedThreadChangesModel(t *testing.T) {
	t.Parallel()
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			all := parties(w)
			w.Start()
			thread := w.AppServer().Thread(plainNative)
			thread.Say("begin")
			for i, from := range all {
				to := all[(i+1)%len(all)]
				summary := fmt.Sprintf("SUMMARY %d.", i)
				from.server.SetScript(fake.Say(summary))
				thread.Compact()
				thread.Model = to.slug
				to.server.SetScript(fake.Say("moved"))
				if answer := thread.Say("go on"); answer != "moved" {
					t.Fatalf("%s answered %q", to.slug, answer)
				}
				// Only OpenAI can read a summary of its own.
				if r := lastRequest(t, to.server); r.Has(summary) == (from.server == w.Native) || r.Has("gAAAAA") {
					t.Errorf("after a compaction by %s: %s", from.slug, r.Outline())
				}
			}
		}, version)
	}
}

func TestOverflowLeadsToCompaction(t *testing.T) {
	t.Parallel()
	for _, u := range adapters() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{})
			p := u.add(w)
			p.SetScript(fake.Sequence(
				fake.Reply{Text: "a long answer"},
				fake.Reply{Overflow: true},
				fake.Reply{Text: "SUMMARY of it"},
				fake.Reply{Text: "there is room again"},
			))
			w.Start()
			overflowAndGoOn(t, w, p.Slug())
			wantTexts(t, lastRequest(t, p.Server), "SUMMARY of it")
		}, u.name)
	}
}
