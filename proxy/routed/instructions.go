package routed

import (
	"bytes"
	"slices"

	"opencodex/proxy/catalog"
	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// withOwnInstructions edits a history so that it has our base prompt once, and no native
// model's. A child inherits its parent's prompt, and each change of model adds another.
// Any text that is not known for one of those is the user's, and stays.
func withOwnInstructions(history []llm.Block, models *catalog.Catalog) []llm.Block {
	if len(history) == 0 || history[0].Role != llm.System {
		return history
	}
	ours := catalog.Instructions()
	base := &history[0].Text
	if !bytes.Equal(*base, ours) && models.IsNativePrompt(*base) {
		*base = ours
	}
	beginsWithOurs := bytes.Equal(*base, ours)
	return slices.DeleteFunc(history, func(b llm.Block) bool {
		if b.Role != llm.System {
			return false
		}
		prompt, isSwitch := switchedPrompt(b.Text)
		return isSwitch && (beginsWithOurs && isOurs(prompt) || models.IsNativePrompt(prompt))
	})
}

// switchedPrompt returns the base prompt inside Codex's message about a change of model.
func switchedPrompt(message rawjson.Text) (prompt rawjson.Text, isSwitch bool) {
	if !message.HasPrefix("<model_switch>") {
		return nil, false
	}
	_, afterPreface, _ := bytes.Cut(message, []byte(`\n\n`))
	return bytes.CutSuffix(afterPreface, []byte("</model_switch>"))
}

func isOurs(prompt rawjson.Text) bool {
	return bytes.Equal(bytes.TrimSpace(prompt.Bytes()), bytes.TrimSpace(catalog.Instructions().Bytes()))
}
