package front

import (
	"net/http"
	"sync"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// writer is the caller's connection. It is not safe for concurrent use.
type writer interface {
	responses.Stream
	// relay passes on an upstream's event.
	relay(event Event)
	// adopt takes an upstream's headers, unless the answer has begun.
	adopt(header http.Header)
	// reply is a whole answer in place of a stream.
	reply(status int, body []byte)
	// flush sends what has been gathered. A caller that is gone or does not read
	// has its request cancelled.
	flush()
	// streaming reports whether it is too late for reply.
	streaming() bool
}

// Event is an upstream's event, to be passed on as it is. Frame is nil if it came as no SSE.
type Event struct{ Frame, Data []byte }

// Answer is the one way to the caller. Until it is Committed the caller has seen
// nothing but keep-alives, so a candidate that fails can be replaced unseen.
//
// Its lock lets the keep-alive timer write between the events of the request's own goroutine.
type Answer struct {
	started  time.Time
	interval time.Duration
	// listen is set only on an errand.
	listen func(data []byte)

	mu      sync.Mutex // guards the rest
	writer  writer
	encoder *responses.Encoder
	timer   *time.Timer
	// lastSent is the encoder's count of events when the timer last fired.
	lastSent int
	// relayed means that an upstream's own events have gone out.
	relayed bool
	// settled means that the request is gone, so that not even an attempt that only reasoned can be replaced.
	settled bool
	// ended means that nothing more is to be sent, a keep-alive included.
	ended  bool
	result Result
}

// Result is what an answer came to.
type Result struct {
	// FirstOutput is how long the caller waited for it, or 0 if there was none.
	FirstOutput time.Duration
	// Completed marks a whole answer, which has the ID and the Output.
	Completed bool
	ID        string
	Output    responses.Items
}

func newAnswer(w writer, request *responses.Request, keepAlive time.Duration) *Answer {
	return &Answer{started: time.Now(), interval: keepAlive, writer: w, encoder: responses.NewEncoder(w, request)}
}

// KeepAlive starts the events that stop Codex from giving up on a silence.
func (a *Answer) KeepAlive() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer == nil {
		a.timer = time.AfterFunc(a.interval, a.tick)
	}
}

func (a *Answer) tick() {
	defer recoverAndLog()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended || a.relayed {
		return
	}
	if a.encoder.Sent() == a.lastSent {
		a.encoder.KeepAlive()
		a.writer.flush()
	}
	a.lastSent = a.encoder.Sent()
	a.timer.Reset(a.interval)
}

// stop ends the timer, after which the writer is the front's again. It reports
// whether the answer had already been ended.
func (a *Answer) stop() (wasEnded bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.timer != nil {
		a.timer.Stop()
	}
	wasEnded = a.ended
	a.ended = true
	return wasEnded
}

// Committed reports whether it is too late to ask another candidate.
func (a *Answer) Committed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.relayed || a.settled || a.encoder.Committed()
}

// settle commits the answer for good.
func (a *Answer) settle() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settled = true
}

// Result returns what the answer has come to so far.
func (a *Answer) Result() Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.result
}

// Flush sends what has been gathered.
func (a *Answer) Flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writer.flush()
}

// BeginAttempt prepares for a provider's events, and forgets an earlier attempt's.
func (a *Answer) BeginAttempt(issuer string, toolbox *llm.Toolbox) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.encoder.Attempt(issuer, toolbox)
}

// Write encodes a provider's events.
func (a *Answer) Write(events []llm.Event) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range events {
		if err := a.encoder.Write(events[i]); err != nil {
			return err
		}
	}
	if a.encoder.Committed() {
		a.noteOutput()
	}
	if a.encoder.Ended() {
		a.noteCompleted(a.encoder.Result())
	}
	return nil
}

// CompleteEmpty ends an answer that has no content.
func (a *Answer) CompleteEmpty() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.encoder.Complete(llm.Usage{}, false)
	a.noteCompleted(a.encoder.Result())
}

// PauseFull ends the answer with no output and a window's worth of input, and has Codex ask again.
func (a *Answer) PauseFull(window int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.encoder.Complete(llm.Usage{Input: window}, true)
	a.noteCompleted(a.encoder.Result())
}

func (a *Answer) noteOutput() {
	if a.result.FirstOutput == 0 {
		a.result.FirstOutput = time.Since(a.started)
	}
}

func (a *Answer) noteCompleted(id string, output responses.Items) {
	a.ended = true
	a.result = Result{FirstOutput: a.result.FirstOutput, Completed: true, ID: id, Output: output}
}

// BeginRelay commits the answer to OpenAI's own stream, with its headers.
func (a *Answer) BeginRelay(header http.Header) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.writer.adopt(header)
	a.relayed = true
}

// Relay passes on one event of that stream. ResponseID is nil until OpenAI has named
// its response; if the stream breaks, we end it under that id.
func (a *Answer) Relay(event Event, responseID rawjson.Text, isOutput bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if responseID != nil {
		a.encoder.Continue(responseID)
	}
	if isOutput {
		a.noteOutput()
	}
	a.Overhear(event.Data)
	a.writer.relay(event)
}

// EndRelay notes that the relayed stream was a whole answer.
func (a *Answer) EndRelay(id string, output responses.Items) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.noteCompleted(id, output)
}

// EndWith passes on the events in which OpenAI reports a failure.
func (a *Answer) EndWith(header http.Header, events []Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	a.writer.adopt(header)
	for _, event := range events {
		a.writer.relay(event)
	}
}

// Reply answers with one body and no stream. It reports false, and sends nothing,
// if a stream has begun.
func (a *Answer) Reply(status int, header http.Header, body []byte) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.writer.streaming() {
		return false
	}
	a.ended = true
	a.writer.adopt(header)
	a.writer.reply(status, body)
	return true
}

// Fail ends the stream with an error.
func (a *Answer) Fail(code, message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	a.encoder.Fail(code, message)
}

// EndIncomplete ends a stream that was cut short on purpose.
func (a *Answer) EndIncomplete(reason string, usage llm.Usage) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	a.encoder.Incomplete(reason, usage)
}
