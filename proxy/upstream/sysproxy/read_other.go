//go:build !windows && !darwin

package sysproxy

// Read returns no proxy: here the environment's variables are the system's setting.
func Read() Setting { return Setting{} }
