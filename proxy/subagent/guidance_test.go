package subagent

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

func TestBuiltInGuidanceIsNeverOverBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var in catalog.Input
		var slugs []string
		for _, id := range rapid.SliceOfNDistinct(rapid.StringOfN(rapid.RuneFrom([]rune("ab値😀")), 1, 120, 256), 1, 6, rapid.ID).Draw(t, "ids") {
			in.Routed = append(in.Routed, catalog.Routed{Provider: "p", ID: id})
			slugs = append(slugs, "p/"+id)
		}
		settings := Settings{Enabled: true, Model: slugs[0], Effort: rapid.SampledFrom(effort.Ladder()).Draw(t, "effort"), Roster: slugs[1:]}
		text := Guidance(settings, catalog.Build(in), Offer{Surface: V2, ListsModels: true}, "")
		if Length(text) > Budget || !strings.Contains(text, `"`+slugs[0]+`"`) || !strings.HasSuffix(text, "."+closeTag) {
			t.Fatalf("%d characters: %s", Length(text), text)
		}
		dropped := false
		for _, slug := range settings.Roster {
			if named := strings.Contains(text, `"`+slug+`" (low/medium/high/xhigh/max/ultra)`); named && dropped {
				t.Fatalf("an entry before %s was dropped: %s", slug, text)
			} else if !named {
				dropped = true
			}
		}
	})
}

func TestEachTurnsInputExtendsTheLast(t *testing.T) {
	say := func(role, text string) *responses.Item { return responses.NewMessage(role, rawjson.Text(text)) }
	fromCodex := rapid.SampledFrom(responses.Items{say("developer", "rules"), say("developer", codexModeTag+"x"), say("user", "context")})
	rapid.Check(t, func(t *rapid.T) {
		var thread, last responses.Items
		for range rapid.IntRange(1, 5).Draw(t, "turns") {
			thread = append(append(thread, rapid.SliceOf(fromCodex).Draw(t, "items")...), say("user", "go"))
			sent := Inject(thread, "guidance")
			if len(sent) <= len(thread) || !slices.EqualFunc(sent[:len(last)], last, (*responses.Item).Equal) {
				t.Fatalf("%d items do not extend the last %d", len(sent), len(last))
			}
			thread = append(thread, say("assistant", "done"))
			last = sent
		}
	})
}
