package installer

import (
	"encoding/xml"
	"slices"
	"strings"
)

// The texts of the entries are made on every system, so that all are tested on one.

func joinQuoted(command []string, quote func(string) string, separator string) string {
	quoted := make([]string, len(command))
	for i, argument := range command {
		quoted[i] = quote(argument)
	}
	return strings.Join(quoted, separator)
}

// plainProgram turns an awkward program path into an argument. systemd refuses
// quotes in that place, and GLib looks for the program before it unescapes %.
func plainProgram(command []string) []string {
	if !strings.ContainsAny(command[0], "%$\"'\\=") {
		return command
	}
	return append([]string{"/bin/sh", "-c", `exec "$0" "$@"`}, command...)
}

func quoteUnit(argument string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%", "$", "$$").Replace(argument) + `"`
}

func unitText(command []string) string {
	reload := slices.Clone(command)
	reload[slices.Index(reload, string(serviceRole))] = string(reloadRole)
	return `[Unit]
Description=opencodex, which routes Codex to its models
ConditionFileIsExecutable=` + strings.ReplaceAll(command[0], "%", "%%") + `
StartLimitIntervalSec=30
StartLimitBurst=20

[Service]
ExecStart=` + joinQuoted(plainProgram(command), quoteUnit, " ") + `
ExecReload=` + joinQuoted(plainProgram(reload), quoteUnit, " ") + `
# The main process is the supervisor. It restarts the service itself, and exits when that is to stay stopped.
Restart=on-abnormal
RestartSec=1
# A service that has been stopped still finishes its streams.
KillMode=process

[Install]
WantedBy=default.target
`
}

// quoteDesktop escapes twice: as an argument of Exec, and as a value of the file.
func quoteDesktop(argument string) string {
	return `"` + strings.NewReplacer(`\`, `\\\\`, `"`, `\\"`, "`", "\\\\`", "$", `\\$`, "%", "%%").Replace(argument) + `"`
}

func desktopText(name string, command []string) string {
	return `[Desktop Entry]
Type=Application
Name=` + name + `
Icon=opencodex
TryExec=` + strings.ReplaceAll(command[0], `\`, `\\`) + `
Exec=` + joinQuoted(plainProgram(command), quoteDesktop, " ") + `
Terminal=false
`
}

func quotePlist(argument string) string {
	var text strings.Builder
	_ = xml.EscapeText(&text, []byte(argument)) // into memory
	return "<string>" + text.String() + "</string>"
}

// plistText abandons the process group, so that a stopped service finishes its
// streams. Without the process type, launchd would throttle it.
func plistText(label string, command []string) string {
	return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key>
	` + quotePlist(label) + `
	<key>ProgramArguments</key>
	<array>
		` + joinQuoted(command, quotePlist, "\n\t\t") + `
	</array>
	<key>RunAtLoad</key>
	<true/>
	<key>KeepAlive</key>
	<dict>
		<key>Crashed</key>
		<true/>
	</dict>
	<key>ThrottleInterval</key>
	<integer>1</integer>
	<key>AbandonProcessGroup</key>
	<true/>
	<key>ProcessType</key>
	<string>Interactive</string>
</dict>
</plist>
`
}
