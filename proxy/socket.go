package proxy

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/proxy/record"
	"opencodex/proxy/responses"
)

const socketBufferBytes = 16 << 10

var errCancelled = errors.New("cancelled by the caller")

// socket is one WebSocket of a caller. It holds its thread's history, so that a
// frame may carry only what is new, and forgets it when it closes.
type socket struct {
	proxy  *Proxy
	header http.Header
	front  *socketFront

	// history is the input and the output of the response lastID.
	lastID  string
	history responses.Items
	native  nativeSocket
}

// turn is one frame, with the context that the next frame ends.
type turn struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	request *responses.Request
	err     error
}

func (p *Proxy) serveSocket(w http.ResponseWriter, r *http.Request) {
	snapshot := p.snapshot()
	if !snapshot.WebSockets || !websocket.IsWebSocketUpgrade(r) {
		WriteError(w, http.StatusUpgradeRequired, "upgrade_required", "POST to /v1/responses; its WebSocket needs an upgrade request and the websockets setting")
		return
	}
	p.sockets.Add(1)
	defer p.sockets.Done()
	s := &socket{proxy: p, header: r.Header}
	defer s.native.close()
	handshake, refused := s.dialAhead(r.Context(), snapshot)
	if refused != nil {
		w.WriteHeader(refused.Status)
		_, _ = w.Write(refused.native.body) // the caller may be gone
		return
	}
	upgrader := websocket.Upgrader{ReadBufferSize: socketBufferBytes, CheckOrigin: func(*http.Request) bool { return true }} // the gate has checked it
	batched := &batchingWriter{ResponseWriter: w}
	conn, err := upgrader.Upgrade(batched, r, handshake)
	if err != nil {
		return // it has answered
	}
	defer conn.Close()
	conn.SetReadLimit(MaxBodyBytes)
	s.front = &socketFront{conn: conn, batch: batched.conn, patience: snapshot.StallTimeout}
	s.serve(conn)
}

func (s *socket) serve(conn *websocket.Conn) {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	turns := make(chan turn)
	go readTurns(ctx, conn, turns)
	for {
		select {
		case t, open := <-turns:
			if !open {
				return
			}
			s.answer(t)
		case <-s.proxy.draining:
			goodbye := websocket.FormatCloseMessage(websocket.CloseServiceRestart, "opencodex is stopping")
			_ = conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(time.Second)) // it closes anyway
			return
		}
	}
}

// readTurns goes on reading during a turn, to see the caller leave or cancel.
func readTurns(ctx context.Context, conn *websocket.Conn, turns chan<- turn) {
	defer close(turns)
	defer survive()
	running := turn{cancel: func(error) {}}
	defer func() { running.cancel(nil) }()
	for {
		_, data, err := conn.ReadMessage()
		if err != nil {
			return
		}
		var t turn
		if t.request, t.err = responses.ParseFrame(data); errors.Is(t.err, responses.ErrCancelFrame) {
			running.cancel(errCancelled)
			continue
		}
		// A bad frame ends the turn too: while it waited, nobody would see the caller leave.
		running.cancel(nil)
		t.ctx, t.cancel = context.WithCancelCause(ctx)
		running = turn{cancel: t.cancel}
		select {
		case turns <- t:
		case <-ctx.Done():
			return
		}
	}
}

func (s *socket) answer(t turn) {
	defer s.front.flush()
	s.front.begun = false
	if t.err != nil {
		s.front.reply(http.StatusBadRequest, responses.ErrorBody(http.StatusBadRequest, "invalid_request", t.err.Error()))
		return
	}
	frame := t.request
	detachInput(frame)
	whole := *frame
	if frame.PreviousResponseID != "" {
		if frame.PreviousResponseID != s.lastID {
			f := previousResponseNotFound()
			s.front.reply(f.Status, responses.ErrorBody(f.Status, string(f.Fault), f.Message))
			return
		}
		whole.Input = append(slices.Clip(s.history), frame.Input...)
	}
	x := &exchange{proxy: s.proxy, snapshot: s.proxy.snapshot(), header: s.header, front: s.front, frame: frame, request: &whole, socket: s, lease: new(lease)}
	x.run(t.ctx)
	switch {
	case x.record.Status == http.StatusOK:
		s.remember(x.answer.id, append(slices.Clip(whole.Input), x.answer.output...))
	case x.record.Status == record.StatusAbandoned && errors.Is(context.Cause(t.ctx), errCancelled):
		x.answer.encoder.Incomplete("cancelled", x.record.Usage)
	}
}

// detachInput copies a small input out of its frame. Every frame repeats the
// tools, which the history would otherwise keep alive.
func detachInput(frame *responses.Request) {
	if 2*len(frame.Fields.Get("input")) < len(frame.Body) {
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
	if s.lastID, s.history = id, history; size > MaxBodyBytes || len(history) > responses.MaxItems {
		s.lastID, s.history = "", nil
	}
}
