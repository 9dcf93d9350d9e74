// Package docs embeds the manual, so that help works offline.
package docs

import "embed"

//go:embed *.md
var pages embed.FS

// Page returns the Markdown of a page, such as "subagents.md", or nil.
func Page(name string) []byte {
	page, _ := pages.ReadFile(name) // a missing page is nil
	return page
}
