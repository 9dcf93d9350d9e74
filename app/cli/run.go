package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/daemon"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/app/wiring"
	"opencodex/internal/home"
)

func (p *program) serviceCommands() []*cobra.Command {
	const repairs = "Restore or hold Codex if a service that has died left it wired"
	repair := command("repair", repairs, 0, func(ctx context.Context, _ []string) error { return p.repair(ctx) })
	repair.Hidden = true
	stop := command("stop", "Stop the service and restore Codex", 0, p.stop)
	return []*cobra.Command{
		exitOneOnError(p.startCommand()),
		exitOneOnError(stop),
		exitOneOnError(p.restoreCommand()),
		exitOneOnError(p.syncCommand()),
		exitOneOnError(repair),
	}
}

func (p *program) startCommand() *cobra.Command {
	var port api.Field[int]
	var supervised bool
	cmd := command("start", "Run the service in the foreground, and wire Codex to it", 0, func(ctx context.Context, _ []string) error {
		options := p.daemonOptions()
		if port.Present {
			if err := setting.CheckRange("--port", port.Value, 0, 65535); err != nil {
				return usageError{err}
			}
			options.Port = &port.Value
		}
		options.OnReady = func(runtime home.Runtime, v *state.View) {
			p.printf("opencodex %s listens on %s.\n", p.version, runtime.URL())
			if v.Codex.Wired {
				p.printf("Codex goes through it, in mode %s, until it stops.\n", v.Config.Mode.Label())
			}
			p.problems("", diagnose.All(v))
		}
		ctx, options.Hurry = interruptible(ctx)
		if supervised {
			return p.runSupervised(ctx, options)
		}
		slog.SetDefault(slog.New(slog.NewTextHandler(p.stderr, nil)))
		return daemon.Run(ctx, options)
	})
	numberFlag(cmd, &port, "port", "listen on this port in place of the configured one; 0 picks a free one")
	cmd.Flags().BoolVar(&supervised, "supervised", false, "standard input and output lead to `ocx service run`")
	_ = cmd.Flags().MarkHidden("supervised") // it was defined just above
	return cmd
}

// interruptible returns a context that the first signal ends, and a channel that
// the second closes. It lasts for the life of the process.
func interruptible(ctx context.Context) (context.Context, <-chan struct{}) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 2)
	again := make(chan struct{})
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Ignore(syscall.SIGPIPE) // a closed log must not leave Codex wired
	go func() {
		if <-signals == syscall.SIGHUP {
			cancel(errors.New("the terminal has closed")) // which is no wish for OpenAI
		}
		cancel(nil)
		// One interrupt can arrive twice, from the terminal and from a parent.
		const echo = 300 * time.Millisecond
		for first := time.Now(); ; {
			<-signals
			if time.Since(first) > echo {
				close(again)
				return
			}
		}
	}()
	return ctx, again
}

// repair settles the wiring that a dead service left, unless another is about to start.
func (p *program) repair(ctx context.Context) error {
	if settings, err := p.codex.Read(); err == nil && (!settings.Wired || settings.Held) {
		return nil
	}
	return p.leave(ctx, func() wiring.Leaving {
		if p.dir.Attended() {
			return wiring.HandOver
		}
		return wiring.AfterFailure(p.dir)
	})
}

func (p *program) hold(ctx context.Context) error {
	return p.leave(ctx, func() wiring.Leaving { return wiring.AfterFailure(p.dir) })
}

func (p *program) restore(ctx context.Context) error {
	return p.leave(ctx, func() wiring.Leaving { return wiring.Restore })
}

// leave does nothing while the service runs. It asks how under the state lock, when none can start or end.
func (p *program) leave(ctx context.Context, how func() wiring.Leaving) error {
	// Where the directory cannot hold the lock, no service can be starting either.
	unlock, err := p.dir.LockState(ctx)
	if err == nil {
		defer unlock()
	} else if p.dir.CheckWritable() == nil {
		return err
	}
	if p.client.Running() {
		return nil
	}
	_, err = wiring.Leave(p.codex, "", how())
	return err
}

func (p *program) restoreCommand() *cobra.Command {
	route := func(ctx context.Context, on bool, message string) error {
		reply, err := api.Send[api.Changed[api.CodexStatus]](ctx, p.client, api.UpdateCodex(api.CodexUpdate{Routing: api.Set(on)}))
		if err != nil {
			return err
		}
		if !on && len(reply.Warnings) > len(reply.Problems) {
			message += " " + reply.Warnings[0] // it names the model that takes over
		}
		return p.report(api.Stopped{Success: true, Message: message}, func() {
			p.printf("%s\n", message)
			if on {
				p.problems("", reply.Problems)
			}
		})
	}
	const short = "Take opencodex out of Codex's config.toml, until `restore back`"
	cmd := command("restore", short, 0, func(ctx context.Context, _ []string) error {
		if _, err := config.Load(p.dir.Config()); err != nil && !p.client.Running() {
			p.notef("warning: the choice cannot be remembered: %v\n", err)
			return p.restore(ctx)
		}
		return route(ctx, false, "Codex is restored, and stays so until `ocx restore back`.")
	})
	cmd.AddCommand(command("back", "Route Codex through opencodex again", 0, func(ctx context.Context, _ []string) error {
		if p.client.Running() {
			return route(ctx, true, "Codex goes through opencodex again, from its next thread on.")
		}
		if _, err := p.client.Do(ctx, api.UpdateCodex(api.CodexUpdate{Routing: api.Set(true)})); err != nil {
			return err
		}
		return fmt.Errorf("routing is on again, but %w", api.ErrNotRunning)
	}))
	return aliased(cmd, "eject")
}

func (p *program) syncCommand() *cobra.Command {
	var restart bool
	cmd := command("sync", "Ask the providers for their models, and bring Codex up to date", 0, func(ctx context.Context, _ []string) error {
		reply, err := api.Send[api.Synced](ctx, p.client, api.Sync())
		if err != nil {
			return err
		}
		for _, pid := range p.appServers(ctx, restart) {
			if err := endProcess(pid); err == nil {
				p.notef("Ended Codex's app-server, pid %d.\n", pid)
			}
		}
		return p.report(reply, func() {
			p.printf("%s\n", reply.Message)
			p.problems("", reply.Problems)
		})
	})
	cmd.Flags().BoolVar(&restart, "restart-codex", false, "also end Codex's running app-servers, and any turn that they are in")
	return cmd
}

// endProcess asks a process to end, or kills it where there is no asking, as on Windows.
func endProcess(pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	if err := process.Signal(syscall.SIGTERM); err != nil {
		return process.Kill()
	}
	return nil
}

func (p *program) appServers(ctx context.Context, wanted bool) []int {
	if !wanted {
		return nil
	}
	return p.codex.AppServers(ctx, time.Now().Add(time.Second))
}
