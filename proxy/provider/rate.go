package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/cost"
	"opencodex/proxy/modeltable"
	"opencodex/proxy/rawjson"
)

// ModelCost is one model's price.
type ModelCost struct {
	// Input, Output, CacheRead and CacheWrite are dollars for a million tokens. A missing cache rate is that of Input.
	Input      *float64 `json:"input,omitzero"`
	Output     *float64 `json:"output,omitzero"`
	CacheRead  *float64 `json:"cacheRead,omitzero"`
	CacheWrite *float64 `json:"cacheWrite,omitzero"`
	// Unknown keeps the keys that we do not use.
	Unknown jsontext.Value `json:",embed"`
}

// Check returns why the price cannot be used, or nil.
func (c ModelCost) Check() error {
	if c.Input == nil || c.Output == nil {
		return errors.New("a price needs both input and output, in dollars for a million tokens")
	}
	for _, rate := range []*float64{c.Input, c.Output, c.CacheRead, c.CacheWrite} {
		if rate != nil && (*rate < 0 || *rate > cost.MaxDollars) {
			return fmt.Errorf("a price must be from 0 to %d dollars for a million tokens, not %v", cost.MaxDollars, *rate)
		}
	}
	return nil
}

// price is nil for an entry that fails Check, so that the next source is asked.
func (c ModelCost) price() modeltable.Price {
	if c.Check() != nil {
		return nil
	}
	return modeltable.Price{{
		Input:      *c.Input,
		Output:     *c.Output,
		CacheRead:  *cmp.Or(c.CacheRead, c.Input),
		CacheWrite: *cmp.Or(c.CacheWrite, c.Input),
	}}
}

// listedCost reads the pricing of a model list in the forms of OpenRouter and Vercel: strings
// of dollars for one token. Hosts that write numbers do not agree on the unit.
func listedCost(pricing rawjson.Object) *ModelCost {
	rate := func(names ...string) *float64 {
		for _, name := range names {
			var perToken float64
			if rawjson.Decode(pricing.Get(name).Text(), &perToken) == nil {
				return new(cost.Dollars(perToken * 1e6).Float())
			}
		}
		return nil
	}
	listed := ModelCost{
		Input:      rate("prompt", "input"),
		Output:     rate("completion", "output"),
		CacheRead:  rate("input_cache_read"),
		CacheWrite: rate("input_cache_write"),
	}
	if listed.Check() != nil {
		return nil // OpenRouter lists -1 for a router
	}
	return &listed
}

// Rate returns how a model is charged for: by the user's price, the provider's list, or the model table.
func (p *Provider) Rate(id string) cost.Rate {
	onPlan := p.onPlan()
	if price := perModel(p.Config.ModelCosts, id).price(); price != nil {
		return cost.Rate{Price: price, Source: cost.FromUser, OnPlan: onPlan}
	}
	if p.runsLocally(id) {
		return cost.Rate{Price: modeltable.Price{{}}, Source: cost.Local}
	}
	price := Target{Provider: p, Model: id}.Price()
	if listed := p.byID[id]; listed != nil && listed.Cost != nil && !onPlan {
		// A list has no tiers, so those of the table stay where the two agree.
		if first := listed.Cost.price(); len(price) == 0 || price[0] != first.At(0) {
			price = first
		}
		return cost.Rate{Price: price, Source: cost.FromList}
	}
	if price == nil && onPlan {
		price = makersPrice(withoutSuffix(id))
	}
	return tableRate(price, onPlan)
}

// NativeRate returns how a native model is charged for. The costs are the user's, by model.
func NativeRate(costs map[string]ModelCost, id string, onPlan bool) cost.Rate {
	if price := perModel(costs, id).price(); price != nil {
		return cost.Rate{Price: price, Source: cost.FromUser, OnPlan: onPlan}
	}
	return tableRate(NativePrice(id), onPlan)
}

func tableRate(price modeltable.Price, onPlan bool) cost.Rate {
	if price == nil {
		return cost.Rate{OnPlan: onPlan}
	}
	return cost.Rate{Price: price, Source: cost.FromTable, OnPlan: onPlan}
}

// onPlan reports whether a subscription covers the provider. A vendor that also sells
// tokens has its plan at an address of its own.
func (p *Provider) onPlan() bool {
	if p.Config.Plan != nil {
		return *p.Config.Plan
	}
	if p.preset.ID == "" || p.preset.KeyOptional {
		return false
	}
	address := p.Config.BaseURL
	if !strings.HasPrefix(address, "https://") {
		address = p.preset.BaseURL // a relay of the user's own stands for the preset
	}
	return containsAny(address, "/coding", "//token-plan", "/zen/go", "/inference/go")
}

// runsLocally leaves out the models that Ollama passes on to its cloud.
func (p *Provider) runsLocally(id string) bool {
	isLocalPreset := p.preset.KeyOptional && p.preset.KeyVariable == ""
	return isLocalPreset && !strings.HasSuffix(id, ":cloud") && !strings.HasSuffix(id, "-cloud")
}

// makersPrice returns what a model's maker asks for it by the token, or nil.
func makersPrice(id string) modeltable.Price {
	for _, maker := range []string{"zai", "moonshotai", "minimax", "deepseek", "anthropic", modeltable.OpenAI, "google", "xai"} {
		row, _ := modeltable.Find(maker, id)
		if slices.ContainsFunc(row.Price, func(tier modeltable.Tier) bool { return tier.Output > 0 }) {
			return row.Price
		}
	}
	return nil
}
