// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

const (
	// The service adds to its hidden prompt once any tool is deferred. With this one, which the
	// model never sees, that is in the cached prefix before a search finds the first real one.
	spareTool = `{"name":"_opencodex_spare","description":"Unused.","input_schema":{"type":"object"},"defer_loading":true}`
	// The service refuses a smaller thinking budget.
	minBudget = 1024
	// The field is required, so an unknown limit needs a value that all models take.
	fallbackOutputLimit = 8192
)

// Codec writes and reads the Messages API.
type Codec struct{ Host Host }

// Encode writes the prompt. It sends no sampling fields, which thinking forbids.
func (c Codec) Encode(t provider.Target, prompt *llm.Prompt) provider.Request {
	traits := &t.Traits
	limit := cmp.Or(traits.OutputLimit(prompt), fallbackOutputLimit)
	b := c.Host.open(t).Key("max_tokens").Int(limit)
	thinks, beta := writeThinking(b, prompt, limit, traits)
	writeOutputConfig(b, prompt, traits)
	c.writeTools(b, prompt, traits, thinks)
	if len(prompt.System) > 0 {
		provider.Paragraphs(b.Raw(`,"system":[{"type":"text","text":`), prompt.System)
		if traits.Caching {
			b.Raw(provider.CacheMark)
		}
		b.Raw("}]")
	}
	writeMessages(b, prompt, traits.Caching)
	header := c.Host.askFor(b, beta)
	return provider.Request{Header: header, Body: traits.Close(b)}
}

func writeThinking(b *rawjson.Builder, prompt *llm.Prompt, limit int, traits *provider.Traits) (thinks bool, beta string) {
	effort := prompt.Effort
	// Earlier thinking whose prefix has changed is refused, unless the thinking field lets it be dropped.
	mustBind := effort == "" && traits.BindThinking && traits.Thinking != provider.Budget && slices.ContainsFunc(prompt.Turns, hasReasoning)
	if effort == provider.Off || effort == "" && !mustBind {
		return false, ""
	}
	if traits.Thinking == provider.Budget {
		budget := min(provider.ThinkingTokens(effort), limit*3/4) // the answer needs room too
		if budget < minBudget {
			return false, ""
		}
		b.Raw(`,"thinking":{"type":"enabled","budget_tokens":`).Int(budget).Raw("}")
		return true, "interleaved-thinking-2025-05-14"
	}
	b.Raw(`,"thinking":{"type":"adaptive"`)
	if traits.Summaries {
		b.Raw(`,"display":"summarized"`)
	}
	if traits.BindThinking {
		b.Raw(`,"block_binding":{"prefix_mismatch_behavior":"drop_block"}`)
		beta = "thinking-binding-controls-2026-08-01"
	}
	b.Raw("}")
	return true, beta
}

func hasReasoning(turn llm.Turn) bool { return provider.Has(turn.Blocks, llm.Reasoning) }

func writeOutputConfig(b *rawjson.Builder, prompt *llm.Prompt, traits *provider.Traits) {
	var config rawjson.Object
	if prompt.Effort != "" && prompt.Effort != provider.Off && traits.Thinking != provider.Budget {
		config = config.With("effort", rawjson.String(prompt.Effort))
	}
	if prompt.Format.Present() && traits.Format == "" {
		config = config.With("format", rawjson.Value(`{"type":"json_schema","schema":`+string(prompt.Format)+"}"))
	}
	if config != nil {
		b.Key("output_config").Object(config)
	}
}

