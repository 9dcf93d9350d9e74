package responses

import (
	"bytes"
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
)

// This file decides which items a model's events become. encoder.go writes them.
//
// Codex takes the last message as the answer, so the text stays one message for as
// long as it can. Reasoning that comes between its pieces follows it.

// draft is what one attempt has written and the encoder has not yet sent.
type draft struct {
	origin  string
	toolbox *llm.Toolbox
	scanner llm.CallScanner
	// blank is white space that no message has been opened for.
	blank rawjson.Text
	// asides is the reasoning that came while a message was open. If any is sealed,
	// more text must begin another message.
	asides []thought
	sealed bool
	// ending is the end of the open reasoning. It waits for the next item, so that the
	// state of reasoning that led to nothing never enters the history.
	ending thought
	calls  []llm.ToolCall
	// spoke means that the answer has text that is not blank, and cut that it has half a call.
	spoke, cut bool
}

type thought struct {
	text  rawjson.Text
	state []byte
	done  bool
}

// Write encodes one event. It fails, without ending the stream, on half a call, and on
// the end of an answer that holds nothing: Codex would silently halt on that.
func (e *Encoder) Write(ev llm.Event) error {
	switch {
	case e.phase == ended:
	case ev.Kind == llm.Finished:
		return e.finish(ev)
	case ev.Kind == llm.TextDelta && e.toolbox.Callable():
		e.say(e.scanner.Pass(ev.Text))
	case ev.Kind == llm.TextDelta:
		e.say(ev.Text)
	case e.compacting:
	case ev.Kind == llm.ReasoningDelta, ev.Kind == llm.ReasoningDone:
		e.think(ev)
	case ev.Kind == llm.Called && llm.IsCut(ev.Data):
		e.cut = true // the end may yet give a better cause, such as the output limit
	case ev.Kind == llm.Called:
		e.calls = append(e.calls, e.toolbox.Resolve(ev))
	case ev.Kind == llm.Commented:
		e.say(e.scanner.Rest())
		e.closeAll(llm.Commentary)
	case ev.Kind == llm.Searched:
		e.say(e.scanner.Rest())
		e.closeAll(llm.Commentary)
		e.wholeItem(searchItem(ev.Text))
	}
	return nil
}

func (e *Encoder) say(text rawjson.Text) {
	switch {
	case len(text) == 0:
	case e.compacting:
		e.spoke = e.spoke || !text.Blank()
		e.text = append(e.text, text...)
	case e.open == message && !e.sealed:
		e.delta(text)
	case text.Blank():
		e.blank = append(e.blank, text...)
	default:
		e.closeAll(llm.Commentary)
		e.openItem(message)
		e.delta(append(e.blank, text...))
		e.blank = nil
		e.spoke = true
	}
}

func (e *Encoder) think(ev llm.Event) {
	done := ev.Kind == llm.ReasoningDone
	if !done && len(ev.Text) == 0 {
		return
	}
	if !ev.Text.Blank() {
		e.scanner.NoteReasoning()
	}
	if e.open == message {
		if len(e.asides) == 0 || e.asides[len(e.asides)-1].done {
			e.asides = append(e.asides, thought{})
		}
		last := &e.asides[len(e.asides)-1]
		*last = thought{text: append(last.text, ev.Text...), state: bytes.Clone(ev.Data), done: done}
		e.sealed = e.sealed || ev.Sealed
		return
	}
	if e.open != reasoning || e.ending.done {
		e.closeReasoning()
		e.openItem(reasoning)
	}
	e.delta(ev.Text)
	e.ending = thought{state: bytes.Clone(ev.Data), done: done}
}

// closeAll finishes the open item, and sends the reasoning that waited for it.
func (e *Encoder) closeAll(phase llm.Phase) {
	e.closeMessage(phase)
	e.closeReasoning()
	for _, aside := range e.asides {
		e.openItem(reasoning)
		e.delta(aside.text)
		e.ending = aside
		e.closeReasoning()
	}
	e.asides = nil
	e.sealed = false
}

func (e *Encoder) finish(ev llm.Event) error {
	if e.cut {
		return llm.HalfACall()
	}
	if err := e.takeWrittenCalls(); err != nil {
		return err
	}
	if !e.spoke && len(e.calls) == 0 && (!ev.Paused || e.compacting) {
		e.withdraw()
		return &llm.Error{Fault: llm.Empty, Message: "the model finished with no text and no tool call", Usage: ev.Usage}
	}
	if e.compacting {
		e.wholeItem(compactionItem(e.text))
	}
	if len(e.calls) > 0 || ev.Paused {
		e.closeAll(llm.Commentary)
	} else {
		e.closeAll(llm.FinalAnswer)
	}
	if callsLentTool(e.calls) {
		e.hold(ev.Usage)
		return nil
	}
	for _, call := range e.calls {
		e.wholeItem(callItem(call))
	}
	e.Complete(ev.Usage, ev.Paused)
	return nil
}

// takeWrittenCalls makes calls of the markup that ends the text, or else shows it.
func (e *Encoder) takeWrittenCalls() error {
	again, wasThought := e.scanner.AfterThought(e.shown())
	if wasThought {
		e.closeAll(llm.Commentary)
	}
	if again != nil {
		e.say(e.scanner.Pass(again))
	}
	markup := e.scanner.Rest()
	if len(markup) == 0 {
		return nil
	}
	if llm.IntroducesExample(e.shown()) {
		e.say(markup)
		return nil
	}
	written, err := e.toolbox.CallsIn(markup)
	if err != nil && len(e.calls) == 0 {
		return err
	}
	var calls []llm.ToolCall
	for _, ev := range written {
		calls = append(calls, e.toolbox.Resolve(ev))
	}
	sameTool := func(a, b llm.ToolCall) bool { return a.ToolName == b.ToolName }
	switch {
	case len(calls) > 0 && len(e.calls) == 0:
		e.calls = calls
	case len(calls) > 0 && slices.EqualFunc(calls, e.calls, sameTool):
		// The server parsed the calls, and left their markup in the text as well.
	default:
		e.say(markup)
	}
	return nil
}

// shown returns the text of the open message.
func (e *Encoder) shown() rawjson.Text {
	if e.open != message {
		return nil
	}
	return e.text
}

// withdraw lets another attempt follow one that only reasoned. What the user has seen
// of the reasoning stays, under no issuer, so that it is never sent back.
func (e *Encoder) withdraw() {
	e.origin = ""
	e.ending = thought{}
	e.closeReasoning()
	e.phase = min(e.phase, announced)
}
