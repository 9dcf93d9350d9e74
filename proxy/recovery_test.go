package proxy

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/internal/fake"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/routed"
)

func holds(parts ...string) func(string) bool {
	return func(body string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(body, part) })
	}
}

func longerThan(n int) func(string) bool { return func(body string) bool { return len(body) > n } }

func errorOf(message string) string {
	return `{"error":{"message":` + string(rawjson.String(message)) + `}}`
}

// noise returns an image part that compresses badly.
func noise(side int) string {
	picture := image.NewNRGBA(image.Rect(0, 0, side, side))
	_, _ = rand.NewChaCha8([32]byte{}).Read(picture.Pix)
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture)
	return `{"type":"input_image","image_url":"data:image/png;base64,` + base64.StdEncoding.EncodeToString(file.Bytes()) + `"}`
}

func step(id, output string) string {
	return fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":"f","arguments":"{}"},`+
		`{"type":"function_call_output","call_id":%[1]q,"output":%s}`, id, output)
}

func toolWith(property string) string {
	return `"tools":[{"type":"function","name":"f","parameters":{"type":"object","properties":{"title":{"type":"string"},"value":` + property +
		`},"$defs":{"any":{"anyOf":[{"type":"string"},{"type":"array","items":{"$ref":"#/$defs/any"}}]}}}}],`
}

func longHistory() string {
	steps := []string{hello}
	for i := range 20 {
		steps = append(steps, step(fmt.Sprint("c", i), `"`+strings.Repeat("x", 5000)+`"`))
	}
	return strings.Join(steps, ",")
}

const (
	summarize  = `{"type":"compaction_trigger"}`
	overflowed = `"code":"context_length_exceeded"`
	plainTool  = `"tools":[{"type":"function","name":"f","parameters":{"type":"object"}}],`
	// mostRequests is the first, the changed ones, and an excerpt.
	mostRequests = 13
)

var (
	withImage = `{"role":"user","content":[{"type":"input_text","text":"look"},` + noise(2) + `]}`
	oneStep   = step("call_1", `"seven"`)
	hasImage  = holds("iVBOR", "/9j/")
	hasCall   = holds(`"tool_calls"`, `"tool_use"`, `"function_call"`, `"functionCall"`)
)

func callsWithoutTools(body string) bool { return hasCall(body) && !strings.Contains(body, `"tools"`) }

func callsWithoutReasoning(body string) bool {
	return hasCall(body) && !holds(`"reasoning_content"`, `"reasoning_text"`)(body)
}

func userAfterResult(body string) bool {
	last := func(part string) int { return strings.LastIndex(body, part) }
	result := max(last(`"tool_result"`), last(`"function_call_output"`), last(`"tool"`))
	return result >= 0 && strings.Contains(body[result:], "look") && !strings.Contains(body[result:], `"assistant"`)
}

