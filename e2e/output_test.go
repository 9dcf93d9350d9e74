package e2e_test

import (
	"strings"
	"testing"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

// Codex is the judge of what was mended: it refuses each of these as the model wrote it.
func TestCodexTakesWhatACarelessModelWrites(t *testing.T) {
	t.Parallel()
	const written = "<tool_call>\n<function=exec_command>\n<parameter=cmd>\ntouch %s\n</parameter>\n</function>\n</tool_call>"
	example := "A call looks like this:\n\n```\n" + strings.Replace(written, "%s", "quoted", 1) + "\n```"
	for _, version := range versions() {
		parallel(t, func(t *testing.T) {
			w := rig.New(t, rig.Options{Codex: version})
			model := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: fake.Sequence(
				fake.Reply{Reasoning: "I think, and say nothing."},
				fake.Reply{Text: "<thinking>A shell.</thinking>I will.\n\n" + strings.Replace(written, "%s", "written", 1)},
				calls(fake.Call{Tool: "exec_command", Args: quoted(`{"cmd":"touch encoded"}`)}),
				calls(fake.Call{Tool: "apply_patch", Input: "*** Begin Patch ***\n*** Add File: starred\n+one ***\n*** End Patch ***"}),
				calls(fake.Call{Tool: "apply_patch", Args: `{"command":["apply_patch",` + quoted(addFile("wrapped", "two").Input) + `]}`}),
				calls(fake.Call{Tool: "run shell.command"}),
				calls(shell("ls")),
				fake.Reply{Text: example},
			)})
			w.Native.SetScript(fake.Say("native"))
			w.Start()

			turn := w.Exec("-m", model.Slug(), "work")
			if turn.Answer != example {
				t.Errorf("the answer is %q", turn.Answer)
			}
			wantTexts(t, lastRequest(t, model.Server), "encoded\nstarred\nwrapped\nwritten\n")
			if files := w.Run(w.Command("cat", "starred", "wrapped", "quoted")); files.Stdout != "one ***\ntwo\n" || files.Code == 0 {
				t.Errorf("want two patched files, and none from the example: %s", files)
			}
			if answer := w.Resume(turn.Thread, "-m", plainNative, "go on").Answer; answer != "native" {
				t.Errorf("OpenAI's turn: %q", answer)
			}
		}, version)
	}
}

func TestASpawnWithEmptyOptionsStartsItsChild(t *testing.T) {
	t.Parallel()
	w := rig.New(t, rig.Options{})
	d := delegation{surface: "v1", file: "child.txt"}
	model := w.AddProvider("chat", fake.Config{Protocol: fake.Chat, Script: func(r *fake.Request) fake.Reply {
		reply := d.script(r)
		if len(reply.Calls) > 0 && reply.Calls[0].Tool == "spawn_agent" {
			reply.Calls[0].Args = strings.Replace(reply.Calls[0].Args, "{", `{"items":[],"model":"","agent_type":"",`, 1)
		}
		return reply
	}})
	w.Start()
	w.Ocx("v2", "mode", "v1")
	d.check(t, w, w.Exec("-m", model.Slug(), "PARENT, delegate").Answer, model.Model())
}
