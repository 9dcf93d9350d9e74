// Package bedrock has what Amazon Bedrock puts around Anthropic's Messages API: an address
// for each model, a binary framing of the stream, and AWS's signature.
package bedrock

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go/eventstream"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/sse"
)

// Endpoint is the runtime's InvokeModelWithResponseStream, which serves every Claude.
type Endpoint struct{ provider.NoList }

// AnswerURL returns the address that a prompt is posted to. The model may be an ARN.
func (Endpoint) AnswerURL(t provider.Target) string {
	return t.BaseURL() + "/model/" + url.QueryEscape(t.WireModel()) + "/invoke-with-response-stream"
}

// EventStream is the framing of AWS's streams.
func EventStream(body io.Reader, header http.Header) provider.Events {
	if !strings.HasPrefix(header.Get("Content-Type"), "application/vnd.amazon.eventstream") {
		return provider.ServerSentEvents(body, header) // a gateway has unwrapped it
	}
	return &events{body: bufio.NewReader(body), decoder: eventstream.NewDecoder()}
}

type events struct {
	body    io.Reader
	decoder *eventstream.Decoder
}

// Next returns the Messages event inside the next frame.
func (e *events) Next() (sse.Event, error) {
	frame, err := e.decoder.Decode(e.body, nil)
	if errors.Is(err, io.EOF) {
		return sse.Event{}, io.EOF
	}
	if err != nil {
		return sse.Event{}, err
	}
	if kind := headerOf(frame, ":message-type"); kind != "event" {
		return sse.Event{}, failure(frame)
	}
	var chunk struct {
		Bytes []byte `json:"bytes"`
	}
	if err := rawjson.Decode(frame.Payload, &chunk); err != nil {
		return sse.Event{}, llm.Errorf(llm.Broken, "a frame of its stream cannot be read: %v", err)
	}
	return sse.Event{Data: chunk.Bytes}, nil
}

// failure classifies an exception by the status that it has outside a stream.
func failure(frame eventstream.Message) *llm.Error {
	status := http.StatusServiceUnavailable
	switch strings.ToLower(headerOf(frame, ":exception-type")) {
	case "throttlingexception":
		status = http.StatusTooManyRequests
	case "validationexception":
		status = http.StatusBadRequest
	case "accessdeniedexception":
		status = http.StatusForbidden
	}
	words := frame.Payload
	if len(words) == 0 {
		words = []byte(headerOf(frame, ":error-message"))
	}
	return provider.Failure(status, nil, words)
}

func headerOf(frame eventstream.Message, name string) string {
	if value := frame.Headers.Get(name); value != nil {
		return value.String()
	}
	return ""
}
