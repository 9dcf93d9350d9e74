package peer

import (
	"errors"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

func ownedByUs(client, server netip.AddrPort) (bool, error) {
	for tries := 1; ; tries++ {
		list, err := unix.SysctlRaw("net.inet.tcp.pcblist_n")
		if errors.Is(err, unix.ENOMEM) && tries < 5 {
			continue // The list grew between being measured and being read.
		}
		if err != nil {
			return false, os.NewSyscallError("sysctl", err)
		}
		uid, err := pcbListOwner(list, client, server)
		return err == nil && int(uid) == os.Geteuid(), err
	}
}
