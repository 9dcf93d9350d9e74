package front

import "opencodex/proxy/llm"

// This file ends an answer that the encoder holds open, because the model called a tool that we run.

// HeldCalls returns the calls of such an answer, or nil for any other.
func (a *Answer) HeldCalls() []llm.ToolCall {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.encoder.HeldCalls()
}

// SendCall passes on one of them that is Codex's to run.
func (a *Answer) SendCall(call llm.ToolCall) {
	a.sendNow(func() { a.encoder.SendCall(call) })
}

// ShowSearch shows a search as running until wait returns. Keep-alives go on meanwhile.
func (a *Answer) ShowSearch(query string, wait func()) {
	var end func()
	a.sendNow(func() { end = a.encoder.BeginSearch(query) })
	wait()
	a.sendNow(end)
}

// SendState leaves data in the thread, which comes back as the State of a block.
func (a *Answer) SendState(issuer string, data []byte) {
	a.sendNow(func() { a.encoder.SendState(issuer, data) })
}

// CompleteHeld ends the answer, and has Codex ask again.
func (a *Answer) CompleteHeld() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.encoder.CompleteHeld()
	a.noteCompleted(a.encoder.Result())
}

func (a *Answer) sendNow(write func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	write()
	a.writer.flush()
}
