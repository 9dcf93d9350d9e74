package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/modeltable"
)

// Target is one model of one provider.
type Target struct {
	Provider *Provider
	Model    string
	Protocol Protocol
	Traits   Traits
	// WindowStated is false if the window is only what we assume, from the model table or a rule.
	WindowStated bool
}

// Target returns the model with that id, listed or not. Its traits are laid from the
// general to the particular, and the user's come last.
func (p *Provider) Target(id string) Target {
	t := Target{Provider: p, Model: id}
	row, inTable := t.row()
	t.Protocol = p.protocolOf(id, Protocol(row.Protocol))
	t.apply(known().Rules)
	if family, ok := modeltable.FindFamily(id); ok {
		t.assumeFamily(family)
	}
	if p.preset.speaks(t.Protocol) {
		t.apply(p.preset.Traits)
	}
	if inTable {
		t.assumeRow(row)
	}

	// Only the service itself and the user can state a window.
	assumedWindow := t.Traits.ContextWindow
	t.Traits.ContextWindow = 0
	listed := cmp.Or(p.byID[id], &Model{})
	t.Traits.learn(listed)
	t.Traits.configure(&p.Config, id, listed.ContextWindow)
	t.apply(p.Config.Traits)
	t.WindowStated = t.Traits.ContextWindow > 0
	t.Traits.ContextWindow = cmp.Or(t.Traits.ContextWindow, assumedWindow)
	return t
}

// protocolOf returns the protocol that a model is asked in. The table may name one.
func (p *Provider) protocolOf(id string, inTable Protocol) Protocol {
	if chosen := perModel(p.Config.ModelAdapters, id).canonical(); slices.Contains(Protocols(), chosen) {
		return chosen
	}
	if p.Config.Adapter != p.preset.Adapter {
		return p.Config.Adapter
	}
	if inTable != "" {
		return inTable
	}
	for _, other := range p.preset.OtherAdapters {
		if matchesAny(other.Models, id) {
			return other.Adapter
		}
	}
	return p.Config.Adapter
}

func (t *Target) apply(rules []Rule) {
	for _, rule := range rules {
		if rule.covers(t.Protocol, t.Model) {
			t.Traits = t.Traits.With(rule)
		}
	}
}

func (t *Traits) learn(m *Model) {
	t.ContextWindow = cmp.Or(m.ContextWindow, t.ContextWindow)
	t.MaxOutputTokens = cmp.Or(m.MaxOutputTokens, t.MaxOutputTokens)
	if m.Efforts != nil {
		t.takeEfforts(m.Efforts)
	}
	if m.Thinking != nil {
		t.Thinking = *m.Thinking
	}
	if m.Images != nil {
		t.Images = *m.Images
	}
	if m.Schemas != nil && !*m.Schemas {
		t.Format = FormatPrompt
	}
}

func (t *Traits) configure(c *Config, id string, listedWindow int) {
	if window := cmp.Or(perModel(c.ModelContextWindows, id), c.ContextWindow); window > 0 {
		t.ContextWindow = min(window, cmp.Or(listedWindow, window))
	}
	t.MaxInputTokens = max(0, perModel(c.ModelMaxInputTokens, id))
	t.MaxOutputTokens = max(0, cmp.Or(perModel(c.ModelMaxOutputTokens, id), c.DefaultMaxOutputTokens, t.MaxOutputTokens))
	t.DefaultEffort = perModel(c.ModelDefaultReasoningEfforts, id)
	for _, levels := range [][]effort.Level{c.ReasoningEfforts, perModel(c.ModelReasoningEfforts, id)} {
		if levels != nil {
			t.Efforts = effort.Sorted(levels)
			t.EffortMap = nil
		}
	}
	for _, wire := range []map[effort.Level]string{c.ReasoningEffortMap, perModel(c.ModelReasoningEffortMap, id)} {
		if wire != nil {
			t.EffortMap = wire
		}
	}
	if modalities := perModel(c.ModelInputModalities, id); modalities != nil {
		t.Images = slices.Contains(modalities, "image")
	}
	if c.ParallelToolCalls != nil {
		t.SingleCalls = !*c.ParallelToolCalls
	}
	untagged, _, _ := strings.Cut(id, ":")
	in := func(ids []string) bool { return slices.Contains(ids, id) || slices.Contains(ids, untagged) }
	if in(c.PreserveReasoningContentModels) {
		t.Replay = ReplayRequired
	}
	switch {
	case in(c.NoReasoningModels):
		t.Efforts = []effort.Level{}
	case in(c.ThinkingToggleModels):
		t.Thinking = Toggle
	case in(c.ThinkingBudgetModels):
		t.Thinking = Budget
	}
}

// perModel matches the exact id, then its part before a colon, then any case.
func perModel[T any](values map[string]T, id string) (value T) {
	untagged, _, _ := strings.Cut(id, ":")
	for _, key := range []string{id, untagged} {
		if v, ok := values[key]; ok {
			return v
		}
	}
	for key, v := range values {
		if strings.EqualFold(key, id) {
			return v
		}
	}
	return value
}

// WireModel returns the id as the provider is sent it.
func (t Target) WireModel() string {
	if t.Traits.StripSuffix {
		return withoutSuffix(t.Model)
	}
	return t.Model
}

// withoutSuffix removes a trailing [1m] or the like.
func withoutSuffix(id string) string {
	if i := strings.LastIndexByte(id, '['); i > 0 && strings.HasSuffix(id, "]") {
		return id[:i]
	}
	return id
}

// Issuer marks the reasoning that this target can read back. It is stored in
// threads, so it must never change for the same service and model.
func (t Target) Issuer() string {
	model := t.Model
	if t.Protocol.Dialect() == Anthropic {
		model = "" // Claude models read each other's thinking, or skip it
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", t.Protocol, t.Provider.Config.Origin(), model))
	return hex.EncodeToString(sum[:6])
}

// Rules returns what a history must satisfy for this target.
func (t Target) Rules() llm.Rules {
	traits := &t.Traits
	rules := llm.Rules{
		CallIDs: traits.CallIDs, Schemas: traits.Schemas, MaxTools: traits.MaxTools, FormatInPrompt: traits.Format != "",
		AssistantAfterTool: traits.AssistantAfterTool, DeferTools: traits.DeferTools,
		Images: llm.ImageRules{
			Refused: !traits.Images, InlineOnly: traits.InlineImages,
			MaxCount: traits.MaxImages, MaxSide: traits.MaxImageSide, MaxBytes: traits.MaxImageBytes,
		},
	}
	if traits.Replay != ReplayNever {
		rules.Origin = t.Issuer()
	}
	return rules
}
