package provider

import (
	"strconv"

	"opencodex/proxy/cost"
	"opencodex/proxy/rawjson"
)

// Biller is a decoder whose protocol lets a provider say what an answer cost.
type Biller interface {
	Bill() cost.Bill
}

// Billing is the part of an answer's usage that states its cost. Its values point into the event.
type Billing struct {
	// Cost is OpenRouter's, in dollars. With the user's own key for the model's maker, it is only the fee.
	Cost    rawjson.Value `json:"cost"`
	OwnKey  rawjson.Value `json:"is_byok"`
	Details rawjson.Value `json:"cost_details"`
	// Ticks is xAI's.
	Ticks rawjson.Value `json:"cost_in_usd_ticks"`
}

const ticksPerDollar = 1e10

// Bill returns the cost, if one is stated in a form that we know.
func (b Billing) Bill() cost.Bill {
	if ticks, stated := amount(b.Ticks); stated {
		return cost.Bill{Amount: cost.Dollars(ticks / ticksPerDollar), Stated: true}
	}
	dollars, stated := amount(b.Cost)
	if stated && string(b.OwnKey) == "true" {
		var makers float64
		makers, stated = amount(b.Details.Object().Get("upstream_inference_cost"))
		dollars += makers
	}
	if !stated {
		return cost.Bill{}
	}
	return cost.Bill{Amount: cost.Dollars(dollars), Stated: true}
}

func amount(number rawjson.Value) (float64, bool) {
	if !number.Present() {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(number), 64)
	return n, err == nil && n >= 0
}
