package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"opencodex/proxy/modeltable"
)

// model is an entry of the catalog.
type model struct {
	ID        string   `json:"id"`
	Type      string   `json:"type"`
	API       string   `json:"api"`
	Window    int      `json:"contextWindow"`
	MaxOutput int      `json:"maxTokens"`
	Input     []string `json:"input"`
	Reasoning bool     `json:"reasoning"`
	// Levels has null for an effort that is refused. One up to high that it omits is taken.
	Levels map[string]*string `json:"thinkingLevelMap"`
	Compat struct {
		TakesEffort *bool `json:"supportsReasoningEffort"`
	} `json:"compat"`
	Cost struct {
		rates
		Tiers []rates `json:"tiers"`
	} `json:"cost"`
}

type rates struct {
	Above      int     `json:"inputTokensAbove"`
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

func (m model) reachableAt(service string) bool {
	if service == "amazon-bedrock" {
		return strings.Contains(m.ID, "anthropic.")
	}
	return !strings.HasSuffix(m.ID, ":batch")
}

func (m model) limits() string {
	input := "text"
	if slices.Contains(m.Input, "image") {
		input = "image"
	}
	return fmt.Sprintf("%d\t%d\t%s\t%s", m.promptWindow(), m.MaxOutput, input, m.efforts())
}

// promptWindow allows for OpenAI's reasoning models, which keep their whole output
// limit free: a window of 400,000 takes a prompt of 272,000.
func (m model) promptWindow() int {
	name := modeltable.FamilyName(m.ID)
	if strings.HasPrefix(name, "gpt-") && m.Reasoning && (m.Window == 400_000 || m.Window == 1_050_000) {
		return m.Window - 128_000
	}
	return m.Window
}

// efforts returns "?" unless the catalog names a rung: it is silent about models that
// take a budget or a switch.
func (m model) efforts() string {
	if !m.Reasoning {
		return ""
	}
	if m.Compat.TakesEffort != nil && !*m.Compat.TakesEffort {
		return "?"
	}
	var levels []string
	if off := m.Levels["off"]; off != nil && *off == "none" {
		levels = append(levels, "none")
	}
	if minimal := m.Levels["minimal"]; minimal != nil && strings.EqualFold(*minimal, "minimal") {
		levels = append(levels, "minimal")
	}
	named := false
	for _, level := range []string{"low", "medium", "high", "xhigh", "max"} {
		wire, listed := m.Levels[level]
		switch {
		case wire != nil && strings.EqualFold(*wire, level):
			named = true
			levels = append(levels, level)
		case !listed && level != "xhigh" && level != "max":
			levels = append(levels, level)
		}
	}
	if !named {
		return "?"
	}
	return strings.Join(levels, " ")
}

// protocolAt is empty for the services that take every model on the preset's protocol.
func (m model) protocolAt(service string) string {
	if !strings.HasPrefix(service, "opencode") {
		return ""
	}
	return map[string]string{
		"anthropic-messages":   "anthropic",
		"google-generative-ai": "google",
		"openai-completions":   "openai-chat",
		"openai-responses":     "openai-responses",
	}[m.API]
}

// prices returns a column for each tier. The catalog also writes 0 for what it does not
// know, so only a model that is called free is taken to be.
func (m model) prices() string {
	if m.Cost.Input <= 0 && !strings.HasSuffix(m.ID, "free") {
		return ""
	}
	tiers := append([]rates{m.Cost.rates}, m.Cost.Tiers...)
	slices.SortStableFunc(tiers, func(a, b rates) int { return cmp.Compare(a.Above, b.Above) })
	var columns strings.Builder
	for _, t := range tiers {
		fmt.Fprintf(&columns, "\t%d %.6g %.6g %.6g %.6g", t.Above, t.Input, t.Output, cmp.Or(t.CacheRead, t.Input), cmp.Or(t.CacheWrite, t.Input))
	}
	return columns.String()
}
