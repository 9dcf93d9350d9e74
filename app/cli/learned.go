package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"opencodex/app/api"
)

func (p *program) learnedCommand() *cobra.Command {
	cmd := command("learned [name]", "Show how requests are changed for models that refused them", 1, p.listLearned)
	cmd.Args = cobra.MaximumNArgs(1)
	return completing(cmd, p.providerNames())
}

func (p *program) listLearned(ctx context.Context, args []string) error {
	learned, err := p.client.Learned(ctx, strings.Join(args, ""))
	if err != nil {
		return err
	}
	rows := [][]string{{"PROVIDER", "MODEL", "LEARNED", "CHANGE"}}
	for _, lesson := range learned.Lessons {
		when := time.UnixMilli(lesson.LearnedAt).Format("2006-01-02 15:04")
		rows = append(rows, []string{lesson.Provider, lesson.Model, when, lesson.Change})
	}
	return p.report(learned, func() {
		if len(learned.Lessons) == 0 {
			p.printf("No model has needed its requests changed.\n")
			return
		}
		p.table(rows)
		p.printf("\n`ocx provider forget <name>` sends them unchanged again.\n")
	})
}

func (p *program) forgetCommand() *cobra.Command {
	var model string
	cmd := command("forget <name>", "Forget what was learned of a provider's models", 1, func(ctx context.Context, args []string) error {
		name := args[0]
		reply, err := api.Send[api.Forgotten](ctx, p.client, api.Forget(name, model))
		if err != nil {
			return err
		}
		return p.report(reply, func() {
			if reply.Forgotten == 0 {
				p.printf("There was nothing to forget; see `ocx provider learned %s`.\n", name)
				return
			}
			p.printf("Forgotten. The next request is sent unchanged.\n")
		})
	})
	cmd.Flags().StringVar(&model, "model", "", "only the model with this id")
	return completing(cmd, p.providerNames())
}
