package proxy

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/responses"
	"opencodex/proxy/sse"
)

// nativeSocket is a socket's own connection to OpenAI. The zero value is closed.
type nativeSocket struct {
	conn *websocket.Conn
	// frames is closed when the connection ends.
	frames chan []byte
	// refused means that this thread's turns go over HTTP.
	refused bool
	// history is what OpenAI holds for the response lastID.
	lastID  string
	history responses.Items
}

// dial returns the headers of the handshake. It fails only if OpenAI refuses
// the login, which Codex must hear in order to renew it.
func (n *nativeSocket) dial(ctx context.Context, snapshot *Snapshot, header http.Header) (http.Header, *failure) {
	address := "ws" + strings.TrimPrefix(snapshot.nativeURL(header, "/responses", ""), "http")
	// Once connected, the library no longer watches ctx.
	detach := func() bool { return true }
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) {
		detach = context.AfterFunc(ctx, func() { _ = got.Conn.Close() })
	}})
	conn, resp, err := snapshot.Network.dialer.DialContext(traced, address, header) //nolint:bodyclose // it needs no closing
	detach()
	if err != nil {
		if resp != nil && resp.StatusCode == http.StatusUnauthorized && header.Get("Authorization") != "" {
			body, _ := io.ReadAll(resp.Body) // the library has already read it
			body = withoutLogin(header, body)
			return nil, &failure{Error: provider.Failure(resp.StatusCode, resp.Header, body), native: &nativeFailure{body: body}}
		}
		n.refused = ctx.Err() == nil
		return nil, nil
	}
	conn.SetReadLimit(sse.MaxEventBytes)
	frames := make(chan []byte, 16)
	*n = nativeSocket{conn: conn, frames: frames}
	// Reading goes on between turns, to answer pings and to notice a close.
	go func() {
		defer close(frames)
		for {
			_, frame, err := conn.ReadMessage()
			if err != nil {
				return
			}
			frames <- frame
		}
	}()
	return endToEnd(resp.Header), nil
}

func (n *nativeSocket) close() {
	if n.conn != nil {
		_ = n.conn.Close()   // nothing more is wanted from it
		for range n.frames { //nolint:revive // lets the reader end
		}
	}
	*n = nativeSocket{refused: n.refused}
}

// dropIfEnded discards what came between turns.
func (n *nativeSocket) dropIfEnded() {
	for n.conn != nil {
		select {
		case _, open := <-n.frames:
			if !open {
				n.close()
			}
		default:
			return
		}
	}
}

// dialAhead connects to OpenAI before the caller's own handshake is answered,
// if that names a native model, so that the caller gets OpenAI's headers.
func (s *socket) dialAhead(ctx context.Context, snapshot *Snapshot) (http.Header, *failure) {
	model := hintedModel(s.header.Get(routingHint))
	if row := snapshot.Catalog.Find(model); row == nil || !row.Native() || snapshot.NativeDisabled {
		return nil, nil
	}
	header, refused := s.native.dial(ctx, snapshot, nativeHeader(s.header, model))
	header.Del("Openai-Model") // it would outlive a change of model
	return header, refused
}

// sendNative runs a turn on OpenAI's socket, and reports whether it could.
func (s *socket) sendNative(ctx context.Context, r *relay, header http.Header, rewrite *responses.Rewrite) (f *failure, sent bool) {
	n := &s.native
	if n.dropIfEnded(); n.conn == nil && !n.refused {
		if _, refused := n.dial(ctx, r.snapshot, header); refused != nil {
			return refused, true
		}
	}
	if n.conn == nil {
		return nil, false
	}
	conn, reusable := n.conn, false
	detach := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer func() {
		// What is left of an unfinished answer must not pass for the next one.
		if detach(); !reusable {
			n.close()
		}
	}()
	if err := n.send(r.frame.PreviousResponseID, rewrite, r.snapshot.HeaderTimeout); err != nil {
		return &failure{Error: asFault(err)}, ctx.Err() != nil
	}
	silence, whole := time.NewTimer(r.snapshot.StallTimeout), false
	defer silence.Stop()
	if f = r.stream(func() ([]byte, []byte, error) { return n.next(r, silence) }, func() { whole = detach() }); f != nil {
		return f, r.heard > 0 || ctx.Err() != nil || f.Fault == llm.Stalled
	}
	n.lastID, n.history, reusable = r.answer.id, append(slices.Clip(rewrite.Input), r.items...), whole
	return nil, true
}

// send writes only the new items if OpenAI holds all the others.
func (n *nativeSocket) send(previousID string, rewrite *responses.Rewrite, timeout time.Duration) error {
	frame, held := rewrite.Fork(), len(n.history)
	if previousID != "" && previousID == n.lastID && len(frame.Input) >= held && slices.EqualFunc(frame.Input[:held], n.history, (*responses.Item).Equal) {
		frame.Input = frame.Input[held:]
	} else if previousID != "" {
		frame.Set("previous_response_id", nil)
	}
	body, _ := frame.Document()
	_ = n.conn.SetWriteDeadline(time.Now().Add(timeout)) // the write reports a closed connection
	w, err := n.conn.NextWriter(websocket.TextMessage)
	if err != nil {
		return err
	}
	if _, err := io.Copy(w, body.Reader()); err != nil {
		return err
	}
	return w.Close()
}

func (n *nativeSocket) next(r *relay, silence *time.Timer) (frame, data []byte, err error) {
	open := true
	select {
	case data, open = <-n.frames:
	default:
		r.answer.flush()
		silence.Reset(r.snapshot.StallTimeout)
		select {
		case data, open = <-n.frames:
		case <-silence.C:
			return nil, nil, stalled(r.snapshot.StallTimeout)
		}
	}
	if !open {
		return nil, nil, io.EOF
	}
	return nil, data, nil
}
