package peer

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// socketID is inet_diag_sockid of linux/inet_diag.h. Ports are big-endian.
type socketID struct {
	LocalPort, RemotePort [2]byte
	Local, Remote         [16]byte
	Interface             uint32
	Cookie                [2]uint32
}

// diagRequest is a netlink header and inet_diag_req_v2.
type diagRequest struct {
	Header                          unix.NlMsghdr
	Family, Protocol, Extensions, _ uint8
	States                          uint32
	ID                              socketID
}

// diagAnswer is inet_diag_msg.
type diagAnswer struct {
	Family, State, Timer, Retransmits uint8
	ID                                socketID
	Expires, ReadQueue, WriteQueue    uint32
	UID, Inode                        uint32
}

func ownedByUs(client, server netip.AddrPort) (bool, error) {
	socket, err := findSocket(client, server)
	if err != nil {
		return false, err
	}
	// With no such connection the kernel answers with a listener on the client's
	// port. A closed socket has no inode, and may claim to be root's.
	if socket.State == unix.BPF_TCP_LISTEN || socket.Inode == 0 {
		return false, errNoOwner
	}
	return int(socket.UID) == os.Geteuid(), nil
}

// findSocket asks for one socket by its addresses, which is a hash lookup. An
// IPv4 request also finds an IPv6 socket with v4-mapped addresses.
func findSocket(local, remote netip.AddrPort) (socket diagAnswer, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return socket, os.NewSyscallError("open sock_diag", err)
	}
	defer func() { _ = unix.Close(fd) }()
	request, err := binary.Append(nil, binary.NativeEndian, requestFor(local, remote))
	if err != nil {
		return socket, err
	}
	// Once connected to the kernel, the socket takes messages from nobody else.
	if err := unix.Connect(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}); err != nil {
		return socket, os.NewSyscallError("connect to sock_diag", err)
	}
	if _, err := unix.Write(fd, request); err != nil {
		return socket, os.NewSyscallError("ask sock_diag", err)
	}
	// The kernel answers before the write returns.
	var reply [512]byte
	n, from, err := unix.Recvfrom(fd, reply[:], unix.MSG_DONTWAIT)
	if err != nil {
		return socket, os.NewSyscallError("read sock_diag", err)
	}
	if sender, ok := from.(*unix.SockaddrNetlink); !ok || sender.Pid != 0 || n < unix.SizeofNlMsghdr+4 {
		return socket, errors.New("the answer is not from sock_diag")
	}
	kind := binary.NativeEndian.Uint16(reply[4:])
	body := reply[unix.SizeofNlMsghdr:n]
	if kind != unix.SOCK_DIAG_BY_FAMILY {
		return socket, os.NewSyscallError("sock_diag", unix.Errno(-binary.NativeEndian.Uint32(body)))
	}
	_, err = binary.Decode(body, binary.NativeEndian, &socket)
	return socket, err
}

func requestFor(local, remote netip.AddrPort) *diagRequest {
	const all = ^uint32(0)
	r := &diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: all}
	r.Header = unix.NlMsghdr{Len: uint32(binary.Size(r)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if local.Addr().Is4() {
		r.Family = unix.AF_INET
	}
	r.ID.Cookie = [2]uint32{all, all} // INET_DIAG_NOCOOKIE
	binary.BigEndian.PutUint16(r.ID.LocalPort[:], local.Port())
	binary.BigEndian.PutUint16(r.ID.RemotePort[:], remote.Port())
	copy(r.ID.Local[:], local.Addr().AsSlice())
	copy(r.ID.Remote[:], remote.Addr().AsSlice())
	return r
}
