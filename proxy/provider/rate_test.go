package provider

import (
	"fmt"
	"testing"

	"opencodex/proxy/cost"
	"opencodex/proxy/rawjson"
)

func TestWhereAPriceComesFrom(t *testing.T) {
	const sonnet = "claude-sonnet-4-6"
	listed := Model{ID: sonnet, Cost: listedCost(rawjson.Value(`{"prompt":"0.000007","completion":"0.00002"}`).Object())}
	own := `{"modelCosts":{"` + sonnet + `":{"input":9,"output":9}}}`
	for _, c := range []struct {
		provider    *Provider
		model, want string
	}{
		{configured(t, "anthropic", own, listed), sonnet, "modelCosts 9"},
		{configured(t, "anthropic", `{}`, listed), sonnet, "list 7"},
		{configured(t, "anthropic", `{}`), sonnet, "table 3"},
		{configured(t, "anthropic", `{"modelCosts":{"`+sonnet+`":{"input":9}}}`), sonnet, "table 3"},
		{configured(t, "anthropic", `{"plan":true}`), sonnet, "table 3 on a plan"},
		{configured(t, "anthropic", `{}`), "unheard-of", "unknown"},
		{configured(t, "ollama", `{}`), "qwen3", "local 0"},
		{configured(t, "ollama", `{}`), "qwen3:cloud", "unknown"},
	} {
		rate := c.provider.Rate(c.model)
		got := "unknown"
		if rate.Price != nil {
			got = fmt.Sprint(rate.Source, " ", rate.Price[0].Input)
		}
		if rate.OnPlan {
			got += " on a plan"
		}
		if got != c.want {
			t.Errorf("%s/%s: got %s, want %s", c.provider.Name, c.model, got, c.want)
		}
	}
	if router := listedCost(rawjson.Value(`{"prompt":"-1","completion":"-1"}`).Object()); router != nil {
		t.Errorf("a router's price is %+v", router)
	}
}

func TestBillsAsProvidersStateThem(t *testing.T) {
	stated := func(dollars float64) cost.Bill { return cost.Bill{Amount: cost.Dollars(dollars), Stated: true} }
	for usage, want := range map[string]cost.Bill{
		`{"cost":0.25,"is_byok":false,"cost_details":{"upstream_inference_cost":0.25}}`: stated(0.25),
		`{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":5}}`:     stated(5.25),
		`{"cost":0.25,"is_byok":true}`:   {},
		`{"cost":0}`:                     stated(0),
		`{"cost_in_usd_ticks":37756000}`: stated(0.0037756),
		`{"cost":{"total":1}}`:           {},
		`{"cost":-1}`:                    {},
		`{}`:                             {},
	} {
		var billing Billing
		if err := rawjson.DecodeLenient([]byte(usage), &billing); err != nil || billing.Bill() != want {
			t.Errorf("%s: got %+v, %v", usage, billing.Bill(), err)
		}
	}
}
