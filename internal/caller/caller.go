// Package caller plays Codex on either front of the service, one event at a
// time, so that a test can leave or fall silent in the middle of an answer.
package caller

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"
)

// patience bounds one answer. It matters only when a test fails.
const patience = 90 * time.Second

// Caller is one thread of Codex. It keeps its connection from turn to turn.
type Caller struct {
	URL    string      // the service's origin
	Header http.Header // with a Content-Encoding of zstd, bodies are compressed
	Socket bool

	transport http.Transport
	body      io.Closer
	lines     *bufio.Reader
	conn      *websocket.Conn
}

// Answer is what a caller has read of one answer.
type Answer struct {
	Text string
	// Endings are the types of the terminal events. An HTTP error counts as "error".
	Endings []string
	// Last is the last event, or the body of an HTTP error.
	Last string
	Err  error
}

// Completed reports whether the answer ended once, and in success.
func (a Answer) Completed() bool {
	return a.Err == nil && slices.Equal(a.Endings, []string{"response.completed"})
}

// Failed reports whether the answer ended once, and not in success.
func (a Answer) Failed() bool { return a.Err == nil && len(a.Endings) == 1 && !a.Completed() }

// String shows the answer, for a failing test's message.
func (a Answer) String() string {
	return fmt.Sprintf("text %.200q, endings %v, error %v, last event %.600s", a.Text, a.Endings, a.Err, a.Last)
}

// Ask sends one user message and reads the whole answer.
func (c *Caller) Ask(model, text string) Answer { return c.ask(model, text, false) }

// Begin is Ask that stops reading at the first text.
func (c *Caller) Begin(model, text string) Answer { return c.ask(model, text, true) }

func (c *Caller) ask(model, text string, partly bool) Answer {
	quote := func(s string) []byte {
		quoted, _ := jsontext.AppendQuote(nil, s) // the error only reports a replacement
		return quoted
	}
	input := fmt.Sprintf(`[{"type":"message","role":"user","content":[{"type":"input_text","text":%s}]}]`, quote(text))
	fields := fmt.Sprintf(`"model":%s,"stream":true,"store":false,"input":%s}`, quote(model), input)
	if !c.Socket {
		return c.post("{"+fields, partly)
	}
	if err := c.Write(`{"type":"response.create",` + fields); err != nil {
		return Answer{Err: err}
	}
	return c.read(partly)
}

func (c *Caller) post(body string, partly bool) Answer {
	if c.Header.Get("Content-Encoding") == "zstd" {
		body = string(zstd.EncodeTo(nil, []byte(body)))
	}
	if c.body != nil {
		_ = c.body.Close() // until then the client keeps its timer
	}
	request, err := http.NewRequest(http.MethodPost, c.URL+"/v1/responses", strings.NewReader(body))
	if err != nil {
		return Answer{Err: err}
	}
	request.Header = c.Header
	client := &http.Client{Transport: &c.transport, Timeout: patience}
	response, err := client.Do(request) //nolint:bodyclose // by the next request, or by Close
	if err != nil {
		return Answer{Err: err}
	}
	c.body = response.Body
	c.lines = bufio.NewReader(response.Body)
	if response.StatusCode != http.StatusOK {
		refusal, err := io.ReadAll(c.lines)
		return Answer{Endings: []string{"error"}, Last: string(refusal), Err: err}
	}
	return c.read(partly)
}

// Write sends a frame, and opens the WebSocket if need be.
func (c *Caller) Write(frame string) error {
	if c.conn == nil {
		address := "ws" + strings.TrimPrefix(c.URL, "http") + "/v1/responses"
		conn, _, err := new(websocket.Dialer).Dial(address, c.Header) //nolint:bodyclose // it needs no closing
		if err != nil {
			return err
		}
		c.conn = conn
	}
	_ = c.conn.NetConn().SetDeadline(time.Now().Add(patience)) // the write reports a closed connection
	return c.conn.WriteMessage(websocket.TextMessage, []byte(frame))
}

// Rest reads on to the end of the answer. On a WebSocket that is its first
// terminal event, so a second one shows in the next answer.
func (c *Caller) Rest() Answer { return c.read(false) }

func (c *Caller) read(partly bool) (a Answer) {
	var text strings.Builder
	defer func() { a.Text = text.String() }()
	for (!partly || text.Len() == 0) && (!c.Socket || a.Endings == nil) {
		data, err := c.next()
		if err == io.EOF { //nolint:errorlint // never wrapped
			break
		}
		var event struct {
			Type  string `json:"type"`
			Delta string `json:"delta"`
		}
		a.Err = err
		if err == nil {
			a.Last = string(data)
			a.Err = json.Unmarshal(data, &event)
		}
		switch {
		case a.Err != nil:
			return a
		case a.Endings != nil, slices.Contains([]string{"response.completed", "response.failed", "response.incomplete", "error"}, event.Type):
			a.Endings = append(a.Endings, event.Type)
		case event.Type == "response.output_text.delta":
			text.WriteString(event.Delta)
		}
	}
	return a
}

func (c *Caller) next() ([]byte, error) {
	if c.Socket {
		_, data, err := c.conn.ReadMessage()
		return data, err
	}
	for {
		line, err := c.lines.ReadString('\n')
		if data, ok := strings.CutPrefix(line, "data: "); ok || err != nil {
			return []byte(data), err
		}
	}
}

// Close leaves without a word. The caller can be used again.
func (c *Caller) Close() {
	if c.conn != nil {
		_ = c.conn.Close()
	}
	if c.body != nil {
		_ = c.body.Close()
	}
	c.conn = nil
	c.body = nil
	c.transport.CloseIdleConnections()
}
