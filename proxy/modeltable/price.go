package modeltable

import "strings"

// Price is what a model costs: its tiers, from the smallest prompts up. The first is above 0.
type Price []Tier

// Tier holds US dollars for a million tokens. They apply to the whole of a request whose
// input, cached or not, is over Above tokens. Where a service has no rate of its own for
// the cache, that of Input stands there.
type Tier struct {
	Above      int
	Input      float64
	Output     float64
	CacheRead  float64
	CacheWrite float64
}

// At returns the rates of a request with so many input tokens.
func (p Price) At(inputTokens int) Tier {
	var found Tier
	for _, tier := range p {
		if tier.Above == 0 || inputTokens > tier.Above {
			found = tier
		}
	}
	return found
}

func parseTier(text string) Tier {
	fields := strings.Fields(text)
	return Tier{
		Above:      int(number(fields[0])),
		Input:      number(fields[1]),
		Output:     number(fields[2]),
		CacheRead:  number(fields[3]),
		CacheWrite: number(fields[4]),
	}
}
