//go:build !linux

package config

// keychainState has nothing to ask: macOS and Windows always have a keychain.
func keychainState() availability { return present }

// ShareSession has nothing to do: their keychains belong to the user, not to a session.
func (k Keychain) ShareSession() {}

func followSession() {}

// KeychainIsOpen is false, as only a question to the user would tell.
func KeychainIsOpen() bool { return false }
