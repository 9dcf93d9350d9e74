package supervisor

import "errors"

// identify has nothing to tell apart: Windows does not let a running program be replaced.
func identify(string) string { return "" }

// AskToHandOver is for systemd.
func AskToHandOver(int) error { return errors.New("use `ocx restart` on Windows") }

// OnHandOver never calls handle.
func OnHandOver(func()) {}
