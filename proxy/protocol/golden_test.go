package protocol

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

var update = flag.Bool("update", false, "renew the golden requests in testdata")

const onePixel = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

// sampleRequest has one of each thing that an adapter writes.
func sampleRequest() *llm.Request {
	shell := llm.ToolName{Name: "shell"}
	return &llm.Request{
		Options: llm.Options{ParallelCalls: true, CacheKey: "thread-1"},
		Tools: []llm.Tool{{
			ToolName:    shell,
			Description: rawjson.Escape("Runs a command."),
			Schema:      rawjson.Value(`{"type":"object","properties":{"cmd":{"type":"string"}},"required":["cmd"]}`),
		}},
		History: []llm.Block{
			llm.Say(llm.System, "Be brief."),
			llm.Say(llm.User, "What is this?"),
			{Kind: llm.Image, Text: rawjson.Text(onePixel)},
			llm.Say(llm.Assistant, "I will look."),
			{Kind: llm.Call, Role: llm.Assistant, CallID: "call_1", Tool: shell, Text: rawjson.Escape(`{"cmd":"ls"}`)},
			{Kind: llm.Result, CallID: "call_1", Content: []llm.Block{llm.Say(llm.User, "dot.png")}},
		},
	}
}

// written returns the signed request that a target is sent, and its body.
func written(t *testing.T, target provider.Target, request *llm.Request, level effort.Level) (*http.Request, []byte) {
	t.Helper()
	prompt, err := new(llm.Preparer).Prepare(request, target.Rules())
	if err != nil {
		t.Fatal(err)
	}
	prompt.Effort = target.Traits.WireEffort(level)
	adapter := Adapter(target.Protocol)
	encoded := adapter.Encode(target, prompt)
	body := encoded.Body.Bytes()
	post, err := http.NewRequestWithContext(t.Context(), http.MethodPost, adapter.Endpoint.AnswerURL(target), bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(post.Header, encoded.Header)
	if err := target.Provider.Sign(t.Context(), post, adapter, "made-up-key"); err != nil {
		t.Fatal(err)
	}
	return post, body
}

func TestEveryProtocolHasACompleteRow(t *testing.T) {
	for _, name := range provider.Protocols() {
		row := reflect.ValueOf(Adapter(name))
		for field, value := range row.Fields() {
			if value.IsZero() {
				t.Errorf("%s has no %s", name, field.Name)
			}
		}
		if name.Title() == string(name) {
			t.Errorf("%s has no title", name)
		}
	}
	for name := range adapters {
		if !slices.Contains(provider.Protocols(), name) {
			t.Errorf("%s has a row, but is not in provider.Protocols", name)
		}
	}
}

func TestGoldenRequests(t *testing.T) {
	for _, name := range provider.Protocols() {
		t.Run(string(name), func(t *testing.T) {
			p := provider.New("mine", provider.Config{Adapter: name, BaseURL: "https://models.example"}, nil, nil)
			post, body := written(t, p.Target("some-model"), sampleRequest(), effort.High)
			got := printed(t, post, body)
			path := filepath.Join("testdata", string(name)+".http")
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			want, _ := os.ReadFile(path) // a missing file differs too
			if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
				t.Errorf("%s differs; if that is meant, run `go test ./proxy/protocol -update`. Got:\n%s", path, got)
			}
		})
	}
}

func printed(t *testing.T, post *http.Request, body jsontext.Value) string {
	t.Helper()
	if err := body.Indent(jsontext.WithIndent("  ")); err != nil {
		t.Fatalf("%v in %s", err, body)
	}
	var text strings.Builder
	fmt.Fprintln(&text, post.Method, post.URL)
	for _, name := range slices.Sorted(maps.Keys(post.Header)) {
		fmt.Fprintf(&text, "%s: %s\n", name, strings.Join(post.Header[name], ", "))
	}
	fmt.Fprintf(&text, "\n%s\n", body)
	return text.String()
}
