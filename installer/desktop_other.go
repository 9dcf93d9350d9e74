//go:build !linux

package installer

// RenewDesktop does nothing: only Linux shows what another process was started with.
func (l *Login) RenewDesktop() error { return nil }
