package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) activityCommands() []*cobra.Command {
	return []*cobra.Command{p.logsCommand(), p.usageCommand(), p.quotaCommand()}
}

func (p *program) agentActivityCommands() []*cobra.Command {
	return []*cobra.Command{p.treeCommand(), p.stopAgentCommand(), p.continueCommand(), p.limitsCommand()}
}

// watch calls refresh now and after every change, across restarts of the service,
// until the user interrupts it or refresh fails.
func (p *program) watch(ctx context.Context, refresh func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	var failure error
	first := true
	update := func() {
		// After the first, a call that gets no answer has met a restart, and an event will follow.
		err := refresh(ctx)
		if _, refused := errors.AsType[*api.Error](err); err != nil && ctx.Err() == nil && (first || refused) {
			failure = err
			stop()
		}
		first = false
	}
	err := p.client.Watch(ctx, func(api.Event) { update() }, func() {
		update()
		if ctx.Err() == nil {
			p.notef("opencodex is not running; waiting for it.\n")
		}
	})
	if ctx.Err() != nil {
		return failure
	}
	return err
}
