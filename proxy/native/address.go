package native

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"

	"opencodex/proxy/front"
	"opencodex/proxy/provider"
	"opencodex/proxy/upstream"
)

const (
	chatGPTURL = "https://chatgpt.com/backend-api/codex"
	apiURL     = "https://api.openai.com/v1"

	routingHint = "X-Codex-Routing-Hint"
)

// IsChatGPT tells a ChatGPT login, which is a JWT, from an API key.
func IsChatGPT(header http.Header) bool {
	return header.Get("Chatgpt-Account-Id") != "" || strings.HasPrefix(header.Get("Authorization"), "Bearer eyJ")
}

// Backend is OpenAI.
type Backend struct {
	Client upstream.Client
	// StandIn, if set, takes the place of both of its addresses.
	StandIn string
}

// address is the only place that the caller's login may go.
func (b Backend) address(header http.Header, path, query string) string {
	base := apiURL
	if IsChatGPT(header) {
		base = chatGPTURL
	}
	if query != "" {
		query = "?" + query
	}
	return cmp.Or(b.StandIn, base) + path + query
}

// endToEnd returns a copy of header without what belongs to one connection.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for name := range strings.SplitSeq(header.Get("Connection"), ",") {
		kept.Del(strings.TrimSpace(name))
	}
	for name := range kept {
		switch name {
		case "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect",
			"Content-Length", "Accept-Encoding", "Set-Cookie":
			delete(kept, name)
		default:
			if strings.HasPrefix(name, "Proxy-") || strings.HasPrefix(name, "Sec-Websocket-") {
				delete(kept, name)
			}
		}
	}
	return kept
}

// headerFor returns the caller's headers as they are sent on for model.
func headerFor(caller http.Header, model string) http.Header {
	header := endToEnd(caller)
	if HintedModel(header) != model {
		header.Del(routingHint)
	}
	return header
}

// HintedModel returns the model that Codex's headers announce, or "".
func HintedModel(header http.Header) string {
	model, _, _ := strings.Cut(strings.TrimPrefix(header.Get(routingHint), "model="), ";")
	return model
}

// RefusePath answers a request that cannot be passed through.
func RefusePath(w http.ResponseWriter) {
	const message = "opencodex serves /v1/responses and /v1/models; other paths go to OpenAI, and need its login"
	front.WriteError(w, http.StatusNotFound, "not_found", message)
}

// PassThrough relays a request for any other path under /v1, and its answer, unchanged.
func (b Backend) PassThrough(w http.ResponseWriter, r *http.Request) {
	rest, inside := strings.CutPrefix(path.Clean(r.URL.Path), "/v1/")
	target, err := url.Parse(b.address(r.Header, (&url.URL{Path: "/" + rest}).EscapedPath(), r.URL.RawQuery))
	if err != nil || !inside {
		RefusePath(w)
		return
	}
	relay := httputil.ReverseProxy{
		Transport:     b.Client.HTTP.Transport,
		FlushInterval: -1,
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.Out.URL = target
			pr.Out.Host = ""
		},
		ModifyResponse: func(resp *http.Response) error {
			hideLogin(r.Header, resp)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			front.WriteError(w, http.StatusBadGateway, "unavailable", fmt.Sprintf("opencodex cannot reach OpenAI: %v", err))
		},
	}
	relay.ServeHTTP(w, r)
}

// withoutLogin returns a copy of an error's text in which the login is not echoed.
func withoutLogin(caller http.Header, text []byte) []byte {
	const minLoginBytes = 8
	_, login, _ := strings.Cut(caller.Get("Authorization"), " ")
	if len(login) < minLoginBytes {
		return bytes.Clone(text)
	}
	return bytes.ReplaceAll(text, []byte(login), []byte("[hidden]"))
}

// hideLogin takes an echo of the login out of an error.
func hideLogin(caller http.Header, resp *http.Response) {
	if resp.StatusCode < http.StatusBadRequest || resp.Header.Get("Content-Encoding") != "" {
		return
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, provider.MaxErrorBytes)) // the status says enough
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(withoutLogin(caller, body)))
	resp.Header.Del("Content-Length")
}

// Models asks the ChatGPT backend for the catalog of the login in header.
func (b Backend) Models(ctx context.Context, header http.Header, clientVersion string) ([]byte, error) {
	address := b.address(header, "/models", "client_version="+url.QueryEscape(clientVersion))
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header = identity(header)
	resp, err := b.Client.HTTP.Do(req)
	if err != nil {
		return nil, provider.Unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the backend answered %d", resp.StatusCode)
	}
	return io.ReadAll(io.LimitReader(resp.Body, upstream.MaxAnswerBytes))
}
