//go:build !linux

package config

// keychainState has nothing to ask: macOS and Windows always have a keychain.
func keychainState() availability { return present }
