package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"opencodex/app/api"
	"opencodex/app/config"
	"opencodex/installer"
	"opencodex/installer/supervisor"
)

// reload is `systemctl --user reload`. Unlike a restart it keeps the supervisor, which is the process that systemd watches.
func (p *program) reload(ctx context.Context, _ *installer.Login) error {
	// A service that runs on its last good settings is better than none.
	if _, err := config.Load(p.dir.Config()); err != nil {
		return err
	}
	if err := p.dir.CheckWritable(); err != nil {
		return err
	}
	if !supervisor.Running(p.dir) {
		return api.ErrNotRunning
	}
	old, err := p.awaitService(ctx, 0)
	if err != nil {
		return err
	}
	if err := supervisor.AskToHandOver(old); err != nil {
		return err
	}
	_, err = p.awaitService(ctx, old)
	return err
}

// awaitService returns the pid of a service other than old, once that has made its first sync.
func (p *program) awaitService(ctx context.Context, old int) (int, error) {
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(pollEvery) {
		if cause := supervisor.Failure(p.dir); cause != "" {
			return 0, errors.New(cause)
		}
		service, running := p.dir.Running()
		if running && service.PID != old && p.probe(ctx, (*api.Client).Ready).settled() {
			return service.PID, nil
		}
	}
	return 0, fmt.Errorf("opencodex was not ready within a minute; see %s", p.dir.Log())
}

// replaceSupervisor is all that the new program does when the old supervisor starts it after
// an upgrade. It sends that one home, and has one of its own start the service.
func (p *program) replaceSupervisor(ctx context.Context, link *supervisor.Link) error {
	slog.Info("the supervisor is of the old program, so a new one takes over", "version", p.version)
	// With neither a supervisor nor the launch lock, a command would take the handover for a crash.
	// But one that holds the lock may be waiting for the old supervisor to go.
	time.AfterFunc(time.Second, link.Stopped)
	defer link.Stopped()
	takeOver := p.withLaunchLock(func(ctx context.Context, login *installer.Login) error {
		link.Stopped()
		return p.launch(ctx, login)
	})
	return takeOver(ctx, nil)
}
