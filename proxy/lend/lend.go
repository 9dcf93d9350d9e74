// Package lend gives a routed model the web search and the sight that it lacks, from
// the models that the user has named for that.
//
// This file runs an errand: one small request of our own, which is planned, admitted and
// recorded under the agent that caused it. loans.go says what one request borrows, and
// searches.go runs its searches. standalone.go answers Codex's own search tool. The
// packages search and vision have the words and the formats.
package lend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"opencodex/proxy/front"
	"opencodex/proxy/lend/search"
	"opencodex/proxy/lend/vision"
	"opencodex/proxy/llm"
	"opencodex/proxy/native"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/retry"
	"opencodex/proxy/route"
)

// maxAnswerBytes bounds what an errand adds to the history of a model whose window may be small.
const maxAnswerBytes = 16 << 10

var errTooSlow = errors.New("gave no answer in time")

// Job is what the proxy needs to run an errand, besides its call.
type Job struct {
	Facts  route.Facts
	Record *record.Record
}

// Runner plans, admits and executes an errand, and fills in its record. Its error is in
// words that a model can pass on.
type Runner func(ctx context.Context, call *front.Call, job Job) error

// Lender serves all the requests of one proxy. It is safe for concurrent use.
type Lender struct {
	// SearchTimeout and VisionTimeout bound one errand, with its retries.
	SearchTimeout, VisionTimeout time.Duration

	front *front.Server
	sink  record.Sink
	run   Runner

	descriptions vision.Memory
	turns        search.Turns
}

// New returns a lender that remembers nothing yet.
func New(server *front.Server, sink record.Sink, run Runner) *Lender {
	// A local vision model may have to load first.
	return &Lender{SearchTimeout: time.Minute, VisionTimeout: 2 * time.Minute, front: server, sink: sink, run: run}
}

// borrower is the agent that errands are run for.
type borrower struct {
	lender   *Lender
	settings *route.Settings
	// header is that of the agent's own request, for its login.
	header http.Header
	meta   responses.Metadata
	// helper marks a side request of Codex's, which is in no tree.
	helper bool
}

// ask returns what the model that the user has named says to an errand.
func (b borrower) ask(ctx context.Context, errand responses.Errand, timeout time.Duration, listen func([]byte)) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, errTooSlow)
	defer cancel()
	model := b.settings.Lender(errand.Purpose)
	var failure error
	handle := func(ctx context.Context, call *front.Call) { failure = b.execute(ctx, call, errand.Purpose) }
	result, err := b.lender.front.ServeErrand(ctx, native.ErrandHeader(b.header), errand.Body(model), listen, handle)
	said := result.Output.Said()
	switch {
	case err != nil:
		return "", err
	case errors.Is(failure, errTooSlow):
		return "", fmt.Errorf("%s %w (%.0f seconds)", model, failure, timeout.Seconds())
	case failure != nil:
		return "", failure
	case said == "":
		return "", fmt.Errorf("%s answered with no text", model)
	case len(said) > maxAnswerBytes:
		return strings.ToValidUTF8(said[:maxAnswerBytes], "") + "\n[The rest was left out for its length.]", nil
	}
	return said, nil
}

func (b borrower) execute(ctx context.Context, call *front.Call, purpose responses.Purpose) error {
	// The facts name no child: the team, its caps and its fallback chain are not for errands.
	facts := route.FactsOf(call.Body.Request, responses.Metadata{}, call.Header)
	facts.Purpose = purpose
	job := Job{Facts: facts, Record: b.newRecord(facts)}
	err := b.lender.run(ctx, call, job)
	if err != nil && errors.Is(context.Cause(ctx), errTooSlow) {
		err = errTooSlow
		job.Record.Status = retry.Status(&llm.Error{Fault: llm.Stalled})
		job.Record.ErrorCode = string(llm.Stalled)
	}
	b.lender.sink.End(job.Record)
	return err
}

func (b borrower) newRecord(facts route.Facts) *record.Record {
	r := &record.Record{
		ID:              llm.NewID("req"),
		Started:         time.Now(),
		Purpose:         string(facts.Purpose),
		RootID:          record.Clip(b.meta.SessionID),
		ThreadID:        record.Clip(b.meta.ThreadID),
		ParentID:        record.Clip(b.meta.ParentThreadID),
		Child:           b.meta.IsChild(),
		Model:           facts.Model,
		RequestedEffort: facts.Effort,
	}
	if b.helper {
		r.Purpose = string(responses.Helper)
	}
	return r
}
