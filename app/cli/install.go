package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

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
			if store, err = p.confirm(fmt.Sprintf("The key of %s is in $%s, which a login service does not "+
				"get. Store it?", row.Name, row.KeyVariable)); err != nil {
				return err
			}
		}
		if !store {
			p.notef(
				"warning: the key of %s is in $%s, which a login service does not get; store it with `ocx service install --store-keys`\n",
				row.Name,
				row.KeyVariable,
			)
		} else if _, err := p.client.Do(ctx, api.UpdateProvider(row.Name, api.ProviderUpdate{APIKey: api.Set(key)})); err != nil {
			return err
		}
	}
	return nil
}

func (p *program) removeLoginCommand() *cobra.Command {
	var keepRunning bool
	cmd := command(
		"uninstall",
		"Remove the login entries, stop the service and restore Codex",
		0,
		p.withLaunchLock(func(ctx context.Context, login *installer.Login) error {
			reply := api.Stopped{Success: true, Message: "opencodex does not start at login."}
			err := login.Uninstall()
			if !keepRunning {
				stopped, stopErr := p.halt(ctx, api.Stop())
				reply.Message = reply.Message + " " + stopped.Message
				err = errors.Join(err, stopErr)
			}
			if err != nil {
				return err
			}
			return p.report(reply, func() { p.printf("%s\n", reply.Message) })
		}),
	)
	cmd.Flags().BoolVar(&keepRunning, "keep-running", false, "leave a running service as it is")
	return cmd
}

// loginReport is the JSON of `ocx service status`.
type loginReport struct {
	installer.Status
	Running    bool   `json:"running"`
	Supervised bool   `json:"supervised"`
	PID        int    `json:"pid,omitzero"`
	Log        string `json:"log"`
	// Failure is why the service is not running, if it did not stop in order.
	Failure string `json:"failure,omitzero"`
	// Predecessor tells of the TypeScript opencodex's login service.
	Predecessor string `json:"predecessor,omitzero"`
}

func (p *program) newLoginReport(ctx context.Context) (loginReport, error) {
	login, err := installer.New(p.dir)
	if err != nil {
		return loginReport{}, err
	}
	r := loginReport{Status: login.Status(), Supervised: supervisor.Running(p.dir), Log: p.dir.Log()}
	if service, running := p.dir.Running(); running {
		r.Running = true
		r.PID = service.PID
	} else {
		r.Failure = supervisor.Failure(p.dir)
	}
	if err := installer.Predecessor(ctx); err != nil {
		r.Predecessor = err.Error()
	}
	return r, nil
}

func (p *program) loginStatus(ctx context.Context, _ []string) error {
	r, err := p.newLoginReport(ctx)
	if err != nil {
		return err
	}
	return p.report(r, func() {
		service := "not running"
		if r.Running {
			service = fmt.Sprintf("running (pid %d)", r.PID)
		}
		p.table([][]string{{"at login:", describeLogin(r.Status)}, {"service:", service}, {"log:", r.Log}})
		if r.Failure != "" {
			p.printf("error: %s\n", r.Failure)
		}
		if r.Predecessor != "" {
			p.printf("warning: %s\n", r.Predecessor)
		}
	})
}

func describeLogin(s installer.Status) string {
	switch {
	case !s.Installed:
		return "not installed"
	case s.Tray:
		return "the service and the tray start, by the " + s.Entry
	}
	return "the service starts, by the " + s.Entry
}

// loginSummary says whether the service starts at login, and what stands in its way.
func (p *program) loginSummary() string {
	r, err := p.newLoginReport(context.Background())
	if err != nil {
		return "unknown: " + err.Error()
	}
	summary := describeLogin(r.Status)
	if r.Failure != "" {
		summary += "; it last failed: " + r.Failure
	}
	if r.Predecessor != "" {
		summary += "; " + r.Predecessor
	}
	return summary
}

// openWindow stays a moment, to pass on the words of an app that cannot start.
func (p *program) openWindow(context.Context, []string) error {
	login, err := installer.New(p.dir)
	if err != nil {
		return err
	}
	desktop, err := login.Desktop()
	if err != nil {
		return err
	}
	if err := p.dir.Create(); err != nil {
		return err
	}
	// A pipe would break, and end the app, when this command exits.
	log, err := os.Create(p.dir.File("desktop.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(desktop, "--window")
	cmd.Env = append(os.Environ(), "OPENCODEX_HOME="+string(p.dir), "CODEX_HOME="+string(p.codex))
	cmd.Stderr = log
	if err := installer.Detach(cmd); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
	case <-time.After(time.Second):
	}
	if err != nil {
		said, _ := os.ReadFile(log.Name()) // the exit code is left to tell
		return fmt.Errorf("the window did not open (%w): %.2000s", err, strings.TrimSpace(string(said)))
	}
	return nil
}
