// Package chat speaks Chat Completions, as its many hosts understand it.
package chat

import (
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Codec writes and reads Chat Completions.
type Codec struct{ provider.OpenAIList }

// Encode writes the prompt. Strict hosts refuse unknown fields, so a field is
// sent only when it says something.
func (Codec) Encode(t provider.Target, prompt *llm.Prompt) provider.Request {
	traits := &t.Traits
	b := new(rawjson.Builder).Raw(`{"model":`).String(t.WireModel()).Raw(`,"stream":true,"messages":[`)
	if len(prompt.System) > 0 {
		writeSystem(b, prompt.System, traits.CacheMarks)
	}
	for i, turn := range prompt.Turns {
		switch {
		case turn.Role == llm.Assistant:
			writeAssistant(b, turn.Blocks, traits)
		case i == 0 && traits.CacheMarks:
			writeParts(b.Next().Raw(`{"role":"user","content":`), turn.Blocks, prompt.SharedBlocks())
			b.Raw("}")
		default:
			writeUser(b, turn.Blocks)
		}
	}
	b.Raw("]")
	writeTools(b, prompt, traits)
	writeEffort(b, prompt.Effort, traits)
	if traits.StreamUsage {
		b.Raw(`,"stream_options":{"include_usage":true}`)
	}
	if limit := traits.OutputLimit(prompt); limit > 0 {
		b.Key("max_tokens").Int(limit)
	}
	if traits.Caching && prompt.CacheKey != "" {
		b.Key("prompt_cache_key").String(prompt.CacheKey)
	}
	switch {
	case !prompt.Format.Present():
	case traits.Format == "":
		b.Raw(`,"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":`).Value(prompt.Format).Raw("}}")
	case traits.Format == provider.FormatObject:
		b.Raw(`,"response_format":{"type":"json_object"}`)
	}
	return provider.Request{Body: traits.Close(b)}
}

func writeTools(b *rawjson.Builder, prompt *llm.Prompt, traits *provider.Traits) {
	if !traits.HasTools(prompt) {
		return
	}
	b.Raw(`,"tools":[`)
	for _, tool := range prompt.Tools {
		b.Next().Raw(`{"type":"function","function":{"name":`).String(tool.Name)
		b.Raw(`,"description":`).Text(tool.Description).Raw(`,"parameters":`).Value(tool.Schema).Raw("}}")
	}
	traits.CloseOpenAITools(b, prompt)
	if traits.SingleCalls {
		b.Raw(`,"parallel_tool_calls":false`)
	}
	if traits.StreamCalls {
		b.Raw(`,"tool_stream":true`)
	}
}

func writeUser(b *rawjson.Builder, turn []llm.Block) {
	results, rest := provider.SplitResults(turn, false)
	for i := range results {
		b.Next().Raw(`{"role":"tool","tool_call_id":`).String(results[i].CallID).Raw(`,"content":`)
		provider.JoinedText(b, results[i].Content, provider.ImageFollows)
		b.Raw("}")
	}
	if len(rest) == 0 {
		return
	}
	b.Next().Raw(`{"role":"user","content":`)
	if provider.Has(rest, llm.Image) {
		writeParts(b, rest, 0)
	} else {
		provider.JoinedText(b, rest, "")
	}
	b.Raw("}")
}

// writeParts marks the end of the first so many for the cache.
func writeParts(b *rawjson.Builder, parts []llm.Block, cached int) {
	b.Raw("[")
	for i := range parts {
		if parts[i].Kind == llm.Image {
			b.Next().Raw(`{"type":"image_url","image_url":{"url":`).Text(parts[i].Text).Raw("}")
		} else {
			b.Next().Raw(`{"type":"text","text":`).Text(parts[i].Text)
		}
		if i+1 == cached && parts[i].Kind == llm.Text {
			b.Raw(provider.CacheMark)
		}
		b.Raw("}")
	}
	b.Raw("]")
}

func writeSystem(b *rawjson.Builder, texts []rawjson.Text, marked bool) {
	b.Raw(`{"role":"system","content":`)
	if marked {
		provider.Paragraphs(b.Raw(`[{"type":"text","text":`), texts)
		b.Raw(provider.CacheMark + "}]")
	} else {
		provider.Paragraphs(b, texts)
	}
	b.Raw("}")
}

func writeAssistant(b *rawjson.Builder, turn []llm.Block, traits *provider.Traits) {
	kept, reasoning := recall(turn)
	calls := provider.Has(turn, llm.Call)
	b.Next().Raw(`{"role":"assistant","content":`)
	if kept.Field == inTags && calls {
		thought := llm.Block{Text: rawjson.Text(openTag + string(reasoning) + closeTag)}
		turn = append([]llm.Block{thought}, turn...)
	}
	provider.JoinedText(b, turn, "null")
	switch {
	case len(kept.Details) > 0:
		b.Key("reasoning_details").Value(rawjson.Array(kept.Details))
	case len(reasoning) > 0 && (kept.Field == "" || traits.Replay == provider.ReplayRequired):
		b.Key("reasoning_content").Text(reasoning)
	case len(reasoning) > 0 && kept.Field == inReasoning:
		b.Key("reasoning").Text(reasoning)
	case traits.Replay == provider.ReplayRequired && calls:
		b.Raw(`,"reasoning_content":"(not recorded)"`)
	}
	if calls {
		writeCalls(b, turn, kept.Extras, traits)
	}
	b.Raw("}")
}

func writeCalls(b *rawjson.Builder, turn []llm.Block, extras []rawjson.Value, traits *provider.Traits) {
	if len(extras) == 0 && traits.SignedCalls {
		extras = []rawjson.Value{rawjson.Value(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)}
	}
	b.Raw(`,"tool_calls":[`)
	n := 0
	for i := range turn {
		call := &turn[i]
		if call.Kind != llm.Call {
			continue
		}
		b.Next().Raw(`{"type":"function","id":`).String(call.CallID).Raw(`,"function":{"name":`).String(call.Tool.Name)
		b.Raw(`,"arguments":`).Text(call.ArgumentsText()).Raw("}")
		if n < len(extras) && extras[n].Present() {
			b.Key("extra_content").Value(extras[n])
		}
		b.Raw("}")
		n++
	}
	b.Raw("]")
}
