package front

import (
	"bufio"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"opencodex/proxy/rawjson"
)

// socketWriter writes one frame for each event.
type socketWriter struct {
	conn    *websocket.Conn
	batch   *batchingConn
	timeout time.Duration
	begun   bool
	// header is the native route's, which an error frame can carry.
	header http.Header
}

func (f *socketWriter) Send(_ string, data []byte) { f.relay(Event{Data: data}) }

func (f *socketWriter) relay(event Event) {
	if len(event.Data) == 0 {
		return
	}
	f.begun = true
	f.header = nil
	f.batch.hold(f.timeout)
	_ = f.conn.WriteMessage(websocket.TextMessage, event.Data) // a failure closes the connection, which ends the turn
}

func (f *socketWriter) adopt(header http.Header) { f.header = header }

// reply sends an error frame. Codex ignores one that has no status.
func (f *socketWriter) reply(status int, body []byte) {
	cause := rawjson.Value(body).Object().Get("error")
	if cause.Kind() != '{' {
		cause = rawjson.Object{{Name: "message", Value: rawjson.String(string(body))}}.Value()
	}
	b := new(rawjson.Builder).Raw(`{"type":"error","status":`).Int(status).Key("error").Value(cause)
	if f.header != nil {
		b.Key("headers").Raw("{")
		for name := range f.header {
			b.Key(strings.ToLower(name)).String(f.header.Get(name))
		}
		b.Raw("}")
	}
	f.relay(Event{Data: b.Raw("}").Bytes()})
}

func (f *socketWriter) flush() { f.batch.flush() }

func (f *socketWriter) streaming() bool { return f.begun }

// batchingWriter hands the upgrader a batchingConn.
type batchingWriter struct {
	http.ResponseWriter
	conn *batchingConn
}

func (w *batchingWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	conn, buffers, err := http.NewResponseController(w.ResponseWriter).Hijack()
	w.conn = &batchingConn{Conn: conn}
	return w.conn, buffers, err
}

// batchingConn sends the frames between hold and flush in one write. The
// library would make a system call for each.
type batchingConn struct {
	net.Conn

	mu      sync.Mutex // guards the rest; pongs are written by the reader
	holding bool
	timeout time.Duration
	pending []byte
}

func (c *batchingConn) hold(timeout time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = true
	c.timeout = timeout
}

// SetWriteDeadline does nothing: send sets its own.
func (c *batchingConn) SetWriteDeadline(time.Time) error { return nil }

func (c *batchingConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = append(c.pending, p...)
	if c.holding && len(c.pending) < flushBytes {
		return len(p), nil
	}
	return len(p), c.send()
}

func (c *batchingConn) flush() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = false
	_ = c.send() // it has closed the connection
}

func (c *batchingConn) send() error {
	if len(c.pending) == 0 {
		return nil
	}
	_ = c.Conn.SetWriteDeadline(time.Now().Add(max(c.timeout, time.Second))) // the write reports a closed connection
	_, err := c.Conn.Write(c.pending)
	c.pending = c.pending[:0]
	if cap(c.pending) > 4*flushBytes {
		c.pending = nil
	}
	if err != nil {
		_ = c.Close()
	}
	return err
}
