package fake

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A cloud is a front that checks what the cloud adds to a vendor's protocol, and has the vendor's fake answer.

func startFront(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// relay has the fake answer a request as if it had come with its own key.
func (s *Server) relay(in *http.Request, path string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequestWithContext(in.Context(), http.MethodPost, path, bytes.NewReader(body))
	request.Header = in.Header.Clone()
	request.Header.Set("X-Api-Key", s.Key)
	request.Header.Set("X-Goog-Api-Key", s.Key)
	request.Header.Set("Anthropic-Version", "2023-06-01")
	answer := httptest.NewRecorder()
	s.serve(answer, request)
	return answer
}

func passOn(w http.ResponseWriter, answer *httptest.ResponseRecorder) {
	w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
	w.WriteHeader(answer.Code)
	_, _ = io.Copy(w, answer.Body)
}

type members map[string]jsontext.Value

// unwrapClaude reads a body that has the cloud's version and no model, and returns Anthropic's own, or nil.
func unwrapClaude(body []byte, version, model string) members {
	var fields members
	if json.Unmarshal(body, &fields) != nil || string(fields["anthropic_version"]) != `"`+version+`"` || fields["model"] != nil {
		return nil
	}
	delete(fields, "anthropic_version")
	fields["model"], _ = json.Marshal(model)
	return fields
}

func (m members) bytes() []byte {
	body, _ := json.Marshal(m, json.Deterministic(true))
	return body
}
