package native

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/sse"
	"opencodex/proxy/upstream"
)

// errNoSocket means that OpenAI has not taken the turn on its socket, so that HTTP may be tried.
var errNoSocket = errors.New("no WebSocket to OpenAI")

// Socket is one thread's own connection to OpenAI. The zero value is closed.
type Socket struct {
	conn *websocket.Conn
	// frames is closed when the connection ends.
	frames chan []byte
	// refused means that this thread's turns go over HTTP.
	refused bool

	// history is what OpenAI holds for the response lastID.
	lastID  string
	history responses.Items
}

// DialAhead connects before the caller's own handshake is answered, and returns
// OpenAI's headers for that answer. It fails as dial does.
func (s *Socket) DialAhead(ctx context.Context, backend Backend, caller http.Header) (http.Header, *Failure) {
	header, refusal := s.dial(ctx, backend, headerFor(caller, HintedModel(caller)))
	header.Del("Openai-Model") // it would outlive a change of model
	return header, refusal
}

// dial returns the headers of the handshake. It fails only if OpenAI refuses the
// login, which Codex must hear in order to renew it.
func (s *Socket) dial(ctx context.Context, backend Backend, header http.Header) (http.Header, *Failure) {
	address := "ws" + strings.TrimPrefix(backend.address(header, "/responses", ""), "http")
	// Once connected, the library no longer watches ctx.
	detach := func() bool { return true }
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		detach = context.AfterFunc(ctx, func() { _ = got.Conn.Close() })
	}})
	conn, response, err := backend.Client.WebSockets.DialContext(traced, address, header) //nolint:bodyclose // it needs no closing
	detach()
	if err != nil && response != nil && response.StatusCode == http.StatusUnauthorized {
		body, _ := io.ReadAll(response.Body) // the library has already read it
		body = withoutLogin(header, body)
		return nil, &Failure{Cause: provider.Failure(response.StatusCode, response.Header, body), Body: body}
	}
	if err != nil {
		s.refused = ctx.Err() == nil
		return nil, nil
	}
	conn.SetReadLimit(sse.MaxEventBytes)
	*s = Socket{conn: conn, frames: make(chan []byte, 16)}
	go readFrames(conn, s.frames)
	return endToEnd(response.Header), nil
}

// readFrames goes on between turns, to answer pings and to notice a close.
func readFrames(conn *websocket.Conn, frames chan<- []byte) {
	defer close(frames)
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		frames <- frame
	}
}

// Close drops the connection, if there is one.
func (s *Socket) Close() {
	if s.conn != nil {
		_ = s.conn.Close()   // nothing more is wanted from it
		for range s.frames { //nolint:revive // lets the reader end
		}
	}
	*s = Socket{refused: s.refused}
}

// dropStaleFrames discards what came between turns, and closes a connection that has ended.
func (s *Socket) dropStaleFrames() {
	for s.conn != nil {
		select {
		case _, open := <-s.frames:
			if !open {
				s.Close()
			}
		default:
			return
		}
	}
}

// send runs a turn on the socket.
func (s *Socket) send(ctx context.Context, backend Backend, header http.Header, rewrite *responses.Rewrite, answer *relay) error {
	s.dropStaleFrames()
	if s.conn == nil && !s.refused {
		if _, refusal := s.dial(ctx, backend, header); refusal != nil {
			return refusal
		}
	}
	if s.conn == nil {
		return errNoSocket
	}
	conn := s.conn
	events := &socketEvents{frames: s.frames, answer: answer.call.Answer, timeout: backend.Client.StallTimeout}
	events.detach = context.AfterFunc(ctx, func() { _ = conn.Close() })
	events.silence = time.NewTimer(events.timeout)
	defer events.silence.Stop()
	defer events.detach()

	err := s.write(answer.call.Body.Frame.PreviousResponseID, rewrite, backend.Client.HeaderTimeout)
	if err == nil {
		err = answer.passStream(events)
	}
	if err == nil && events.whole {
		s.lastID = answer.id.String()
		s.history = append(slices.Clip(rewrite.Input), answer.items...)
		return nil
	}
	s.Close() // what is left of an unfinished answer must not pass for the next one
	if err != nil && answer.heard == 0 && ctx.Err() == nil && llm.AsError(err).Fault != llm.Stalled {
		return errNoSocket // it had died unnoticed
	}
	return err
}

// write sends only the new items if OpenAI holds all the others.
func (s *Socket) write(previousID string, rewrite *responses.Rewrite, timeout time.Duration) error {
	frame := rewrite.Fork()
	if s.holdsStartOf(frame.Input, previousID) {
		frame.Input = frame.Input[len(s.history):]
	} else if previousID != "" {
		frame.Set("previous_response_id", nil)
	}
	document, _ := frame.Document()
	_ = s.conn.SetWriteDeadline(time.Now().Add(timeout)) // the write reports a closed connection
	w, err := s.conn.NextWriter(websocket.TextMessage)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, document.Reader()); err != nil {
		return err
	}
	return w.Close()
}

func (s *Socket) holdsStartOf(input responses.Items, previousID string) bool {
	if previousID == "" || previousID != s.lastID || len(input) < len(s.history) {
		return false
	}
	return slices.EqualFunc(input[:len(s.history)], s.history, (*responses.Item).Equal)
}

// socketEvents is one turn's events.
type socketEvents struct {
	frames  <-chan []byte
	answer  *front.Answer
	silence *time.Timer
	timeout time.Duration
	// detach stops the end of the turn from closing the connection.
	detach func() bool
	// whole means that the last event came while the connection was still open.
	whole bool
}

func (e *socketEvents) next() (front.Event, error) {
	if len(e.frames) == 0 {
		e.answer.Flush()
	}
	e.silence.Reset(e.timeout)
	select {
	case data, open := <-e.frames:
		if !open {
			return front.Event{}, io.EOF
		}
		return front.Event{Data: data}, nil
	case <-e.silence.C:
		return front.Event{}, upstream.Stalled(e.timeout)
	}
}

func (e *socketEvents) markWhole() { e.whole = e.detach() }
