package setting

import (
	"fmt"
	"strings"
)

// Reference returns the table in Markdown, as docs/configuration.md has it.
func Reference() string {
	var text strings.Builder
	for _, topic := range Topics() {
		fmt.Fprintf(&text, "## %s\n\n| Key | Takes | Default | Meaning |\n|---|---|---|---|\n", topic.Title)
		for _, row := range topic.Rows {
			fmt.Fprintf(&text, "| `%s` | %s | %s | %s |\n", row.Key, row.Takes(), row.describeDefault(), row.Meaning())
		}
		text.WriteString("\n")
	}
	return text.String()
}

// Takes says in a few words what the row's value may be.
func (r Row) Takes() string {
	switch {
	case r.Kind == Switch:
		return "true or false"
	case r.Kind == Number && r.Max < 1_000_000:
		return fmt.Sprintf("%d to %d", r.Min, r.Max)
	case r.Kind == Choice:
		return strings.Join(r.Choices, ", ")
	case r.Kind == ModelList && r.Max > 0:
		return fmt.Sprintf("up to %d models", r.Max)
	}
	return string(r.Kind)
}

// Meaning returns the row's title and help as one text.
func (r Row) Meaning() string {
	if r.Title == "" {
		return r.Help
	}
	return strings.TrimSpace(r.Title + ". " + r.Help)
}

func (r Row) describeDefault() string {
	switch {
	case r.Default != nil:
		return fmt.Sprint(r.Default)
	case r.Kind == Switch:
		return "false"
	}
	return "none"
}
