//go:build !linux

package main

// Elsewhere Fyne follows the system by itself.

func followSystemTheme(func(string)) string { return "" }

func systemScale() float64 { return 1 }
