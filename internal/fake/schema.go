package fake

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// schema is one level of a JSON Schema, by keyword.
type schema map[string]jsontext.Value

// asSchema gives nil for anything but an object.
func asSchema(value jsontext.Value) schema {
	var s schema
	_ = json.Unmarshal(value, &s)
	return s
}

func (s schema) has(keywords ...string) bool {
	return slices.ContainsFunc(keywords, func(keyword string) bool { return s[keyword] != nil })
}

func (s schema) isObject() bool { return string(s["type"]) == `"object"` }

func (s schema) propertyNames() []string { return slices.Sorted(maps.Keys(asSchema(s["properties"]))) }

// walk checks the schema and every schema in it, and gives the first refusal.
func (s schema) walk(check func(schema) *refusal) *refusal {
	if s == nil {
		return nil
	}
	if refused := check(s); refused != nil {
		return refused
	}
	inner := []jsontext.Value{s["items"], s["additionalProperties"]}
	for _, keyword := range []string{"properties", "$defs", "definitions"} {
		inner = slices.AppendSeq(inner, maps.Values(asSchema(s[keyword])))
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
		var list []jsontext.Value
		_ = json.Unmarshal(s[keyword], &list)
		inner = append(inner, list...)
	}
	for _, value := range inner {
		if refused := asSchema(value).walk(check); refused != nil {
			return refused
		}
	}
	return nil
}

// withoutEncrypted refuses the keyword that only OpenAI's backend knows.
func withoutEncrypted(s schema) *refusal {
	return rule(s.has("encrypted"), "Invalid schema: unknown keyword 'encrypted'")
}
