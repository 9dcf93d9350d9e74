package rawjson

import (
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Count is a number of things that another program reports, in quotes or not.
// Anything that is not a plausible count decodes to 0.
type Count int

// Count returns v as a Count.
func (v Value) Count() Count {
	if v.Kind() == '"' {
		v = Value(v.Text())
	}
	if v.Kind() != '0' {
		return 0
	}
	n, _ := strconv.ParseFloat(string(v), 64) // out of range is infinite, and any other error 0
	if n < 0 || n > math.MaxInt32 {
		return 0
	}
	return Count(n)
}

// UnmarshalJSONFrom reads any value.
func (c *Count) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	v, err := dec.ReadValue()
	*c = Value(v).Count()
	return err
}
