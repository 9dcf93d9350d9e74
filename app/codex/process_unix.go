//go:build unix

package codex

import "os/exec"

const executableSuffix = ""

// hideConsole has nothing to do: only Windows opens a window for a child.
func hideConsole(*exec.Cmd) {}
