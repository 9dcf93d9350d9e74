package peer

import (
	"encoding/binary"
	"net/netip"
)

// tcpTable is the layout of a table from Windows's GetExtendedTcpTable: a count,
// and then rows with these offsets.
type tcpTable struct {
	rowSize, addrSize                                int
	state, local, localPort, remote, remotePort, pid int
}

// tcpTableFor describes MIB_TCPROW_OWNER_PID or MIB_TCP6ROW_OWNER_PID.
func tcpTableFor(ipv6 bool) tcpTable {
	if ipv6 {
		return tcpTable{rowSize: 56, addrSize: 16, local: 0, localPort: 20, remote: 24, remotePort: 44, state: 48, pid: 52}
	}
	return tcpTable{rowSize: 24, addrSize: 4, state: 0, local: 4, localPort: 8, remote: 12, remotePort: 16, pid: 20}
}

// owner returns the process whose socket goes from local to remote. Only an
// established one counts: a closing one can outlive its process, whose id is
// then given to another.
func (t tcpTable) owner(table []byte, local, remote netip.AddrPort) (pid uint32, found bool) {
	const established = 5
	if len(table) < 4 {
		return 0, false
	}
	order := binary.LittleEndian
	for count, row := order.Uint32(table), table[4:]; count > 0 && len(row) >= t.rowSize; count, row = count-1, row[t.rowSize:] {
		joinsThem := t.end(row, t.local, t.localPort) == local && t.end(row, t.remote, t.remotePort) == remote
		if joinsThem && order.Uint32(row[t.state:]) == established {
			return order.Uint32(row[t.pid:]), true
		}
	}
	return 0, false
}

func (t tcpTable) end(row []byte, addrAt, portAt int) netip.AddrPort {
	addr, _ := netip.AddrFromSlice(row[addrAt : addrAt+t.addrSize])
	return netip.AddrPortFrom(addr.Unmap(), binary.BigEndian.Uint16(row[portAt:]))
}
