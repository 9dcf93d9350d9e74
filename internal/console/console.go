// Package console keeps the programs that we run from opening a window.
package console

import "os/exec"

// Hide keeps a console from flashing up for the command. Only Windows opens one.
func Hide(cmd *exec.Cmd) { cmd.SysProcAttr = hidden() }
