package front

import "opencodex/proxy/llm"

// CompleteWithSearches ends an answer that no model wrote: it has Codex run its tool search, and ask again.
func (a *Answer) CompleteWithSearches(calls []llm.ToolCall) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.encoder.Search(calls)
	a.noteCompleted(a.encoder.Result())
}
