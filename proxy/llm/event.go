package llm

import "opencodex/proxy/rawjson"

// EventKind is what an Event reports.
type EventKind uint8

// The kinds of event. A stream that succeeds ends with exactly one Finished.
const (
	TextDelta EventKind = iota
	ReasoningDelta
	// ReasoningDone ends a piece of reasoning, which may have had no deltas.
	ReasoningDone
	// Called is one whole call. It takes effect only if the answer is Finished.
	Called
	// Searched reports a search that the provider ran itself.
	Searched
	// Commented ends a message that the provider calls a note on its progress.
	Commented
	Finished
)

// Event is one step of an answer. Its slices are valid until the next chunk
// is decoded.
type Event struct {
	Kind EventKind
	// Text is a delta, or the query of a search.
	Text rawjson.Text
	// Data is a call's arguments, or the State to keep with reasoning.
	Data []byte
	// CallID and Name are a call's, as the provider wrote them.
	CallID, Name string
	// Sealed marks a ReasoningDone whose issuer checks its place among the texts.
	Sealed bool
	// Usage and Paused belong to Finished.
	Usage Usage
	// Paused means that the provider wants to be asked again to go on.
	Paused bool
}

// A Decoder converts one provider stream to events. It does no I/O. Both
// methods append to events, and their errors are *Error.
type Decoder interface {
	// Decode takes the data of one server-sent event.
	Decode(data []byte, events []Event) ([]Event, error)
	// End is called at the end of a stream that has not Finished. It either
	// appends Finished or says why the answer is not whole.
	End(events []Event) ([]Event, error)
	// Usage returns what the provider has reported so far, which a failed answer costs too.
	Usage() Usage
	// Progress tells how far the answer has come, which its events do not: a call has none until it is whole.
	Progress() Progress
}

// Progress is how far an answer has come.
type Progress struct {
	// Pieces counts the chunks that held any output. A keep-alive holds none.
	Pieces int
	// Concluded means that the provider has said why the answer ends. Only its counts can follow.
	Concluded bool
}
