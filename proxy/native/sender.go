// Package native asks OpenAI, on the caller's own login. A request and its answer
// pass unchanged, but for guidance, caps and the repair of what others left in the history.
//
// sender.go writes the request, and relay.go passes the answer on. socket.go is a
// thread's own WebSocket to OpenAI. address.go is the only place that a login may go.
package native

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/front"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/quota"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/record"
	"opencodex/proxy/responses"
	"opencodex/proxy/route"
	"opencodex/proxy/upstream"
)

// Sender has one of OpenAI's models answer one call.
type Sender struct {
	Backend Backend
	Call    *front.Call
	// Socket is the thread's connection to OpenAI. It is nil over HTTP.
	Socket *Socket
	Model  string
	Facts  route.Facts
	// Ladder has the model's real efforts, or is nil if they are unknown.
	Ladder  []effort.Level
	Efforts route.Efforts
	// HoldOpening keeps the first events back until there is output, because another
	// candidate may yet have to answer.
	HoldOpening bool
	// Plan is told what the answer says of the caller's plan.
	Plan *quota.Meter

	// dropEncrypted is set once OpenAI has said that it cannot read its own items.
	dropEncrypted bool
}

// Failure is OpenAI's own report of a failure, which Codex gets unchanged where it can.
type Failure struct {
	Cause  *llm.Error
	Header http.Header
	// Body is the HTTP answer, if there was one. Otherwise Events end in the failure.
	Body   []byte
	Events []front.Event
}

func (f *Failure) Error() string { return f.Cause.Error() }

// Unwrap returns the cause.
func (f *Failure) Unwrap() error { return f.Cause }

func (f *Failure) mentions(code string) bool {
	text := f.Body
	if len(f.Events) > 0 {
		text = f.Events[len(f.Events)-1].Data
	}
	return bytes.Contains(text, []byte(code))
}

// Send makes one attempt. Its error is a *Failure or an *llm.Error.
func (s *Sender) Send(ctx context.Context) (record.Spent, error) {
	rewrite, level := s.rewrite()
	answer := &relay{call: s.Call, plan: s.Plan, holding: s.HoldOpening, renamed: s.Model != s.Facts.Model}
	err := s.send(ctx, rewrite, answer)
	return record.Spent{Effort: record.Clip(level), Usage: answer.usage}, err
}

// Adapt leaves out what is encrypted once OpenAI cannot read it, as after a change of account.
func (s *Sender) Adapt(err error) bool {
	failure, own := errors.AsType[*Failure](err)
	if !own || !failure.mentions("invalid_encrypted_content") || s.Facts.EncryptedTask || s.dropEncrypted {
		return false
	}
	s.dropEncrypted = true
	return true
}

// Cause returns the last failure, which Codex knows how to read.
func (s *Sender) Cause(last error) error { return last }

// rewrite returns the request as OpenAI is to get it, and its effort.
func (s *Sender) rewrite() (*responses.Rewrite, effort.Level) {
	body := s.Call.Body
	rewrite := body.Frame.Rewrite(body.Input)
	if s.Call.Path == front.CompactPath {
		rewrite.Input = rewrite.Input[:len(rewrite.Input)-1] // the trigger is ours
	}
	if s.Model != s.Facts.Model {
		rewrite.Set("model", rawjson.String(s.Model))
	}
	requested := body.Request.EffectiveEffort()
	wanted := s.Efforts.Wanted(requested, s.Ladder)
	if wanted != requested {
		reasoning := body.Request.Fields.Get("reasoning").Object()
		rewrite.Set("reasoning", reasoning.With("effort", rawjson.String(string(wanted))).Value())
	}
	rewrite.MapEffort(s.lower)
	rewrite.RemoveForeign()
	if s.dropEncrypted {
		rewrite.RemoveEncrypted()
	}
	return rewrite, s.lower(wanted)
}

// lower brings an effort under the user's cap and onto the model's ladder.
func (s *Sender) lower(level effort.Level) effort.Level {
	return s.Efforts.Capped(level, s.Ladder).Clamp(s.Ladder).Wire()
}

// send prefers the thread's socket, and falls back on HTTP.
func (s *Sender) send(ctx context.Context, rewrite *responses.Rewrite, answer *relay) error {
	header := headerFor(s.Call.Header, s.Model)
	if s.Socket != nil {
		err := s.Socket.send(ctx, s.Backend, header, rewrite, answer)
		if !errors.Is(err, errNoSocket) {
			return err
		}
		if s.Facts.Purpose == responses.Prewarm {
			return llm.Errorf(llm.Unavailable, "it takes no WebSocket")
		}
		rewrite = s.asPost(rewrite, header)
	}
	response, err := s.post(ctx, rewrite, header)
	if err != nil {
		return err
	}
	defer response.Close()
	answer.setHeader(response.Header)
	if response.StatusCode != http.StatusOK || !s.Call.Streams {
		return answer.passWhole(response)
	}
	return answer.passStream(httpEvents{response})
}

func (s *Sender) post(ctx context.Context, rewrite *responses.Rewrite, header http.Header) (*upstream.Response, error) {
	document, unchanged := rewrite.Document()
	if unchanged && s.Call.Body.Sent != nil {
		document = new(rawjson.Builder).Value(s.Call.Body.Sent)
	} else {
		header.Del("Content-Encoding")
	}
	return s.Backend.Client.Post(ctx, upstream.Request{
		URL:        s.Backend.address(s.Call.Header, cmp.Or(s.Call.Path, "/responses"), s.Call.Query),
		Header:     header,
		Size:       document.Len(),
		OpenBody:   s.Call.Body.Upload(document),
		Framing:    provider.ServerSentEvents,
		BeforeWait: s.Call.BeforeWait,
	})
}

// asPost turns a WebSocket's frame, and its header, into the POST that Codex would have sent.
func (s *Sender) asPost(frame *responses.Rewrite, header http.Header) *responses.Rewrite {
	post := frame.Fork()
	for _, field := range []string{"type", "generate", "previous_response_id"} {
		post.Set(field, nil)
	}
	post.Set("stream", rawjson.Value("true"))
	header.Del("Openai-Beta")
	header.Del("X-Openai-Internal-Codex-Responses-Lite")
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream")
	for _, m := range s.Call.Body.Request.ClientMetadata {
		if name, ok := strings.CutPrefix(m.Name, "ws_request_header_"); ok {
			header.Set(strings.ReplaceAll(name, "_", "-"), m.Value.Text().String())
		} else if m.Name == "x-codex-turn-metadata" || m.Name == "x-codex-turn-state" {
			header.Set(m.Name, m.Value.Text().String())
		}
	}
	return post
}
