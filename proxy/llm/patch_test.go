package llm

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/rawjson"
)

func TestMendingAPatchKeepsItsContent(t *testing.T) {
	lookalikes := []string{
		"", "x ***", "```", "EOF", "*** End Patch", "*** Begin Patch ***", "*** Add File: b ***",
		"end patch", "</patch>", "値\r",
	}
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"+", "-", " "}).Draw(t, "sign") + rapid.SampledFrom(lookalikes).Draw(t, "text")
	})
	rapid.Check(t, func(t *rapid.T) {
		content := "\n*** Update File: a\n@@\n" + strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), "\n") + "\n"
		stars := rapid.SampledFrom([]string{"", " ***", "**"}).Draw(t, "stars")
		wrapper := rapid.SampledFrom([]string{"%s", "```diff\n%s\n```", "<patch>\n%s\n</patch>", "apply_patch <<'EOF'\n%s\nEOF"})
		input := fmt.Appendf(nil, wrapper.Draw(t, "wrapper"), beginPatch+stars+content+endPatch+stars)
		if rapid.Bool().Draw(t, "in JSON") {
			input = fmt.Appendf(nil, `{"command":["apply_patch",%s]}`, rawjson.String(string(input)))
		}
		if got := string(mendPatch(input)); got != beginPatch+content+endPatch {
			t.Fatalf("%q became %q", input, got)
		}
	})
}

func TestAPatchGrammarIsSentOnlyIfTheExampleLacksSomeOfIt(t *testing.T) {
	const known = `start: "*** Begin Patch" ("*** Add File: " | "*** Move to: ")+ "*** End Patch"`
	for grammar, want := range map[string]struct{ example, grammar bool }{
		known:                               {example: true},
		known + ` | "*** Environment ID: "`: {example: true, grammar: true},
		`start: "--- a/" /.+/`:              {grammar: true},
	} {
		text := describeFreeform(Tool{ToolName: ToolName{Name: patchTool}, Grammar: rawjson.Escape(grammar)}).String()
		if strings.Contains(text, "+    new line") != want.example || strings.Contains(text, grammar) != want.grammar {
			t.Errorf("%s is described as %s", grammar, text)
		}
	}
}
