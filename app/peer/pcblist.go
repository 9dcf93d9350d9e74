package peer

import (
	"encoding/binary"
	"errors"
	"net/netip"
)

// macOS's net.inet.tcp.pcblist_n is a header, a run of records for each socket,
// and a trailer. Each starts with its length and kind, and is padded to 8 bytes
// (XNU, bsd/netinet/in_pcblist.c). The structs are packed to 4 bytes.
const (
	xinpgenSize = 24 // the header and the trailer

	kindInpcb       = 0x10 // xinpcb_n, in bsd/netinet/in_pcb.h
	inpcbRemotePort = 16
	inpcbLocalPort  = 18
	inpcbVersion    = 44
	inpcbRemote     = 48
	inpcbLocal      = 64
	inpcbMinSize    = 80
	versionIPv4     = 0x1

	kindSocket    = 0x1 // xsocket_n, in bsd/sys/socketvar.h
	socketHandle  = 8
	socketState   = 26
	socketUID     = 64
	socketMinSize = 68
	stateNoFile   = 0x1 // SS_NOFDREF
)

var errPCBList = errors.New("the kernel's list of sockets has an unknown layout")

// pcbListOwner returns the user whose open socket goes from local to remote.
func pcbListOwner(list []byte, local, remote netip.AddrPort) (uid uint32, err error) {
	order := binary.LittleEndian
	if len(list) < xinpgenSize || order.Uint32(list) != xinpgenSize {
		return 0, errPCBList
	}
	matched := false
	for list = list[xinpgenSize:]; len(list) > xinpgenSize; {
		size := int(order.Uint32(list))
		kind := order.Uint32(list[4:])
		if size < 8 || size > len(list) || kind == kindInpcb && size < inpcbMinSize || kind == kindSocket && size < socketMinSize {
			return 0, errPCBList
		}
		// A record with no socket behind it is all zeros, which would read as root's.
		if matched && kind == kindSocket && order.Uint64(list[socketHandle:]) != 0 && order.Uint16(list[socketState:])&stateNoFile == 0 {
			return order.Uint32(list[socketUID:]), nil
		}
		matched = kind == kindInpcb &&
			inpcbEnd(list, inpcbLocal, inpcbLocalPort) == local && inpcbEnd(list, inpcbRemote, inpcbRemotePort) == remote
		list = list[min((size+7)&^7, len(list)):]
	}
	return 0, errNoOwner
}

func inpcbEnd(inpcb []byte, addrAt, portAt int) netip.AddrPort {
	addr := netip.AddrFrom16([16]byte(inpcb[addrAt:])).Unmap()
	if inpcb[inpcbVersion]&versionIPv4 != 0 {
		addr = netip.AddrFrom4([4]byte(inpcb[addrAt+12:]))
	}
	return netip.AddrPortFrom(addr, binary.BigEndian.Uint16(inpcb[portAt:]))
}
