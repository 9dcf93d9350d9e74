package provider

import (
	"context"
	"io"
	"net/http"

	"opencodex/proxy/llm"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/sse"
)

// Adapter is how one protocol is spoken. Its parts are apart so that a cloud which
// serves a vendor's models can take that vendor's codec with an address, a framing
// or a signature of its own. The package protocol has the table of them.
type Adapter struct {
	Codec    Codec
	Endpoint Endpoint
	Framing  Framing
	Sign     Signer
}

// Codec is what a protocol's bodies look like. It does no I/O.
type Codec interface {
	// Encode returns the request that asks for the answer to prompt.
	Encode(t Target, prompt *llm.Prompt) Request
	// Decoder returns a decoder of one answer.
	Decoder(t Traits) llm.Decoder
	// ParseModels reads a page of the model list, and returns the cursor of the next, if any.
	ParseModels(page []byte) (models []Model, cursor string, err error)
}

// Request is the JSON to post, with any headers that belong to its content.
type Request struct {
	Header http.Header
	Body   *rawjson.Builder
}

// Endpoint is where a protocol's requests go.
type Endpoint interface {
	// AnswerURL returns the address that a prompt is posted to.
	AnswerURL(t Target) string
	// ModelsURL returns the address of a page of the model list.
	ModelsURL(c *Config, cursor string) string
}

// Framing cuts the body of an answer into the events that a decoder takes. It must
// read only when it holds no whole event, because a read is the moment to flush.
type Framing func(body io.Reader, header http.Header) Events

// Events yields the events of one answer, and then io.EOF.
type Events interface {
	Next() (sse.Event, error)
}

// ServerSentEvents is the framing of nearly every service.
func ServerSentEvents(body io.Reader, _ http.Header) Events { return sse.NewReader(body) }

// Signer authorizes a request that is otherwise whole. The key may be empty. It may
// read the body through GetBody, and may block, as to renew a token.
type Signer func(ctx context.Context, request *http.Request, c *Config, key string) error

// KeyInHeader returns the signer that sends the key in a header, after a prefix.
func KeyInHeader(name, prefix string) Signer {
	return func(_ context.Context, request *http.Request, _ *Config, key string) error {
		if key != "" {
			request.Header.Set(name, prefix+key)
		}
		return nil
	}
}

// Bearer sends the key as a bearer token.
func Bearer(ctx context.Context, request *http.Request, c *Config, key string) error {
	return KeyInHeader("Authorization", "Bearer ")(ctx, request, c, key)
}
