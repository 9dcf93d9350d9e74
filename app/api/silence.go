package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"opencodex/internal/home"
)

// ErrNotAnswering reports a service that holds its port and is silent, as a suspended one is.
var ErrNotAnswering = errors.New("opencodex runs but does not answer")

// A call may rightly take long, but a service that is alive answers its health check meanwhile.
const (
	checkEvery    = time.Second
	healthTimeout = 5 * time.Second
)

// roundTripUnlessSilent waits for an answer for as long as the service shows life.
func (c *Client) roundTripUnlessSilent(req *http.Request, service home.Runtime) (*http.Response, error) {
	// A change that was given up on would still be made, when the service wakes.
	if req.Method != http.MethodGet {
		if err := c.checkAlive(req.Context(), service); err != nil {
			return nil, err
		}
	}
	ctx, giveUp := context.WithCancelCause(req.Context())
	waiting, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	go func() {
		for {
			select {
			case <-waiting.Done():
				return
			case <-time.After(checkEvery):
			}
			if err := c.checkAlive(waiting, service); err != nil {
				giveUp(err)
			}
		}
	}()
	resp, err := c.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		giveUp(err)
		return nil, context.Cause(ctx)
	}
	resp.Body = bodyWithContext{resp.Body, giveUp}
	return resp, nil
}

// bodyWithContext ends its call's context when it is closed.
type bodyWithContext struct {
	io.ReadCloser
	end context.CancelCauseFunc
}

func (b bodyWithContext) Close() error {
	defer b.end(nil)
	return b.ReadCloser.Close()
}

// checkAlive fails only for silence. A service that has gone is for the call itself to find.
func (c *Client) checkAlive(ctx context.Context, service home.Runtime) error {
	ctx, cancel := context.WithTimeoutCause(ctx, healthTimeout, ErrNotAnswering)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodHead, service.URL()+"/healthz", nil)
	if err != nil {
		return err
	}
	if resp, err := c.transport.RoundTrip(req); err == nil {
		return resp.Body.Close()
	}
	if !errors.Is(context.Cause(ctx), ErrNotAnswering) {
		return nil
	}
	const remedy = "it may be suspended, as by Ctrl-Z; resume it with `fg` or `kill -CONT %[3]d`, or end it with `kill -9 %[3]d`"
	return fmt.Errorf("%w (port %d, pid %d): "+remedy, ErrNotAnswering, service.Port, service.PID)
}
