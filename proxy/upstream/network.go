package upstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"syscall"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/net/http/httpproxy"

	"opencodex/proxy/provider"
	"opencodex/proxy/upstream/sysproxy"
)

const (
	dialTimeout       = 15 * time.Second
	socketBufferBytes = 16 << 10
)

// Network is how upstreams are reached. It follows no redirect, so that a key
// goes only where the user sent it.
type Network struct {
	HTTP       *http.Client
	WebSockets *websocket.Dialer
}

// NewNetwork returns a network that goes through proxyURL, or else the proxy
// of the usual variables or of the system, except to loopback. The certificates
// in caFile, if it is named, are trusted besides the system's.
func NewNetwork(proxyURL, caFile string) (*Network, error) {
	config := httpproxy.FromEnvironment()
	fallback := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy = cmp.Or(proxyURL, config.HTTPProxy, fallback)
	config.HTTPSProxy = cmp.Or(proxyURL, config.HTTPSProxy, fallback)
	proxyFor := config.ProxyFunc()
	if config.HTTPProxy == "" && config.HTTPSProxy == "" {
		system := new(sysproxy.Cache)
		proxyFor = func(u *url.URL) (*url.URL, error) { return system.Setting().For(u.Hostname()), nil }
	}
	roots, err := trustedRoots(caFile)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{Timeout: dialTimeout, Control: refuseMetadata}
	transport := &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) },
		DialContext:         dialForUploads(dialer),
		TLSClientConfig:     &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
		// After a laptop wakes, a shared connection is dead without a sign.
		HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     50 * time.Second,
		DisableCompression:  true,
	}
	return &Network{
		HTTP: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		WebSockets: &websocket.Dialer{
			Proxy: forWebSockets(transport.Proxy), NetDialContext: dialer.DialContext, TLSClientConfig: transport.TLSClientConfig.Clone(),
			HandshakeTimeout: dialTimeout, ReadBufferSize: socketBufferBytes, WriteBufferSize: socketBufferBytes,
		},
	}, nil
}

// forWebSockets renames socks5h, which the WebSocket library does not know. Its socks5 leaves names to the proxy too.
func forWebSockets(proxyFor func(*http.Request) (*url.URL, error)) func(*http.Request) (*url.URL, error) {
	return func(r *http.Request) (*url.URL, error) {
		proxy, err := proxyFor(r)
		if proxy == nil || proxy.Scheme != "socks5h" {
			return proxy, err
		}
		renamed := *proxy
		renamed.Scheme = "socks5"
		return &renamed, nil
	}
}

// trustedRoots returns nil for the system's alone, which are then read on first use.
func trustedRoots(caFile string) (*x509.CertPool, error) {
	if caFile == "" {
		return nil, nil
	}
	pem, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("caFile: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("caFile: %s holds no certificate in PEM form", caFile)
	}
	return roots, nil
}

// refuseMetadata catches a host name that resolves to such an address.
func refuseMetadata(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err == nil && provider.IsMetadataAddress(target.Addr()) {
		return errors.New("a cloud metadata address is never a provider")
	}
	return nil
}

// NoNetwork returns a network on which every connection fails with cause.
func NoNetwork(cause error) *Network {
	dial := func(context.Context, string, string) (net.Conn, error) { return nil, cause }
	return &Network{HTTP: &http.Client{Transport: &http.Transport{DialContext: dial}}, WebSockets: &websocket.Dialer{NetDialContext: dial}}
}
