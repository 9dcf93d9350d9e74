package catalog

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

func natives(t interface{ Fatal(...any) }) []Row {
	var models []rawjson.Object
	err := rawjson.Decode([]byte(`[
		{"slug":"second","priority":2,"visibility":"list","multi_agent_version":"v1","tomorrow":{"x":1.0},
		"supported_reasoning_levels":[{"effort":"low"}]},
		{"slug":"first","priority":1,"visibility":"list","multi_agent_version":"v2","supported_reasoning_levels":[]},
		{"slug":"hidden","priority":0,"visibility":"hide","supported_reasoning_levels":[]}]`), &models)
	rows, rowsErr := NativeRows(models)
	if err != nil || rowsErr != nil {
		t.Fatal(err, rowsErr)
	}
	return rows
}

func anyInput(t *rapid.T) Input {
	slug := rapid.SampledFrom([]string{"first", "second", "hidden", "p/a-b", "p/a/b", "p/c", "absent"})
	in := Input{
		Natives:        natives(t),
		KeepDefault:    true,
		KeepNativeOnV1: rapid.Bool().Draw(t, "keep"),
		Featured:       rapid.SliceOfN(slug, 0, 6).Draw(t, "featured"),
	}
	for _, id := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a-b", "a/b", "c", `q"uote`}), rapid.ID).Draw(t, "ids") {
		tokens := rapid.IntRange(0, 1e6)
		in.Routed = append(in.Routed, Routed{Provider: "p", ID: id, Window: tokens.Draw(t, "window"), Cap: tokens.Draw(t, "cap")})
	}
	return in
}

func TestAnySwitchesBackToBaseGiveTheSameBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := anyInput(t)
		document := func(mode Mode) rawjson.Value {
			in.Mode = mode
			return Build(in).Document().Bytes()
		}
		base := document(Base)
		for _, mode := range rapid.SliceOf(rapid.SampledFrom([]Mode{V1, Base, V2})).Draw(t, "modes") {
			if switched := document(mode); !switched.IsObject() || !rawjson.Text(switched).Contains(`"tomorrow":{"x":1.0}`) {
				t.Fatalf("%s", switched)
			}
		}
		if string(document(Base)) != string(base) {
			t.Fatal("base changed")
		}
	})
}

func TestFeaturingAndCapsKeepTheirPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := anyInput(t)
		c := Build(in)
		if first := c.Ranked()[0].Slug; first != "first" {
			t.Fatalf("the default became %s", first)
		}
		for _, row := range c.Rows {
			if c.Find(row.Slug) != row {
				t.Fatalf("%s names another row", row.Slug)
			}
			if row.RealWindow > 0 && row.Window > row.RealWindow {
				t.Fatalf("a cap raised %s to %d", row.Slug, row.Window)
			}
		}
	})
}

func TestComboPromisesWhatAllMembersCan(t *testing.T) {
	got := Combine([]Routed{
		{Window: 900_000, Cap: 200_000, Images: true, Efforts: effort.UpTo(effort.High)},
		{Window: 300_000, Efforts: []effort.Level{effort.Low, effort.High, effort.Max}}, {Window: 400_000, Images: true},
	})
	if got.Window != 200_000 || got.Images || !slices.Equal(got.Efforts, []effort.Level{effort.Low, effort.High}) {
		t.Errorf("%+v", got)
	}
}
