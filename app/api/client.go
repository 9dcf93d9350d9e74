// Package api holds the wire types of the service's REST API, and the one
// client that the command line, the tray and the window share.
package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/home"
	"opencodex/proxy/sse"
)

// TokenHeader carries the admin token.
const TokenHeader = "X-Opencodex-Api-Key"

// ErrNotRunning reports that no service runs on the state directory.
var ErrNotRunning = errors.New("opencodex is not running; start it with `ocx start` or `ocx service install`")

// Error is the service's refusal of a call.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
	Code    string `json:"code,omitzero"`
	// Combos names the combos that stand in the way.
	Combos []string `json:"combos,omitempty"`
	// Index and Value point at the bad entry of a list.
	Index *int    `json:"index,omitzero"`
	Value *string `json:"value,omitzero"`
}

func (e *Error) Error() string { return e.Message }

// Client calls the service. It finds the service anew for each call, so it
// outlives restarts. It is safe for concurrent use.
type Client struct {
	dir       home.Dir
	transport http.RoundTripper
	// Offline, if set, answers calls while no service runs.
	Offline http.RoundTripper
}

// NewClient returns a client of the service of dir.
func NewClient(dir home.Dir) *Client {
	// A kept connection could be to a service that has since stopped.
	return &Client{dir: dir, transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}
}

// Running reports whether the service is up.
func (c *Client) Running() bool {
	_, running := c.dir.Running()
	return running
}

// send tries again if a service starts or stops just as it is called.
func (c *Client) send(ctx context.Context, method, path string, body []byte) (resp *http.Response, err error) {
	for range 3 {
		resp, err = c.sendOnce(ctx, method, path, body)
		if !errors.Is(err, home.ErrRunning) {
			return resp, err
		}
	}
	return nil, fmt.Errorf("%w but does not answer; see %s", err, c.dir.Log())
}

func (c *Client) sendOnce(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	runtime, running := c.dir.Running()
	req, err := http.NewRequestWithContext(ctx, method, runtime.URL()+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if running {
		token, err := c.dir.Token()
		if err != nil {
			return nil, err
		}
		req.Header.Set(TokenHeader, token)
		resp, err := c.roundTripUnlessSilent(req, runtime)
		switch failure, _ := errors.AsType[*net.OpError](err); {
		case err == nil && resp.StatusCode == http.StatusServiceUnavailable && c.Offline != nil && strings.HasPrefix(path, "/api/"):
			_ = resp.Body.Close() // it is stopping, and changed nothing
		case err == nil:
			return resp, nil
		case errors.Is(err, ErrNotAnswering):
			return nil, err
		case failure == nil || failure.Op != "dial":
			return nil, fmt.Errorf("the service did not answer (%w); see `ocx status`, and try again", err)
		}
	}
	if c.Offline == nil {
		return nil, ErrNotRunning
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	return c.Offline.RoundTrip(req)
}

func (c *Client) open(ctx context.Context, call Call) (io.ReadCloser, error) {
	if call.err != nil {
		return nil, call.err
	}
	resp, err := c.send(ctx, call.Method, call.Path, call.Body)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK || call.Path == "/readyz" {
		return resp.Body, nil
	}
	defer resp.Body.Close()
	refusal := &Error{Status: resp.StatusCode}
	if json.UnmarshalRead(resp.Body, refusal) != nil {
		refusal.Message = "the service answered " + resp.Status + "; if opencodex was just upgraded, run `ocx restart`"
	}
	return nil, refusal
}

// Call is one request to the service. It is plain data, so a problem's fix and a
// control of the window can both hold one.
type Call struct {
	Method string         `json:"method,omitzero"`
	Path   string         `json:"path,omitzero"`
	Body   jsontext.Value `json:"body,omitzero"`

	// err is why the body could not be written.
	err error
}

func newCall(method, path string, body any) Call {
	call := Call{Method: method, Path: path}
	if body == nil {
		return call
	}
	call.Body, call.err = json.Marshal(body, json.Deterministic(true))
	if call.err != nil {
		call.err = fmt.Errorf("a value is not valid text: %w", call.err)
	}
	return call
}

// Send makes a call, and returns its answer.
func Send[Out any](ctx context.Context, c *Client, call Call) (Out, error) {
	var out Out
	body, err := c.open(ctx, call)
	if err != nil {
		return out, err
	}
	defer body.Close()
	err = json.UnmarshalRead(body, &out)
	return out, err
}

// Do makes a change, for a caller that needs only to know how it went.
func (c *Client) Do(ctx context.Context, call Call) (Outcome, error) {
	return Send[Outcome](ctx, c, call)
}

func get[Out any](ctx context.Context, c *Client, path string) (Out, error) {
	return Send[Out](ctx, c, newCall(http.MethodGet, path, nil))
}

func query(name, value string) string { return "?" + name + "=" + url.QueryEscape(value) }

// EventType is what an Event reports.
type EventType string

// The events.
const (
	// StateChanged means that settings, models or status may differ. It is also
	// the first event of every stream.
	StateChanged EventType = "state"
	// ActivityChanged means that requests began or ended. It comes at most a few
	// times a second.
	ActivityChanged EventType = "activity"
	// LimitReached means that the tree ThreadID has hit a limit.
	LimitReached EventType = "limit"
	// Stopping is the last event of a service that was asked to stop.
	Stopping EventType = "stopping"
)

// Event is one event of GET /api/events.
type Event struct {
	Type EventType `json:"type"`
	// RunningAgents counts the sub-agents at work.
	RunningAgents int `json:"runningAgents"`
	// FailedAgents counts those whose work ended in a failure in the last hour.
	FailedAgents int    `json:"failedAgents"`
	ThreadID     string `json:"threadId,omitzero"`
	Message      string `json:"message,omitzero"`
	// Money is as it stands when the event is sent.
	Money *Money `json:"money,omitzero"`
}

// Events calls handle for each event, until ctx ends or the service stops. It
// always returns an error.
func (c *Client) Events(ctx context.Context, handle func(Event)) error {
	if !c.Running() {
		return ErrNotRunning
	}
	body, err := c.open(ctx, newCall(http.MethodGet, "/api/events", nil))
	if err != nil {
		return err
	}
	defer body.Close()
	for events := sse.NewReader(body); ; {
		frame, err := events.Next()
		if err != nil {
			return err
		}
		var event Event
		if json.Unmarshal(frame.Data, &event) == nil {
			handle(event)
		}
	}
}
