package responses

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// Codex's tool search is all or nothing: with it, even one MCP tool is hidden, and so are
// the v1 agent tools. To keep those in view we search for them ourselves, before the model
// is first asked. The results stay in Codex's thread, so nothing need be remembered here.
// The model sees their tools as any others, and never the searches.

const (
	// ownSearchMark begins the call id of a search of ours. It is stored in threads, so it must never change.
	ownSearchMark = "call_ocxfind_"

	agentNamespace = "multi_agent_v1"
	mcpPrefix      = "mcp__"

	// More MCP tools than this, or more bytes of them, are a large set.
	maxToolsInView = 20
	maxBytesInView = 32 << 10
)

// ownSearch looks for tools that belong in view.
type ownSearch struct {
	query string
	// namespace begins the namespace of each tool that it is after.
	namespace string
	// cue, if set, is the name that one of Codex's messages must have used.
	cue string
}

// codexSearches find Codex's own tools. Those for goals and for questions are
// large and seldom used, so they wait until Codex tells the model to call them.
var codexSearches = []ownSearch{
	{namespace: agentNamespace, query: "spawn_agent send_input wait_agent resume_agent close_agent"},
	{namespace: "goals", query: "create_goal get_goal update_goal", cue: "update_goal"},
	{namespace: "message_user", query: "request_user_input", cue: "request_user_input"},
}

// callID follows from the query, so that a thread whose MCP servers change searches anew.
func (s ownSearch) callID() string {
	sum := sha256.Sum256([]byte(s.query))
	return fmt.Sprintf("%s%x", ownSearchMark, sum[:8])
}

// ownSearches returns the searches that the request's hidden tools call for.
func (r *Request) ownSearches() (searches []ownSearch) {
	hidden := r.hiddenSources()
	for _, search := range codexSearches {
		if slices.Contains(hidden, search.namespace) && (search.cue == "" || r.codexMentions(search.cue)) {
			searches = append(searches, search)
		}
	}
	var words []string
	for _, source := range hidden {
		// Codex indexes a tool under its server's own name, in which an underscore may have been a hyphen.
		if server, isMCP := strings.CutPrefix(source, mcpPrefix); isMCP {
			words = append(words, server, strings.ReplaceAll(server, "_", " "))
		}
	}
	if len(words) > 0 {
		searches = append(searches, ownSearch{namespace: mcpPrefix, query: strings.Join(slices.Compact(words), " ")})
	}
	return searches
}

// codexMentions looks in Codex's own messages, which begin with a tag.
func (r *Request) codexMentions(name string) bool {
	mentions := func(p Part) bool { return p.Text.HasPrefix("<") && p.Text.Contains(name) }
	return slices.ContainsFunc(r.Input, func(item *Item) bool { return slices.ContainsFunc(item.Content, mentions) })
}

// hiddenSources returns the namespaces that are behind the search, sorted. An older Codex
// lists them in the tool's description, and a newer in messages that add and remove some.
func (r *Request) hiddenSources() []string {
	i := slices.IndexFunc(r.Tools, takesOurSearches)
	if i < 0 {
		return nil
	}
	hidden := map[string]bool{}
	for line := range strings.Lines(r.Tools[i].Description.String()) {
		switch name := listedName(line); name {
		case "":
		case "Multi-agent tools":
			hidden[agentNamespace] = true
		default:
			hidden[mcpPrefix+name] = true
		}
	}
	for _, item := range r.Input {
		if !item.IsInstruction() {
			continue
		}
		for _, part := range item.Content {
			if part.Text.HasPrefix("<tools>") {
				applyToolsMessage(hidden, part.Text.String())
			}
		}
	}
	return slices.Sorted(maps.Keys(hidden))
}

// takesOurSearches reports whether the tool is a search with the arguments that Codex's has.
func takesOurSearches(t Tool) bool {
	return t.Type.Is("tool_search") && t.Parameters.Object().Get("properties").Object().Get("limit") != nil
}

