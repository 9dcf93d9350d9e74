package control

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"opencodex/app/api"
	"opencodex/app/codex"
	"opencodex/app/config"
	"opencodex/app/diagnose"
	"opencodex/app/setting"
	"opencodex/app/state"
	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
	"opencodex/proxy/quota"
	"opencodex/proxy/rawjson"
)

// plan returns what is known of the plan, unless Codex has since given up the login that has one.
func (a *API) plan(v *state.View) quota.Reading {
	if v.Codex.Login == codex.NoLogin || v.Codex.Login == codex.APIKey {
		return quota.Reading{Windows: []quota.Window{}}
	}
	return a.Proxy.Plan.Reading(time.Now())
}

// withSpending returns the view that a check of delegation needs.
func (a *API) withSpending(v *state.View) *state.View {
	endsTheDay := func(alert api.Alert) bool { return alert.Limit == setting.DailyBudget && alert.Reached }
	return v.Having(state.Spending{
		PlanUsedPercent:  a.plan(v).Used(),
		DayBudgetReached: v.Config.DailyBudgetUSD > 0 && slices.ContainsFunc(a.Activity.Money().Alerts, endsTheDay),
	})
}

func (a *API) money(v *state.View) api.Money {
	money := a.Activity.Money()
	money.Windows = a.plan(v).Windows
	for _, window := range money.Windows {
		if window.ResetsAt != 0 {
			money.StaleAt = min(money.StaleAt, window.ResetsAt)
		}
		if window.UsedPercent >= api.WarningPercent {
			money.Alerts = append(money.Alerts, api.Alert{Limit: api.PlanWindow, Reached: window.UsedPercent >= 100, Window: window})
		}
		threshold := float64(v.Config.QuotaThreshold)
		if threshold > 0 && window.Limit == "" && window.UsedPercent >= threshold && slices.ContainsFunc(v.Config.Fallback, v.Routed) {
			money.Alerts = append(money.Alerts, api.Alert{Limit: api.PlanThreshold, Reached: true, Window: window})
		}
	}
	return money
}

// quota answers from memory, unless it is told that someone is looking at the routed providers.
func (a *API) quota(r *http.Request) (api.Quota, error) {
	v, err := a.view()
	if err != nil {
		return api.Quota{}, err
	}
	reading := a.plan(v)
	report := api.Quota{Windows: reading.Windows}
	if reading.Credits != 0 {
		report.Balances = []quota.Balance{{Provider: catalog.NativeProvider, Amount: reading.Credits, Currency: "credits"}}
	}
	if r.URL.Query().Get("refresh") == "true" {
		a.balances.Refresh(r.Context(), v.Snapshot.Upstream.HTTP, v.Snapshot.Providers)
	}
	a.balances.AddTo(&report, v.Snapshot.Providers, time.Now())
	return report, nil
}

func pricesOf(v *state.View) (prices api.ModelPrices) {
	for _, choice := range modelChoices(v) {
		if price, err := priceOf(v, choice.Slug); err == nil {
			prices.Models = append(prices.Models, price)
		}
	}
	return prices
}

func priceOf(v *state.View, model string) (api.ModelPrice, error) {
	candidates, err := v.Snapshot.Resolve(model)
	if err != nil {
		return api.ModelPrice{}, refuse(http.StatusNotFound, "%v", err)
	}
	to := candidates[0]
	if to.Combo != "" {
		return api.ModelPrice{}, refuse(http.StatusBadRequest, "%q is a combo, which costs what its targets cost; give them the prices", model)
	}
	rate := v.Snapshot.Rate(to.Destination, v.Codex.Login == codex.ChatGPT)
	price := api.ModelPrice{Model: to.Slug, Provider: to.ProviderName(), ID: to.ID, Source: rate.Source, OnPlan: rate.OnPlan}
	if rate.Price != nil {
		tier := rate.Price[0]
		price.Cost = &provider.ModelCost{Input: &tier.Input, Output: &tier.Output, CacheRead: &tier.CacheRead, CacheWrite: &tier.CacheWrite}
	}
	return price, nil
}

func (a *API) setPrice(_ *http.Request, in api.PriceUpdate) (changed api.Changed[api.ModelPrice], err error) {
	model, err := priceOf(a.Store.View(), in.Model)
	if err != nil {
		return changed, err
	}
	v, outcome, err := a.update(nil, func(change *state.Change) error { return editPrice(change.Config, model, in.Cost) })
	if err != nil {
		return changed, err
	}
	// Only now, and not in status: people keep the prices of models that have been retired.
	if !in.Cost.Null {
		for _, p := range diagnose.Unlisted(v, model.Provider, model.ID, "providers."+model.Provider+".modelCosts") {
			outcome.Problems = append(outcome.Problems, p)
			outcome.Warnings = append(outcome.Warnings, p.Sentence())
		}
	}
	model, err = priceOf(v, in.Model)
	return api.Changed[api.ModelPrice]{Outcome: outcome, Value: model}, err
}

func editPrice(c *config.Config, model api.ModelPrice, price api.Field[provider.ModelCost]) error {
	if !price.Present {
		return errors.New("cost must be an object with input and output, or null to remove your own price")
	}
	if model.Provider == catalog.NativeProvider && c.Providers.Find(model.Provider) == nil {
		c.Providers = slices.Insert(c.Providers, 0, &config.Provider{Name: model.Provider, Config: nativeConfig()})
	}
	p := c.Providers.Find(model.Provider)
	if p == nil {
		return noSuchProvider(c, model.Provider)
	}
	if price.Null {
		p.ModelCosts = maps.Clone(p.ModelCosts)
		delete(p.ModelCosts, model.ID)
		return nil
	}
	if unknown := rawjson.Value(price.Value.Unknown).Object(); len(unknown) > 0 {
		return fmt.Errorf("cost takes input, output, cacheRead and cacheWrite, not %q", unknown[0].Name)
	}
	p.ModelCosts = merged(p.ModelCosts, map[string]*provider.ModelCost{model.ID: &price.Value})
	return price.Value.Check()
}

// checkGivenCosts checks the prices that a patch of a provider names.
func checkGivenCosts(p *config.Provider, given rawjson.Object) error {
	for _, entry := range given.Get("modelCosts").Object() {
		if price, kept := p.ModelCosts[entry.Name]; kept && price.Check() != nil {
			return fmt.Errorf("modelCosts.%s: %w", entry.Name, price.Check())
		}
	}
	return nil
}
