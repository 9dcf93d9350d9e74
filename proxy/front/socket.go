package front

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/proxy/llm"
	"opencodex/proxy/responses"
)

// PreviousResponseNotFound is the code that makes Codex send its whole input again.
const PreviousResponseNotFound = "previous_response_not_found"

// NoConversationsKept is the message that goes with it.
const NoConversationsKept = "opencodex keeps no conversations; send the whole input, without previous_response_id"

var errCancelled = errors.New("cancelled by the caller")

// socket is one WebSocket of a caller. It holds its thread's history, so that a
// frame may carry only what is new, and forgets it when it closes.
type socket struct {
	server *Server
	header http.Header
	writer *socketWriter
	handle Handler

	// history is the input and the output of the response lastID.
	lastID  string
	history responses.Items
}

// turn is one frame, with the context that the next frame ends.
type turn struct {
	ctx  context.Context
	body *Body
	// err is why the frame is no request.
	err error
}

// ServeSocket upgrades the connection and has handle answer each of its frames, one
// at a time, until it closes. Handshake holds extra headers for the upgrade's answer.
func (s *Server) ServeSocket(w http.ResponseWriter, r *http.Request, handshake http.Header, writeTimeout time.Duration, handle Handler) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	upgrader := websocket.Upgrader{
		ReadBufferSize: 16 << 10,
		CheckOrigin:    func(*http.Request) bool { return true }, // the gate has checked it
	}
	batched := &batchingWriter{ResponseWriter: w}
	conn, err := upgrader.Upgrade(batched, r, handshake)
	if err != nil {
		return // it has answered
	}
	defer conn.Close()
	conn.SetReadLimit(MaxBodyBytes)
	writer := &socketWriter{conn: conn, batch: batched.conn, timeout: writeTimeout}
	(&socket{server: s, header: r.Header, writer: writer, handle: handle}).serve(conn)
}

func (s *socket) serve(conn *websocket.Conn) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	turns := make(chan turn)
	go s.readTurns(ctx, conn, turns)
	for {
		select {
		case t, open := <-turns:
			if !open {
				return
			}
			s.answer(t)
		case <-s.server.draining:
			goodbye := websocket.FormatCloseMessage(websocket.CloseServiceRestart, "opencodex is stopping")
			_ = conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second)) // it closes anyway
			return
		}
	}
}

// readTurns goes on reading during a turn, to see the caller leave or cancel.
func (s *socket) readTurns(ctx context.Context, conn *websocket.Conn, turns chan<- turn) {
	defer close(turns)
	defer recoverAndLog()
	endRunning := context.CancelCauseFunc(func(error) {})
	defer func() { endRunning(nil) }()
	for {
		t, open := s.readTurn(conn)
		if !open {
			return
		}
		if errors.Is(t.err, responses.ErrCancelFrame) {
			t.body.release()
			endRunning(errCancelled)
			continue
		}
		// A bad frame ends the turn too: while it waited, nobody would see the caller leave.
		endRunning(nil)
		turnCtx, endTurn := context.WithCancelCause(ctx)
		t.ctx = turnCtx
		endRunning = endTurn
		select {
		case turns <- t:
		case <-ctx.Done():
			t.body.release()
			return
		}
	}
}

func (s *socket) readTurn(conn *websocket.Conn) (t turn, open bool) {
	_, frame, err := conn.NextReader()
	if err != nil {
		return turn{}, false
	}
	t.body = s.server.bodies.newBody()
	data, err := s.server.bodies.readAll(frame, 0, &t.body.share)
	switch {
	case errors.Is(err, errBusy):
		t.err = err
	case err != nil:
		t.body.release()
		return turn{}, false
	default:
		t.body.Frame, t.err = responses.ParseFrame(data)
	}
	return t, true
}

func (s *socket) answer(t turn) {
	defer t.body.release()
	defer s.writer.flush()
	s.writer.begun = false
	if t.err != nil {
		status, code := refusalOf(t.err)
		s.writer.reply(status, responses.ErrorBody(status, code, t.err.Error()))
		return
	}
	frame := t.body.Frame
	if frame.PreviousResponseID != "" && frame.PreviousResponseID != s.lastID {
		s.writer.reply(http.StatusBadRequest, responses.ErrorBody(http.StatusBadRequest, PreviousResponseNotFound, NoConversationsKept))
		return
	}
	detachInput(frame)
	whole := *frame
	if frame.PreviousResponseID != "" {
		whole.Input = append(slices.Clip(s.history), frame.Input...)
	}
	t.body.Request = &whole

	answer := newAnswer(s.writer, &whole, s.server.KeepAlive)
	s.handle(t.ctx, &Call{Header: s.header, WebSocket: true, Streams: true, Body: t.body, Answer: answer})
	ended := answer.stop()
	if result := answer.Result(); result.Completed {
		s.remember(result.ID, append(slices.Clip(whole.Input), result.Output...))
	}
	if !ended && errors.Is(context.Cause(t.ctx), errCancelled) {
		answer.EndIncomplete("cancelled", llm.Usage{})
	}
}

// detachInput copies a small input out of its frame. Every frame repeats the
// tools, which the history would otherwise keep alive.
func detachInput(frame *responses.Request) {
	if 2*len(frame.Fields.Get("input")) < cap(frame.Body) {
		for i, item := range frame.Input {
			frame.Input[i] = responses.ParseItem(bytes.Clone(item.Raw))
		}
	}
}

// remember keeps a history within the limits of one request. Past them the
// caller is asked for its whole input, which is then refused.
func (s *socket) remember(id string, history responses.Items) {
	size := 0
	for _, item := range history {
		size += len(item.Raw)
	}
	if size > MaxBodyBytes || len(history) > responses.MaxItems {
		id = ""
		history = nil
	}
	s.lastID = id
	s.history = history
}
