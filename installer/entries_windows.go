package installer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf16"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

const (
	runKey = `Software\Microsoft\Windows\CurrentVersion\Run`
	// maxRunCommand is the longest command that Windows documents for that key.
	maxRunCommand = 260
)

func systemEntries() (services []entry, tray entry, err error) {
	return []entry{runValue("opencodex service")}, runValue("opencodex tray"), nil
}

// runValue is a value of the user's Run key. A Windows service would need an
// administrator, and would not have the user's profile or credentials.
type runValue string

func (v runValue) describe() string { return `registry value HKCU\` + runKey + `\` + string(v) }

// render goes through the launcher, because Windows would give ocx a console.
func (v runValue) render(command []string) (string, error) {
	launcher := filepath.Join(filepath.Dir(command[0]), "ocx-launcher.exe")
	if _, err := os.Stat(launcher); err != nil {
		return "", fmt.Errorf("%s is missing; unpack the whole zip into one folder", launcher)
	}
	text := joinQuoted(append([]string{launcher}, command[1:]...), v.quote, " ")
	if len(utf16.Encode([]rune(text))) > maxRunCommand {
		return "", fmt.Errorf("the command is longer than the %d characters that Windows runs at login; move opencodex to a shorter path: %s",
			maxRunCommand, text)
	}
	return text, nil
}

// quote has only a final backslash to escape, as a path holds no quotes.
func (runValue) quote(argument string) string {
	if strings.HasSuffix(argument, `\`) {
		argument += `\`
	}
	return `"` + argument + `"`
}

func (v runValue) read() string {
	key, err := registry.OpenKey(registry.CURRENT_USER, runKey, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	text, _, _ := key.GetStringValue(string(v)) // a missing one is empty
	return text
}

func (v runValue) write(text string) error {
	return changeRunKey(func(key registry.Key) error { return key.SetStringValue(string(v), text) })
}

func (v runValue) remove() error {
	if err := changeRunKey(func(key registry.Key) error { return key.DeleteValue(string(v)) }); !errors.Is(err, registry.ErrNotExist) {
		return err
	}
	return nil
}

func changeRunKey(change func(registry.Key) error) error {
	key, _, err := registry.CreateKey(registry.CURRENT_USER, runKey, registry.SET_VALUE)
	if err != nil {
		return fmt.Errorf(`HKCU\%s: %w`, runKey, err)
	}
	defer key.Close()
	return change(key)
}

// detached gives a console with no window, which the program's children share.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

// Become starts the program, for this process to exit: Windows cannot replace one.
func Become(program string, args ...string) error { return Detach(exec.Command(program, args...)) }

// predecessorRemoval returns the command that removes the TypeScript opencodex's service, if it has one.
func predecessorRemoval(ctx context.Context) string {
	// Wine's schtasks succeeds for any name, and prints nothing.
	listed, err := exec.CommandContext(ctx, "schtasks", "/query", "/tn", "opencodex-proxy").Output()
	if err != nil || !strings.Contains(string(listed), "opencodex-proxy") {
		return ""
	}
	return "schtasks /delete /tn opencodex-proxy"
}
