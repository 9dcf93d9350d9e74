//go:build linux

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/gorilla/websocket"
)

// upstream plays every provider. It answers with events that were made beforehand,
// so that it takes little of the machine.
type upstream struct {
	*httptest.Server
	playing atomic.Pointer[play]
}

// play is what the upstream expects and answers during one workload.
type play struct {
	workload
	// events has each protocol's answer, under the end of its path.
	events map[string][]string
	// checked has the request's whole body validated.
	checked atomic.Bool
}

func newUpstream() *upstream {
	u := new(upstream)
	u.Server = httptest.NewServer(u)
	return u
}

func (u *upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p := u.playing.Load()
	switch {
	case websocket.IsWebSocketUpgrade(r):
		p.serveSocket(w, r)
	case r.Method == http.MethodGet:
		serveModels(w, r)
	default:
		var body bytes.Buffer
		body.Grow(int(r.ContentLength) + bytes.MinRead)
		if _, err := body.ReadFrom(r.Body); err != nil || r.Header.Get("Content-Encoding") == "" && !p.accepts(body.Bytes()) {
			http.Error(w, "the request lost its end, or is not JSON", http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		p.send(r.URL.Path[strings.LastIndexAny(r.URL.Path, "/:")+1:], func(event string) {
			_, _ = io.WriteString(w, "data: "+event+"\n\n") // the client notices a short answer
			_ = http.NewResponseController(w).Flush()
		})
	}
}

func (p *play) accepts(body []byte) bool {
	return !p.checked.Load() || bytes.Contains(body, []byte(lastWords)) && jsontext.Value(body).IsValid()
}

func (p *play) send(protocol string, write func(event string)) {
	for _, event := range p.events[protocol] {
		write(event)
		time.Sleep(p.pace)
	}
}

func (p *play) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	for {
		if _, frame, err := conn.ReadMessage(); err != nil || !p.accepts(frame) {
			return
		}
		p.send("responses", func(event string) { _ = conn.WriteMessage(websocket.TextMessage, []byte(event)) }) // the next read fails
	}
}

func serveModels(w http.ResponseWriter, r *http.Request) {
	count, _ := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, "/many/"), "/models")) // the other providers have one
	models := []string{`{"id":"m"}`}
	for i := 1; i < count; i++ {
		family := []string{"kimi", "gpt-5", "coder", "gemma"}[i%4]
		models = append(models, fmt.Sprintf(`{"id":"vendor-%d/%s-%d","context_length":%d}`, i%40, family, i, 32000*(1+i%30)))
	}
	_, _ = fmt.Fprintf(w, `{"data":[%s],"models":[{"name":"models/m"}]}`, strings.Join(models, ",")) // the service reports a short list
}
