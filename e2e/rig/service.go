package rig

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
)

// Start runs `ocx start` on the world's port and waits until it is ready.
// It can be called again after Stop or Kill. A failing test shows the service's output.
func (w *World) Start() {
	w.t.Helper()
	service, err := launch(w.Command(Binary(w.t), "start", "--port", strconv.Itoa(w.Port)))
	w.check(err)
	w.service = service
	w.t.Cleanup(func() {
		if result := service.kill(); w.t.Failed() {
			w.t.Logf("ocx start: %.6000s", result)
		}
	})
	Eventually(w.t, "the service is ready", func() bool {
		if !service.running() {
			w.t.Fatal("the service ended before it was ready")
		}
		return w.Send(w.Request(http.MethodGet, "/readyz", "")).Status == http.StatusOK
	})
}

// Stop runs `ocx stop` and waits for the service to end well.
func (w *World) Stop() {
	w.t.Helper()
	w.Ocx("stop")
	if result := w.Wait(); result.Code != 0 {
		w.t.Fatalf("after ocx stop the service ended with exit code %d", result.Code)
	}
}

// Kill ends the service as a crash would.
func (w *World) Kill() { w.service.kill() }

// Wait waits for the service to end.
func (w *World) Wait() Result { return w.service.wait() }

// Process is the service's process, for its id and for signals.
func (w *World) Process() *os.Process { return w.service.cmd.Process }

// Log is what the service has printed since its last start.
func (w *World) Log() string { return w.service.stdout.String() + w.service.stderr.String() }

// Token is the admin token.
func (w *World) Token() string {
	w.t.Helper()
	return strings.TrimSpace(w.Read(filepath.Join(w.State, "admin-api-token")))
}

// Response is an HTTP answer, read to its end.
type Response struct {
	Status int // 0 if there was no answer
	Header http.Header
	Body   string
	Err    error // of the connection, before or during the body
}

// String shows the answer, for a failing test's message.
func (r Response) String() string {
	return fmt.Sprintf("HTTP %d (error: %v) %.4000s", r.Status, r.Err, r.Body)
}

// Request prepares a request to the service, with no credentials. A body is JSON.
func (w *World) Request(method, path, body string) *http.Request {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.URL+path, strings.NewReader(body))
	w.check(err)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

// Send makes a request on a connection of its own. It may be called from any goroutine.
func (w *World) Send(request *http.Request) Response {
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	answer, err := client.Do(request)
	if err != nil {
		return Response{Err: err}
	}
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	return Response{answer.StatusCode, answer.Header, string(body), err}
}

// TryAPI calls the REST API with the token, whatever the status.
func (w *World) TryAPI(method, path, body string) Response {
	w.t.Helper()
	request := w.Request(method, path, body)
	request.Header.Set("X-Opencodex-Api-Key", w.Token())
	return w.Send(request)
}

// API calls the REST API, which must answer 200, and decodes the answer into out unless that is nil.
func (w *World) API(method, path, body string, out any) {
	w.t.Helper()
	response := w.TryAPI(method, path, body)
	if response.Status != http.StatusOK {
		w.t.Fatalf("%s %s: %s", method, path, response)
	}
	if out != nil {
		w.check(json.Unmarshal([]byte(response.Body), out))
	}
}
