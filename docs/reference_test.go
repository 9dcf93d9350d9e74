package docs

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"opencodex/app/messages"
	"opencodex/internal/manualtest"
)

func TestTheManualHasTheKeysOfProviders(t *testing.T) {
	providers := manualtest.ReadStructs(t, "../proxy/provider")
	combos := manualtest.ReadStructs(t, "../proxy/combo")
	text := providers["Config"].Table("A provider") + providers["ModelCost"].Table("A price") +
		providers["Rule"].Table("An entry of traits") + providers["Traits"].Table("Traits") +
		combos["Config"].Table("A combo") + combos["Target"].Table("A target")
	manualtest.Check(t, "provider-keys.md", text)
}

func TestTheManualHasTheObjectsOfTheAPI(t *testing.T) {
	objects := manualtest.ReadStructs(t, "../app/api")
	objects["Tokens"] = manualtest.ReadStructs(t, "../proxy/llm")["Usage"]
	maps.Copy(objects, manualtest.ReadStructs(t, "../proxy/quota"))
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		text.WriteString(objects[name].Table(name))
	}
	manualtest.Check(t, "api-objects.md", strings.ReplaceAll(text.String(), "llm.Usage", "Tokens"))
}

func TestTheManualHasEveryProblem(t *testing.T) {
	placeholder := regexp.MustCompile(`%\[\d\]s`)
	text := "| Code | Reason | Says |\n|---|---|---|\n"
	wordings := messages.Wordings()
	for _, id := range slices.Sorted(maps.Keys(wordings)) {
		code, reason, _ := strings.Cut(string(id), "/")
		words := strings.TrimSpace(wordings[id].Headline + ". " + wordings[id].Detail)
		text += fmt.Sprintf("| `%s` | %s | %s |\n", code, reason, placeholder.ReplaceAllString(words, "…"))
	}
	manualtest.Check(t, "problems.md", text+"\n")
}
