// Package localcall calls an HTTP handler within the process.
package localcall

import (
	"bytes"
	"io"
	"net/http"
)

// Serve returns the handler's whole answer to a request.
func Serve(handler http.Handler, r *http.Request) *http.Response {
	answer := &recorder{Response: http.Response{StatusCode: http.StatusOK, Header: http.Header{}}}
	handler.ServeHTTP(answer, r)
	answer.Body = io.NopCloser(&answer.Buffer)
	return &answer.Response
}

type recorder struct {
	http.Response
	bytes.Buffer
}

func (r *recorder) Header() http.Header { return r.Response.Header }

func (r *recorder) Write(p []byte) (int, error) { return r.Buffer.Write(p) }

func (r *recorder) WriteHeader(status int) {
	r.StatusCode = status
	r.Status = http.StatusText(status)
}
