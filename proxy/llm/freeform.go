package llm

import (
	"bytes"
	"slices"
	"sync"

	"opencodex/proxy/rawjson"
)

// This file declares a tool that takes raw text as a function of one string.

const (
	freeformArgument = "input"
	freeformSchema   = `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`
)

// patchGuide teaches by example, in half the tokens of Codex's description and grammar. The
// rare markers stay out of the example, which models copy.
var patchGuide = sync.OnceValue(func() rawjson.Text {
	return rawjson.Escape(`Edits files by the patch in input. Paths are relative to the working directory. Example:
*** Begin Patch
*** Add File: notes.txt
+each new line starts with a plus
*** Update File: main.py
@@ def main():
     unchanged line
-    old line
+    new line
*** Delete File: old.txt
*** End Patch
To rename, put "*** Move to: path" under Update File. "*** End of File" after a change pins it there.`)
})

// describeFreeform overrides Codex's description, which forbids JSON.
func describeFreeform(t Tool) rawjson.Text {
	const note = `\n\nHere this tool is a function: pass its whole raw text as the string argument \"input\".`
	var text rawjson.Text
	switch {
	case t.Name != patchTool || !t.Grammar.Contains(beginPatch):
		text = slices.Concat(t.Description, rawjson.Text(note))
	case showsEveryMarker(patchGuide(), t.Grammar):
		return patchGuide()
	default:
		text = patchGuide()
	}
	if len(t.Grammar) == 0 {
		return text
	}
	return slices.Concat(text, rawjson.Text(`\nThe input must follow this grammar:\n`), t.Grammar)
}

// showsEveryMarker reports whether a guide has each of a grammar's quoted lines that begin with
// three stars. Codex adds some, as when it works in several environments.
func showsEveryMarker(guide, grammar rawjson.Text) bool {
	for literal := range bytes.SplitSeq(grammar, []byte(`\"`)) {
		if bytes.HasPrefix(literal, []byte("***")) && !bytes.Contains(guide, literal) {
			return false
		}
	}
	return true
}
