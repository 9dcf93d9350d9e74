package responses

import (
	"slices"
	"strconv"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// ToNeutral converts the request, with input in place of its own.
func (r *Request) ToNeutral(input Items) *llm.Request {
	req := &llm.Request{History: make([]llm.Block, 0, len(input)+len(input)/8+4)}
	if instructions := r.Fields.Get("instructions").Text(); len(instructions) > 0 {
		req.History = append(req.History, llm.Block{Role: llm.System, Text: instructions})
	}
	for _, item := range input {
		req.History = appendBlocks(req.History, item)
	}
	req.CacheKey = r.Fields.Get("prompt_cache_key").Text().String()
	if r.WantsCompaction() {
		req.History = append(req.History, llm.Say(llm.User, summaryRequest))
		return req
	}
	req.MaxOutputTokens, _ = strconv.Atoi(string(r.Fields.Get("max_output_tokens"))) // absent is 0
	req.Format = r.Fields.Get("text").Object().Get("format").Object().Get("schema")
	r.AddTools(req)
	return req
}

// AddTools gives req the request's tools, which ToNeutral leaves out of a compaction.
func (r *Request) AddTools(req *llm.Request) {
	req.ParallelCalls = r.Fields.Get("parallel_tool_calls").Kind() != 'f'
	appendTools(req, r.toolsInView(), false)
	appendTools(req, r.foundTools(), true)
	r.addToolChoice(req)
}

func appendTools(req *llm.Request, tools Tools, found bool) {
	req.Tools = slices.Grow(req.Tools, tools.count())
	for namespace, t := range tools.All() {
		tool := llm.Tool{ToolName: llm.ToolName{Namespace: namespace, Name: t.Name.String()}, Description: t.Description, Schema: t.Parameters}
		tool.Found = found
		switch string(t.Type) {
		case "function":
		case "custom":
			tool.Kind = llm.Freeform
			tool.Grammar = t.Format.Object().Get("definition").Text()
		case "tool_search":
			tool.Kind = llm.Search
			tool.Name = llm.SearchTool
		case "web_search", "web_search_preview":
			// Codex's cached mode forbids live access, and providers have no other.
			req.WebSearch = t.LiveWeb.Kind() != 'f'
			continue
		default:
			continue
		}
		req.Tools = append(req.Tools, tool)
	}
}

func (r *Request) addToolChoice(req *llm.Request) {
	switch choice := r.Fields.Get("tool_choice"); {
	case choice.Text().Is("none"):
		req.Choice = llm.NoTool
	case choice.Text().Is("required"):
		req.Choice = llm.AnyTool
	default:
		named := choice.Object()
		req.ForcedTool = llm.ToolName{Namespace: namespaceName(named.Get("namespace").Text()), Name: named.Get("name").Text().String()}
	}
}

func appendBlocks(history []llm.Block, item *Item) []llm.Block {
	if item.IsMessage() {
		return appendMessage(history, item)
	}
	if isCompaction(item) {
		if summary, ok := decodeSummary(item.Encrypted); ok {
			return append(history, llm.Block{Text: summary})
		}
		return append(history, llm.Say(llm.User, missingContext))
	}
	if item.isOwnSearch() {
		return history
	}
	b := llm.Block{
		Kind: llm.Call, Role: llm.Assistant, CallID: item.CallID.String(),
		Tool: llm.ToolName{Namespace: namespaceName(item.Namespace), Name: item.Name.String()},
	}
	switch string(item.Type) {
	case "agent_message":
		return appendParts(history, llm.User, item.Content)
	case "reasoning":
		b.Kind = llm.Reasoning
		b.Text = joinText(item.Summary)
		b.State = decodeState(item.Encrypted)
	case "function_call":
		b.Text = argumentsText(item.Arguments)
	case "custom_tool_call":
		b.Text = item.Input
		b.Freeform = true
	case "tool_search_call":
		b.Text = argumentsText(item.Arguments)
		b.Tool.Name = llm.SearchTool
	case "function_call_output", "custom_tool_call_output":
		b.Kind = llm.Result
		b.Role = llm.User
		b.Content = appendParts(nil, llm.User, item.Output)
	case "tool_search_output":
		b.Kind = llm.Result
		b.Role = llm.User
		b.Content = describeFound(item.Tools)
	default:
		return history // hosted calls and markers, which mean nothing to another provider
	}
	return append(history, b)
}

func appendMessage(history []llm.Block, message *Item) []llm.Block {
	first := len(history)
	history = appendParts(history, roleOf(message), message.Content)
	for i := first; i < len(history); i++ {
		history[i].Phase = llm.ParsePhase(message.Phase)
	}
	return history
}

func roleOf(message *Item) llm.Role {
	switch {
	case message.Role.Is("assistant"):
		return llm.Assistant
	case message.IsInstruction():
		return llm.System
	}
	return llm.User
}

func appendParts(blocks []llm.Block, role llm.Role, parts Parts) []llm.Block {
	for _, p := range parts {
		switch {
		case p.Text != nil:
			blocks = append(blocks, llm.Block{Role: role, Text: p.Text})
		case p.ImageURL != nil:
			blocks = append(blocks, llm.Block{Kind: llm.Image, Text: p.ImageURL})
		default:
			blocks = append(blocks, llm.Say(role, "[Content of type "+p.Type.Head(40).String()+" was left out: this model cannot read it.]"))
		}
	}
	return blocks
}

func joinText(parts Parts) rawjson.Text {
	if len(parts) == 1 {
		return parts[0].Text
	}
	var text rawjson.Text
	for _, p := range parts {
		text = append(text, p.Text...)
	}
	return text
}

// argumentsText accepts arguments as a string, or as the object itself.
func argumentsText(arguments rawjson.Value) rawjson.Text {
	if arguments.Kind() == '"' {
		return arguments.Text()
	}
	return rawjson.Escape(arguments)
}
