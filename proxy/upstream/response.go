// Package upstream is how providers and OpenAI are reached: the network, with its
// proxy and certificates, and one HTTP answer read under the timeouts.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/sse"
)

// MaxAnswerBytes bounds one answer as it is sent, with its framing. The longest
// that a model can write is a fraction of it.
const MaxAnswerBytes = 256 << 20

// ErrTooLong reports an answer over MaxAnswerBytes.
var ErrTooLong = fmt.Errorf("the answer is over opencodex's limit of %d MiB", MaxAnswerBytes>>20)

var errSilence = errors.New("silence")

// Client posts requests over a network.
type Client struct {
	*Network
	// HeaderTimeout bounds the wait for an answer to begin, and StallTimeout any
	// silence after that, or after WatchOutput any time without output.
	HeaderTimeout, StallTimeout time.Duration
}

// Request is one POST.
type Request struct {
	URL    string
	Header http.Header
	// OpenBody returns a reader of the whole body, which has Size bytes.
	OpenBody func() (io.ReadCloser, error)
	Size     int
	// Sign, if set, is given the request just before it is sent.
	Sign func(context.Context, *http.Request) error
	// Framing cuts the answer into events.
	Framing provider.Framing
	// BeforeWait runs before each read of the answer, when all that has arrived has been handled.
	BeforeWait func()
}

// Response is one HTTP answer being read. It ends when the caller leaves or the
// service falls silent. Close must follow.
type Response struct {
	*http.Response
	// Whole is set by the reader once it has the answer's last event.
	Whole bool

	ctx    context.Context
	cancel context.CancelCauseFunc
	// detach stops the caller's leaving from cancelling ctx.
	detach func() bool
	// watchdog cancels ctx after timeout.
	watchdog              *time.Timer
	timeout, stallTimeout time.Duration
	// watchesOutput means that only output winds the watchdog, and wrote that there has been some.
	watchesOutput, wrote bool

	beforeWait func()
	framing    provider.Framing
	events     provider.Events
	size       int
	// ended means that the body has been read to its end.
	ended bool
}

// Post sends the request and waits for the answer's headers. Its error is an *llm.Error.
func (c Client) Post(ctx context.Context, request Request) (*Response, error) {
	r := &Response{timeout: c.HeaderTimeout, beforeWait: request.BeforeWait, framing: request.Framing}
	// The context is not the caller's own, so that Close can drain the connection after the caller has left.
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	r.detach = context.AfterFunc(ctx, func() { r.cancel(ctx.Err()) })
	r.watchdog = time.AfterFunc(r.timeout, func() { r.cancel(errSilence) })

	post, err := request.build(r.ctx)
	if err != nil {
		r.abort()
		return nil, err
	}
	r.Response, err = c.HTTP.Transport.RoundTrip(post) //nolint:bodyclose // by Close
	if err != nil {
		failure := r.OrStalled(provider.Unreachable(err))
		r.abort()
		return nil, failure
	}
	decompress(r.Response)
	r.stallTimeout = c.StallTimeout
	r.timeout = c.StallTimeout
	r.watchdog.Reset(r.timeout)
	return r, nil
}

func (request Request) build(ctx context.Context) (*http.Request, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, request.URL, nil)
	if err != nil {
		return nil, provider.Unreachable(err)
	}
	post.Header = request.Header
	post.GetBody = request.OpenBody
	post.ContentLength = int64(request.Size)
	if request.Sign != nil {
		if err := request.Sign(ctx, post); err != nil {
			return nil, err
		}
	}
	post.Body, err = request.OpenBody()
	return post, err
}

// WatchOutput makes the stall timeout count from the last NoteOutput, so that
// keep-alives alone cannot hold a request for ever.
func (r *Response) WatchOutput() { r.watchesOutput = true }

// NoteOutput says that the model has written something since the last read. If that
// made the answer whole, its counts are worth only a short wait.
func (r *Response) NoteOutput(whole bool) {
	const countsWait = 10 * time.Second
	r.wrote = true
	r.timeout = r.stallTimeout
	if whole {
		r.timeout = min(r.timeout, countsWait)
	}
}

func (r *Response) Read(p []byte) (int, error) {
	r.beforeWait()
	if r.wrote || !r.watchesOutput {
		r.wrote = false
		r.watchdog.Reset(r.timeout)
	}
	n, err := r.Body.Read(p)
	r.size += n
	r.ended = err != nil
	if r.size > MaxAnswerBytes {
		return 0, ErrTooLong
	}
	return n, err
}

// Next returns the next event. At a clean end it returns io.EOF, and any other
// error is an *llm.Error.
func (r *Response) Next() (sse.Event, error) {
	if r.events == nil {
		r.events = r.framing(r, r.Header)
	}
	event, err := r.events.Next()
	if framed, ok := errors.AsType[*llm.Error](err); ok {
		return event, framed // the service's own report
	}
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's EOF is never wrapped
		return event, r.OrStalled(llm.Errorf(llm.Broken, "its stream broke: %v", err))
	}
	return event, err
}

// OrStalled returns failure, unless a timeout is what really ended the answer.
func (r *Response) OrStalled(failure *llm.Error) *llm.Error {
	if errors.Is(context.Cause(r.ctx), errSilence) {
		return Stalled(r.timeout)
	}
	return failure
}

// Stalled is the error for a service that has been silent for so long.
func Stalled(silence time.Duration) *llm.Error {
	return llm.Errorf(llm.Stalled, "it sent nothing of an answer for %v", silence)
}

// Close ends the answer. After a whole one it reads what follows the last event, so
// that the connection can serve the next turn. The caller does not wait for that.
func (r *Response) Close() {
	const trailerBytes, trailerWait = 64 << 10, 500 * time.Millisecond
	if !r.Whole || r.ended {
		r.abort()
		return
	}
	r.detach()
	r.watchdog.Reset(trailerWait)
	go func() {
		_, _ = io.CopyN(io.Discard, r.Body, trailerBytes) // the answer is already whole
		r.abort()
	}()
}

// abort drops the connection, unless the answer was read to its end.
func (r *Response) abort() {
	r.detach()
	r.watchdog.Stop()
	if r.Response != nil {
		_ = r.Body.Close() // nothing more is wanted from it
	}
	r.cancel(nil)
}
