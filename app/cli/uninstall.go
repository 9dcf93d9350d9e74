package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/daemon"
	"opencodex/app/state"
	"opencodex/installer"
	"opencodex/installer/supervisor"
)

func (p *program) uninstallCommand() *cobra.Command {
	var purge, yes bool
	const short = "Restore Codex and remove the login service; settings and keys stay"
	cmd := command("uninstall", short, 0, func(ctx context.Context, _ []string) error { return p.uninstall(ctx, purge, yes) })
	cmd.Flags().BoolVar(&purge, "purge", false, "also delete the settings, the keys and the activity log")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask before the keys are deleted")
	return cmd
}

func (p *program) uninstall(ctx context.Context, purge, yes bool) error {
	if err := p.agreeToDestroy(yes || !purge, "Delete opencodex's settings, stored keys and activity log for good?"); err != nil {
		return err
	}
	var takeover string
	err := p.withLaunchLock(func(ctx context.Context, login *installer.Login) error {
		removeErr := login.Uninstall()
		stopped, err := p.halt(ctx, api.Stop())
		takeover = stopped.Takeover
		return errors.Join(removeErr, err)
	})(ctx, nil)
	if err != nil {
		return err
	}
	// Before the purge, because the settings tell which models are routed.
	p.offerRelease(ctx, !yes)
	left := fmt.Sprintf("Your settings and keys are kept in %s; `ocx uninstall --purge` deletes them.", p.dir)
	if purge {
		if left, err = p.purge(); err != nil {
			return err
		}
	}
	reply := api.NewStopped("Codex is restored, and opencodex neither runs nor starts at login. "+left, takeover)
	return p.report(reply, func() { p.printf("%s\n", reply.Message) })
}

// purge deletes by name, because OPENCODEX_HOME may be a directory that holds other things too.
func (p *program) purge() (words string, err error) {
	settings, err := config.Load(p.dir.Config())
	if err != nil {
		return "", fmt.Errorf("nothing was deleted, because the settings name the keychain's entries: %w", err)
	}
	if err := (config.Keychain{Dir: p.dir}).Purge(settings); err != nil {
		return "", fmt.Errorf("the settings were kept, because a key could not be deleted: %w; unlock the keychain and try again", err)
	}
	err = p.codex.Forget()
	for _, pattern := range slices.Concat(state.Files(), supervisor.Files(), []string{
		"config.json", "admin-api-token", "codex-secret", "runtime-port.json", "service.log", "service.log.old",
		"service.lock", "state.lock", "launch.lock", "activity/activity.db*", "desktop.log", config.SessionFile, daemon.PlanFile,
	}) {
		names, _ := fs.Glob(os.DirFS(string(p.dir)), pattern) // the patterns are well formed
		for _, name := range names {
			err = errors.Join(err, os.Remove(p.dir.File(name)))
		}
	}
	_ = syscall.Rmdir(p.dir.File("activity")) // only if it is empty
	// The app's lock shows that this is its directory, and not the user's Desktop.
	if _, missing := os.Stat(p.dir.File("desktop/window.lock")); missing == nil {
		err = errors.Join(err, os.RemoveAll(p.dir.File("desktop")))
	}
	if syscall.Rmdir(string(p.dir)) != nil {
		return fmt.Sprintf("Your settings and keys are deleted. %s stays, for the other files in it.", p.dir), err
	}
	return "Your settings and keys are deleted.", err
}
