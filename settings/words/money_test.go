package words

import (
	"fmt"
	"testing"
)

func TestDollarsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"2.50": "2.5", " $2.50 ": "2.5", "2,5": "2.5", "0,125": "0.125", "２．５": "2.5", "0": "0", "1000": "1000", "": "none",
		"1,000": "refused", "1,000.50": "refused", "-1": "refused", "NaN": "refused", "1e3": "refused", "two": "refused", ".": "refused",
	} {
		got := "none"
		dollars, err := New().Dollars(typed)
		if err != nil {
			got = "refused"
		} else if dollars != nil {
			got = fmt.Sprint(*dollars)
		}
		if got != want {
			t.Errorf("%q gave %s, want %s", typed, got, want)
		}
	}
}
