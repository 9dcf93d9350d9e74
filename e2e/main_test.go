// Package e2e_test drives the built programs and the real Codex against fake providers.
package e2e_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/e2e/rig"
	"opencodex/internal/fake"
)

func TestMain(m *testing.M) { rig.Main(m) }

// Native models that both versions of Codex know.
const (
	plainNative = "gpt-5.5"     // pinned to no surface, with ordinary tools
	liteNative  = "gpt-5.6-sol" // pinned to v2, with its tools in the input
)

func versions() []rig.Version { return []rig.Version{rig.Current, rig.Older} }

func logins() []rig.Login { return []rig.Login{rig.ChatGPT, rig.APIKey, rig.NoAccount} }

// upstream is a provider as a user would name it, and the fake that plays it.
type upstream struct {
	name   string
	config fake.Config
}

// adapters has one upstream for each adapter.
func adapters() []upstream {
	return []upstream{
		{"chat", fake.Config{Protocol: fake.Chat}},
		{"anthropic", fake.Config{Protocol: fake.Anthropic}},
		{"google", fake.Config{Protocol: fake.Gemini}},
		{"responses", fake.Config{Protocol: fake.Responses}},
		{"azure-openai", fake.Config{Protocol: fake.Azure}},
	}
}

// upstreams adds the hosts and models whose rules differ from their protocol's usual ones.
func upstreams() []upstream {
	all := adapters()
	for _, flavour := range fake.Flavours() {
		if flavour != fake.Plain {
			all = append(all, upstream{string(flavour), fake.Config{Protocol: fake.Chat, Flavour: flavour}})
		}
	}
	for _, model := range []string{"claude-opus-5-5", "claude-sonnet-4-6", "claude-haiku-4-5"} {
		all = append(all, upstream{model, fake.Config{Protocol: fake.Anthropic, Models: []fake.Model{{ID: model, Window: 200000}}}})
	}
	return append(all, upstream{"gemini-2", fake.Config{Protocol: fake.Gemini, Models: []fake.Model{{ID: "gemini-2.5-pro", Window: 1048576}}}})
}

// add writes the upstream into config.json. For two hosts, neither a preset nor the model's name
// tells what they demand, so their user does. TestUnknownProviderIsLearnedFromItsRefusals is the user who does not.
func (u upstream) add(w *rig.World) rig.Provider {
	p := w.AddProvider(u.name, u.config)
	if traits := map[fake.Flavour]string{
		fake.TextOnly: `[{"images":false}]`, fake.GeminiChat: `[{"signedCalls":true}]`,
	}[p.Flavour]; traits != "" {
		w.Set("providers/"+u.name+"/traits", jsontext.Value(traits))
	}
	return p
}

func addProviders(w *rig.World, list []upstream) []rig.Provider {
	var providers []rig.Provider
	for _, u := range list {
		providers = append(providers, u.add(w))
	}
	return providers
}

// parallel runs a subtest that is named by its parameters.
func parallel(t *testing.T, test func(*testing.T), parameters ...any) {
	t.Helper()
	name := fmt.Sprint(parameters[0])
	for _, parameter := range parameters[1:] {
		name += fmt.Sprint(",", parameter)
	}
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

func lastRequest(t *testing.T, server *fake.Server) *fake.Request {
	t.Helper()
	requests := server.Requests()
	if len(requests) == 0 {
		t.Fatalf("the %s fake got no request", server.Protocol)
	}
	return requests[len(requests)-1]
}

func wantTexts(t *testing.T, r *fake.Request, texts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(slices.Clone(texts), r.Has); len(missing) > 0 {
		t.Errorf("%q did not reach the provider: %s", missing, r.Outline())
	}
}

func calls(list ...fake.Call) fake.Reply { return fake.Reply{Reasoning: "I need a tool.", Calls: list} }

func shell(command string) fake.Call {
	return fake.Call{Tool: "exec_command", Args: `{"cmd":` + quoted(command) + `}`}
}

func addFile(name, line string) fake.Call {
	return fake.Call{Tool: "apply_patch", Input: "*** Begin Patch\n*** Add File: " + name + "\n+" + line + "\n*** End Patch\n"}
}

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // the tests' strings are valid UTF-8
	return string(encoded)
}

func picture() []byte {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, 32, 32))) // a buffer takes every write
	return file.Bytes()
}

func pictureURL() string {
	return "data:image/png;base64," + base64.StdEncoding.EncodeToString(picture())
}
