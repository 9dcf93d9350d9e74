package peer

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// The structs here follow the systems' headers field by field, as a check on the
// parsers' offsets.

type xinpcb struct {
	Len, Kind                 uint32
	Inpp                      uint64
	ForeignPort, LocalPort    [2]byte
	Ppcb, Generation          uint64
	Flags, Flow               uint32
	Version, TTL, Protocol, _ uint8
	Foreign, Local            [16]byte
	Rest                      [24]byte
}

type xsocket struct {
	Len, Kind                                    uint32
	Handle                                       uint64
	Type, _                                      int16
	Options                                      uint32
	Linger, State                                int16
	Pcb                                          uint64
	Protocol, Family                             int32
	Queue, Incomplete, QueueLimit, Timeout, _, _ int16
	Group, OutOfBand, UID, LastPID, EffectivePID uint32
	Rest                                         [28]byte
}

func pack(parts ...any) (packed []byte) {
	for _, part := range parts {
		packed, _ = binary.Append(packed, binary.LittleEndian, part)
	}
	return packed
}

func port(end netip.AddrPort) [2]byte { return [2]byte{byte(end.Port() >> 8), byte(end.Port())} }

func pcb(local, remote netip.AddrPort, socket xsocket) []byte {
	in := xinpcb{
		Len:         104,
		Kind:        0x10,
		ForeignPort: port(remote),
		LocalPort:   port(local),
		Version:     2,
		Foreign:     remote.Addr().As16(),
		Local:       local.Addr().As16(),
	}
	if local.Addr().Is4() {
		in.Version = 1
		clear(in.Foreign[:12])
		clear(in.Local[:12])
	}
	socket.Len = 104
	socket.Kind = 1
	// The last record, an xtcpcb_n, has 204 bytes and so is padded.
	return pack(in, socket, [8]uint32{32, 2}, [8]uint32{32, 4}, [34]uint32{136, 8}, [52]uint32{204, 0x20})
}

func pcbList(pcbs ...[]byte) []byte {
	return pack([6]uint32{24, uint32(len(pcbs))}, slices.Concat(pcbs...), [6]uint32{24, uint32(len(pcbs))})
}

func ends(host string) (client, server, other netip.AddrPort) {
	addr := netip.MustParseAddr(host)
	return netip.AddrPortFrom(addr, 50001), netip.AddrPortFrom(addr, 4321), netip.AddrPortFrom(addr, 50002)
}

func TestPCBList(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1"} {
		client, server, other := ends(host)
		others := slices.Concat(pcb(server, client, xsocket{Handle: 1, UID: 501}), pcb(other, server, xsocket{Handle: 2, UID: 503}))
		if uid, err := pcbListOwner(pcbList(others, pcb(client, server, xsocket{Handle: 3, State: 2, UID: 502})), client, server); uid != 502 ||
			err != nil {
			t.Errorf("%s: got %d, %v", host, uid, err)
		}
		for name, list := range map[string][]byte{
			"absent":    pcbList(others),
			"closed":    pcbList(pcb(client, server, xsocket{Handle: 3, State: 1, UID: 502}), others),
			"no socket": pcbList(pcb(client, server, xsocket{}), others),
		} {
			if uid, err := pcbListOwner(list, client, server); !errors.Is(err, errNoOwner) {
				t.Errorf("%s, %s: got %d, %v", host, name, uid, err)
			}
		}
	}
}

func tcpRow(local, remote netip.AddrPort, state, pid uint32) []byte {
	var unused uint16 = 0xffff // Windows leaves the upper half of a port undefined.
	if local.Addr().Is4() {
		return pack(state, local.Addr().As4(), port(local), unused, remote.Addr().As4(), port(remote), unused, pid)
	}
	var scope uint32
	return pack(local.Addr().As16(), scope, port(local), unused, remote.Addr().As16(), scope, port(remote), unused, state, pid)
}

func TestTCPTable(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1", "::ffff:127.0.0.1"} {
		client, server, other := ends(host)
		layout := tcpTableFor(client.Addr().Is6())
		rows := slices.Concat(
			tcpRow(server, client, 5, 10),
			tcpRow(other, server, 5, 11),
			tcpRow(client, server, 11, 0),
			tcpRow(client, server, 5, 12),
		)
		client, server, _ = ends(client.Addr().Unmap().String())
		if pid, found := layout.owner(pack(uint32(4), rows), client, server); pid != 12 || !found {
			t.Errorf("%s: got %d, %v", host, pid, found)
		}
		if pid, found := layout.owner(pack(uint32(3), rows), client, server); found {
			t.Errorf("%s: found %d past the count, or in TIME_WAIT", host, pid)
		}
	}
}

func TestACutOrDamagedTableNeverNamesAnotherOwner(t *testing.T) {
	client, server, other := ends("127.0.0.1")
	rapid.Check(t, func(t *rapid.T) {
		list := pcbList(
			pcb(other, server, xsocket{Handle: 1, UID: 501}),
			pcb(client, server, xsocket{Handle: 2, UID: 502}),
			pcb(server, client, xsocket{Handle: 3, UID: 501}),
		)
		lengthAt := rapid.SampledFrom([]int{0, 24, 128, 232, 640, 744}).Draw(t, "record")
		if rapid.Bool().Draw(t, "damaged") {
			binary.LittleEndian.PutUint32(list[lengthAt:], rapid.OneOf(rapid.Uint32Range(0, 120), rapid.Uint32Min(4096)).Draw(t, "length"))
		}
		if uid, err := pcbListOwner(list[:rapid.IntRange(0, len(list)).Draw(t, "cut")], client, server); err == nil && uid != 502 {
			t.Errorf("the list names %d", uid)
		}
		table := pack(rapid.Uint32().Draw(t, "count"), tcpRow(other, server, 5, 11), tcpRow(client, server, 5, 12))
		if pid, found := tcpTableFor(false).owner(table[:rapid.IntRange(0, len(table)).Draw(t, "table cut")], client, server); found &&
			pid != 12 {
			t.Errorf("the table names %d", pid)
		}
	})
}
