package routed

import (
	"bytes"
	"cmp"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/sse"
	"opencodex/proxy/upstream"
)

// translation passes one provider stream through its decoder to the caller.
type translation struct {
	from    *upstream.Response
	decoder llm.Decoder
	to      *front.Answer
	// inputEstimate stands in for a count that the provider does not give.
	inputEstimate int
	// window fails an answer whose own count shows that its prompt was cut.
	window provider.LoadedWindow
	// summary is set if the answer must be one.
	summary *summaryCheck

	// finished means that the provider ended its answer, with the counts in reported.
	finished bool
	reported llm.Usage
	// outputBytes is how much the model has written.
	outputBytes int
	progress    llm.Progress
	// whole means that only the counts and the terminator are still to come.
	whole bool
}

// run returns once the answer has ended, one way or the other.
func (t *translation) run() error {
	t.from.WatchOutput()
	var events []llm.Event
	for !t.finished {
		var err error
		events, err = t.next(events[:0])
		if err != nil {
			return err
		}
		t.noteProgress()
		for i := range events {
			t.outputBytes += len(events[i].Text) + len(events[i].Data)
		}
		if last := len(events) - 1; last >= 0 && events[last].Kind == llm.Finished {
			t.finished = true
			t.from.Whole = true
			t.reported = events[last].Usage.Consistent()
			events[last].Usage, _ = t.usage(nil) // Codex compacts on it, so it must not be zero
		}
		if err := t.window.Check(t.reported.Input); err != nil {
			return err
		}
		if err := t.summary.see(events); err != nil {
			return err
		}
		if err := t.to.Write(events); err != nil {
			return err
		}
	}
	return nil
}

func (t *translation) noteProgress() {
	now := t.decoder.Progress()
	if now == t.progress {
		return
	}
	// A provider that goes on after its finish reason gives one with every chunk, so that it means nothing.
	t.whole = now.Concluded && !t.progress.Concluded
	t.from.NoteOutput(t.whole)
	t.progress = now
}

// next appends the events of the stream's next chunk, which may have none.
func (t *translation) next(events []llm.Event) ([]llm.Event, error) {
	chunk, err := t.from.Next()
	// An answer that is whole is not asked for again because its connection ended badly.
	if err == io.EOF || err != nil && t.whole { //nolint:errorlint // never wrapped
		return t.decoder.End(events)
	}
	if err != nil {
		return events, err
	}
	if namesFailure(chunk.Name) {
		return events, provider.Failure(0, nil, chunk.Data)
	}
	if len(chunk.Data) == 0 {
		return events, nil
	}
	if t.to != nil { // an excerpt is answered to nobody
		t.to.Overhear(chunk.Data)
	}
	events, err = t.decoder.Decode(chunk.Data, events)
	if err == nil || llm.AsError(err).Fault != llm.Broken || jsontext.Value(chunk.Data).IsValid() || provider.IsDone(chunk.Data) {
		return events, err
	}
	return t.salvage(chunk, events[:0])
}

// salvage reads a chunk that is not one JSON value: a keep-alive in plain words, or
// events that lack the blank lines between them.
func (t *translation) salvage(chunk sse.Event, events []llm.Event) ([]llm.Event, error) {
	for line := range bytes.Lines(chunk.Data) {
		if provider.IsKeepAlive(chunk.Name) || provider.IsKeepAlive(line) {
			continue
		}
		var err error
		events, err = t.decoder.Decode(line, events)
		switch {
		case err != nil && chunk.Unterminated && llm.Unfinished(line) && t.decoder.Progress().Concluded:
			return t.decoder.End(events)
		case err != nil && chunk.Unterminated && llm.AsError(err).Fault == llm.Broken:
			return events, provider.CutShort()
		case err != nil, len(events) > 0 && events[len(events)-1].Kind == llm.Finished:
			return events, err
		}
	}
	return events, nil
}

func namesFailure(name []byte) bool {
	return bytes.HasSuffix(name, []byte("error")) || bytes.EqualFold(name, []byte("error")) || bytes.EqualFold(name, []byte("exception"))
}

// usage returns what the attempt cost, given how it ended. A model that has written
// anything has been paid for, whether or not its provider came to say so.
func (t *translation) usage(failure error) (usage llm.Usage, estimated bool) {
	usage = t.reported
	if failure != nil {
		usage = cmp.Or(usage, llm.AsError(failure).Usage, t.decoder.Usage())
	}
	outputEstimate := max(1, t.outputBytes/llm.BytesPerToken)
	switch {
	case usage.Input <= 0 && (t.finished || t.outputBytes > 0):
		return llm.Usage{Input: t.inputEstimate, Output: outputEstimate}, true
	case usage.Output <= 1 && !t.finished && outputEstimate > 1:
		usage.Output = outputEstimate // some providers count the output only at its end
		return usage, true
	}
	return usage, false
}
