package proxy

import (
	"cmp"

	"opencodex/proxy/catalog"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
)

// urgeCompaction makes Codex compact a thread that has overflowed twice, and reports whether it did.
//
// After context_length_exceeded Codex takes its window, less all that the thread has ever used, for
// the thread's size. So only a young thread is compacted, and any other would fail for good. An empty
// answer that fills the window, and does not end the turn, has Codex compact and go on.
func (x *exchange) urgeCompaction() bool {
	if x.facts.Purpose != responses.Turn || !x.call.Streams || x.call.Answer.Committed() {
		return false
	}
	meta := x.call.Body.Request.Metadata(x.call.Header)
	if !x.proxy.overflows.Repeats(x.record.ThreadID, record.Clip(meta.TurnID)) {
		return false
	}
	window := catalog.UnknownWindow
	if row := x.snapshot.Catalog.Find(x.facts.Model); row != nil {
		window = cmp.Or(row.Window, window)
	}
	x.call.Answer.PauseFull(window)
	return true
}
