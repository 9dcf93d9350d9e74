package rig

import (
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/internal/fake"
)

// Stream is the service's answer to a Responses request.
type Stream struct {
	Response
	Events []Event
}

// Event is a Responses stream event. One that is not JSON has the type "unreadable".
type Event struct {
	Type     string         `json:"type"`
	Delta    string         `json:"delta"`
	Item     jsontext.Value `json:"item"`
	Response struct {
		ID    string `json:"id"`
		Error struct {
			Code    string `json:"code"`
			Message string `json:"message"`
		} `json:"error"`
		Usage jsontext.Value `json:"usage"`
	} `json:"response"`
}

// Credentials are the headers that Codex sends for the world's login.
func (w *World) Credentials() http.Header {
	switch w.Login {
	case ChatGPT:
		return http.Header{"Authorization": {"Bearer " + fake.ChatGPTToken()}, "Chatgpt-Account-Id": {fake.ChatGPTAccount}}
	case APIKey:
		return http.Header{"Authorization": {"Bearer " + fake.OpenAIKey}}
	default:
		return http.Header{}
	}
}

// Respond posts a body to /v1/responses with the world's login, and reads the whole answer.
// It may be called from any goroutine.
func (w *World) Respond(body string) Stream {
	request := w.Request(http.MethodPost, "/v1/responses", body)
	request.Header = w.Credentials()
	request.Header.Set("Content-Type", "application/json")
	stream := Stream{Response: w.Send(request)}
	for line := range strings.Lines(stream.Body) {
		if data, ok := strings.CutPrefix(line, "data:"); ok {
			var event Event
			if json.Unmarshal([]byte(data), &event) != nil {
				event.Type = "unreadable"
			}
			stream.Events = append(stream.Events, event)
		}
	}
	return stream
}

// Ask is Respond for a request that holds one user message.
func (w *World) Ask(model, text string) Stream {
	message := `{"type":"message","role":"user","content":[{"type":"input_text","text":` + w.json(text) + `}]}`
	return w.Respond(`{"model":` + w.json(model) + `,"stream":true,"store":false,"input":[` + message + `]}`)
}

// Endings returns the terminal events, of which a sound stream has exactly one.
func (s Stream) Endings() []Event {
	return slices.DeleteFunc(slices.Clone(s.Events), func(e Event) bool {
		return !slices.Contains([]string{"response.completed", "response.failed", "response.incomplete"}, e.Type)
	})
}

// Completed reports whether the stream has one terminal event, its last, and that is a success.
func (s Stream) Completed() bool {
	return len(s.Endings()) == 1 && s.Events[len(s.Events)-1].Type == "response.completed"
}

// Items returns the finished output items, which Codex would replay.
func (s Stream) Items() []jsontext.Value {
	var items []jsontext.Value
	for _, event := range s.Events {
		if event.Type == "response.output_item.done" {
			items = append(items, event.Item)
		}
	}
	return items
}

// Text joins the deltas of the answer's text.
func (s Stream) Text() string {
	var text strings.Builder
	for _, event := range s.Events {
		if event.Type == "response.output_text.delta" {
			text.WriteString(event.Delta)
		}
	}
	return text.String()
}