func applyToolsMessage(hidden map[string]bool, message string) {
	removing := false
	for line := range strings.Lines(message) {
		switch name := listedName(line); {
		case name != "" && removing:
			delete(hidden, name)
		case name != "":
			hidden[name] = true
		case strings.HasPrefix(line, "Deferred tool namespaces"), strings.HasPrefix(line, "No deferred tool namespaces"):
			clear(hidden)
		case strings.Contains(line, "namespaces omitted") && !removing:
			// The list was cut at 4 KB, and Codex's own sort late.
			for _, search := range codexSearches {
				hidden[search.namespace] = true
			}
		default:
			removing = strings.HasPrefix(line, "Removed")
		}
	}
}

// listedName returns the name in a line such as "- name: what it is", or "".
func listedName(line string) string {
	entry, isEntry := strings.CutPrefix(line, "- ")
	if !isEntry {
		return ""
	}
	name, _, _ := strings.Cut(entry, ":")
	return strings.TrimSpace(name)
}

// resultOf returns the output of a search, or nil if the thread has none.
func (r *Request) resultOf(search ownSearch) *Item {
	id := search.callID()
	for _, item := range r.Input {
		if item.Type.Is("tool_search_output") && item.CallID.Is(id) {
			return item
		}
	}
	return nil
}

// DueSearches returns the calls that Codex must run before a routed model is asked.
func (r *Request) DueSearches() (calls []llm.ToolCall) {
	for _, search := range r.ownSearches() {
		if r.resultOf(search) != nil {
			continue
		}
		// One more than fits in view tells a whole set from the start of a large one.
		arguments := fmt.Appendf(nil, `{"query":%s,"limit":%d}`, rawjson.String(search.query), maxToolsInView+1)
		calls = append(calls, llm.ToolCall{Kind: llm.Search, ID: search.callID(), Input: arguments})
	}
	return calls
}

// revealedTools returns what our searches brought into view. It is sorted, because
// Codex's order varies, and siblings share a cache only if their tools are alike.
func (r *Request) revealedTools() (revealed Tools) {
	for _, search := range r.ownSearches() {
		result := r.resultOf(search)
		if result == nil || search.namespace == mcpPrefix && isLargeSet(result) {
			continue
		}
		for _, namespace := range result.Tools {
			if namespace.Name.HasPrefix(search.namespace) {
				namespace.Tools = slices.SortedFunc(slices.Values(namespace.Tools), byName)
				revealed = append(revealed, namespace)
			}
		}
	}
	slices.SortStableFunc(revealed, byName)
	return revealed
}

func byName(a, b Tool) int { return slices.Compare(a.Name, b.Name) }

func isLargeSet(result *Item) bool {
	tools := 0
	for range result.Tools.All() {
		tools++
	}
	return tools > maxToolsInView || len(result.Raw) > maxBytesInView
}

// foundTools returns what the model's own searches found, in their order.
func (r *Request) foundTools() (found Tools) {
	for _, item := range r.Input {
		if item.Type.Is("tool_search_output") && !item.isOwnSearch() {
			found = append(found, item.Tools...)
		}
	}
	return found
}

func (item *Item) isOwnSearch() bool { return item.CallID.HasPrefix(ownSearchMark) }

// describeFound returns the content of a search's result: a list in words, and an offer of each tool.
func describeFound(tools Tools) []llm.Block {
	if len(tools) == 0 {
		return []llm.Block{llm.Say(llm.User, "No tool matched.")}
	}
	text := []byte("These tools can be called now:")
	var offers []llm.Block
	for namespace, t := range tools.All() {
		text = append(append(text, "\n- "...), t.Name.Bytes()...)
		if namespace != "" {
			text = append(text, " (in "+namespace+")"...)
		}
		offers = append(offers, llm.Block{Kind: llm.Offer, Tool: llm.ToolName{Namespace: namespace, Name: t.Name.String()}})
	}
	return append([]llm.Block{llm.Say(llm.User, string(text))}, offers...)
}

// Search ends the stream with calls of our own. It states no usage: Codex would take it for the thread's size.
func (e *Encoder) Search(calls []llm.ToolCall) {
	for _, call := range calls {
		e.wholeItem(callItem(call))
	}
	e.end("response.completed", "completed", "")
}
