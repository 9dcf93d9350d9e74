// Package docs embeds the manual, so that help works offline.
package docs

import (
	"embed"
	"strings"
)

//go:embed *.md
var pages embed.FS

// Page returns the Markdown of a page, such as "subagents.md", or nil.
func Page(name string) []byte {
	page, _ := pages.ReadFile(name) // a missing page is nil
	return page
}

// Topics returns the names of the pages, without ".md".
func Topics() (topics []string) {
	entries, _ := pages.ReadDir(".") // they are built in
	for _, entry := range entries {
		topics = append(topics, strings.TrimSuffix(entry.Name(), ".md"))
	}
	return topics
}

// Title returns the heading of a topic's page.
func Title(topic string) string {
	heading, _, _ := strings.Cut(string(Page(topic+".md")), "\n")
	return strings.TrimPrefix(heading, "# ")
}
