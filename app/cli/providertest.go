package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) testProviderCommand() *cobra.Command {
	var live bool
	var model string
	const short = "Read a provider's model list; with --live, have a model call a tool"
	cmd := command("test <name>", short, 1, func(ctx context.Context, args []string) error {
		switch {
		case live:
			return p.testLive(ctx, args[0], model)
		case model != "":
			return usagef("--model goes with --live, which spends a few tokens")
		}
		return p.testProvider(ctx, args[0])
	})
	cmd.Flags().BoolVar(&live, "live", false, "spend a few tokens on one real exchange")
	cmd.Flags().StringVar(&model, "model", "", "the model to try (default: the one that is in use, or the first)")
	completeFlag(cmd, "model", p.slugs())
	return completing(cmd, p.providerNames())
}

func (p *program) testProvider(ctx context.Context, name string) error {
	reply, err := p.client.TestProvider(ctx, name)
	if err != nil {
		return err
	}
	return failUnless(reply.OK, p.report(reply, func() {
		if !reply.OK {
			p.notef("%s failed: %s\n", name, reply.Error)
			return
		}
		p.printf("%s: %s\n", name, reply.Message)
		if reply.Reason != "native" {
			p.printf("To try a model, for a few tokens: ocx provider test %s --live\n", name)
		}
	}))
}

func (p *program) testLive(ctx context.Context, name, model string) error {
	result, err := p.client.TestLive(ctx, name, model)
	if err != nil {
		return err
	}
	return failUnless(result.OK, p.report(result, func() {
		if result.OK {
			p.printf("%s works as an agent.\n", result.Model)
		} else {
			p.notef("%s failed: %s\n", result.Model, result.Error)
		}
		if result.Answered {
			p.table(liveTestRows(result))
		}
	}))
}

func liveTestRows(result api.LiveTest) [][]string {
	yesNo := map[bool]string{true: "yes", false: "no"}
	cost := result.Paid()
	if result.OnPlan() {
		cost = "on the plan, worth " + result.PlanValue()
	}
	return [][]string{
		{"calls a tool:", yesNo[result.CallsTools]},
		{"uses its result:", yesNo[result.UsesResult]},
		{"showed reasoning:", yesNo[result.Reasons]},
		{"first output:", fmt.Sprintf("%d ms, of %d ms in all", result.FirstOutputMs, result.DurationMs)},
		{"tokens:", fmt.Sprintf("%s in, %s out", commas(result.Usage.Input), commas(result.Usage.Output))},
		{"cost:", cost},
	}
}

// describeCondition says what requests have shown, and when.
func describeCondition(c api.Condition) string {
	if c.State == api.Untried {
		return "not tried"
	}
	var facts []string
	if c.Code != "" {
		facts = append(facts, c.Code)
	}
	if c.At != 0 {
		facts = append(facts, humanize.Time(time.UnixMilli(c.At)))
	}
	return fmt.Sprintf("%s (%s)", c.State, strings.Join(facts, ", "))
}
