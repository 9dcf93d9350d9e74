package llm

import (
	"bytes"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

var wholeFloat = regexp.MustCompile(`^(-?\d+)\.0+$`)

// coerce mends values that have the wrong JSON type for their schema, where no
// information is lost by it. Codex refuses such a call and the model repeats it.
func coerce(v, schema rawjson.Value) rawjson.Value {
	keywords := schema.Object()
	want := keywords.Get("type").Text().String()
	if v.Kind() == '"' && want != "string" {
		if inner := rawjson.Value(bytes.TrimSpace(v.Text().Bytes())); jsontext.Value(inner).IsValid() && hasType(inner, want) {
			v = inner
		}
	}
	switch kind := v.Kind(); {
	case kind == '0' && want == "string":
		return rawjson.String(string(v))
	case kind == '0' && hasType(v, want):
		// Codex declares "number" for fields that it parses as integers.
		return wholeFloat.ReplaceAll(v, []byte("$1"))
	case kind == '{':
		properties := keywords.Get("properties").Object()
		members := v.Object()
		changed := false
		for i, m := range members {
			if property := properties.Get(m.Name); property != nil {
				members[i].Value = coerce(m.Value, property)
				changed = changed || !bytes.Equal(members[i].Value, m.Value)
			}
		}
		if changed {
			return members.Value()
		}
	case kind == '[' && keywords.Get("items") != nil:
		elements := v.Elements()
		changed := false
		for i, e := range elements {
			elements[i] = coerce(e, keywords.Get("items"))
			changed = changed || !bytes.Equal(elements[i], e)
		}
		if changed {
			return rawjson.Array(elements)
		}
	}
	return v
}

func hasType(v rawjson.Value, schemaType string) bool {
	return typeOf(v) == schemaType || schemaType == "integer" && v.Kind() == '0'
}

// typeOf returns the JSON Schema type of v.
func typeOf(v rawjson.Value) string {
	switch v.Kind() {
	case '0':
		return "number"
	case 't', 'f':
		return "boolean"
	case '[':
		return "array"
	case '{':
		return "object"
	case 'n':
		return "null"
	}
	return "string"
}
