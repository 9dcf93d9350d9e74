//go:build !windows

package tray

func nativeIcon(png []byte) []byte { return png }
