package upstream

import (
	"net"
	"testing"
)

func TestWebSocketsGoThroughEitherSpellingOfSOCKS(t *testing.T) {
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	for _, scheme := range []string{"socks5", "socks5h"} {
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		version := make(chan byte, 1)
		go func() {
			greeting := make([]byte, 1)
			if conn, err := listener.Accept(); err == nil {
				_, _ = conn.Read(greeting)
				_ = conn.Close()
			}
			version <- greeting[0]
		}()
		network, err := NewNetwork(scheme+"://"+listener.Addr().String(), "")
		if err != nil {
			t.Fatal(err)
		}
		_, _, err = network.WebSockets.DialContext(t.Context(), "wss://models.invalid", nil) //nolint:bodyclose // there is no answer
		_ = listener.Close()
		if <-version != 5 {
			t.Errorf("%s: the proxy was not greeted: %v", scheme, err)
		}
	}
}
