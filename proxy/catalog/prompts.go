package catalog

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"opencodex/proxy/rawjson"
)

// Instructions returns the base prompt of every routed row.
var Instructions = sync.OnceValue(func() rawjson.Text { return rawjson.Escape(instructions) })

// prompt is a native row's base prompt, without its blank lines.
type prompt []promptLine

type promptLine struct {
	text rawjson.Text
	// optional lines are left out by some of Codex's settings.
	optional bool
}

// IsNativePrompt reports whether text is a native row's base prompt, as Codex sends it. A user's
// own instructions come in the same place, so a copy with one line added, changed or removed is not.
func (c *Catalog) IsNativePrompt(text rawjson.Text) bool {
	return slices.ContainsFunc(c.prompts(), func(p prompt) bool { return p.matches(text) })
}

func (p prompt) matches(text rawjson.Text) bool {
	for _, line := range p {
		rest, found := bytes.CutPrefix(trimLineBreaks(text), line.text)
		switch {
		case found && (len(rest) == 0 || rawjson.Text(rest).HasPrefix(`\n`)):
			text = rest
		case !line.optional:
			return false
		}
	}
	return len(trimLineBreaks(text)) == 0
}

// trimLineBreaks returns text without the line breaks that begin it.
func trimLineBreaks(text rawjson.Text) rawjson.Text {
	for text.HasPrefix(`\n`) {
		text = text[2:]
	}
	return text
}

func nativePrompts(rows []Row) (prompts []prompt) {
	seen := map[string]bool{"": true}
	escaped := map[string]rawjson.Text{} // the prompts have most lines in common
	natives := unpacked{}
	for _, row := range rows {
		fields := natives.whole(&row)
		messages := fields.Get("model_messages").Object()
		// Codex puts in one of the personalities. Their lines are all optional, so here they stand together.
		personalities := "# Personality\n"
		for _, variable := range messages.Get("instructions_variables").Object() {
			personalities += variable.Value.Text().String() + "\n"
		}
		template := messages.Get("instructions_template").Text().String()
		for _, text := range []string{
			fields.Get("base_instructions").Text().String(),
			strings.Replace(template, "{{ personality }}", personalities, 1),
		} {
			if !seen[text] {
				seen[text] = true
				prompts = append(prompts, parsePrompt(text, escaped))
			}
		}
	}
	return prompts
}

// parsePrompt takes for optional the section on personality, and what is said of the plan tool.
func parsePrompt(text string, escaped map[string]rawjson.Text) (lines prompt) {
	inPersonality := false
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "# ") {
			inPersonality = line == "# Personality"
		}
		aboutPlans := strings.Contains(line, "update_plan") || strings.Contains(line, "checklist")
		if line == "" {
			continue
		}
		if escaped[line] == nil {
			escaped[line] = rawjson.Escape(line)
		}
		lines = append(lines, promptLine{text: escaped[line], optional: inPersonality || aboutPlans})
	}
	return lines
}
