package routed

import (
	"cmp"
	"io"

	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/upstream"
)

// translation passes one provider stream through its decoder to the caller.
type translation struct {
	from    *upstream.Response
	decoder llm.Decoder
	to      *front.Answer
	// inputEstimate stands in for a count that the provider does not give.
	inputEstimate int

	// finished means that the provider ended its answer, with the counts in reported.
	finished bool
	reported llm.Usage
	// outputBytes is how much the model has written.
	outputBytes int
}

// run returns once the answer has ended, one way or the other.
func (t *translation) run() error {
	var events []llm.Event
	for !t.finished {
		var err error
		events, err = t.next(events[:0])
		if err != nil {
			return err
		}
		for i := range events {
			t.outputBytes += len(events[i].Text) + len(events[i].Data)
		}
		if last := len(events) - 1; last >= 0 && events[last].Kind == llm.Finished {
			t.finished = true
			t.from.Whole = true
			t.reported = events[last].Usage
			events[last].Usage, _ = t.usage(nil) // Codex compacts on it, so it must not be zero
		}
		if err := t.to.Write(events); err != nil {
			return err
		}
	}
	return nil
}

// next appends the events of the stream's next chunk, which may have none.
func (t *translation) next(events []llm.Event) ([]llm.Event, error) {
	chunk, err := t.from.Next()
	if err == io.EOF { //nolint:errorlint // never wrapped
		return t.decoder.End(events)
	}
	if err != nil || len(chunk.Data) == 0 {
		return events, err
	}
	events, err = t.decoder.Decode(chunk.Data, events)
	if err != nil && chunk.Unterminated && llm.AsError(err).Fault == llm.Broken {
		return events, provider.CutShort()
	}
	return events, err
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