func (c Codec) writeTools(b *rawjson.Builder, prompt *llm.Prompt, traits *provider.Traits, thinks bool) {
	if !traits.HasTools(prompt) {
		return
	}
	b.Raw(`,"tools":[`)
	for _, tool := range prompt.Tools {
		b.Next().Raw(`{"name":`).String(tool.Name).Raw(`,"description":`).Text(tool.Description)
		b.Raw(`,"input_schema":`).Value(tool.Schema)
		if tool.Deferred {
			b.Raw(`,"defer_loading":true`)
		}
		b.Raw("}")
	}
	if prompt.MayDefer {
		b.Next().Raw(spareTool)
	}
	if traits.Searches(prompt) && !slices.ContainsFunc(prompt.Tools, func(t llm.Declaration) bool { return t.Name == "web_search" }) {
		b.Next().Value(rawjson.Value(traits.WebSearch))
	}
	b.Raw("]")
	switch {
	case prompt.Choice == llm.NoTool:
		b.Raw(`,"tool_choice":{"type":"none"}`)
	case prompt.Choice == llm.AnyTool && !thinks:
		b.Raw(`,"tool_choice":{"type":"any"}`)
	case c.Host == Bedrock: // it refuses the field below
	case traits.SingleCalls || !prompt.ParallelCalls:
		b.Raw(`,"tool_choice":{"type":"auto","disable_parallel_tool_use":true}`)
	}
}

// isMarked reports whether the cache is to end at block j of turn i. The last two user turns
// are marked: the earlier is the previous request's tail, which a wide turn would otherwise
// put out of reach. A first request also marks what precedes its task, which siblings share.
func isMarked(prompt *llm.Prompt, i, j int) bool {
	turn := &prompt.Turns[i]
	isRecent := turn.Role == llm.User && i >= len(prompt.Turns)-3
	return isRecent && (j+1 == len(turn.Blocks) || j+1 == prompt.SharedBlocks())
}

func writeMessages(b *rawjson.Builder, prompt *llm.Prompt, caching bool) {
	turns := prompt.Turns
	b.Raw(`,"messages":[`)
	for i, turn := range turns {
		if turn.Filler && i > 0 && isPaused(turns[i-1]) {
			break
		}
		if turn.Role == llm.Assistant {
			b.Next().Raw(`{"role":"assistant","content":[`)
		} else {
			b.Next().Raw(`{"role":"user","content":[`)
		}
		for j := range turn.Blocks {
			writeBlock(b, &turn.Blocks[j], caching && isMarked(prompt, i, j))
		}
		b.Raw("]}")
	}
	b.Raw("]")
}

// isPaused reports whether the service stopped in the middle of its own search.
// It goes on only from a history that ends there.
func isPaused(turn llm.Turn) bool {
	last := turn.Blocks[len(turn.Blocks)-1]
	return last.Kind == llm.Reasoning && last.State.Data.Object().Get("type").Text().Is("server_tool_use")
}

func writeBlock(b *rawjson.Builder, block *llm.Block, marked bool) {
	switch block.Kind {
	case llm.Reasoning:
		if block.State.Data.Kind() == '{' {
			b.Next().Value(block.State.Data)
		}
		return
	case llm.Text:
		b.Next().Raw(`{"type":"text","text":`).Text(block.Text)
	case llm.Image:
		if mediaType, data, inline := llm.SplitDataURL(block.Text); inline {
			b.Next().Raw(`{"type":"image","source":{"type":"base64","media_type":`).Text(mediaType).Raw(`,"data":`).Text(data).Raw("}")
		} else {
			b.Next().Raw(`{"type":"image","source":{"type":"url","url":`).Text(block.Text).Raw("}")
		}
	case llm.Call:
		b.Next().Raw(`{"type":"tool_use","id":`).String(block.CallID).Raw(`,"name":`).String(block.Tool.Name)
		b.Raw(`,"input":`).Value(block.Arguments)
	case llm.Offer:
		b.Next().Raw(`{"type":"tool_reference","tool_name":`).String(block.Tool.Name)
	case llm.Result:
		b.Next().Raw(`{"type":"tool_result","tool_use_id":`).String(block.CallID).Raw(`,"content":[`)
		offers := provider.Has(block.Content, llm.Offer)
		for i := range block.Content {
			// The service takes nothing else in a result that refers to tools.
			if !offers || block.Content[i].Kind == llm.Offer {
				writeBlock(b, &block.Content[i], false)
			}
		}
		b.Raw("]")
		if block.Failed {
			b.Raw(`,"is_error":true`)
		}
	}
	if marked {
		b.Raw(provider.CacheMark)
	}
	b.Raw("}")
}
