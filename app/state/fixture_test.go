package state

import (
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"opencodex/app/codex"
	"opencodex/internal/home"
)

const testURL = "http://127.0.0.1:1/v1"

// nativeModels stands in for the list that a real Codex has built in.
const nativeModels = `{"models":[{"slug":"gpt-5.5","visibility":"list","supported_in_api":true,"context_window":272000}]}`

// scratch is a store with homes of its own, which never runs Codex or asks a keychain.
type scratch struct {
	*Store
	t rapid.TB
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openScratch(t rapid.TB, root, settings string) scratch {
	options := Options{Dir: home.Dir(root), Codex: codex.Home(root), BaseURL: testURL, Quick: true}
	s := scratch{t: t}
	s.write(filepath.Join(root, "natives.json"), nativeModels)
	s.write(options.Codex.ConfigPath(), "model_catalog_json = 'natives.json'\n")
	s.write(options.Codex.AuthPath(), `{"auth_mode":"apikey","OPENAI_API_KEY":"sk-made-up"}`)
	s.write(options.Dir.Config(), settings)
	s.Store = Open(options)
	must(t, s.View().ConfigErr)
	return s
}

func newScratch(t *testing.T, settings string) scratch {
	s := openScratch(t, t.TempDir(), settings)
	t.Cleanup(func() { must(t, s.Close(nil)) })
	return s
}

func (s scratch) write(path, text string) {
	s.t.Helper()
	must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

func (s scratch) read(path string) string {
	s.t.Helper()
	text, err := os.ReadFile(path)
	must(s.t, err)
	return string(text)
}
