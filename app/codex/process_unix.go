//go:build unix

package codex

const executableSuffix = ""
