package installer

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const unitName = "opencodex"

func systemEntries() (services []entry, tray entry, err error) {
	userHome, err := os.UserHomeDir()
	if err != nil {
		return nil, nil, err
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return nil, nil, err
	}
	return []entry{
		unit{file(filepath.Join(unitDir(userHome), unitName+".service")), manager{"linux-systemd", unitName}, userHome},
		autostart{file(filepath.Join(config, "autostart", "opencodex-service.desktop")), "opencodex service"},
	}, autostart{file(filepath.Join(config, "autostart", "opencodex-tray.desktop")), "opencodex tray"}, nil
}

func unitDir(userHome string) string { return filepath.Join(userHome, ".config", "systemd", "user") }

// unit is a systemd user unit.
type unit struct {
	file
	manager
	userHome string
}

func (u unit) describe() string                      { return "systemd user unit " + string(u.file) }
func (unit) render(command []string) (string, error) { return unitText(command), nil }
func (unit) quote(argument string) string            { return quoteUnit(argument) }
func (u unit) write(text string) error               { return u.install(u.file, text) }

// remove works with no manager too, which the library's Uninstall does not.
func (u unit) remove() error {
	link := file(filepath.Join(unitDir(u.userHome), "default.target.wants", unitName+".service"))
	err := errors.Join(link.remove(), u.file.remove())
	if ctx := context.Background(); u.reachable(ctx) {
		_, _ = systemctl(ctx, "daemon-reload") // the next login does the same
	}
	return err
}

// reachable also needs the manager to read units from where we write them: under
// another HOME, the one that answers is not ours to touch.
func (u unit) reachable(ctx context.Context) bool {
	output, err := systemctl(ctx, "show", "--property=UnitPath", "--value")
	dir := unitDir(u.userHome)
	return err == nil && (slices.Contains(strings.Fields(output), dir) || strings.Contains(output, `"`+dir+`"`))
}

func systemctl(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...).Output()
	return string(output), err
}

// autostart is an XDG autostart entry.
type autostart struct {
	file
	name string
}

func (a autostart) describe() string { return "autostart entry " + string(a.file) }
func (a autostart) render(command []string) (string, error) {
	return desktopText(a.name, command), nil
}
func (autostart) quote(argument string) string { return quoteDesktop(argument) }

// predecessorRemoval returns the command that removes the TypeScript opencodex's service, if it has one.
func predecessorRemoval(context.Context) string {
	userHome, _ := os.UserHomeDir() // without one, nothing is found
	if file(filepath.Join(unitDir(userHome), "opencodex-proxy.service")).read() == "" {
		return ""
	}
	return "systemctl --user disable --now opencodex-proxy; rm ~/.config/systemd/user/opencodex-proxy.service"
}
