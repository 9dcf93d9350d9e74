//go:build !linux

package main

// Elsewhere Fyne follows the system by itself.

func systemTheme() string { return "" }

func systemScale() float64 { return 1 }
