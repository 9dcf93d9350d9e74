package tray

import (
	"cmp"
	"runtime"
	"testing"
)

func TestModelNamesStayTextInTheMenu(t *testing.T) {
	want := cmp.Or(map[string]string{"linux": "a__b & c Quit [2J", "windows": "a_b && c Quit [2J"}[runtime.GOOS], "a_b & c Quit [2J")
	if got := literal("a_b & c\n\tQuit\x00\x1b[2J"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
