package catalog

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/rawjson"
)

const (
	opening     = "You are a \"model\".\n\n"
	personality = "# Personality\nBe warm.\n## Style\nBe brief.\n\n"
	planning    = "- Keep a checklist.\n"
	rules       = "# Rules\n- Read C:\\new first.\n" + planning + "- Test it.\n"
)

func withPrompts(t *testing.T) *Catalog {
	var models []rawjson.Object
	document := `[{"slug":"whole","base_instructions":` + string(rawjson.String(opening+personality+rules)) + `},
		{"slug":"template","model_messages":{"instructions_template":"Older \u2019 model.\n{{ personality }}\n# Rules\nWork.",
		"instructions_variables":{"default":"","friendly":"# Personality\nSmile.","pragmatic":"# Personality\nFrown."}}},{"slug":"bare"}]`
	if err := rawjson.Decode([]byte(document), &models); err != nil {
		t.Fatal(err)
	}
	rows, _ := NativeRows(models)
	keep := func(document []byte) func() []byte { return func() []byte { return document } }
	packed := Build(Input{Natives: Pack(rows, keep)})
	if got, want := packed.Document().Bytes(), Build(Input{Natives: rows}).Document().Bytes(); string(got) != string(want) {
		t.Errorf("packed rows are written as %s, not %s", got, want)
	}
	return packed
}

func TestNativePromptsAreKnownAsCodexSendsThem(t *testing.T) {
	models := withPrompts(t)
	for text, want := range map[string]bool{
		opening + personality + rules:                               true,
		opening + rules:                                             true,
		opening + strings.Replace(rules, planning, "", 1):           true,
		"Older ’ model.\n# Personality\nFrown.\n# Rules\nWork.":     true,
		"Older ’ model.\n\n# Rules\nWork.":                          true,
		"Older ’ model.\n# Personality\nShout.\n# Rules\nWork.":     false,
		opening + personality:                                       false,
		opening + strings.Replace(rules, "- Test it.\n", "", 1):     false,
		opening + strings.Replace(rules, "it.", "it. Or don't.", 1): false,
		"": false,
	} {
		if got := models.IsNativePrompt(rawjson.Escape(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestPromptWithAnyWordOfTheUsersIsTheirs(t *testing.T) {
	models := withPrompts(t)
	native := []rune(opening + personality + rules)
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.StringMatching(`[\\"n a-z#-]{0,8}Z[\\"n a-z\n]{0,8}`).Draw(t, "words")
		edited := slices.Insert(slices.Clone(native), rapid.IntRange(0, len(native)).Draw(t, "at"), []rune(words)...)
		if models.IsNativePrompt(rawjson.Escape(string(edited))) {
			t.Fatalf("%q was taken for Codex's", string(edited))
		}
	})
}
