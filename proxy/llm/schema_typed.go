package llm

import (
	"slices"

	"opencodex/proxy/rawjson"
)

// typeEverything gives one schema either a single type or an anyOf, never both.
func (l *lowering) typeEverything(schema rawjson.Object) rawjson.Object {
	schema = schema.With("$defs", nil).With("definitions", nil)
	if schema.Get("allOf") != nil {
		if parts := schema.Get("allOf").Elements(); len(parts) == 1 {
			schema = schema.With("allOf", nil).With("anyOf", rawjson.Array(parts))
		} else {
			schema = l.objectRoot(schema)
		}
	}
	if choices := schema.Get("oneOf"); choices != nil {
		schema = schema.With("oneOf", nil).With("anyOf", choices)
	}
	schema = constAsEnum(schema)
	if types := schema.Get("type").Elements(); types != nil {
		schema = splitTypes(schema, types)
	}
	if choices := schema.Get("anyOf").Elements(); len(choices) > 0 {
		for i, choice := range choices {
			if branch := choice.Object(); branch.Get("type") == nil && branch.Get("$ref") == nil {
				choices[i] = branch.With("type", schema.Get("type")).Value()
			}
		}
		return schema.With("type", nil).With("anyOf", rawjson.Array(choices))
	}
	schema = schema.With("anyOf", nil)
	if schema.Get("type").Text() == nil {
		schema = schema.With("type", rawjson.String(impliedType(schema)))
	}
	if schema.Get("type").Text().Is("array") && schema.Get("items").Kind() != '{' {
		schema = schema.With("items", rawjson.Value(`{"type":"string"}`))
	}
	return schema
}

func constAsEnum(schema rawjson.Object) rawjson.Object {
	constant := schema.Get("const")
	if constant == nil {
		return schema
	}
	return schema.With("const", nil).With("enum", rawjson.Array([]rawjson.Value{constant}))
}

// splitTypes rewrites a list of types. Null goes: an optional argument can be left out.
func splitTypes(schema rawjson.Object, types []rawjson.Value) rawjson.Object {
	types = slices.DeleteFunc(types, func(t rawjson.Value) bool { return t.Text().Is("null") })
	if len(types) == 1 {
		return schema.With("type", types[0])
	}
	for i, t := range types {
		types[i] = rawjson.Object{{Name: "type", Value: t}}.Value()
	}
	return schema.With("type", nil).With("anyOf", rawjson.Array(types))
}

func impliedType(schema rawjson.Object) string {
	switch values := schema.Get("enum").Elements(); {
	case schema.Get("properties") != nil:
		return "object"
	case schema.Get("items") != nil:
		return "array"
	case len(values) > 0:
		return typeOf(values[0])
	}
	return "string"
}

func plainAllows(m rawjson.Member) bool {
	return openAPIAllows(m) && slices.Contains([]string{"type", "description", "properties", "required", "items", "enum", "anyOf"}, m.Name)
}

func openAPIAllows(m rawjson.Member) bool {
	switch m.Name {
	case "enum":
		return !slices.ContainsFunc(m.Value.Elements(), func(v rawjson.Value) bool { return v.Kind() != '"' })
	case "items":
		return m.Value.Kind() == '{'
	case "type", "format", "title", "description", "nullable", "default", "example", "properties", "required", "anyOf",
		"pattern", "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties":
		return true
	}
	return false
}
