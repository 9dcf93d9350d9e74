package proxy

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/provider/openai"
	"opencodex/proxy/rawjson"
	"opencodex/proxy/responses"
)

// tryNative sends the request to OpenAI on the caller's own login. Codex knows
// how to retry OpenAI's failures, so they are passed on and not waited out.
func (x *exchange) tryNative(ctx context.Context, d Destination, hops hopRule) *failure {
	if x.proxy.OnLogin != nil && isChatGPT(x.header) {
		x.proxy.OnLogin(x.header)
	}
	rewrite := x.nativeRewrite(d)
	x.bulky = append(x.bulky, func() { *rewrite = responses.Rewrite{} })
	f := x.sendNative(ctx, d, rewrite, hops)
	if f != nil && f.native != nil && !x.answer.committed() && f.native.mentions("invalid_encrypted_content") && !x.sealed {
		rewrite.RemoveSealed()
		f = x.sendNative(ctx, d, rewrite, hops)
	}
	if f != nil && f.Fault == llm.Auth && !x.hasLogin() {
		return &failure{Error: llm.Errorf(llm.Auth, "this model needs an OpenAI login, and Codex has none")}
	}
	return f
}

func (n *nativeFailure) mentions(code string) bool {
	return bytes.Contains(n.body, []byte(code)) || len(n.events) > 0 && bytes.Contains(n.events[len(n.events)-1].data, []byte(code))
}

func (x *exchange) nativeRewrite(d Destination) *responses.Rewrite {
	rewrite := x.frame.Rewrite(x.input)
	if x.path == compactPath {
		rewrite.Input = rewrite.Input[:len(rewrite.Input)-1] // the trigger is ours
	}
	if d.ID != x.request.Model {
		rewrite.Set("model", rawjson.String(d.ID))
	}
	ladder := x.snapshot.Catalog.NativeEfforts(d.ID)
	if len(ladder) == 0 {
		ladder = nil
	}
	lower := func(level effort.Level) effort.Level { return x.capped(level, ladder).Clamp(ladder).Wire() }
	level := x.effortFor(ladder)
	if level != x.request.EffectiveEffort() {
		rewrite.Set("reasoning", x.request.Fields.Get("reasoning").Object().With("effort", rawjson.String(string(level))).Value())
	}
	rewrite.MapEffort(lower)
	rewrite.RemoveForeign()
	x.record.SentEffort = effort.Level(clip(string(lower(level))))
	return rewrite
}

// nativeHeader returns the caller's headers as they are sent on for model.
func nativeHeader(caller http.Header, model string) http.Header {
	header := endToEnd(caller)
	if hint := header.Get(routingHint); hint != "" && hintedModel(hint) != model {
		header.Del(routingHint)
	}
	return header
}

func hintedModel(hint string) string {
	model, _, _ := strings.Cut(strings.TrimPrefix(hint, "model="), ";")
	return model
}

func (x *exchange) sendNative(ctx context.Context, d Destination, rewrite *responses.Rewrite, hops hopRule) *failure {
	relay := &relay{exchange: x, holds: hops(llm.RateLimited), renamed: d.ID != x.request.Model}
	header := nativeHeader(x.header, d.ID)
	if x.socket != nil {
		if f, sent := x.socket.sendNative(ctx, relay, header, rewrite); sent {
			return f
		}
		if x.purpose == responses.Prewarm {
			return &failure{Error: llm.Errorf(llm.Unavailable, "it takes no WebSocket")}
		}
		rewrite = x.asHTTP(rewrite, header)
	}
	body, original := rewrite.Document()
	if original && x.sent != nil {
		body = new(rawjson.Builder).Value(x.sent)
	} else {
		header.Del("Content-Encoding")
	}
	u, fault := x.post(ctx, x.snapshot.nativeURL(x.header, cmp.Or(x.path, "/responses"), x.query), header, body)
	if fault != nil {
		return &failure{Error: fault}
	}
	defer u.close()
	relay.setHeader(u.Header)
	if u.StatusCode != http.StatusOK || !x.request.Stream && x.socket == nil {
		return relay.whole(u)
	}
	return relay.stream(func() ([]byte, []byte, error) {
		event, err := u.next()
		if event.Unterminated {
			event.Frame = append(bytes.Clone(event.Frame), "\n\n"...)
		}
		return event.Frame, event.Data, err
	}, func() { u.whole = true })
}

// asHTTP turns a WebSocket's frame into the POST that Codex would have sent.
func (x *exchange) asHTTP(frame *responses.Rewrite, header http.Header) *responses.Rewrite {
	post := frame.Fork()
	for _, field := range []string{"type", "generate", "previous_response_id"} {
		post.Set(field, nil)
	}
	post.Set("stream", rawjson.Value("true"))
	header.Del("Openai-Beta")
	header.Del("X-Openai-Internal-Codex-Responses-Lite")
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "text/event-stream")
	for _, m := range x.request.ClientMetadata {
		if name, ok := strings.CutPrefix(m.Name, "ws_request_header_"); ok {
			header.Set(strings.ReplaceAll(name, "_", "-"), m.Value.Text().String())
		} else if m.Name == "x-codex-turn-metadata" || m.Name == "x-codex-turn-state" {
			header.Set(m.Name, m.Value.Text().String())
		}
	}
	return post
}

// whole relays an answer that is no stream.
func (r *relay) whole(u *upstream) *failure {
	if u.StatusCode != http.StatusOK && u.StatusCode < http.StatusBadRequest {
		return &failure{Error: provider.Refusal(u.Response)}
	}
	if u.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(u, provider.MaxErrorBytes)) // the status says enough
		body = withoutLogin(r.exchange.header, body)
		return &failure{Error: provider.Failure(u.StatusCode, u.Header, body), native: &nativeFailure{header: r.header, body: body}}
	}
	// A body that ends with its connection may be cut without any error.
	var response openai.Response
	body, err := io.ReadAll(u)
	if err != nil || rawjson.DecodeLenient(body, &response) != nil {
		return &failure{Error: u.classify(provider.CutShort())}
	}
	r.record.Usage = response.Usage()
	r.answer.with(func(*responses.Encoder) {
		r.front.adopt(r.header)
		r.front.reply(http.StatusOK, body)
	})
	return nil
}
