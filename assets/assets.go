// Package assets holds the desktop app's icons and translations.
package assets

import (
	"embed"
	"io/fs"
)

//go:generate go run ./icongen

//go:embed icon.png icons translations
var files embed.FS

func read(name string) []byte {
	content, _ := files.ReadFile(name) // the callers document what a missing one means
	return content
}

// Icon returns the app's icon as a PNG.
func Icon() []byte { return read("icon.png") }

// TrayIcon returns a PNG, or nil for an unknown name. The names are "down", and
// "v1", "base" or "v2", each alone or followed by "-attention" or "-off".
func TrayIcon(name string) []byte { return read("icons/" + name + ".png") }

// Translations returns a JSON object for each topic, from English text to the language's.
// English has none.
func Translations(language string) (topics [][]byte) {
	names, _ := fs.Glob(files, "translations/"+language+"/*.json") // a bad pattern is no language
	for _, name := range names {
		topics = append(topics, read(name))
	}
	return topics
}
