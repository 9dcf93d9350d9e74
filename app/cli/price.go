package cli

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"opencodex/app/api"
	"opencodex/proxy/provider"
)

func (p *program) priceCommand() *cobra.Command {
	var input, output, cacheRead, cacheWrite api.Field[float64]
	var remove bool
	const short = "Show the models' prices, or give one your own, in dollars for a million tokens"
	cmd := command("price [slug]", short, 0, func(ctx context.Context, args []string) error {
		price := provider.ModelCost{Input: rateOf(input), Output: rateOf(output), CacheRead: rateOf(cacheRead), CacheWrite: rateOf(cacheWrite)}
		given := input.Present || output.Present || cacheRead.Present || cacheWrite.Present
		switch {
		case !given && !remove:
			return p.showPrices(ctx, args)
		case len(args) == 0:
			return usagef("name the model whose price is to change")
		case given && remove:
			return usagef("give either a price or --clear")
		case remove:
			return change(ctx, p, api.SetPrice(args[0], nil), p.printPrice)
		}
		return change(ctx, p, api.SetPrice(args[0], &price), p.printPrice)
	})
	cmd.Args = cobra.MaximumNArgs(1)
	rateFlag := func(field *api.Field[float64], name, usage string) {
		cmd.Flags().Var(fieldValue[float64]{field, "dollars", parseDollars}, name, usage)
	}
	rateFlag(&input, "input", "for input that is not cached")
	rateFlag(&output, "output", "for output")
	rateFlag(&cacheRead, "cache-read", "for input that is read from the cache (default: as --input)")
	rateFlag(&cacheWrite, "cache-write", "for input that is written to the cache (default: as --input)")
	cmd.Flags().BoolVar(&remove, "clear", false, "remove your own price")
	return completing(cmd, p.slugs())
}

func rateOf(flag api.Field[float64]) *float64 {
	if !flag.Present || flag.Null {
		return nil
	}
	return &flag.Value
}

func (p *program) showPrices(ctx context.Context, only []string) error {
	prices, err := p.client.ModelPrices(ctx)
	if err != nil {
		return err
	}
	if len(only) > 0 {
		prices.Models = slices.DeleteFunc(prices.Models, func(price api.ModelPrice) bool { return price.Model != only[0] })
		if len(prices.Models) == 0 {
			message := fmt.Sprintf("%q is not among the models that `ocx models price` lists", only[0])
			return &api.Error{Status: http.StatusNotFound, Message: message}
		}
	}
	return p.report(prices, func() { p.printPrices(prices.Models) })
}

func (p *program) printPrice(price api.ModelPrice) { p.printPrices([]api.ModelPrice{price}) }

func (p *program) printPrices(prices []api.ModelPrice) {
	rate := func(dollars *float64) string { return strconv.FormatFloat(*dollars, 'f', -1, 64) }
	rows := [][]string{{"MODEL", "INPUT", "CACHE READ", "CACHE WRITE", "OUTPUT", "FROM"}}
	for _, price := range prices {
		row := []string{cell(price.Model), "unknown", "-", "-", "-", "-"}
		if c := price.Cost; c != nil {
			row = []string{cell(price.Model), rate(c.Input), rate(c.CacheRead), rate(c.CacheWrite), rate(c.Output), string(price.Source)}
		}
		if price.OnPlan {
			row = append(row, "on a plan")
		}
		rows = append(rows, row)
	}
	p.table(rows)
	p.printf("In dollars for a million tokens.\n")
}
