package peer

import (
	"net/netip"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

func ownedByUs(client, server netip.AddrPort) (bool, error) {
	families := []uintptr{windows.AF_INET6}
	if client.Addr().Is4() {
		// A dual-stack client may be listed under either family.
		families = []uintptr{windows.AF_INET, windows.AF_INET6}
	}
	for _, family := range families {
		table, err := connections(family)
		if err != nil {
			return false, err
		}
		if pid, found := tcpTableFor(family == windows.AF_INET6).owner(table, client, server); found {
			return runsAsUs(pid)
		}
	}
	return false, errNoOwner
}

func connections(family uintptr) ([]byte, error) {
	const ownerPIDConnections = 4 // TCP_TABLE_OWNER_PID_CONNECTIONS
	getTable := windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedTcpTable")
	if err := getTable.Find(); err != nil {
		return nil, err
	}
	// The table can grow between being measured and being read.
	for size := uint32(16 << 10); ; size += size / 4 {
		table := make([]byte, size)
		code, _, _ := getTable.Call(uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, family, ownerPIDConnections, 0)
		if code == 0 {
			return table, nil
		}
		if err := windows.Errno(code); err != windows.ERROR_INSUFFICIENT_BUFFER {
			return nil, os.NewSyscallError("GetExtendedTcpTable", err)
		}
	}
}

func runsAsUs(pid uint32) (bool, error) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return false, os.NewSyscallError("OpenProcess", err)
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var token windows.Token
	if err := windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token); err != nil {
		return false, os.NewSyscallError("OpenProcessToken", err)
	}
	defer func() { _ = token.Close() }()
	theirs, err := token.GetTokenUser()
	if err != nil {
		return false, err
	}
	ours, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return false, err
	}
	return theirs.User.Sid.Equals(ours.User.Sid), nil
}
