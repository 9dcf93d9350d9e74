package installer

import (
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
)

func systemEntries() (services []entry, tray entry, err error) {
	account, err := user.Current() // launchd goes by the account, whatever HOME says
	if err != nil {
		return nil, nil, err
	}
	named := func(label string) agent {
		return agent{file(filepath.Join(account.HomeDir, "Library", "LaunchAgents", label+".plist")), manager{"darwin-launchd", label}}
	}
	return []entry{named("dev.opencodex.service")}, named("dev.opencodex.tray"), nil
}

// agent is a launchd agent. Removing its file leaves it running until the user logs out.
type agent struct {
	file
	manager
}

func (a agent) describe() string                        { return "launchd agent " + string(a.file) }
func (a agent) render(command []string) (string, error) { return plistText(a.name, command), nil }
func (agent) quote(argument string) string              { return quotePlist(argument) }
func (a agent) write(text string) error                 { return a.install(a.file, text) }

// reachable is false for a user who is logged in only over SSH.
func (agent) reachable(ctx context.Context) bool {
	return exec.CommandContext(ctx, "launchctl", "print", "gui/"+strconv.Itoa(os.Getuid())).Run() == nil
}

// predecessorRemoval returns the command that removes the TypeScript opencodex's service, if it has one.
func predecessorRemoval(context.Context) string {
	const plist = "/Library/LaunchAgents/com.opencodex.proxy.plist"
	userHome, _ := os.UserHomeDir() // without one, nothing is found
	if file(userHome+plist).read() == "" {
		return ""
	}
	return "launchctl unload ~" + plist + "; rm ~" + plist
}
