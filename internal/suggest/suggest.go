// Package suggest finds the word that a mistyped one stands for.
package suggest

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is most like the typed one, or "" if none is close.
func Nearest(typed string, known []string) string { return Within(max(3, len(typed)/4), typed, known) }

// Within is Nearest for words that are at most so many edits away. Letter case does not count.
func Within(edits int, typed string, known []string) (nearest string) {
	for _, word := range known {
		if utf8.RuneCountInString(typed)-len(word) > edits {
			continue // what was typed may be as long as a whole request
		}
		distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(word))
		if distance <= edits {
			nearest = word
			edits = distance - 1
		}
	}
	return nearest
}

// Question asks whether the nearest word was meant, after a space. It is empty if there is none.
func Question(typed string, known []string) string {
	if nearest := Nearest(typed, known); nearest != "" {
		return ` Did you mean "` + nearest + `"?`
	}
	return ""
}
