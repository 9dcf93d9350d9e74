package modeltable

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryLineIsFoundAndMakesSense(t *testing.T) {
	lines := slices.Collect(strings.Lines(table))
	if !slices.IsSorted(lines) || len(lines) < 500 {
		t.Fatalf("the %d lines are too few, or out of order", len(lines))
	}
	for _, line := range lines[1:] {
		columns := strings.Split(line, "\t")
		model, ok := Find(columns[0], strings.ToUpper(columns[1]))
		if !ok || model.Window <= 0 || model.Window != int(number(columns[2])) {
			t.Fatalf("%q gives %+v", line, model)
		}
		for i, tier := range model.Price {
			if (i == 0) != (tier.Above == 0) || min(tier.Input, tier.Output, tier.CacheRead, tier.CacheWrite) < 0 {
				t.Errorf("%q has the tier %+v", line, tier)
			}
		}
	}
}

func TestANearMissIsNotFound(t *testing.T) {
	ids := []string{"", "claude", "claude-opus", "claude-opus-5-", "claude-opus-5-20", "claude-opus-5\t1000000", "zzz", "gpt-4.1"}
	for _, id := range ids {
		if _, ok := Find("anthropic", id); ok {
			t.Errorf("%q was found", id)
		}
	}
	if _, ok := Find("zzz", "claude-opus-5"); ok || IDs("anthropi") != nil {
		t.Error("a service that does not exist has models")
	}
}

func TestAHostsSpellingFindsTheFamily(t *testing.T) {
	want, ok := FindFamily("claude-opus-4-6")
	if !ok || want.Price != nil {
		t.Fatalf("want a model with no price, got %+v", want)
	}
	for _, id := range []string{
		"us.anthropic.claude-opus-4-6-v1", "anthropic/claude-opus-4.6:nitro", "claude-opus-4-6@20260205", "Claude-Opus-4-6-2026-02-05",
		"claude-opus-4-6[1m]",
	} {
		if got, _ := FindFamily(id); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", id, got)
		}
	}
}

func TestATierBeginsAboveItsThreshold(t *testing.T) {
	price := parse("9\t1\ttext\t?\t\t0 1 5 0.1 1.25\t100 2 10 0.2 2.5").Price
	small := Tier{Input: 1, Output: 5, CacheRead: 0.1, CacheWrite: 1.25}
	large := Tier{Above: 100, Input: 2, Output: 10, CacheRead: 0.2, CacheWrite: 2.5}
	if price.At(0) != small || price.At(100) != small || price.At(101) != large {
		t.Errorf("got %+v", price)
	}
}

func BenchmarkFind(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		Find("anthropic", "claude-opus-5")
	}
}
