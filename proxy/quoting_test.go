package proxy

import (
	"net/http"
	"strings"
	"testing"

	"opencodex/internal/fake"
	"opencodex/proxy/provider"
)

func TestMarkupThatTheModelWasJustShownIsNeverRun(t *testing.T) {
	const called = `"type":"function_call"`
	indented := strings.ReplaceAll(xmlCall, "\n", "\r\n  ")
	for name, c := range map[string]struct {
		input string
		runs  bool
	}{
		"a file":           {hello + "," + step("a", quoted("# Notes\n"+xmlCall+"\n")), false},
		"other spacing":    {hello + "," + step("a", quoted(indented)), false},
		"the user's words": {`{"role":"user","content":` + quoted("Say this back: "+xmlCall) + `}`, false},
		"another call":     {hello + "," + step("a", quoted(strings.Replace(xmlCall, "touch", "rm", 1))), true},
	} {
		p := newPicky(t, fake.Chat)
		p.refuses = func(string) (int, string) {
			return http.StatusOK, `{"choices":[{"delta":{"content":` + quoted("It says:\n\n"+xmlCall) + `},"finish_reason":"stop"}]}`
		}
		answer, _ := p.ask(someTools, c.input)
		if !strings.Contains(answer, completed) || strings.Contains(answer, called) != c.runs {
			t.Errorf("%s: %.300s", name, answer[strings.LastIndex(answer, "data:"):])
		}
	}
}

func TestAnExampleIsNotRunHoweverItIsAnnounced(t *testing.T) {
	for lead, runs := range map[string]bool{
		"Here is an example of the format:":   false,
		"For example, to make a file:":        false,
		"An example call would be:":           false,
		"The model would write:":              false,
		"Sure. A call looks as follows.":      false,
		"### Example":                         false,
		"调用示例如下：":                             false,
		"Вот пример вызова:":                  false,
		"Let me show you an example:":         false,
		"I'll give an example of the syntax:": false,
		"That was an example. Now the test:":  true,
		"Let me run the example:":             true,
		"I will look at example.go:":          true,
		"I'll start with an example file:":    true,
	} {
		got := ask(t, provider.Chat, nil, body(saying(provider.Chat, lead+"\n\n"+xmlCall)+endings[provider.Chat]))
		if strings.HasSuffix(got.told, `{"cmd":"touch marker"}`) != runs {
			t.Errorf("%q", got.told)
		}
	}
}

func TestAMentionOfTheEndOfReasoningStaysInTheAnswer(t *testing.T) {
	for _, text := range []string{
		"Strip **</think>** first.", "| tag |</think>| ends it |", "结束标签是</think>，请删除。", "「</think>」で終わります。",
		"Split on:\n\n></think>\n\nand trim.", "Use text.split(/</think>/) there.", "It sends a lone\n</think> before the answer.",
	} {
		if got := ask(t, provider.Chat, nil, body(saying(provider.Chat, text)+endings[provider.Chat])); got.told != "final_answer: "+text {
			t.Errorf("%q", got.told)
		}
	}
	const text = "The log has:\n</think>\nand nothing else."
	stream := frames(chatDelta("reasoning_content", "Hm.")) + saying(provider.Chat, text) + endings[provider.Chat]
	if got := ask(t, provider.Chat, nil, body(stream)); got.told != "thought: Hm. | final_answer: "+text {
		t.Errorf("from a server that parses reasoning: %q", got.told)
	}
}

func TestAPatchForAnotherFolderIsNotAppliedHere(t *testing.T) {
	const patch = "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch"
	for folder, unwrapped := range map[string]bool{
		`"workdir":"sub"`: false, `"cwd":"../b"`: false, `"workdir":"./"`: true, `"cwd":null`: true,
	} {
		arguments := `{"command":["apply_patch",` + quoted(patch) + `],` + folder + `}`
		got := ask(t, provider.Chat, nil, body(frames(chatCall("apply_patch", arguments))+endings[provider.Chat]))
		if (got.told == "apply_patch "+patch) != unwrapped {
			t.Errorf("%s: %q", folder, got.told)
		}
	}
}
