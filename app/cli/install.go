package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/setting"
	"opencodex/installer"
	"opencodex/installer/supervisor"
)

func (p *program) installCommands() []*cobra.Command {
	const restarts = "Restart the service in the background; running streams finish"
	service := group("service", "Start the service and the tray at login",
		p.installCommand(),
		command("start", "Start the service in the background", 0, p.withLaunchLock(p.ensure)),
		command("stop", "Stop the service and restore Codex, until the next login", 0, p.stop),
		aliased(command("restart", restarts, 0, p.withLaunchLock(p.restart)), "repair"),
		command("status", "Show whether the service starts at login, and whether it runs", 0, p.loginStatus),
		p.serviceLogsCommand(),
		aliased(p.removeLoginCommand(), "remove"),
		p.entryCommand("run", "Run the service, and start it again if it crashes", p.supervise),
		p.entryCommand("reload", "Have the supervisor start a new service; running streams finish", p.reload),
		p.entryCommand("tray", "Run the tray with the recorded environment", p.runTray))
	return []*cobra.Command{
		exitOneOnError(aliased(command("init", "Set up a provider and the login service, by a few questions", 0, p.firstRun), "setup")),
		exitOneOnError(service),
		exitOneOnError(command("ensure", "Start the service in the background, unless it runs", 0, p.withLaunchLock(p.ensure))),
		exitOneOnError(command("restart", restarts, 0, p.withLaunchLock(p.restart))),
		exitOneOnError(command("gui", "Open the settings window", 0, p.openWindow)),
		exitOneOnError(aliased(p.uninstallCommand(), "remove")),
	}
}

func (p *program) installCommand() *cobra.Command {
	var storeKeys bool
	cmd := command("install", "Start the service now, and it and the tray at every login", 0, func(ctx context.Context, _ []string) error {
		return p.install(ctx, storeKeys)
	})
	cmd.Flags().BoolVar(&storeKeys, "store-keys", false, "store the keys that only this shell's variables hold, without asking")
	return cmd
}

func (p *program) install(ctx context.Context, storeKeys bool) error {
	if err := installer.Predecessor(ctx); err != nil {
		return err
	}
	settings, err := config.Load(p.dir.Config())
	if err != nil {
		return err
	}
	if err := p.offerToStoreKeys(ctx, storeKeys); err != nil {
		return err
	}
	var extra []string
	if name, ok := setting.Variable(settings.Proxy); ok {
		extra = append(extra, name)
	}
	return p.withLaunchLock(func(ctx context.Context, login *installer.Login) error {
		undo, err := login.Install(ctx, installer.Capture(string(p.codex), extra...))
		if err != nil {
			return err
		}
		if err := p.startInstalled(ctx, login, undo); err != nil {
			return err
		}
		if !p.json {
			p.printf("At login: %s.\n", describeLogin(login.Status()))
		}
		return p.reportRunning(ctx)
	})(ctx, nil)
}

// startInstalled starts the service as a login would, so that a fault shows now and not after a reboot.
func (p *program) startInstalled(ctx context.Context, login *installer.Login, undo func() error) error {
	inBackground := supervisor.Running(p.dir)
	if p.client.Running() && !inBackground {
		p.notef("note: the `ocx start` that is running goes on; `ocx restart` moves the service to the background\n")
	} else if inBackground && undo != nil {
		_, _ = p.halt(ctx, api.HandOver()) // launch reports what matters
	}
	err := p.launch(ctx, login)
	if err == nil || undo == nil {
		return err
	}
	_, _ = p.halt(ctx, api.HandOver()) // the cause is known already
	err = errors.Join(fmt.Errorf("the login service was not installed: %w", err), undo())
	if inBackground {
		_ = p.launch(ctx, login) // likewise
	}
	return err
}

// offerToStoreKeys deals with keys that are variables, which a login service does not get.
func (p *program) offerToStoreKeys(ctx context.Context, agreed bool) error {
	providers, err := p.client.Providers(ctx)
	if err != nil {
		return err
	}
	for _, row := range providers {
		key := strings.TrimSpace(os.Getenv(row.KeyVariable))
		if key == "" || row.Unsupported != "" {
			continue
		}
		store := agreed
		if !store && term.IsTerminal(int(p.stdin.Fd())) {
			question := fmt.Sprintf("The key of %s is in $%s, which a login service does not get. Store it?", row.Name, row.KeyVariable)
			store, err = p.confirm(question)
			if err != nil {
				return err
			}
		}
		if !store {
			p.notef("warning: the key of %s is in $%s, which a login service does not get; store it with `ocx service install --store-keys`\n",
				row.Name, row.KeyVariable)
			continue
		}
		if _, err := p.client.Do(ctx, api.UpdateProvider(row.Name, api.ProviderUpdate{APIKey: api.Set(key)})); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) removeLoginCommand() *cobra.Command {
	var keepRunning bool
	remove := func(ctx context.Context, login *installer.Login) error { return p.removeLogin(ctx, login, keepRunning) }
	cmd := command("uninstall", "Remove the login entries, stop the service and restore Codex", 0, p.withLaunchLock(remove))
	cmd.Flags().BoolVar(&keepRunning, "keep-running", false, "leave a running service as it is")
	return cmd
}

func (p *program) removeLogin(ctx context.Context, login *installer.Login, keepRunning bool) error {
	reply := api.Stopped{Success: true, Message: "opencodex does not start at login."}
	err := login.Uninstall()
	if !keepRunning {
		stopped, stopErr := p.halt(ctx, api.Stop())
		reply.Message += " " + stopped.Message
		err = errors.Join(err, stopErr)
	}
	if err != nil {
		return err
	}
	return p.report(reply, func() { p.printf("%s\n", reply.Message) })
}
