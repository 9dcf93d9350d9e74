package proxy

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

	"opencodex/proxy/provider"
)

const (
	chatGPTURL = "https://chatgpt.com/backend-api/codex"
	apiURL     = "https://api.openai.com/v1"

	routingHint = "X-Codex-Routing-Hint"
)

// isChatGPT tells a ChatGPT login, which is a JWT, from an API key.
func isChatGPT(header http.Header) bool {
	return header.Get("Chatgpt-Account-Id") != "" || strings.HasPrefix(header.Get("Authorization"), "Bearer eyJ")
}

// nativeURL is the only place that the caller's login may go.
func (s *Snapshot) nativeURL(header http.Header, path, query string) string {
	base := apiURL
	if isChatGPT(header) {
		base = chatGPTURL
	}
	if query != "" {
		query = "?" + query
	}
	return cmp.Or(s.NativeURL, base) + path + query
}

// endToEnd returns a copy of header without what belongs to one connection.
func endToEnd(header http.Header) http.Header {
	kept := header.Clone()
	for name := range strings.SplitSeq(header.Get("Connection"), ",") {
		kept.Del(strings.TrimSpace(name))
	}
	for name := range kept {
		switch name {
		case "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Expect", "Content-Length", "Accept-Encoding", "Set-Cookie":
			delete(kept, name)
		default:
			if hasAnyPrefix(name, "Proxy-", "Sec-Websocket-") {
				delete(kept, name)
			}
		}
	}
	return kept
}

// passThrough relays the paths that only OpenAI has, such as search and images.
func (s *Snapshot) passThrough(w http.ResponseWriter, r *http.Request) {
	rest, inside := strings.CutPrefix(path.Clean(r.URL.Path), "/v1/")
	target, err := url.Parse(s.nativeURL(r.Header, (&url.URL{Path: "/" + rest}).EscapedPath(), r.URL.RawQuery))
	if err != nil || !inside || s.NativeDisabled || r.Header.Get("Authorization") == "" {
		WriteError(w, http.StatusNotFound, "not_found", "opencodex serves /v1/responses and /v1/models; other paths go to OpenAI, and need its login")
		return
	}
	relay := httputil.ReverseProxy{
		Transport:     s.Network.Client.Transport,
		FlushInterval: -1,
		Rewrite:       func(pr *httputil.ProxyRequest) { pr.Out.URL, pr.Out.Host = target, "" },
		ModifyResponse: func(resp *http.Response) error {
			hideLogin(r.Header, resp)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			WriteError(w, http.StatusBadGateway, "unavailable", fmt.Sprintf("opencodex cannot reach OpenAI: %v", err))
		},
	}
	relay.ServeHTTP(w, r)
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

// NativeModels asks the ChatGPT backend for the catalog of the login in header.
func (s *Snapshot) NativeModels(ctx context.Context, header http.Header, clientVersion string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.nativeURL(header, "/models", "client_version="+url.QueryEscape(clientVersion)), nil)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Authorization", "Chatgpt-Account-Id", "Originator", "User-Agent", "Version"} {
		if value := header.Get(name); value != "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := s.Network.Client.Do(req)
	if err != nil {
		return nil, provider.Unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the backend answered %d", resp.StatusCode)
	}
	return readBounded(resp.Body)
}
