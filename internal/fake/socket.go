package fake

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"
)

// socket is one WebSocket to the native backend. It remembers its last response, and no other.
type socket struct {
	responses
	conn    *websocket.Conn
	lastID  string
	history []jsontext.Value
}

func (p responses) serveSocket(w http.ResponseWriter, in *http.Request) {
	if p.RefuseUpgrade != 0 {
		p.refuse(w, refuse("WebSocket is not available.").as(p.RefuseUpgrade, ""))
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, in, nil)
	if err != nil {
		return
	}
	gone, leave := context.WithCancel(context.Background())
	defer leave()
	go func() {
		select {
		case <-gone.Done():
		case <-p.stopped:
		}
		_ = conn.Close()
	}()
	// Frames are read apart from the answers, so that a stalled answer sees the client leave.
	frames := make(chan []byte)
	go func() {
		defer close(frames)
		defer leave()
		for {
			_, frame, err := conn.ReadMessage()
			if err != nil {
				return
			}
			select {
			case frames <- frame:
			case <-gone.Done():
			}
		}
	}()
	s := &socket{responses: p, conn: conn}
	for frame := range frames {
		r := &Request{
			Protocol:  Native,
			Method:    in.Method,
			Path:      in.URL.RequestURI(),
			Header:    in.Header,
			Body:      frame,
			WebSocket: true,
			Done:      gone.Done(),
		}
		if !s.turn(r) {
			return
		}
	}
}

// turn answers one frame, and reports whether the socket stays open.
func (s *socket) turn(r *Request) bool {
	s.track(1)
	defer s.track(-1)
	var m responsesRequest
	refused := decode(r.Body, &m, "")
	r.Prewarm = m.Generate != nil && !*m.Generate
	if m.Previous != "" {
		if m.Previous != s.lastID {
			refused = refuse("Previous response with id '%s' not found.", m.Previous).coded("previous_response_not_found")
		}
		m.Input.list = slices.Concat(s.history, m.Input.list)
	}
	wrongType := rule(string(m.Rest["type"]) != `"response.create"`, "Expected a 'response.create' message.")
	reply, refused := s.answer(r, cmp.Or(refused, wrongType, s.readRequest(r, &m)))
	s.sendPlan()
	if refused != nil {
		return s.send(event{data: fill(`{"type":"error","status":%s,"error":%s}`, refused.status, openAIErrorObject(refused))}) == nil
	}
	out := s.stream(r, reply)
	s.lastID = out.id
	s.history = slices.Concat(m.Input.list, out.output)
	s.play(s, out, r, reply)
	return reply.Fault == "" || reply.Fault == Overloaded
}

func (s *socket) send(e event) error {
	if e.comment {
		return nil
	}
	return s.conn.WriteMessage(websocket.TextMessage, e.data)
}

func (s *socket) endless() {
	frame, err := s.conn.NextWriter(websocket.TextMessage)
	for more := filler(); err == nil; {
		_, err = frame.Write(more)
	}
}

func (s *socket) cut() { _ = s.conn.Close() }
