package cost

import (
	"math"
	"strconv"

	"github.com/dustin/go-humanize"
)

// USD is an amount in billionths of a US dollar, so that sums are exact. In JSON it is dollars.
type USD int64

// Unknown stands for an amount that has no price. In JSON it is null. It must not be added to.
const Unknown USD = math.MinInt64

const (
	cent   USD = 1e7
	dollar USD = 1e9
	// MaxDollars bounds a price, a budget and the cost of one attempt, so that sums do not overflow.
	MaxDollars = 1_000_000
)

// Dollars returns the amount of so many dollars, up to MaxDollars.
func Dollars(dollars float64) USD { return USD(math.Round(min(dollars, MaxDollars) * float64(dollar))) }

// Float returns the amount in dollars.
func (u USD) Float() float64 { return float64(u) / float64(dollar) }

// Known returns the amount, or nothing if it is unknown. It is for sizing and sorting, never for showing.
func (u USD) Known() USD {
	if u == Unknown {
		return 0
	}
	return u
}

// Decimal writes the dollars in full, or nothing if they are unknown.
func (u USD) Decimal() string {
	if u == Unknown {
		return ""
	}
	return strconv.FormatFloat(u.Float(), 'f', -1, 64)
}

// String writes the amount for people. One that is not zero never looks like zero.
func (u USD) String() string {
	switch {
	case u == Unknown:
		return "unknown"
	case u < 0:
		return "-" + (-u).String()
	case u == 0 || u >= cent:
		return "$" + humanize.FormatFloat("#,###.##", u.Float())
	case u >= cent/100:
		return "$" + strconv.FormatFloat(u.Float(), 'f', 4, 64)
	}
	return "<$0.0001"
}

// MarshalJSON writes dollars, or null.
func (u USD) MarshalJSON() ([]byte, error) {
	if u == Unknown {
		return []byte("null"), nil
	}
	return []byte(u.Decimal()), nil
}

// UnmarshalJSON reads dollars, or null.
func (u *USD) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		*u = Unknown
		return nil
	}
	dollars, err := strconv.ParseFloat(string(text), 64)
	*u = USD(math.Round(dollars * float64(dollar)))
	return err
}
