package route

import (
	"opencodex/proxy/cost"
	"opencodex/proxy/provider"
)

// Rate returns how a destination is charged for. A ChatGPT login puts the native ones on its plan.
func (s *Settings) Rate(d Destination, chatGPT bool) cost.Rate {
	if d.Native() {
		return provider.NativeRate(s.NativeCosts, d.ID, chatGPT)
	}
	return d.Provider.Rate(d.ID)
}

// RateOf returns the rate of the model that a name leads to. A combo has none.
func (s *Settings) RateOf(model string, chatGPT bool) cost.Rate {
	candidates, err := s.resolve(model)
	if err != nil || candidates[0].Combo != "" {
		return cost.Rate{}
	}
	return s.Rate(candidates[0].Destination, chatGPT)
}
