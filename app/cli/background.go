package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/app/daemon"
	"opencodex/installer"
	"opencodex/installer/supervisor"
	"opencodex/internal/home"
)

const (
	// startTimeout covers a first start on a slow machine, which runs Codex several times.
	startTimeout = time.Minute
	pollEvery    = 10 * time.Millisecond
)

// withLaunchLock runs a command that starts or stops the service, one such at a time.
func (p *program) withLaunchLock(run func(context.Context, *installer.Login) error) func(context.Context, []string) error {
	return func(ctx context.Context, _ []string) error {
		login, err := installer.New(p.dir)
		if err != nil {
			return err
		}
		if err := p.dir.Create(); err != nil {
			return err
		}
		lock := flock.New(p.dir.File(home.LaunchLock))
		if err := lock.Lock(); err != nil {
			_ = p.repair(ctx) // the first cause is the one to mend
			return cmp.Or(p.dir.CheckWritable(), err)
		}
		defer lock.Close()
		return run(ctx, login)
	}
}

// launch starts the service in the background unless it runs, and waits for its first sync.
// If it cannot, Codex is not left pointing at nothing.
func (p *program) launch(ctx context.Context, login *installer.Login) error {
	err := p.startAndAwait(ctx, login)
	if err != nil {
		_ = p.hold(ctx) // the first cause is the one to mend
		return err
	}
	if err := login.RenewDesktop(); err != nil {
		p.notef("warning: %v\n", err)
	}
	return nil
}

// settled reports whether the service has made its first sync, well or not.
func (l liveness) settled() bool { return l.Status == "ready" || l.Status == "failed" }

func (p *program) startAndAwait(ctx context.Context, login *installer.Login) error {
	launched := false
	seen := false
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(pollEvery) {
		switch l := p.probe(ctx, (*api.Client).Ready); {
		case l.settled():
			return nil
		case l.silence != nil:
			return l.silence
		}
		if supervisor.Running(p.dir) || p.client.Running() {
			seen = launched
			continue
		}
		if cause := supervisor.Failure(p.dir); launched && cause != "" {
			return errors.New(cause)
		} else if seen {
			return errors.New("opencodex was stopped while it started")
		} else if !launched {
			// The supervisor could not even say why it failed.
			if err := p.dir.CheckWritable(); err != nil {
				return err
			}
			supervisor.ClearFailure(p.dir)
			if err := login.Start(ctx, string(p.codex)); err != nil {
				return err
			}
			launched = true
		}
	}
	return fmt.Errorf("opencodex was not ready within a minute; see %s, or run `ocx start` to watch it start", p.dir.Log())
}

// halt stops the service with the call, and sees its supervisor go. One that is between
// two starts brings up another service, which is stopped in its turn.
func (p *program) halt(ctx context.Context, stop api.Call) (api.Stopped, error) {
	reply, err := api.Send[api.Stopped](ctx, p.client, stop)
	for deadline := time.Now().Add(startTimeout); supervisor.Running(p.dir); time.Sleep(pollEvery) {
		if _, refused := errors.AsType[*api.Error](err); refused || errors.Is(err, api.ErrNotAnswering) {
			return reply, err
		}
		if time.Now().After(deadline) {
			return reply, errors.Join(err, fmt.Errorf("the service's supervisor has not stopped; see %s", p.dir.Log()))
		}
		if p.client.Running() {
			reply, err = api.Send[api.Stopped](ctx, p.client, stop)
		}
	}
	return reply, err
}

func (p *program) stop(ctx context.Context, _ []string) error {
	reply, err := p.halt(ctx, api.Stop())
	if err != nil {
		return err
	}
	return p.report(reply, func() { p.printf("%s\n", reply.Message) })
}

func (p *program) ensure(ctx context.Context, login *installer.Login) error {
	wasRunning := p.client.Running()
	if err := p.launch(ctx, login); err != nil {
		return errors.Join(err, installer.Predecessor(ctx))
	}
	if wasRunning {
		if _, err := p.client.Do(ctx, api.Sync()); err != nil {
			return err
		}
	}
	return p.reportRunning(ctx)
}

