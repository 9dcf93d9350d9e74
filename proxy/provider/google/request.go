// Package google speaks Gemini's own API.
package google

import (
	"cmp"
	"strings"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

const (
	// unsigned is Google's word for a call that another model made.
	unsigned = "skip_thought_signature_validator"
	// The largest budget that every 2.5 model takes.
	maxBudget = 24576
)

// Codec writes and reads Gemini's API.
type Codec struct{}

// state is what Gemini wants back with one answer. It is stored in threads, so
// its names must never change.
type state struct {
	// Text is the signature of the answer's text, and Calls those of its calls.
	Text  string   `json:"text,omitzero"`
	Calls []string `json:"calls,omitempty"`
	// Tools names the calls.
	Tools []string `json:"tools,omitempty"`
	// IDs means that the service named its calls.
	IDs bool `json:"ids,omitzero"`
	// Parts are the calls and results of the service's own tools.
	Parts []rawjson.Value `json:"parts,omitempty"`
}

// Encode writes the prompt.
func (Codec) Encode(t provider.Target, prompt *llm.Prompt) provider.Request {
	traits := &t.Traits
	b := new(rawjson.Builder).Raw("{")
	if len(prompt.System) > 0 {
		provider.Paragraphs(b.Raw(`"systemInstruction":{"parts":[{"text":`), prompt.System)
		b.Raw("}]}")
	}
	b.Key("contents").Raw("[")
	var last state
	for _, turn := range prompt.Turns {
		if turn.Role == llm.Assistant {
			last = writeModel(b, turn.Blocks)
		} else {
			writeUser(b, turn.Blocks, last.IDs, traits.ImagesInResults)
		}
	}
	b.Raw("]")
	writeTools(b, prompt, traits)
	writeGeneration(b, prompt, traits)
	return provider.Request{Body: traits.Close(b)}
}

func writeModel(b *rawjson.Builder, turn []llm.Block) (kept state) {
	for i := range turn {
		if turn[i].Kind == llm.Reasoning && len(turn[i].State.Data) > 0 {
			kept = state{}
			_ = rawjson.Decode(turn[i].State.Data, &kept) // a damaged state is as good as none
		}
	}
	if !provider.CallsAre(turn, kept.Tools) {
		kept.Calls = nil
	}
	b.Next().Raw(`{"role":"model","parts":[`)
	for _, part := range kept.Parts {
		b.Next().Value(part)
	}
	if provider.Has(turn, llm.Text) {
		provider.JoinedText(b.Next().Raw(`{"text":`), turn, "")
		closePart(b, kept.Text)
	}
	n := 0
	for i := range turn {
		call := &turn[i]
		if call.Kind != llm.Call {
			continue
		}
		b.Next().Raw(`{"functionCall":{"name":`).String(call.Tool.Name).Raw(`,"args":`).Value(call.Arguments)
		if kept.IDs {
			b.Key("id").String(call.CallID)
		}
		var signature string
		if n < len(kept.Calls) {
			signature = kept.Calls[n]
		}
		n++
		if n == 1 {
			signature = cmp.Or(signature, unsigned)
		}
		closePart(b.Raw("}"), signature)
	}
	b.Raw("]}")
	return kept
}

func closePart(b *rawjson.Builder, signature string) {
	if signature != "" {
		b.Key("thoughtSignature").String(signature)
	}
	b.Raw("}")
}

// writeUser gives results a turn of their own: Vertex refuses other parts after them.
func writeUser(b *rawjson.Builder, turn []llm.Block, withIDs, imagesInResults bool) {
	results, rest := provider.SplitResults(turn, imagesInResults)
	if len(results) > 0 {
		b.Next().Raw(`{"role":"user","parts":[`)
		for i := range results {
			writeResult(b, &results[i], withIDs, imagesInResults)
		}
		b.Raw("]}")
	}
	if len(rest) > 0 {
		b.Next().Raw(`{"role":"user","parts":[`)
		for _, part := range rest {
			if part.Kind == llm.Image {
				writeImage(b, part.Text)
			} else {
				b.Next().Raw(`{"text":`).Text(part.Text).Raw("}")
			}
		}
		b.Raw("]}")
	}
}

func writeResult(b *rawjson.Builder, result *llm.Block, withID, withImages bool) {
	b.Next().Raw(`{"functionResponse":{"name":`).String(result.Tool.Name)
	if withID {
		b.Key("id").String(result.CallID)
	}
	provider.JoinedText(b.Raw(`,"response":{"output":`), result.Content, `"The result is an image."`)
	b.Raw("}")
	if withImages && provider.Has(result.Content, llm.Image) {
		b.Raw(`,"parts":[`)
		for _, part := range result.Content {
			if part.Kind == llm.Image {
				writeImage(b, part.Text)
			}
		}
		b.Raw("]")
	}
	b.Raw("}}")
}

func writeImage(b *rawjson.Builder, dataURL rawjson.Text) {
	mediaType, data, _ := llm.SplitDataURL(dataURL)
	b.Next().Raw(`{"inlineData":{"mimeType":`).Text(mediaType).Raw(`,"data":`).Text(data).Raw("}}")
}

func writeTools(b *rawjson.Builder, prompt *llm.Prompt, traits *provider.Traits) {
	if len(prompt.Tools) == 0 {
		if traits.Searches(prompt) {
			b.Raw(`,"tools":[`).Value(rawjson.Value(traits.WebSearch)).Raw("]")
		}
		return
	}
	schemaField := "parametersJsonSchema"
	if traits.Schemas == llm.OpenAPIDialect {
		schemaField = "parameters"
	}
	b.Raw(`,"tools":[{"functionDeclarations":[`)
	for _, tool := range prompt.Tools {
		b.Next().Raw(`{"name":`).String(tool.Name).Raw(`,"description":`).Text(tool.Description)
		if tool.HasParameters {
			b.Key(schemaField).Value(tool.Schema)
		}
		b.Raw("}")
	}
	b.Raw("]}")
	switch {
	case prompt.Choice == llm.NoTool:
		b.Raw(`],"toolConfig":{"functionCallingConfig":{"mode":"NONE"}}`)
	case prompt.Choice == llm.AnyTool:
		b.Raw(`],"toolConfig":{"functionCallingConfig":{"mode":"ANY"}}`)
	case traits.Searches(prompt):
		b.Next().Value(rawjson.Value(traits.WebSearch)).Raw(`],"toolConfig":{"includeServerSideToolInvocations":true}`)
	default:
		b.Raw("]")
	}
}

func writeGeneration(b *rawjson.Builder, prompt *llm.Prompt, traits *provider.Traits) {
	b.Raw(`,"generationConfig":{`)
	if limit := traits.OutputLimit(prompt); limit > 0 {
		b.Key("maxOutputTokens").Int(limit)
	}
	if prompt.Format.Present() && traits.Format == "" {
		b.Key("responseMimeType").String("application/json").Key("responseJsonSchema").Value(prompt.Format)
	}
	if prompt.Effort != "" {
		b.Key("thinkingConfig").Raw("{")
		if traits.Thinking == provider.Budget {
			b.Key("thinkingBudget").Int(min(provider.ThinkingTokens(prompt.Effort), maxBudget))
		} else {
			b.Key("thinkingLevel").String(strings.ToUpper(prompt.Effort))
		}
		if traits.Summaries {
			b.Raw(`,"includeThoughts":true`)
		}
		b.Raw("}")
	}
	b.Raw("}")
}
