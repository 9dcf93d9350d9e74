//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/klauspost/compress/zstd"

	"opencodex/proxy/rawjson"
	"opencodex/proxy/sse"
)

// client makes one workload's requests to one model, and checks each answer.
type client struct {
	workload
	conversation
	url, model string
	body       []byte
	http       *http.Client
}

func newClient(w workload, c conversation, url, model string) *client {
	cl := &client{workload: w, conversation: c, url: url + "/v1/responses", model: model, body: c.request("", model)}
	cl.http = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: w.clients}}
	if w.socket {
		cl.body = c.request(`"type":"response.create",`, model)
	}
	if w.zstd {
		// As a stream, which like Codex's does not state its size.
		var packed bytes.Buffer
		encoder, _ := zstd.NewWriter(&packed) // it has no options to refuse
		_, _ = encoder.Write(cl.body)         // into memory
		_ = encoder.Close()
		cl.body = packed.Bytes()
	}
	return cl
}

func authorized() http.Header {
	return http.Header{"Authorization": {"Bearer " + login}, "Content-Type": {"application/json"}}
}

// converse makes n requests, and returns how long the last took to its first delta.
func (c *client) converse(n int) (firstDelta time.Duration, err error) {
	if c.socket {
		return c.overSocket(n)
	}
	for ; n > 0 && err == nil; n-- {
		firstDelta, err = c.post()
	}
	return firstDelta, err
}

func (c *client) post() (time.Duration, error) {
	req, err := http.NewRequest(http.MethodPost, c.url, bytes.NewReader(c.body))
	if err != nil {
		return 0, err
	}
	req.Header = authorized()
	if c.zstd {
		req.Header.Set("Content-Encoding", "zstd")
	}
	began := time.Now()
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	events := sse.NewReader(resp.Body)
	firstDelta, _, err := c.read(began, func() ([]byte, error) {
		event, err := events.Next()
		return event.Data, err
	})
	_, _ = io.Copy(io.Discard, resp.Body) // so that the connection is kept
	return firstDelta, err
}

func (c *client) overSocket(n int) (firstDelta time.Duration, err error) {
	conn, resp, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(c.url, "http"), authorized())
	if err != nil {
		return 0, err
	}
	defer resp.Body.Close()
	defer conn.Close()
	for frame, id := c.body, ""; n > 0 && err == nil; n-- {
		began := time.Now()
		err = conn.WriteMessage(websocket.TextMessage, frame)
		if err == nil {
			firstDelta, id, err = c.read(began, func() ([]byte, error) {
				_, data, err := conn.ReadMessage()
				return data, err
			})
		}
		frame = c.continuation(c.model, id)
	}
	return firstDelta, err
}

func (c *client) read(began time.Time, next func() ([]byte, error)) (firstDelta time.Duration, id string, err error) {
	deltas := 0
	calls := 0
	for last := ""; ; {
		event, err := next()
		switch {
		case err != nil:
			return 0, "", errors.Join(err, fmt.Errorf("the answer ended with %s", last))
		case bytes.HasPrefix(event, []byte(`{"type":"response.output_text.delta"`)):
			deltas++
			if deltas == 1 {
				firstDelta = time.Since(began)
			}
		case bytes.HasPrefix(event, []byte(`{"type":"response.output_item.done"`)) && bytes.Contains(event, []byte(`"type":"function_call"`)):
			calls++
		case bytes.HasPrefix(event, []byte(`{"type":"response.completed"`)):
			if deltas != c.deltas && !c.compact || calls != c.calls {
				return 0, "", fmt.Errorf("the answer has %d deltas and %d calls, not %d and %d", deltas, calls, c.deltas, c.calls)
			}
			return firstDelta, rawjson.Value(event).Object().Get("response").Object().Get("id").Text().String(), nil
		default:
			last = string(event[:min(len(event), 600)])
		}
	}
}
