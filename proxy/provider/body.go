package provider

import (
	"cmp"
	"maps"
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// CacheMark is the member by which Anthropic's models are told to cache a prompt up to a block.
const CacheMark = `,"cache_control":{"type":"ephemeral"}`

// Paragraphs writes the texts as one string.
func Paragraphs(b *rawjson.Builder, texts []rawjson.Text) {
	b.Raw(`"`)
	for i, text := range texts {
		if i > 0 {
			b.Raw(`\n\n`)
		}
		b.Inside(text)
	}
	b.Raw(`"`)
}

// JoinedText writes the text blocks as one string, or otherwise if there is none.
func JoinedText(b *rawjson.Builder, blocks []llm.Block, otherwise string) {
	separator := `"`
	for i := range blocks {
		if blocks[i].Kind == llm.Text {
			b.Raw(separator).Inside(blocks[i].Text)
			separator = `\n\n`
		}
	}
	if separator == `"` {
		b.Raw(otherwise)
		return
	}
	b.Raw(`"`)
}

// ImageFollows stands for a result whose only content comes in the next message.
const ImageFollows = `"The result is the image in the next message."`

// Has reports whether any block is of the kind.
func Has(blocks []llm.Block, kind llm.Kind) bool {
	for i := range blocks {
		if blocks[i].Kind == kind {
			return true
		}
	}
	return false
}

// SplitResults returns the results that begin a user turn, and the rest of it.
// Unless results may hold images, those lead the rest.
func SplitResults(turn []llm.Block, imagesInResults bool) (results, rest []llm.Block) {
	n := 0
	for ; n < len(turn) && turn[n].Kind == llm.Result; n++ {
		for _, part := range turn[n].Content {
			if part.Kind == llm.Image && !imagesInResults {
				rest = append(rest, llm.Say(llm.User, "Image from the call to "+turn[n].Tool.Name+":"), part)
			}
		}
	}
	if rest == nil {
		return turn[:n], turn[n:]
	}
	return turn[:n], append(rest, turn[n:]...)
}

// OutputLimit returns the lower of the caller's limit and the model's, or 0.
func (t Traits) OutputLimit(prompt *llm.Prompt) int {
	if prompt.MaxOutputTokens > 0 && (t.MaxOutputTokens == 0 || prompt.MaxOutputTokens < t.MaxOutputTokens) {
		return min(prompt.MaxOutputTokens, cmp.Or(t.MaxOutputTokens, t.outputCeiling, prompt.MaxOutputTokens))
	}
	return t.MaxOutputTokens
}

// Searches reports whether the provider's own search goes in the request.
func (t Traits) Searches(prompt *llm.Prompt) bool { return prompt.WebSearch && t.WebSearch != nil }

// HasTools reports whether the request declares any tool, that search included.
func (t Traits) HasTools(prompt *llm.Prompt) bool { return len(prompt.Tools) > 0 || t.Searches(prompt) }

// CloseOpenAITools ends the list of tools, and adds the choice among them, as both
// of OpenAI's protocols write it.
func (t Traits) CloseOpenAITools(b *rawjson.Builder, prompt *llm.Prompt) {
	if t.Searches(prompt) {
		b.Next().Value(rawjson.Value(t.WebSearch))
	}
	b.Raw("]")
	switch prompt.Choice {
	case llm.NoTool:
		b.Raw(`,"tool_choice":"none"`)
	case llm.AnyTool:
		b.Raw(`,"tool_choice":"required"`)
	case llm.Auto:
	}
}

// Close ends a request's body, with the extra members in it. One that the body has
// already takes its place, or if both are objects is merged into it.
func (t Traits) Close(b *rawjson.Builder) *rawjson.Builder {
	var extra rawjson.Object
	repeats := false
	for _, name := range slices.Sorted(maps.Keys(t.ExtraBody)) {
		extra = append(extra, rawjson.Member{Name: name, Value: rawjson.Value(t.ExtraBody[name])})
		repeats = repeats || b.Contains(rawjson.String(name))
	}
	if !repeats {
		return b.Members(extra).Raw("}")
	}
	written := rawjson.Value(b.Raw("}").Bytes()).Object()
	return new(rawjson.Builder).Object(written.Merge(extra))
}

// CallsAre reports whether a turn calls just these tools, in this order. Signatures
// are kept by position, so in a step that has lost or gained a call they would land on the wrong one.
func CallsAre(turn []llm.Block, tools []string) bool {
	for i := range turn {
		if turn[i].Kind != llm.Call {
			continue
		}
		if len(tools) == 0 || tools[0] != turn[i].Tool.Name {
			return false
		}
		tools = tools[1:]
	}
	return len(tools) == 0
}
