// Package openai speaks the Responses API to services that have a key of their
// own, Azure among them. They refuse shapes that only Codex uses, so requests
// are written afresh and never passed through.
package openai

import (
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Codec writes and reads the Responses API.
type Codec struct{ provider.OpenAIList }

// Encode writes the prompt. Nothing is stored at the service, so only
// reasoning items keep their ids.
func (Codec) Encode(t provider.Target, prompt *llm.Prompt) provider.Request {
	traits := &t.Traits
	b := new(rawjson.Builder).Raw(`{"model":`).String(t.WireModel()).Raw(`,"stream":true,"store":false,"input":[`)
	if len(prompt.System) > 0 {
		provider.Paragraphs(b.Raw(`{"type":"message","role":"system","content":`), prompt.System)
		b.Raw("}")
	}
	for _, turn := range prompt.Turns {
		if turn.Role == llm.Assistant {
			if traits.Replay == provider.ReplayRequired && provider.Has(turn.Blocks, llm.Call) && !provider.Has(turn.Blocks, llm.Reasoning) {
				b.Next().Raw(`{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"(not recorded)"}]}`)
			}
			writeAssistant(b, turn.Blocks, traits.Phases)
		} else {
			writeUser(b, turn.Blocks, traits.ImagesInResults)
		}
	}
	b.Raw("]")
	writeTools(b, prompt, traits)
	if prompt.Effort != "" {
		b.Raw(`,"reasoning":{"effort":`).String(prompt.Effort)
		if traits.Summaries {
			b.Raw(`,"summary":"auto"`)
		}
		b.Raw("}")
	}
	if reasons := traits.Efforts == nil || len(traits.Efforts) > 0; reasons && traits.Replay != provider.ReplayNever {
		b.Raw(`,"include":["reasoning.encrypted_content"]`)
	}
	if limit := traits.OutputLimit(prompt); limit > 0 {
		b.Key("max_output_tokens").Int(limit)
	}
	if traits.Caching && prompt.CacheKey != "" {
		b.Key("prompt_cache_key").String(prompt.CacheKey)
	}
	if prompt.Format.Present() && traits.Format == "" {
		b.Raw(`,"text":{"format":{"type":"json_schema","name":"answer","strict":false,"schema":`).Value(prompt.Format).Raw("}}")
	}
	return provider.Request{Body: traits.Close(b)}
}

func writeAssistant(b *rawjson.Builder, turn []llm.Block, phases bool) {
	for i := range turn {
		switch block := &turn[i]; {
		case block.Kind == llm.Text:
			b.Next().Raw(`{"type":"message","role":"assistant","content":`).Text(block.Text)
			if phases && block.Phase != llm.Unlabelled {
				b.Key("phase").String(block.Phase.String())
			}
			b.Raw("}")
		case block.Kind == llm.Call:
			b.Next().Raw(`{"type":"function_call","call_id":`).String(block.CallID).Raw(`,"name":`).String(block.Tool.Name)
			b.Raw(`,"arguments":`).Text(block.ArgumentsText()).Raw("}")
		// The service refuses reasoning that nothing follows.
		case block.State.Data.Kind() == '{' && (provider.Has(turn[i:], llm.Text) || provider.Has(turn[i:], llm.Call)):
			b.Next().Value(block.State.Data)
		}
	}
}

func writeUser(b *rawjson.Builder, turn []llm.Block, imagesInResults bool) {
	results, rest := provider.SplitResults(turn, imagesInResults)
	for i := range results {
		b.Next().Raw(`{"type":"function_call_output","call_id":`).String(results[i].CallID).Raw(`,"output":`)
		if imagesInResults && provider.Has(results[i].Content, llm.Image) {
			writeParts(b, results[i].Content)
		} else {
			provider.JoinedText(b, results[i].Content, provider.ImageFollows)
		}
		b.Raw("}")
	}
	for i := range results {
		writeOffers(b, results[i].Content)
	}
	if len(rest) > 0 {
		writeParts(b.Next().Raw(`{"type":"message","role":"user","content":`), rest)
		b.Raw("}")
	}
}

// writeOffers declares the deferred tools that a search has found.
func writeOffers(b *rawjson.Builder, content []llm.Block) {
	if !provider.Has(content, llm.Offer) {
		return
	}
	b.Next().Raw(`{"type":"additional_tools","role":"developer","tools":[`)
	for _, offer := range content {
		if offer.Kind == llm.Offer {
			writeFunction(b, offer.Tool.Name, offer.Text, offer.Arguments)
		}
	}
	b.Raw("]}")
}

func writeFunction(b *rawjson.Builder, name string, description rawjson.Text, schema rawjson.Value) {
	b.Next().Raw(`{"type":"function","strict":false,"name":`).String(name)
	b.Raw(`,"description":`).Text(description).Raw(`,"parameters":`).Value(schema).Raw("}")
}

func writeParts(b *rawjson.Builder, parts []llm.Block) {
	b.Raw("[")
	for i := range parts {
		if parts[i].Kind == llm.Image {
			b.Next().Raw(`{"type":"input_image","detail":"auto","image_url":`)
		} else {
			b.Next().Raw(`{"type":"input_text","text":`)
		}
		b.Text(parts[i].Text).Raw("}")
	}
	b.Raw("]")
}

func writeTools(b *rawjson.Builder, prompt *llm.Prompt, traits *provider.Traits) {
	if !traits.HasTools(prompt) {
		return
	}
	b.Raw(`,"tools":[`)
	for _, tool := range prompt.Tools {
		if !tool.Deferred {
			writeFunction(b, tool.Name, tool.Description, tool.Schema)
		}
	}
	traits.CloseOpenAITools(b, prompt)
	if traits.SingleCalls || !prompt.ParallelCalls {
		b.Raw(`,"parallel_tool_calls":false`)
	}
}
