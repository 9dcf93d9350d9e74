package sysproxy

import "os/exec"

// Read returns the system's proxy. The framework behind it would need cgo.
func Read() Setting {
	output, _ := exec.Command("/usr/sbin/scutil", "--proxy").Output() // no output is no proxy
	return FromScutil(string(output))
}
