package system

import (
	"os"
	"os/exec"
	"strings"
	"time"
)

// ThisSeat names the desktop session that this process draws in.
func ThisSeat() string {
	return strings.Join([]string{os.Getenv("DBUS_SESSION_BUS_ADDRESS"), os.Getenv("DISPLAY"), os.Getenv("XAUTHORITY")}, " ")
}

// ClaimTray is Claim for the tray. At a login it takes the role from the tray of another session,
// which lives on if its bus does, and would open the window on a display that is gone.
func (d *Desktop) ClaimTray(atLogin bool) (release func(), err error) {
	patience := briefly
	holder, _ := os.ReadFile(d.file(string(Seat))) // there is none before the first tray
	if atLogin && string(holder) != ThisSeat()+"\n" {
		patience = 10 * time.Second
		if err := d.signal(Seat, ThisSeat()); err != nil {
			return nil, err
		}
	}
	release, err = d.claim(Tray, patience)
	if release != nil {
		_ = d.signal(Seat, ThisSeat()) // without it, the next login takes the role in any case
	}
	return release, err
}

// Removed reports whether this program has been uninstalled.
func Removed() bool {
	self, err := os.Executable()
	if err != nil {
		return false
	}
	_, err = exec.LookPath(self)
	return err != nil
}
