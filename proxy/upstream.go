package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/sse"
)

// maxStreamBytes bounds one answer as it is sent, with its framing. The longest
// that a model can write is a fraction of it.
const maxStreamBytes = 256 << 20

var (
	errSilence = errors.New("silence")
	errTooMuch = fmt.Errorf("the answer is over opencodex's limit of %d MiB", maxStreamBytes>>20)
)

// upstream is one HTTP answer being read. It ends when the caller leaves or the
// service falls silent.
type upstream struct {
	*http.Response
	ctx      context.Context
	cancel   context.CancelCauseFunc
	detach   func() bool
	watchdog *time.Timer
	patience time.Duration
	// beforeWait runs before each read, when all that has arrived has been handled.
	beforeWait func()
	events     *sse.Reader
	size       int
	// whole means that the answer's last event has been read.
	whole bool
}

func (x *exchange) post(ctx context.Context, url string, header http.Header, body *rawjson.Builder) (*upstream, *llm.Error) {
	u := &upstream{patience: x.snapshot.HeaderTimeout, beforeWait: x.beforeWait}
	x.bulky = append(x.bulky, func() { *body = rawjson.Builder{} })
	u.ctx, u.cancel = context.WithCancelCause(context.Background())
	u.detach = context.AfterFunc(ctx, func() { u.cancel(ctx.Err()) })
	u.watchdog = time.AfterFunc(u.patience, func() { u.cancel(errSilence) })
	req, err := http.NewRequestWithContext(u.ctx, http.MethodPost, url, nil)
	if err == nil {
		req.Header, req.Body, req.ContentLength = header, x.lease.upload(body), int64(body.Len())
		req.GetBody = func() (io.ReadCloser, error) { return x.lease.upload(body), nil }
		u.Response, err = x.snapshot.Network.Client.Transport.RoundTrip(req) //nolint:bodyclose // by close
	}
	if err != nil {
		failure := u.classify(provider.Unreachable(err))
		u.abort()
		return nil, failure
	}
	u.patience = x.snapshot.StallTimeout
	u.watchdog.Reset(u.patience)
	return u, nil
}

func (u *upstream) Read(p []byte) (int, error) {
	u.beforeWait()
	u.watchdog.Reset(u.patience)
	n, err := u.Body.Read(p)
	if u.size += n; u.size > maxStreamBytes {
		return 0, errTooMuch
	}
	return n, err
}

// next returns the next event. At a clean end it returns io.EOF, and any other
// error is an *llm.Error.
func (u *upstream) next() (sse.Event, error) {
	if u.events == nil {
		u.events = sse.NewReader(u)
	}
	event, err := u.events.Next()
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's EOF is never wrapped
		return event, u.classify(llm.Errorf(llm.Broken, "its stream broke: %v", err))
	}
	return event, err
}

func (u *upstream) classify(failure *llm.Error) *llm.Error {
	if errors.Is(context.Cause(u.ctx), errSilence) {
		return stalled(u.patience)
	}
	return failure
}

func stalled(silence time.Duration) *llm.Error {
	return llm.Errorf(llm.Stalled, "it sent nothing for %v", silence)
}

// abort drops the connection, unless the answer was read to its end.
func (u *upstream) abort() {
	u.detach()
	u.watchdog.Stop()
	if u.Response != nil {
		_ = u.Body.Close() // nothing more is wanted from it
	}
	u.cancel(nil)
}

// close reads what follows the last event of a whole answer, so that the
// connection can serve the next turn. The caller does not wait for that.
func (u *upstream) close() {
	const trailerBytes, trailerWait = 64 << 10, 500 * time.Millisecond
	if !u.whole {
		u.abort()
		return
	}
	u.detach()
	u.watchdog.Reset(trailerWait)
	go func() {
		_, _ = io.CopyN(io.Discard, u.Body, trailerBytes) // the answer is already whole
		u.abort()
	}()
}
