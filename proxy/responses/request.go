// Package responses is Codex's wire format, the Responses API: it reads a
// request in one pass, converts it to the neutral model or rewrites it for the
// native route, and encodes neutral events as a stream. It does no I/O.
package responses

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// Limits on one request, far above real use. They keep the index of a request
// within a small multiple of its size.
const (
	MaxItems      = 200_000
	MaxTools      = 20_000
	maxParts      = 20_000
	maxTotalParts = 400_000
	maxFields     = 1_000
	maxModelBytes = 512
)

// Request is a decoded request. It points into Body, which must not change.
type Request struct {
	Body []byte
	// Fields are the top-level members, known or not, as they were written.
	Fields rawjson.Object

	Model              string
	Stream             bool
	PreviousResponseID string
	// Prewarm marks a WebSocket frame that asks for no answer.
	Prewarm bool
	Effort  effort.Level
	Input   Items
	Tools   Tools
	// ClientMetadata repeats the headers, and is current where a WebSocket's
	// handshake is stale.
	ClientMetadata rawjson.Object
}

// Parse validates body and indexes it. It decodes no text.
func Parse(body []byte) (*Request, error) {
	r := &Request{Body: body}
	if err := rawjson.Decode(body, r); err != nil {
		return nil, fmt.Errorf("the request is not a valid Responses request: %w", withoutGoTypes(err))
	}
	if r.Model == "" || len(r.Model) > maxModelBytes {
		return r, fmt.Errorf(`"model" must be a string of 1 to %d bytes`, maxModelBytes)
	}
	return r, nil
}

// ErrCancelFrame marks the frame that cancels a WebSocket's turn.
var ErrCancelFrame = errors.New("response.cancel")

// ParseFrame is Parse for a frame of a WebSocket.
func ParseFrame(frame []byte) (*Request, error) {
	r, err := Parse(frame)
	switch {
	case r == nil:
		return nil, err
	case r.Fields.Get("type").Text().Is("response.cancel"):
		return nil, ErrCancelFrame
	case !r.Fields.Get("type").Text().Is("response.create"):
		return nil, errors.New(`a frame's "type" must be "response.create" or "response.cancel"`)
	}
	return r, err
}

func withoutGoTypes(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w at byte %d", syntax.Err, syntax.ByteOffset)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		if semantic.Err != nil {
			return withoutGoTypes(semantic.Err)
		}
		return fmt.Errorf("%s has the wrong type", semantic.JSONPointer)
	}
	return err
}

// UnmarshalJSONFrom reads the top level.
func (r *Request) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	return rawjson.EachMember(dec, func(name string) error {
		if len(r.Fields) == maxFields {
			return fmt.Errorf("more than %d fields", maxFields)
		}
		var value rawjson.Value
		var err error
		switch name {
		case "input":
			value, err = rawjson.Capture(dec, &r.Input)
		case "tools":
			value, err = rawjson.Capture(dec, &r.Tools)
		default:
			err = value.UnmarshalJSONFrom(dec)
		}
		r.Fields = append(r.Fields, rawjson.Member{Name: name, Value: value})
		switch name {
		case "model":
			r.Model = value.Text().String()
		case "stream":
			r.Stream = value.Kind() == 't'
		case "previous_response_id":
			r.PreviousResponseID = value.Text().String()
		case "generate":
			r.Prewarm = value.Kind() == 'f'
		case "reasoning":
			r.Effort = effortOf(value)
		case "client_metadata":
			r.ClientMetadata = value.Object()
		}
		return err
	})
}

func effortOf(reasoning rawjson.Value) effort.Level {
	return effort.Level(reasoning.Object().Get("effort").Text().String())
}

// EffectiveEffort returns the effort in force at the end of the input. The
// top-level value goes stale when a thread sends configuration updates.
func (r *Request) EffectiveEffort() effort.Level {
	level := r.Effort
	for _, item := range r.Input {
		if item.Type.Is("configuration_update") && effortOf(item.Reasoning) != "" {
			level = effortOf(item.Reasoning)
		}
	}
	return level
}

// OfferedTools returns the tools that the model may call, latest definition first.
func (r *Request) OfferedTools() Tools { return append(r.toolsInView(), r.foundTools()...) }

// toolsInView returns those that the model need not search for. Top-level tools
// outrank additional_tools items, which are then left over from another model.
func (r *Request) toolsInView() Tools {
	if len(r.Tools) > 0 {
		return append(slices.Clip(r.Tools), r.revealedTools()...)
	}
	var tools Tools
	for _, item := range slices.Backward(r.Input) {
		if item.Type.Is("additional_tools") {
			tools = append(tools, item.Tools...)
		}
	}
	return tools
}

// WantsCompaction reports whether the answer must be one compaction item.
func (r *Request) WantsCompaction() bool {
	return len(r.Input) > 0 && r.Input[len(r.Input)-1].Type.Is("compaction_trigger")
}

// AsCompaction returns a request to /responses/compact as the ordinary request
// that asks for the same.
func (r *Request) AsCompaction() *Request {
	compaction := *r
	compaction.Stream = false
	compaction.Input = append(slices.Clip(r.Input), ParseItem(rawjson.Value(`{"type":"compaction_trigger"}`)))
	return &compaction
}

// Compacted returns the answer of /responses/compact, whose output replaces the
// whole thread: the user's messages, and then the output of response.
func (r *Request) Compacted(response rawjson.Object) rawjson.Object {
	var output []rawjson.Value
	for _, item := range r.Input {
		if item.IsMessage() && item.Role.Is("user") {
			output = append(output, item.Raw)
		}
	}
	output = append(output, response.Get("output").Elements()...)
	return response.With("object", rawjson.String("response.compaction")).With("output", rawjson.Array(output))
}