func TestRefusalsThatAChangedRequestAvoids(t *testing.T) {
	heavy := "[" + noise(670) + "]"
	heavySteps := strings.Join([]string{hello, step("a", heavy), step("b", heavy), step("c", heavy)}, ",")
	type refusal struct {
		protocol fake.Protocol
		status   int
		body     string
	}
	for name, c := range map[string]struct {
		fields, input string
		objects       func(string) bool
		kept, lesson  string
		refusals      []refusal
	}{
		"an image for a text model": {"", withImage, hasImage, "An image was left out", "images/none", []refusal{
			{fake.Chat, 400, `{"error":{"code":"1210","message":"messages.content.type 参数非法，取值范围 ['text']"}}`},
			{fake.Responses, 422, `{"detail":"Bilder werden nicht unterstützt"}`},
			{fake.Anthropic, 500, errorOf("image input is not supported - hint: you may need to provide the mmproj")},
			{fake.Responses, 200, `{"type":"response.failed","response":{"error":{"code":"image_parse_error","message":"No."}}}`},
		}},
		"an image in a result": {plainTool, hello + "," + step("a", "["+noise(2)+"]"), holds(`"output":[`), "iVBOR",
			"history/images-after-results", []refusal{
				{fake.Responses, 400, errorOf("Output of tool call should be 'Input text'")}, {fake.Responses, 400, "sortie invalide"},
			}},
		"a summary with calls and no tools": {plainTool, hello + "," + oneStep + "," + summarize, callsWithoutTools, "seven",
			"history/calls-as-text", []refusal{
				{fake.Chat, 400, errorOf("litellm.UnsupportedParamsError: Bedrock doesn't support tool calling without `tools=` param specified.")},
				{fake.Anthropic, 400, errorOf("ツールが定義されていません")},
			}},
		"a body over a limit in bytes": {plainTool, heavySteps, longerThan(6 << 20), "/9j/", "size/smaller-images", []refusal{
			{fake.Chat, 400, `{"code":"BadRequest.TooLarge","message":"Exceeded limit on max bytes to request body : 6291456"}`},
			{fake.Responses, 413, "<html><h1>nginx</h1></html>"},
		}},
		"calls with no reasoning": {plainTool, hello + "," + oneStep, callsWithoutReasoning, "seven", "history/placeholder-reasoning", []refusal{
			{fake.Responses, 400, errorOf("The `reasoning_text` in the thinking mode must be passed back to the API.")},
			{fake.Chat, 400, errorOf("缺少思考内容")},
		}},
		"a recursive schema": {toolWith(`{"$ref":"#/$defs/any"}`), hello, holds("$ref"), `"title":{"type":"string"},"value":{`,
			"schemas/plain", []refusal{
				{fake.Responses, 400, errorOf("Recursive JSON schemas are not currently supported")}, {fake.Gemini, 400, errorOf("цикл в схеме")},
			}},
		"an unanchored pattern": {toolWith(`{"type":"string","pattern":"a+"}`), hello, holds("pattern"), `"value"`, "schemas/plain", []refusal{
			{fake.Chat, 400, errorOf("JSON schema conversion failed: Pattern must start with '^' and end with '$'")},
			{fake.Anthropic, 400, errorOf("bad regex")},
		}},
		"a user's message after a result": {plainTool, hello + "," + oneStep + "," + withImage, userAfterResult, "iVBOR",
			"history/assistant-after-result", []refusal{
				{fake.Anthropic, 500, errorOf("conversation roles must alternate user and assistant")}, {fake.Responses, 400, "ordre des rôles"},
			}},
		"a forced call": {plainTool + `"tool_choice":"required",`, hello, holds(`"any"`, `"required"`), "by calling a tool",
			"fields/free-choice", []refusal{
				{fake.Anthropic, 400, errorOf("tool_choice: type any is not supported for this model")}, {fake.Chat, 400, "no se puede forzar"},
			}},
	} {
		for _, r := range c.refusals {
			t.Run(name+"/"+string(r.protocol), func(t *testing.T) {
				p := newPicky(t, r.protocol)
				p.refuse(r.status, r.body, c.objects)
				answer, sent := p.ask(c.fields, c.input)
				if !strings.Contains(answer, completed) || len(sent) < 2 || !strings.Contains(sent[len(sent)-1], c.kept) {
					t.Fatalf("after %d requests: %.2000s\n%.2000s", len(sent), answer, sent[len(sent)-1])
				}
				if _, again := p.ask(c.fields, c.input); len(again) != 1 || !slices.Contains(p.lessons(), c.lesson) {
					t.Errorf("the next turn took %d requests, with the lessons %q", len(again), p.lessons())
				}
			})
		}
	}
}

func TestWhenNothingHelpsTheUserGetsTheFirstWords(t *testing.T) {
	p := newPicky(t, fake.Chat)
	p.refuses = func(string) (int, string) { return 400, errorOf(fmt.Sprintf("complaint %d.", len(p.bodies))) }
	answer, sent := p.ask(`"reasoning":{"effort":"high"},`+toolWith(`{"$ref":"#/$defs/any"}`), longHistory(), withImage, withImage)
	if !strings.Contains(answer, "complaint 1.") || !strings.Contains(answer, finalCode) || len(sent) > mostRequests || len(p.lessons()) > 0 {
		t.Errorf("after %d requests, with the lessons %q: %s", len(sent), p.lessons(), answer)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(sent))); len(distinct) != len(sent) {
		t.Error("a refused request was sent again")
	}
}

func TestPolicyMoneyAndKeysAreNeverWorkedAround(t *testing.T) {
	for refusal, status := range map[string]int{
		`{"error":{"code":"content_policy_violation","message":"invalid image"}}`:                 400,
		`{"error":{"code":"data_inspection_failed","message":"输入数据可能包含不当内容"}}`:                    400,
		`{"type":"response.failed","response":{"error":{"code":"bio_policy","message":"No."}}}`:   200,
		`{"error":{"code":"1308","message":"已达到 5 小时的使用上限。您的限额将在 2027-01-05 07:00:00 重置。"}}`:      429,
		`{"error":{"type":"FreeUsageLimitError","message":"Kontingent aufgebraucht"}}`:            429,
		errorOf("You have reached your specified API usage limits. Lower the effort or go away."): 400,
		"image input is not supported on your plan":                                               402,
		"image input is not supported with this key":                                              403,
	} {
		p := newPicky(t, fake.Responses)
		p.refuse(status, refusal, hasImage)
		if answer, sent := p.ask(plainTool, longHistory(), withImage); len(sent) != 1 || !strings.Contains(answer, finalCode) {
			t.Errorf("%s: after %d requests: %s", refusal, len(sent), answer)
		}
	}
}

