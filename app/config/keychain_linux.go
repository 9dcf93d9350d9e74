package config

import (
	"context"
	"errors"
	"time"

	"github.com/godbus/dbus/v5"
)

// keychainState asks the Secret Service about the collection that new keys go to.
func keychainState() availability {
	const service = "org.freedesktop.secrets"
	followSession()
	bus, err := dbus.SessionBus()
	if err != nil {
		return absent
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	var collection dbus.ObjectPath
	secrets := bus.Object(service, "/org/freedesktop/secrets")
	err = secrets.CallWithContext(ctx, "org.freedesktop.Secret.Service.ReadAlias", 0, "default").Store(&collection)
	refusal, _ := errors.AsType[dbus.Error](err)
	switch {
	case refusal.Name == "org.freedesktop.DBus.Error.ServiceUnknown", err == nil && collection == "/":
		return absent
	case err != nil:
		return locked // it is there, and busy
	}
	var isLocked bool
	property := bus.Object(service, collection).CallWithContext(
		ctx, "org.freedesktop.DBus.Properties.Get", 0, "org.freedesktop.Secret.Collection", "Locked")
	if property.Store(&isLocked) != nil || isLocked {
		return locked
	}
	return present
}

// KeychainIsOpen reports whether a key can be read with no question to the user.
func KeychainIsOpen() bool { return keychainState() == present }
