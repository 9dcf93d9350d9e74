package system

import (
	"fmt"
	"os"
)

const sizeFile = "window-size"

// WindowSize returns the size that the window was last closed at, or zeros.
func (d *Desktop) WindowSize() (width, height float32) {
	const largest = 10_000
	text, _ := os.ReadFile(d.file(sizeFile)) // the window has a size of its own
	_, err := fmt.Sscan(string(text), &width, &height)
	if err != nil || width < 1 || height < 1 || width > largest || height > largest {
		return 0, 0
	}
	return width, height
}

// KeepWindowSize remembers the size, if it can.
func (d *Desktop) KeepWindowSize(width, height float32) {
	_ = os.WriteFile(d.file(sizeFile), fmt.Appendln(nil, width, height), 0o600)
}
