// Package quota knows how much of a plan is used. OpenAI says so in passing with each
// answer, so nothing here makes a request.
//
// report.go reads what OpenAI says, and meter.go remembers the last of it.
package quota

import (
	"strconv"
	"time"
)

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

// Percent rounds down, so that only a window that is spent shows 100.
func (w Window) Percent() int { return int(w.UsedPercent) }

// Unit is one in which a window's length is told.
type Unit string

// The units.
const (
	Minute Unit = "minute"
	Hour   Unit = "hour"
	Day    Unit = "day"
)

// Length returns the window's length in the largest unit that fits it. OpenAI's can be a minute off.
// The count is 0 if it is unknown.
func (w Window) Length() (count int, unit Unit) {
	const hour, day = 60, 24 * 60
	fits := func(minutes int) bool { return w.Minutes+1 >= minutes && (w.Minutes+1)%minutes <= 2 }
	switch {
	case fits(day):
		return (w.Minutes + 1) / day, Day
	case fits(hour):
		return (w.Minutes + 1) / hour, Hour
	}
	return w.Minutes, Minute
}

// Balance is what is left to spend with a provider.
type Balance struct {
	Provider string  `json:"provider"`
	Amount   float64 `json:"amount"`
	// Currency is a code such as "USD", or "credits".
	Currency string `json:"currency"`
}

func (b Balance) String() string { return strconv.FormatFloat(b.Amount, 'f', 2, 64) + " " + b.Currency }
