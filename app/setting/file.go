package setting

import (
	"strings"

	"opencodex/proxy/rawjson"
)

// Complete gives the default to each key that a file leaves out, and checks the
// others. The values have been decoded from that file.
//
// It is kinder than Accept: a file that once loaded must always load.
func (v *Values) Complete(file rawjson.Object) error {
	for _, row := range Rows() {
		written := lookUp(file, row.Key)
		if !written.Present() || string(written) == `""` || row.Kind == Number && row.Min > 0 && string(written) == "0" {
			row.reset(v)
			continue
		}
		if err := row.checkStored(v); err != nil {
			return err
		}
	}
	return nil
}

func (r Row) checkStored(values *Values) error {
	switch value := r.Value(values).(type) {
	case int:
		return CheckRange(r.Key, value, r.Min, r.Max)
	case float64:
		return checkDollars(r.Key, value)
	case []string:
		return r.checkLength(r.Key, value)
	case string:
		if r.Kind == Model || r.Kind == Prose {
			return nil // a poor one does no harm to the rest, and shows in status
		}
		spelled, err := r.checkText(r.Key, value)
		r.field(values).SetString(spelled)
		return err
	}
	return nil
}

// WithoutDefaults returns the JSON of the values less the keys that have their
// default, which the file leaves out.
func (v *Values) WithoutDefaults(encoded rawjson.Object) rawjson.Object {
	for _, row := range Rows() {
		if row.isDefault(v) {
			encoded = encoded.Merge(Nest(row.Key, rawjson.Value("null")))
		}
	}
	return encoded
}

// Nest returns the object in which a key has the value.
func Nest(key string, value rawjson.Value) rawjson.Object {
	outer, inner, nested := strings.Cut(key, ".")
	if nested {
		value = Nest(inner, value).Value()
	}
	return rawjson.Object{{Name: outer, Value: value}}
}

func lookUp(file rawjson.Object, key string) rawjson.Value {
	outer, inner, nested := strings.Cut(key, ".")
	if nested {
		return lookUp(file.Get(outer).Object(), inner)
	}
	return file.Get(key)
}
