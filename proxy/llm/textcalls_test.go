package llm

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"opencodex/proxy/rawjson"
)

// readText scans the pieces of an answer, and returns what is shown and what is called.
func readText(pieces ...rawjson.Text) (shown, called string) {
	box, _ := new(Preparer).newToolbox(&Request{Tools: []Tool{{ToolName: ToolName{Name: "run"}}}}, "")
	var scanner CallScanner
	var text rawjson.Text
	for _, piece := range pieces {
		text = append(text, scanner.Pass(piece)...)
	}
	rest := scanner.Rest()
	calls, err := box.CallsIn(rest)
	if err != nil {
		return text.String(), "cut"
	}
	if calls == nil {
		text = append(text, rest...)
	}
	for _, call := range calls {
		called += string(box.Resolve(call).Input)
	}
	return text.String(), called
}

const hermes = `<tool_call>{"name":"run","arguments":{"cmd":"ls"}}</tool_call>`

var markups = map[string]string{
	"DSML": "<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"run\">\n<｜DSML｜parameter name=\"cmd\" string=\"true\">ls</｜DSML｜parameter>\n" +
		"</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
	"MiniMax":      `<minimax:tool_call><invoke name="run"><parameter name="cmd">ls</parameter></invoke></minimax:tool_call>`,
	"Qwen Coder":   "<tool_call>\n<function=run>\n<parameter=cmd>\nls\n</parameter>\n</function>\n</tool_call>\n",
	"Llama":        `<function=run>{"cmd":"ls"}</function>`,
	"Llama's tag":  `<|python_tag|>{"name":"run","parameters":{"cmd":"ls"}}<|eom_id|>`,
	"Hermes":       hermes,
	"no closing":   strings.TrimSuffix(hermes, "</tool_call>"),
	"GLM":          "<tool_call>run\n<arg_key>cmd</arg_key>\n<arg_value>ls</arg_value>\n</tool_call>",
	"Mistral":      `[TOOL_CALLS]run[ARGS]{"cmd":"ls"}`,
	"Mistral list": `[TOOL_CALLS] [{"name":"run","arguments":"{\"cmd\":\"ls\"}"}]`,
	"Kimi": `<|tool_calls_section_begin|><|tool_call_begin|>functions.run:0<|tool_call_argument_begin|>{"cmd":"ls"}<|tool_call_end|>` +
		`<|tool_calls_section_end|>`,
	"DeepSeek 3":   "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>run\n```json\n{\"cmd\":\"ls\"}\n```<｜tool▁call▁end｜>",
	"DeepSeek 3.1": `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>run<｜tool▁sep｜>{"cmd":"ls"}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
	"Gemma":        `<|tool_call>call:run{cmd:<|"|>ls<|"|>}<tool_call|>`,
	"gpt-oss":      `<|channel|>commentary to=functions.run <|constrain|>json<|message|>{"cmd":"ls"}<|call|>`,
}

// cutAnywhere cuts text into pieces, some of them escaped as Python's servers do it.
func cutAnywhere(t *rapid.T, text string) (pieces []rawjson.Text) {
	for rest := []rune(text); len(rest) > 0; {
		n := rapid.IntRange(1, min(len(rest), 30)).Draw(t, "length")
		piece := rawjson.Escape(string(rest[:n]))
		if rapid.Bool().Draw(t, "escaped") {
			piece = nil
			for _, unit := range utf16.Encode(rest[:n]) {
				piece = fmt.Appendf(piece, `\u%04x`, unit)
			}
		}
		pieces = append(pieces, piece)
		rest = rest[n:]
	}
	return pieces
}

func TestCallsInEachMarkup(t *testing.T) {
	for name, markup := range markups {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			before := rapid.SampledFrom([]string{
				"", "I will 🙂.\n\n", "Now:", "See `a<b`. ", "```\nx\n```\n", "A ` alone\n\n", "A `<tool_call>` follows.\n",
			}).Draw(t, "before")
			times := rapid.IntRange(1, 2).Draw(t, "times")
			shown, called := readText(cutAnywhere(t, before+strings.Repeat(markup, times))...)
			if shown != before || called != strings.Repeat(`{"cmd":"ls"}`, times) {
				t.Fatalf("shown %q, called %q", shown, called)
			}
		}))
	}
}

