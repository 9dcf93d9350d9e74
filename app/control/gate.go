package control

import (
	"context"
	"crypto/subtle"
	"mime"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"opencodex/app/api"
	"opencodex/proxy/front"
)

// SecretPrefix begins the base URL that opens /v1 where a connection's owner
// cannot be looked up.
const SecretPrefix = "/s/"

// Gate lets in the service's own OS user and those who have the token, and keeps
// out web pages.
type Gate struct {
	Port  int
	Token string
	// Secret, if set, opens /v1 when it follows SecretPrefix in the path.
	Secret string
	// SameUser tells whether the other end of a connection is our user's.
	SameUser func(net.Conn) (bool, error)
	// Open is served to anyone on this machine.
	Open, API, Proxy http.Handler
}

type ownerKey struct{}

// ConnContext is for http.Server. The owner is looked up once, when it first matters.
func (g *Gate) ConnContext(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, ownerKey{}, sync.OnceValue(func() bool {
		same, err := g.SameUser(conn)
		return same && err == nil
	}))
}

func (g *Gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	bySecret := g.stripSecret(r)
	isAPI := strings.HasPrefix(r.URL.Path, "/api/")
	isProxy := strings.HasPrefix(r.URL.Path, "/v1/")
	deny := func(apiStatus int, code, message string) {
		// Otherwise the refusal would wait for the body, and a stranger would keep the connection.
		w.Header().Set("Connection", "close")
		if isAPI {
			writeJSON(w, apiStatus, refuse(apiStatus, "%s", message))
		} else {
			front.WriteError(w, http.StatusForbidden, code, message) // Codex would take a 401 for a logout
		}
	}
	byToken := g.stripToken(r)
	switch {
	case !isLoopbackName((&url.URL{Host: r.Host}).Hostname()), g.isFromWebPage(r, byToken):
		deny(http.StatusForbidden, "origin_rejected",
			"opencodex answers only programs on this machine, at localhost, and no web page; send JSON with Content-Type: application/json")
	case !isAPI && !isProxy:
		g.Open.ServeHTTP(w, r)
	case !byToken && !bySecret && (!opensToOwner(r) || !isOwner(r)):
		deny(http.StatusUnauthorized, "token_required",
			"this needs the admin token: send the contents of admin-api-token, in opencodex's state directory, as x-opencodex-api-key")
	case isAPI:
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("Cache-Control", "no-store")
		g.API.ServeHTTP(w, r)
	default:
		g.Proxy.ServeHTTP(w, r)
	}
}

func isOwner(r *http.Request) bool {
	lookUp, ok := r.Context().Value(ownerKey{}).(func() bool)
	return ok && lookUp()
}

// opensToOwner leaves out the writes that could send a key or a prompt elsewhere.
func opensToOwner(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/v1/") || r.Method == http.MethodGet ||
		r.Method == http.MethodPut && (r.URL.Path == "/api/v2" || r.URL.Path == "/api/injection-model")
}

func matches(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

// stripToken removes the token from the request, so that no upstream sees it,
// and reports whether it was there.
func (g *Gate) stripToken(r *http.Request) bool {
	found := matches(r.Header.Get(api.TokenHeader), g.Token)
	r.Header.Del(api.TokenHeader)
	if _, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); matches(bearer, g.Token) {
		r.Header.Del("Authorization")
		return true
	}
	return found
}

func (g *Gate) stripSecret(r *http.Request) bool {
	rest, prefixed := strings.CutPrefix(r.URL.Path, SecretPrefix)
	secret, rest, _ := strings.Cut(rest, "/")
	if !prefixed || !matches(secret, g.Secret) || !strings.HasPrefix(rest, "v1/") {
		return false
	}
	r.URL.Path = "/" + rest
	r.URL.RawPath = ""
	return true
}

func isLoopbackName(host string) bool {
	return host == "127.0.0.1" || host == "::1" || strings.EqualFold(host, "localhost")
}

// isFromWebPage recognises a browser, which runs as the same user.
func (g *Gate) isFromWebPage(r *http.Request, byToken bool) bool {
	if origins := r.Header.Values("Origin"); len(origins) > 0 {
		origin, err := url.Parse(origins[0])
		return err != nil || len(origins) > 1 || origin.Scheme != "http" || !isLoopbackName(origin.Hostname()) ||
			origin.Port() != strconv.Itoa(g.Port)
	}
	if site := r.Header.Get("Sec-Fetch-Site"); site == "cross-site" || site == "same-site" {
		return true
	}
	if r.Method != http.MethodPost || byToken || r.Header.Get("Authorization") != "" {
		return false // no form can send these
	}
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")) // an odd one is no form's
	return slices.Contains([]string{"application/x-www-form-urlencoded", "multipart/form-data", "text/plain"}, mediaType)
}
