package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/app/setting"
)

func (p *program) lendCommand() *cobra.Command {
	status := showing(p, "Show who lends what, and which models can", api.LendingRoute.Get, func(lending api.Lending) {
		p.printLending(lending.Lending)
		p.printLenders(lending.Available)
	})
	set := setCommand(p, "Name a model that lends; - turns it off", api.LendingRoute, p.printLending,
		settingFlag{"search", setting.SearchModelKey, "the model that searches the web for those that cannot"},
		settingFlag{"vision", setting.VisionModelKey, "the model that describes images for those that read only text"})
	return group("lend", "Lend web search and sight to the models that lack them", status, set)
}

// lenders completes the models that can do the job of a setting.
func (p *program) lenders(key string) cobra.CompletionFunc {
	return asking(p, func(ctx context.Context) (able []api.ModelChoice, err error) {
		lending, err := api.LendingRoute.Get(ctx, p.client)
		for _, model := range lending.Available {
			if model.CanLend(key) {
				able = append(able, model)
			}
		}
		return able, err
	}, func(model api.ModelChoice) string { return printable(cell(model.Slug)) })
}

func (p *program) printLending(lending setting.Lending) {
	state := func(model, sent string) string {
		if model == "" {
			return "off"
		}
		return fmt.Sprintf("%s, which is sent %s and nothing else of the conversation", cell(model), sent)
	}
	p.printf("search: %s\nvision: %s\n", state(lending.SearchModel, "each query"), state(lending.VisionModel, "each image"))
}

func (p *program) printLenders(models []api.ModelChoice) {
	if len(models) == 0 {
		p.printf("\nNo model can lend either. Sign in with `codex login`, or add Anthropic, Google or OpenAI with `ocx provider add`.\n")
		return
	}
	mark := map[bool]string{true: "yes", false: "-"}
	rows := [][]string{{"MODEL", "SEARCH", "VISION"}}
	for _, model := range models {
		rows = append(rows, []string{cell(model.Slug), mark[model.Searches], mark[model.Sees]})
	}
	p.printf("\n")
	p.table(rows)
}

// errandsNote says what other models have done for an agent, or is empty.
func errandsNote(a api.Agent) string {
	var parts []string
	count := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, commas(n)+" "+many)
		}
	}
	count(a.Searches, "search", "searches")
	count(a.Descriptions, "image described", "images described")
	return strings.Join(parts, ", ")
}