func TestQuotedMarkupStaysText(t *testing.T) {
	quotings := []string{
		"```\n%s\n```", "So:\n```xml\n%s", "~~~\n%s", "````md\n```\n%s", "Write `%s`", "Write ``%s", "> %s", "> Like this. %s", "So:\n\n    %s",
		`It said "%s`, "For example: %s", "You would write %s", "%s\n\nThat is how a call looks.", "- %s",
	}
	for name, markup := range markups {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			quoting := rapid.SampledFrom(quotings).Draw(t, "quoting")
			text := fmt.Sprintf(quoting, markup)
			if shown, called := readText(cutAnywhere(t, text)...); shown != text || called != "" {
				t.Fatalf("%q: shown %q, called %q", text, shown, called)
			}
		}))
	}
}

func TestOddMarkup(t *testing.T) {
	for name, c := range map[string]struct{ text, called string }{
		"a made-up tool":    {strings.Replace(hermes, "run", "weather", 1), ""},
		"a tag alone":       {"<tool_call>", ""},
		"a tag explained":   {"<tool_call> opens a call.", ""},
		"cut in JSON":       {hermes[:45], "cut"},
		"cut in a value":    {"<function=run><parameter=cmd>rm -r /tm", "cut"},
		"cut after a value": {"<function=run><parameter=cmd>ls</parameter>", "cut"},
		"a tag in a value":  {"<function=run><parameter=cmd>\n echo </parameter>.\n\n</parameter></function>", `{"cmd":" echo </parameter>.\n"}`},
		"Gemma's values": {
			`<|tool_call>call:run{a:[1,{b:true}],c:<|"|>}, d:"\<|"|>,e:<|"|><|"|>}`, `{"a":[1,{"b":true}],"c":"}, d:\"\\","e":""}`,
		},
		"cut in Gemma's": {`<|tool_call>call:run{cmd:<|"|>rm -r /tm`, "cut"},
		"a typed value":  {`<invoke name="run"><parameter name="n" string="false">[1]</parameter></invoke>`, `{"n":[1]}`},
	} {
		if _, called := readText(rawjson.Escape(c.text)); called != c.called {
			t.Errorf("%s: called %q", name, called)
		}
	}
}

func TestOrdinaryTextIsScannedWithoutAllocating(t *testing.T) {
	var scanner CallScanner
	var splitter ThinkSplitter
	text := rawjson.Text(`Some \"text\" \u003c 値 and \u0060code\u0060.\n[a link](b)\n<br>\n`)
	scan := func() {
		_, answer := splitter.Split(text)
		scanner.Pass(answer)
	}
	if allocations := testing.AllocsPerRun(100, scan); allocations != 0 {
		t.Error(allocations)
	}
}

func BenchmarkWrittenCall(b *testing.B) {
	for _, lines := range []int{10, 10_000} {
		command := strings.Repeat("echo '</parameter>' is a tag\n", lines)
		text := rawjson.Escape("<function=run><parameter=cmd>" + command + "</parameter></function>")
		b.Run(fmt.Sprint(lines), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				readText(text)
			}
		})
	}
}

func BenchmarkScanOfText(b *testing.B) {
	var scanner CallScanner
	delta := rawjson.Text(` ordinary words,\n`)
	for b.Loop() {
		scanner.Pass(delta)
	}
}

func TestWhatIntroducesAnExample(t *testing.T) {
	for text, want := range map[string]bool{
		"**Example:**\n": true, "A call looks like this:\n\n": true, "例如：": true,
		"Let me run the example:\n": false, "I did it like this.\n": false, "": false,
	} {
		if got := IntroducesExample(rawjson.Escape(text)); got != want {
			t.Errorf("%q: %v", text, got)
		}
	}
}

func TestMarkupCutAnywhereNeverRunsHalfACommand(t *testing.T) {
	for name, markup := range markups {
		for end := range markup {
			_, called := readText(rawjson.Escape(markup[:end]))
			if called != "" && called != "cut" && called != `{"cmd":"ls"}` {
				t.Errorf("%s: %q calls with %s", name, markup[:end], called)
			}
		}
	}
}
