package provider

import (
	"maps"
	"slices"

	"opencodex/proxy/effort"
	"opencodex/proxy/modeltable"
)

// mostOutputAsked is the largest output limit that we ask for where one is required.
// Gateways and clouds reserve the whole of it from a quota.
const mostOutputAsked = 64_000

// Price returns what the target's service charges for it. That is nil for a subscription,
// a local server, and any service or model that the model table lacks.
func (t Target) Price() modeltable.Price {
	if t.Provider.preset.Unpriced {
		return nil
	}
	row, _ := t.row()
	return row.Price
}

// NativePrice returns what one of Codex's native models costs with an API key, or nil.
func NativePrice(slug string) modeltable.Price {
	row, _ := modeltable.Find(modeltable.OpenAI, slug)
	return row.Price
}

// row returns what the model table says of this model at this very service.
func (t Target) row() (modeltable.Model, bool) {
	return modeltable.Find(t.Provider.preset.Table, withoutSuffix(t.Model))
}

// assumeFamily takes what holds of a model wherever it is served.
func (t *Target) assumeFamily(row modeltable.Model) {
	t.assumeLimits(row)
	if row.Efforts != nil {
		t.Traits.Efforts = effort.Sorted(row.Efforts)
	}
}

// assumeRow takes what the table knows of the model at this service.
func (t *Target) assumeRow(row modeltable.Model) {
	t.assumeLimits(row)
	if row.Efforts != nil {
		t.Traits.takeEfforts(row.Efforts)
	}
}

func (t *Target) assumeLimits(row modeltable.Model) {
	t.Traits.ContextWindow = row.Window
	t.Traits.Images = row.Images
	t.Traits.outputCeiling = row.MaxOutput
	if t.Protocol.Dialect() == Anthropic && row.MaxOutput > 0 {
		// The limit is required there, and some hosts count it against the window.
		t.Traits.MaxOutputTokens = min(row.MaxOutput, row.Window/3, mostOutputAsked)
	}
}

// takeEfforts sets the efforts that a service accepts, and fits Codex's rungs to them.
func (t *Traits) takeEfforts(accepted []effort.Level) {
	takes := func(level effort.Level) bool { return slices.Contains(accepted, level) }
	t.Efforts = effort.Sorted(accepted)
	if len(t.Efforts) == 0 {
		return
	}
	wire := map[effort.Level]string{}
	if takes(effort.None) {
		wire[effort.None] = string(effort.None)
	}
	if !takes(effort.Medium) && takes(effort.High) {
		wire[effort.Medium] = string(effort.High) // Codex's default must not fall to the bottom
	}
	maps.Copy(wire, t.EffortMap) // a preset knows its service's own words
	t.EffortMap = wire

	// Codex offers nothing below low, so low stands for the least where it is no rung itself.
	least := effort.Minimal
	if !takes(least) {
		least = effort.None
	}
	if takes(effort.Low) || !takes(least) {
		return
	}
	t.Efforts = slices.Insert(t.Efforts, 0, effort.Low)
	wire[effort.Low] = string(least)
	if wire[effort.None] == string(effort.Low) {
		wire[effort.None] = string(least)
	}
}
