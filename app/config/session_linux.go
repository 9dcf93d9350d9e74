package config

import (
	"context"
	"os"
	"time"

	"github.com/godbus/dbus/v5"

	"opencodex/internal/atomicfile"
	"opencodex/internal/home"
)

// The keychain is reached over the bus of a desktop session, which the service may outlive.
// So commands leave the address of their bus in SessionFile, for a process whose own is gone.

const busVariable = "DBUS_SESSION_BUS_ADDRESS"

// ShareSession lets the running service reach the keychain of this process's session.
func (k Keychain) ShareSession() {
	address := os.Getenv(busVariable)
	// A shell that has outlived its session, as under tmux, has a dead address too.
	if address != sharedSession(k.Dir) && busAnswers(address) {
		_ = atomicfile.WritePrivate(k.Dir.File(SessionFile), []byte(address)) // the keychain's error tells, if it matters
	}
}

func sharedSession(dir home.Dir) string {
	address, _ := os.ReadFile(dir.File(SessionFile)) // there is none without a desktop
	return string(address)
}

// followSession moves this process to the shared bus if its own is gone. The
// library connects anew, by the variable, once its connection has closed.
func followSession() {
	dir, err := home.Default()
	if err != nil {
		return
	}
	own := os.Getenv(busVariable)
	shared := sharedSession(dir)
	if shared != own && busAnswers(shared) && !busAnswers(own) {
		_ = os.Setenv(busVariable, shared) // an address that answers is a valid value
	}
}

func busAnswers(address string) bool {
	if address == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel() // which closes the connection
	_, err := dbus.Connect(address, dbus.WithContext(ctx))
	return err == nil
}
