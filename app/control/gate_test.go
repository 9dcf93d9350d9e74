package control

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// echoGate admits requests to handlers that answer with their name and all that they were given.
func echoGate(sameUser func(net.Conn) (bool, error)) *Gate {
	echo := func(name string) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, name, " ", r.URL, r.Header) })
	}
	return &Gate{Port: 4242, Token: "TOKEN", Secret: "SECRET", SameUser: sameUser, Open: echo("open"), API: echo("api"), Proxy: echo("proxy")}
}

func TestGate(t *testing.T) {
	const token = "X-Opencodex-Api-Key: TOKEN"
	for _, c := range []struct{ request, headers, owner, stranger string }{
		{"GET /healthz", "", "open", "open"},
		{"GET /api/v2", "", "api", "401"},
		{"PUT /api/v2", "", "api", "401"},
		{"PUT /api/injection-model", "", "api", "401"},
		{"PUT /api/settings", "", "401", "401"},
		{"POST /api/providers", "", "401", "401"},
		{"PUT /api/v2/../settings", "", "401", "401"},
		{"POST /api/stop", token, "api", "api"},
		{"POST /api/stop", "Authorization: Bearer TOKEN", "api", "api"},
		{"POST /api/stop", token + "X", "401", "401"},
		{"POST /api/stop", "X-Opencodex-Api-Key: SECRET", "401", "401"},
		{"POST /api/stop?x-opencodex-api-key=TOKEN", "", "401", "401"},
		{"POST /v1/responses", "Authorization: Bearer login", "proxy", "403"},
		{"POST /v1/responses", token + "|Authorization: Bearer TOKEN", "proxy", "proxy"},
		{"POST /s/SECRET/v1/responses", "", "proxy", "proxy"},
		{"POST /s/WRONG/v1/responses", "", "open", "open"},
		{"GET /api/v2", "Host: [::1]:4242", "api", "401"},
		{"GET /api/v2", "Host: LOCALHOST", "api", "401"},
		{"GET /api/v2", token + "|Host: localhost.example.com:4242", "403", "403"},
		{"GET /healthz", "Host: 127.0.0.1.example.com", "403", "403"},
		{"GET /api/v2", "Origin: http://localhost:4242", "api", "401"},
		{"GET /api/v2", token + "|Origin: http://localhost:3000", "403", "403"},
		{"GET /api/v2", "Origin: http://localhost:4242|Origin: https://example.com", "403", "403"},
		{"GET /v1/responses", "Origin: null", "403", "403"},
		{"GET /v1/responses", "Origin: ", "403", "403"},
		{"OPTIONS /api/v2", "Origin: https://example.com", "403", "403"},
		{"GET /api/doctor", "Sec-Fetch-Site: cross-site", "403", "403"},
		{"GET /api/doctor", "Sec-Fetch-Site: none", "api", "401"},
		{"POST /v1/responses", "Content-Type: Text/Plain; charset=utf-8", "403", "403"},
		{"POST /v1/responses", "Content-Type: multipart/form-data; boundary=a", "403", "403"},
		{"POST /v1/responses", "Content-Type: application/x-www-form-urlencoded", "403", "403"},
		{"POST /v1/images/edits", "Content-Type: multipart/form-data|Authorization: Bearer login", "proxy", "403"},
	} {
		for _, caller := range []struct {
			same bool
			err  error
			want string
		}{{true, nil, c.owner}, {false, nil, c.stranger}, {true, errors.New("no such socket"), c.stranger}} {
			got := pass(t, echoGate(func(net.Conn) (bool, error) { return caller.same, caller.err }), c.request, c.headers)
			if !strings.HasPrefix(got, caller.want) || strings.Contains(got, "TOKEN") || strings.Contains(got, "SECRET") {
				t.Errorf("%s with %q from %+v: %s", c.request, c.headers, caller, got)
			}
		}
	}
}

func pass(t *testing.T, g *Gate, request, headers string) string {
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequestWithContext(g.ConnContext(t.Context(), nil), method, "http://127.0.0.1:4242"+path, nil)
	for line := range strings.SplitSeq(headers, "|") {
		if name, value, ok := strings.Cut(line, ": "); name == "Host" {
			r.Host = value
		} else if ok {
			r.Header.Add(name, value)
		}
	}
	w := httptest.NewRecorder()
	g.ServeHTTP(w, r)
	if w.Code != http.StatusOK {
		return fmt.Sprint(w.Code, w.Body)
	}
	return w.Body.String()
}

func TestTheSecretOpensOnlyV1(t *testing.T) {
	g := echoGate(func(net.Conn) (bool, error) { return false, nil })
	if got := pass(t, g, "GET /s/SECRET/api/v2", ""); !strings.HasPrefix(got, "open") {
		t.Errorf("/api behind the secret: %s", got)
	}
	g.Token = ""
	g.Secret = ""
	if got := pass(t, g, "GET /s//v1/models", "") + pass(t, g, "GET /v1/models", "Authorization: Bearer "); strings.Contains(got, "proxy") {
		t.Errorf("an empty secret matches: %s", got)
	}
}

func TestTheOwnerIsLookedUpOncePerConnection(t *testing.T) {
	lookups := 0
	g := echoGate(func(net.Conn) (bool, error) { lookups++; return true, nil })
	for range 2 {
		connection := g.ConnContext(t.Context(), nil)
		for range 3 {
			g.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(connection, http.MethodGet, "http://localhost/v1/models", nil))
		}
	}
	if lookups != 2 {
		t.Errorf("two connections took %d lookups", lookups)
	}
}