func (p *program) restart(ctx context.Context, login *installer.Login) error {
	// A service that runs on its last good settings is better than none.
	if _, err := config.Load(p.dir.Config()); err != nil {
		return err
	}
	if _, err := p.halt(ctx, api.HandOver()); err != nil && p.client.Running() {
		return err
	}
	return p.ensure(ctx, login)
}

// reportRunning fails if something keeps Codex from going through the service.
func (p *program) reportRunning(ctx context.Context) error {
	s, err := p.client.Status(ctx)
	if err != nil {
		return err
	}
	worst := slices.IndexFunc(s.Problems, func(problem api.Problem) bool { return problem.Severity == api.Failure })
	if s.Codex.Routing && !s.Codex.Wired && worst >= 0 {
		return fmt.Errorf("opencodex runs, but Codex does not go through it. %s", s.Problems[worst].Message)
	}
	return p.report(s, func() {
		p.printf("opencodex %s runs on port %d (pid %d).\n", s.Version, s.Port, s.PID)
		if s.Codex.Wired {
			p.printf("Codex goes through it, in mode %s.\n", s.Mode.Label())
		}
		p.problems("", s.Problems)
	})
}

// entryCommand is one that a login entry runs. It takes on the recorded environment first.
func (p *program) entryCommand(use, short string, run func(context.Context, *installer.Login) error) *cobra.Command {
	var dir string
	cmd := command(use, short, 0, func(ctx context.Context, _ []string) error {
		if err := installer.Enter(home.Dir(dir)); err != nil {
			supervisor.RecordFailure(home.Dir(dir), err)
			return err
		}
		p.client = nil
		if err := p.connect(); err != nil {
			return err
		}
		login, err := installer.New(p.dir)
		if err != nil {
			return err
		}
		return run(ctx, login)
	})
	cmd.Flags().StringVar(&dir, "home", "", "the state directory")
	_ = cmd.MarkFlagRequired("home") // it was defined just above
	cmd.Hidden = true
	return cmd
}

// shareSession lets a service that has outlived its login reach the keychain of this one.
func (p *program) shareSession() {
	if p.client.Running() || p.dir.Attended() {
		config.Keychain{Dir: p.dir}.ShareSession()
	}
}

func (p *program) supervise(ctx context.Context, login *installer.Login) error {
	ctx, _ = interruptible(ctx)
	service := []string{login.Program, "start", "--supervised"}
	return supervisor.Run(ctx, supervisor.Options{Dir: p.dir, Command: service, Restore: p.restore, Hold: p.hold})
}

func (p *program) runTray(_ context.Context, login *installer.Login) error {
	desktop, err := login.Desktop()
	if err != nil {
		return err
	}
	return installer.Become(desktop, "--login")
}

// runSupervised is daemon.Run for a service whose standard input and output lead to a supervisor.
func (p *program) runSupervised(ctx context.Context, options daemon.Options) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	link := supervisor.NewLink(p.stdin, p.stdout, stop)
	log, err := supervisor.OpenLog(p.dir)
	if err != nil {
		link.Refused(err)
		return err
	}
	p.stdout = log
	p.stderr = log // it stays open for the error that ends the process
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	login, err := installer.New(p.dir)
	if err == nil && supervisor.Outdated(login.Program) {
		return p.replaceSupervisor(context.WithoutCancel(ctx), link)
	}
	supervisor.OnHandOver(func() { stop(daemon.ErrUpgraded) })
	slog.Info("starting", "version", p.version, "pid", os.Getpid())
	options.YieldToUpgrade = true
	options.OnWithdrawn = func(cause error) {
		switch {
		case cause == nil:
			link.Stopped()
		case errors.Is(cause, daemon.ErrUpgraded):
			link.Upgraded()
		default:
			link.Crashed(cause)
		}
	}
	if err = daemon.Run(ctx, options); err != nil {
		link.Refused(err)
	}
	return err
}
