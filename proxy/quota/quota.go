// Package quota knows how much of a plan is used. OpenAI says so in passing with each
// answer, so nothing here makes a request.
//
// report.go reads what OpenAI says, and meter.go remembers the last of it.
package quota

import "time"

// Window is one span of time over which a plan limits its use.
type Window struct {
	Provider string `json:"provider"`
	// Limit names a further limit that only some models count against. It is empty for the plan's own.
	Limit       string  `json:"limit,omitzero"`
	UsedPercent float64 `json:"usedPercent"`
	// Minutes is its length, and ResetsAt is in milliseconds since 1970. Each is 0 if unknown.
	Minutes  int   `json:"windowMinutes"`
	ResetsAt int64 `json:"resetsAt"`
}

// At returns the window as it stands at a later time.
func (w Window) At(now time.Time) Window {
	if w.ResetsAt != 0 && now.UnixMilli() >= w.ResetsAt {
		w.UsedPercent = 0
		w.ResetsAt = 0
	}
	return w
}

// Balance is what is left to spend with a provider.
type Balance struct {
	Provider string  `json:"provider"`
	Amount   float64 `json:"amount"`
	// Currency is a code such as "USD", or "credits".
	Currency string `json:"currency"`
}