func TestRefusalsInRandomWords(t *testing.T) {
	objections := map[string]func(string) bool{
		"images":              hasImage,
		"references":          holds("$ref"),
		"patterns":            holds(`"pattern"`),
		"calls with no tools": callsWithoutTools,
		"user after result":   userAfterResult,
		"optional fields":     holds("stream_options", `"summary":"auto"`, "cache_control", "includeThoughts"),
		"effort":              holds(`"reasoning_effort"`, `"effort"`, `"thinking"`, "thinkingConfig"),
		"no reasoning":        callsWithoutReasoning,
	}
	names := slices.Sorted(maps.Keys(objections))
	providers := []*picky{newPicky(t, fake.Chat), newPicky(t, fake.Responses), newPicky(t, fake.Anthropic), newPicky(t, fake.Gemini)}
	rapid.Check(t, func(t *rapid.T) {
		p := providers[rapid.IntRange(0, len(providers)-1).Draw(t, "protocol")]
		p.restart()
		var objects []func(string) bool
		for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 4, rapid.ID).Draw(t, "objections") {
			// Only these two protocols have reasoning that anyone may write.
			if name != "no reasoning" || p.protocol == fake.Chat || p.protocol == fake.Responses {
				objects = append(objects, objections[name])
			}
		}
		p.refuseInRandomWords(t, objects...)
		fields := `"reasoning":{"effort":"` + rapid.SampledFrom([]string{"low", "xhigh"}).Draw(t, "effort") + `"},`
		fields += toolWith(`{"anyOf":[{"$ref":"#/$defs/any"},{"type":"string","pattern":"a+"}]}`)
		input := append([]string{hello}, rapid.SliceOfN(rapid.SampledFrom([]string{hello, oneStep, withImage}), 0, 4).Draw(t, "input")...)
		if rapid.Bool().Draw(t, "summary") {
			input = append(input, summarize)
		}

		// Each turn learns at least one fault.
		for turn := range len(objects) + 1 {
			answer, sent := p.ask(fields, input...)
			if !strings.Contains(answer, completed) || len(sent) > mostRequests || turn == len(objects) && len(sent) != 1 {
				t.Fatalf("turn %d took %d requests, with the lessons %q: %.900s\n%s", turn, len(sent), p.lessons(), answer, sent[len(sent)-1])
			}
		}
		if slices.Contains(p.lessons(), "images/none") && !slices.ContainsFunc(objects, func(f func(string) bool) bool { return f("iVBOR") }) {
			t.Fatalf("images were blamed for nothing: %q", p.lessons())
		}
	})
}

func TestAnOldLessonIsDroppedOnlyOnceTheModelDoesWithoutIt(t *testing.T) {
	p := newPicky(t, fake.Chat)
	path := filepath.Join(t.TempDir(), routed.LessonsFile)
	p.proxy.Lessons().Open(path, func() {})
	restartMuchLater := func() {
		data, _ := os.ReadFile(path)
		if err := os.WriteFile(path, bytes.ReplaceAll(data, []byte(`"learned": "2`), []byte(`"learned": "1`)), 0o600); err != nil {
			t.Fatal(err)
		}
		p.restart()
		p.proxy.Lessons().Open(path, func() {})
	}
	p.refuse(400, "nein", hasImage)
	p.ask("", withImage)

	restartMuchLater()
	if _, sent := p.ask("", hello); len(sent) != 1 || len(p.lessons()) != 1 {
		t.Errorf("with no image to test by: %d requests, and the lessons %q", len(sent), p.lessons())
	}
	restartMuchLater()
	if answer, sent := p.ask("", withImage); !strings.Contains(answer, completed) || len(sent) != 2 || len(p.lessons()) != 1 {
		t.Errorf("while images are refused: %d requests, and the lessons %q", len(sent), p.lessons())
	}
	restartMuchLater()
	p.refuse(400, "nein")
	if _, sent := p.ask("", withImage); len(sent) != 1 || !hasImage(sent[0]) || len(p.lessons()) != 0 {
		t.Errorf("once they are taken: %d requests, and the lessons %q", len(sent), p.lessons())
	}
}

func TestALimitIsWaitedOutOnlyIfItIsBrief(t *testing.T) {
	for words, want := range map[string]struct {
		requests int
		answer   string
	}{
		"Too many requests, retry after 100 milliseconds": {2, completed},
		"Slow down. Please wait 15 ms.":                   {2, completed},
		"Try again in 2 minutes":                          {1, "try again in 120s"},
		"Busy; retry in 1h30m":                            {1, "try again in 5400s"},
	} {
		p := newPicky(t, fake.Chat)
		p.refuse(429, errorOf(words), func(string) bool { return len(p.bodies) == 1 })
		if answer, sent := p.ask("", hello); len(sent) != want.requests || !strings.Contains(answer, want.answer) {
			t.Errorf("%s: after %d requests: %s", words, len(sent), answer)
		}
	}
}
