package subagent

import (
	"slices"
	"strings"
	"unicode/utf16"

	"opencodex/proxy/catalog"
	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// Budget is the most characters of built-in guidance, its tag included.
const Budget = 700

const (
	openTag  = "<opencodex_delegation>"
	closeTag = "</opencodex_delegation>"
	// Codex's own message, which revokes whatever precedes it.
	codexModeTag = "<multi_agent_mode>"

	// It must not say whether to delegate: Codex's own message decides that.
	overrideText = `When you spawn a sub-agent: if the spawn tool takes model and reasoning_effort, pass them with fork_turns: "none" ` +
		`and a task that stands alone.`
	proactiveText = "Proactive delegation is on at this effort: you may start sub-agents without being asked. " +
		"Hand independent parts of the task to them, in parallel, when that is faster or better, and do the rest yourself."
)

// Settings are the user's delegation settings.
type Settings struct {
	Enabled bool
	// Model and Effort are the preferred child's.
	Model  string
	Effort effort.Level
	Prompt string
	Roster []string
}

// Guidance returns the text to inject, with its tag, or "" for none. Chosen is
// the effort that the user picked for the request's own thread.
func Guidance(s Settings, models *catalog.Catalog, offer Offer, chosen effort.Level) string {
	switch {
	case !s.Enabled:
		return ""
	case offer.Surface == V1 && chosen.Wire() == effort.Max:
		return openTag + proactiveText + closeTag
	case offer.Surface != V2:
		return ""
	}
	preferred, _ := models.Eligible(s.Model, offer.ListsModels)
	var roster []*catalog.Row
	for _, slug := range s.Roster {
		if row, _ := models.Eligible(slug, offer.ListsModels); row != nil && !slices.Contains(roster, row) {
			roster = append(roster, row)
		}
	}
	if preferred == nil && len(roster) == 0 {
		return ""
	}
	var model string
	var level effort.Level
	if preferred != nil {
		model = preferred.Slug
		level = preferred.SpawnEffort(s.Effort)
	}
	if s.Prompt != "" {
		fill := strings.NewReplacer("{{model}}", model, "{{effort}}", string(level), "{{roster}}", rosterText(roster))
		return openTag + fill.Replace(s.Prompt) + closeTag
	}
	return builtIn(preferredText(model, level), roster)
}

func builtIn(preferred string, roster []*catalog.Row) string {
	for n := len(roster); n > 0 || n == 0 && preferred != ""; n-- {
		if text := openTag + overrideText + preferred + rosterText(roster[:n]) + closeTag; Length(text) <= Budget {
			return text
		}
	}
	return ""
}

// Length counts characters as the budget does, in UTF-16 units.
func Length(text string) int { return len(utf16.Encode([]rune(text))) }

func preferredText(model string, level effort.Level) string {
	if model == "" {
		return ""
	}
	text := ` Unless the user picks another, prefer model "` + model + `"`
	if level != "" {
		text += ` with reasoning_effort "` + string(level) + `"`
	}
	return text + "."
}

func rosterText(roster []*catalog.Row) string {
	if len(roster) == 0 {
		return ""
	}
	entries := make([]string, len(roster))
	for i, row := range roster {
		entries[i] = `"` + row.Slug + `"`
		separator := " ("
		for _, level := range row.Efforts {
			entries[i] += separator + string(level)
			separator = "/"
		}
		if len(row.Efforts) > 0 {
			entries[i] += ")"
		}
	}
	return " Models and their efforts: " + strings.Join(entries, ", ") + "."
}

// Inject returns input with guidance after each of Codex's mode messages. A
// thread that began without one gets it after its leading developer items, and
// keeps it there, so that each turn's input extends the last.
func Inject(input responses.Items, guidance string) responses.Items {
	if guidance == "" {
		return input
	}
	ours := responses.NewMessage("developer", rawjson.Escape(guidance))
	leading := slices.IndexFunc(input, func(item *responses.Item) bool { return !item.IsInstruction() })
	if leading < 0 {
		leading = len(input)
	}
	out := make(responses.Items, 0, len(input)+2)
	if !beginsWithMode(input) {
		out = append(append(out, input[:leading]...), ours)
		input = input[leading:]
	}
	for _, item := range input {
		out = append(out, item)
		if isModeMessage(item) {
			out = append(out, ours)
		}
	}
	return out
}

// beginsWithMode reports whether a mode message precedes the model's first output.
func beginsWithMode(input responses.Items) bool {
	for _, item := range input {
		if isModeMessage(item) {
			return true
		}
		if item.Role.Is("assistant") || item.Type.Is("reasoning") || item.Type.Is("function_call") || item.Type.Is("custom_tool_call") {
			return false
		}
	}
	return false
}

func isModeMessage(item *responses.Item) bool {
	return item.IsInstruction() && slices.ContainsFunc(item.Content, func(p responses.Part) bool {
		return p.Text.HasPrefix(codexModeTag) || p.Text.HasPrefix(`\u003c`) && strings.HasPrefix(p.Text.Head(64).String(), codexModeTag)
	})
}
