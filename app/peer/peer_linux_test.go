package peer

import (
	"errors"
	"io"
	"net"
	"net/netip"
	"testing"

	"golang.org/x/sys/unix"
)

// Go itself never dials IPv4 from an IPv6 socket, but Java does.
func TestClientWithMappedAddresses(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	fd, err := unix.Socket(unix.AF_INET6, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = unix.Close(fd) }()
	to := &unix.SockaddrInet6{Addr: netip.MustParseAddr("::ffff:127.0.0.1").As16(), Port: listener.Addr().(*net.TCPAddr).Port}
	if err := unix.Connect(fd, to); err != nil {
		t.Fatal(err)
	}
	server, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	if same, err := SameUser(server); !same {
		t.Errorf("got %v, %v", same, err)
	}
	// A dual-stack listener sees both ends as mapped.
	mapped := func(a net.Addr) net.Addr {
		return &net.TCPAddr{IP: a.(*net.TCPAddr).IP.To16(), Port: a.(*net.TCPAddr).Port}
	}
	if same, err := SameUser(claimed{remote: mapped(server.RemoteAddr()), local: mapped(server.LocalAddr())}); !same {
		t.Errorf("mapped at both ends: got %v, %v", same, err)
	}
	// Only root can give a socket away.
	stillOurs := unix.Fchown(fd, unix.Geteuid()+1, -1) != nil
	if same, err := SameUser(server); same != stillOurs || err != nil {
		t.Errorf("given to another user: got %v, %v", same, err)
	}
}

func TestHalfClosedIsOursAndTimeWaitIsNobodys(t *testing.T) {
	client, server := connect(t, "127.0.0.1", "127.0.0.1")
	if err := client.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	if same, err := SameUser(server); !same {
		t.Errorf("half closed: got %v, %v", same, err)
	}
	_ = server.Close()
	if _, err := client.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	_ = client.Close()
	if same, err := SameUser(server); same || !errors.Is(err, errNoOwner) && !errors.Is(err, unix.ENOENT) {
		t.Errorf("in TIME_WAIT: got %v, %v", same, err)
	}
}
