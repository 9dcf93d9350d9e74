// Package peer finds out which OS user is at the other end of a loopback TCP
// connection. It asks the kernel, so the answer cannot be forged by a caller.
package peer

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
)

var errNoOwner = errors.New("no process holds the other end")

// SameUser reports whether the other end of conn, an accepted loopback TCP
// connection, belongs to the user of this process. If the owner cannot be
// found, as when that end is already closed, it returns false and an error.
func SameUser(conn net.Conn) (bool, error) {
	client := loopback(conn.RemoteAddr())
	server := loopback(conn.LocalAddr())
	if !client.IsValid() || !server.IsValid() || client.Addr().Is4() != server.Addr().Is4() {
		return false, fmt.Errorf("the connection from %v is not TCP over loopback", conn.RemoteAddr())
	}
	same, err := ownedByUs(client, server)
	if err != nil {
		return false, fmt.Errorf("find the owner of the connection from %v: %w", client, err)
	}
	return same, nil
}

// loopback returns the zero value for anything but a loopback TCP address.
func loopback(addr net.Addr) netip.AddrPort {
	tcp, ok := addr.(*net.TCPAddr)
	if !ok || tcp == nil || !tcp.IP.IsLoopback() {
		return netip.AddrPort{}
	}
	end := tcp.AddrPort()
	return netip.AddrPortFrom(end.Addr().Unmap().WithZone(""), end.Port())
}
