package peer

import (
	"flag"
	"net"
	"os"
	"testing"
)

// TestMain seeds the property tests, unless RAPID_SEED or -rapid.seed does.
func TestMain(m *testing.M) {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // rapid defines it
	}
	m.Run()
}

// connect returns both ends of a connection to a listener of our own.
func connect(t testing.TB, listen, dial string) (client, server net.Conn) {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(listen, "0"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if client, err = net.Dial("tcp", net.JoinHostPort(dial, port)); err != nil {
		t.Fatal(err)
	}
	if server, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = client.Close(), server.Close() })
	return client, server
}

func TestOurOwnConnectionIsOursUntilItCloses(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		client, server := connect(t, host, host)
		if same, err := SameUser(server); !same || err != nil {
			t.Errorf("%s: got %v, %v", host, same, err)
		}
		_ = client.Close()
		if same, err := SameUser(server); same || err == nil {
			t.Errorf("%s, closed: got %v, %v", host, same, err)
		}
	}
}

// claimed is a connection that has only addresses.
type claimed struct {
	net.Conn
	remote, local net.Addr
}

func (c claimed) RemoteAddr() net.Addr { return c.remote }
func (c claimed) LocalAddr() net.Addr  { return c.local }

func TestNothingElseIsOurs(t *testing.T) {
	_, server := connect(t, "127.0.0.1", "127.0.0.1")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	pipe, _ := net.Pipe()
	port := server.RemoteAddr().(*net.TCPAddr).Port
	for name, conn := range map[string]net.Conn{
		"a pipe":                   pipe,
		"no addresses":             claimed{},
		"a listener of ours":       claimed{remote: listener.Addr(), local: server.LocalAddr()},
		"our port on another host": claimed{remote: &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: port}, local: server.LocalAddr()},
		"our port on another IP":   claimed{remote: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2), Port: port}, local: server.LocalAddr()},
		"mixed families":           claimed{remote: &net.TCPAddr{IP: net.IPv6loopback, Port: port}, local: server.LocalAddr()},
	} {
		if same, err := SameUser(conn); same || err == nil {
			t.Errorf("%s: got %v, %v", name, same, err)
		}
	}
}

func BenchmarkSameUser(b *testing.B) {
	_, server := connect(b, "127.0.0.1", "127.0.0.1")
	for b.Loop() {
		if same, err := SameUser(server); !same {
			b.Fatal(err)
		}
	}
}
