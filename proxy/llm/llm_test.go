package llm

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"strings"
	"testing"

	"opencodex/proxy/rawjson"
)

func prepared(t *testing.T, req *Request, rules Rules) *Prompt {
	t.Helper()
	prompt, err := new(Preparer).Prepare(req, rules)
	if err != nil {
		t.Fatal(err)
	}
	return prompt
}

func TestCallsAreMendedOnlyWithoutLoss(t *testing.T) {
	long := ToolName{Namespace: "mcp__" + strings.Repeat("server", 12), Name: "read"}
	schema := `{"type":"object","properties":{"ms":{"type":"number"},"id":{"type":"string"},"on":{"type":"boolean"},"odd ` +
		`name":{"type":"integer"}}}`
	tools := []Tool{{ToolName: long, Schema: rawjson.Value(schema)}, {ToolName: ToolName{Name: "patch"}, Kind: Freeform}}
	prompt := prepared(t, &Request{Tools: tools}, Rules{})
	name := prompt.Tools[0].Name
	renamed := prompt.Tools[0].Schema.Object().Get("properties").Object()[3].Name
	for given, want := range map[string]string{
		`{"ms":120000.0,"id":4,"on":"true"}`: `{"ms":120000,"id":"4","on":true}`, `{"ms":1.5,"on":"maybe"}`: `{"ms":1.5,"on":"maybe"}`,
		`{}{"` + renamed + `":1}`: `{"odd name":1}`, ``: `{}`,
	} {
		if call := prompt.Toolbox.Resolve(Event{Name: name, Data: []byte(given)}); len(name) > 64 || call.ToolName != long ||
			string(call.Input) != want {
			t.Errorf("%s became %s for %v", given, call.Input, call.ToolName)
		}
	}
	first := prompt.Toolbox.Resolve(Event{Name: "functions.patch", CallID: "c", Data: []byte(`{"input":"a\nb"}`)})
	second := prompt.Toolbox.Resolve(Event{Name: "patch", CallID: "c"})
	if first.Kind != Freeform || string(first.Input) != "a\nb" || first.ID == second.ID {
		t.Errorf("%+v, %+v", first, second)
	}
}

func TestEncryptedIsDroppedAsAKeywordAndKeptAsAProperty(t *testing.T) {
	schema := `{"type":"object","properties":{"encrypted":{"type":"string","encrypted":true}}}`
	got := prepared(t, &Request{Tools: []Tool{{ToolName: ToolName{Name: "f"}, Schema: rawjson.Value(schema)}}}, Rules{}).Tools[0].Schema
	if string(got) != `{"type":"object","properties":{"encrypted":{"type":"string"}}}` {
		t.Errorf("%s", got)
	}
}

func TestTooManyToolsAreRefusedAndNotCut(t *testing.T) {
	req := &Request{Tools: []Tool{{ToolName: ToolName{Name: "a"}}, {ToolName: ToolName{Name: "b"}}}}
	if _, err := new(Preparer).Prepare(req, Rules{MaxTools: 1}); err == nil || !strings.Contains(err.Error(), "at most 1") {
		t.Errorf("got %v", err)
	}
}

func TestLargeImageIsShrunkTheSameWayEachTime(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 400, 100))); err != nil {
		t.Fatal(err)
	}
	req := &Request{
		History: []Block{{Kind: Image, Text: rawjson.Text("data:image/png;base64," + base64.StdEncoding.EncodeToString(file.Bytes()))}},
	}
	rules := Rules{Images: ImageRules{MaxSide: 200}}
	sent := prepared(t, req, rules).Turns[0].Blocks[0].Text
	_, data, _ := SplitDataURL(sent)
	size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil || size.Width != 200 || size.Height != 50 || !bytes.Equal(sent, prepared(t, req, rules).Turns[0].Blocks[0].Text) {
		t.Errorf("%+v, %v", size, err)
	}
}

func TestArgumentsThatAParserMayRefuseAreReplayedEmpty(t *testing.T) {
	for given, want := range map[string]string{
		`{"a":1}`: `{"a":1}`, `{"a":1,"a":2}`: `{}`, `{"a":{"b":1,"b":1}}`: `{}`, `{"a":`: `{}`, `[1]`: `{}`,
	} {
		call := Block{Kind: Call, Role: Assistant, CallID: "c", Tool: ToolName{Name: "f"}, Text: rawjson.Escape(given)}
		if got := prepared(t, &Request{History: []Block{call}}, Rules{}).Turns[1].Blocks[0].Arguments; string(got) != want {
			t.Errorf("%s is replayed as %s, want %s", given, got, want)
		}
	}
}
