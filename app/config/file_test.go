package config

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"opencodex/internal/atomicfile"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fileWith(t *testing.T, text string, mode os.FileMode) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
	return path
}

// encode returns the text of a new file with these settings.
func encode(c *Config) []byte { return must(c.textAfter(Defaults())) }

// change loads the file, edits its settings and saves them.
func change(t rapid.TB, path string, edit func(*Config)) {
	t.Helper()
	old := must(Load(path))
	next := must(old.Clone())
	edit(next)
	if err := next.Replace(path, old); err != nil {
		t.Fatal(err)
	}
}

func with(edit func(*Config)) *Config {
	c := Defaults()
	edit(c)
	return c
}

func anyConfig(t *rapid.T) *Config {
	text := rapid.String()
	unknown := func() []byte {
		return rawjson.Object{{Name: "x-" + text.Draw(t, "name"), Value: rawjson.String(text.Draw(t, "value"))}}.Value()
	}
	c := Defaults()
	c.Port = rapid.IntRange(0, 65535).Draw(t, "port")
	c.Guidance = rapid.Bool().Draw(t, "guidance")
	c.Prompt = "a" + text.Draw(t, "prompt")
	c.Unknown = unknown()
	for _, name := range rapid.SliceOfDistinct(rapid.StringMatching(`[a-z][a-z0-9._-]{0,6}`), rapid.ID).Draw(t, "providers") {
		drawn := provider.Config{APIKey: text.Draw(t, "key"), Note: text.Draw(t, "note"), Unknown: unknown()}
		c.Providers = append(c.Providers, &Provider{name, drawn})
	}
	return c
}

func TestAnyEditorsFileGivesTheSameSettings(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	rapid.Check(t, func(t *rapid.T) {
		c := anyConfig(t)
		clean := string(encode(c))
		saved := strings.ReplaceAll(strings.TrimSpace(clean), "\n", rapid.SampledFrom([]string{"\n", "\r\n", " \t\n\n", ""}).Draw(t, "line end"))
		read, err := Parse(must(rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().Bytes([]byte(saved))))
		if err != nil {
			t.Fatal(err)
		}
		if again := string(encode(read)); again != clean || read.Prompt != c.Prompt {
			t.Fatalf("%s became %s", clean, again)
		}
	})
}

func TestAHalfWrittenFileIsNeverTakenForSettings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		whole := encode(anyConfig(t))
		half := whole[:rapid.IntRange(0, len(whole)-2).Draw(t, "length")]
		if _, err := Parse(half); err == nil || !strings.HasPrefix(err.Error(), "line ") {
			t.Fatalf("%q gives %v", half, err)
		}
	})
}

func TestUnknownKeysSurviveEverywhere(t *testing.T) {
	const text = `{"future":{"big":12345678901234567890123,"list":[null,1.50]},
		"clientIntegrations":{"other":true},"subagentTreeLimits":{"x":1},
		"providers":{"z":{"adapter":"cursor","oauth":{"a":"b"}},"a":{"adapter":"google"}},
		"customModels":[{"provider":"a","modelId":"m","addedAt":"then"}],
		"combos":{"c":{"targets":[{"provider":"a","model":"m","x":2}],"y":3}}}`
	path := fileWith(t, text, 0o600)
	change(t, path, func(c *Config) { c.Language = "ja" })
	change(t, path, func(c *Config) { c.Language = "" })
	saved := must(os.ReadFile(path))
	var before, after any
	if err := errors.Join(json.Unmarshal([]byte(text), &before), json.Unmarshal(saved, &after)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(before, after) || !strings.Contains(string(saved), "12345678901234567890123") ||
		must(Parse(saved)).Providers[0].Name != "z" {
		t.Fatalf("it was saved as %s", saved)
	}
}

func TestABrokenFileGivesThePlaceAndTheCause(t *testing.T) {
	const key = "sk-never-shown"
	for text, want := range map[string]string{
		"":                                  "line 1: the file is empty",
		"[]":                                "line 1: the whole must be an object",
		"{\n\"port\": 1,,\n}":               "line 2: this is not valid JSON",
		"{\r\n# note\r\n}":                  "line 2: this is not valid JSON",
		"{}\n{}":                            "line 2: this is not valid JSON",
		"{\n\"port\": 1,\n\"port\": 2}":     "line 3: port appears twice",
		"{\n\"port\": \"" + key + "\"}":     "line 2: port must be a whole number",
		"{\n\"websockets\": \"true\"}":      "line 2: websockets must be true or false",
		"{\n\"providers\": []}":             "line 2: providers must be an object",
		"{\n\"injectionPrompt\":\"\xe9\"}":  "line 2: this is not valid JSON: invalid UTF-8",
		`{"port": 70000}`:                   "port must be from 0 to 65535",
		`{"multiAgentMode": "v3"}`:          "multiAgentMode must be v1, default",
		`{"defaultProvider": "gone"}`:       "defaultProvider must be openai or one of providers",
		`{"proxy": "ftp://a:` + key + `@"}`: "proxy must be an http",

		"{\"providers\": {\"a\": {\n\"apiKey\": [\"" + key + "\"]}}}":             "line 2: providers.a.apiKey must be a string",
		"{\"providers\": {\"a\": {\n\"apiKey\": " + key + "}}}":                   "line 2: this is not valid JSON",
		"{\"providers\": {\"a\": {},\n\"a\": {}}}":                                "line 2: providers.a appears twice",
		`{"a":` + strings.Repeat("[", 20_000) + strings.Repeat("]", 20_000) + "}": "exceeded max depth",
		`{"injectionPrompt":"` + strings.Repeat("a", MaxBytes) + `"}`:             "at most 8 MiB",
	} {
		path := fileWith(t, text, 0o600)
		c, err := Load(path)
		if c != nil || err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) ||
			strings.Contains(err.Error(), key) {
			t.Errorf("%.60q gives %.300v, want %q", text, err, want)
		}
	}
}

func TestReplace(t *testing.T) {
	next := func() *Config { return with(func(c *Config) { c.Language = "ja" }) }
	t.Run("makes the file private", func(t *testing.T) {
		for _, path := range []string{fileWith(t, "\ufeff{}", 0o644), filepath.Join(t.TempDir(), "config.json")} {
			if err := next().Replace(path, must(Load(path))); err != nil || must(Load(path)).Language != "ja" {
				t.Fatal(err)
			}
			if mode := must(os.Stat(path)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
				t.Errorf("its mode is %v", mode)
			}
		}
	})
	t.Run("keeps an edit that came in between", func(t *testing.T) {
		path := fileWith(t, `{"language":"ru"}`, 0o600)
		old := must(Load(fileWith(t, "{}", 0o600)))
		if err := next().Replace(path, old); !errors.Is(err, atomicfile.ErrChanged) || must(Load(path)).Language != "ru" {
			t.Fatal(err)
		}
	})
	t.Run("leaves a read-only file alone", func(t *testing.T) {
		path := fileWith(t, "{}", 0o400)
		if err := next().Replace(path, must(Load(path))); err == nil || !strings.Contains(err.Error(), "read-only") ||
			must(Load(path)).Language != "" {
			t.Fatal(err)
		}
	})
	t.Run("writes nothing that it could not load", func(t *testing.T) {
		path := fileWith(t, "{}", 0o600)
		if err := with(func(c *Config) { c.Prompt = strings.Repeat("a", MaxBytes) }).Replace(path, must(Load(path))); err == nil ||
			string(must(os.ReadFile(path))) != "{}" {
			t.Fatal(err)
		}
	})
}
