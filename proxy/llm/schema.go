package llm

import (
	"bytes"
	"slices"
	"strings"

	"opencodex/proxy/rawjson"
)

// Dialect is the part of JSON Schema that a provider understands.
type Dialect string

// The dialects. The empty one is JSON Schema with an object at the root.
const (
	// IdentifierDialect also limits parameter names to letters, digits and underscores.
	IdentifierDialect Dialect = "identifiers"
	// TypedDialect has no references, a type on every schema and none beside anyOf.
	TypedDialect Dialect = "typed"
	// OpenAPIDialect is TypedDialect and IdentifierDialect with few keywords.
	OpenAPIDialect Dialect = "openapi"
	// plainDialect is OpenAPIDialect with no constraints on values, which every provider takes.
	plainDialect Dialect = "plain"
)

const (
	// Deeper schemas are replaced by a bare object.
	maxSchemaDepth = 32
	// References can double a schema at every level, so few are followed.
	maxInlinedRefs = 256
)

type loweredSchema struct {
	original, wire rawjson.Value
	hasParameters  bool
	// Parameters that had to be renamed, in both directions.
	toWire, fromWire map[string]string
}

type lowering struct {
	dialect  Dialect
	root     rawjson.Value
	inlining []string
	inlined  int
}

func lowerSchema(schema rawjson.Value, dialect Dialect) loweredSchema {
	l := lowering{dialect: dialect, root: schema}
	root := l.lower(l.objectRoot(schema.Object()).Value(), 0).Object()
	s := loweredSchema{original: schema}

	extra := "_.-"
	if dialect != "" && dialect != TypedDialect {
		extra = "_"
	}
	properties := root.Get("properties").Object()
	for i, p := range properties {
		if name := safeName(p.Name, extra); name != p.Name {
			if s.toWire == nil {
				s.toWire = map[string]string{}
				s.fromWire = map[string]string{}
			}
			properties[i].Name = name
			s.toWire[p.Name] = name
			s.fromWire[name] = p.Name
		}
	}
	required := root.Get("required").Elements()
	for i, name := range required {
		if renamed, ok := s.toWire[name.Text().String()]; ok {
			required[i] = rawjson.String(renamed)
		}
	}
	if required != nil {
		root = root.With("required", rawjson.Array(required))
	}
	s.wire = root.With("properties", properties.Value()).Value()
	if bytes.Equal(s.wire, schema) {
		s.wire = schema // most need no change, and are then kept once
	}
	s.hasParameters = len(properties) > 0
	return s
}

// objectRoot merges the branches of a root that is a choice or a conjunction.
func (l *lowering) objectRoot(root rawjson.Object) rawjson.Object {
	root = l.dereference(root)
	properties := root.Get("properties").Object()
	required := root.Get("required").Elements()
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		for _, raw := range root.Get(keyword).Elements() {
			branch := l.dereference(raw.Object())
			for _, p := range branch.Get("properties").Object() {
				properties = properties.With(p.Name, either(properties.Get(p.Name), p.Value))
			}
			if keyword == "allOf" {
				required = append(required, branch.Get("required").Elements()...)
			}
		}
		root = root.With(keyword, nil)
	}
	root = root.With("type", rawjson.String("object")).With("properties", properties.Value()).With("enum", nil).With("not", nil)
	if len(required) > 0 {
		root = root.With("required", rawjson.Array(required))
	}
	return root
}

func either(a, b rawjson.Value) rawjson.Value {
	if a == nil || string(a) == string(b) {
		return b
	}
	return rawjson.Object{{Name: "anyOf", Value: rawjson.Array([]rawjson.Value{a, b})}}.Value()
}

// dereference replaces a local $ref by its target, under the schema's own keywords.
func (l *lowering) dereference(schema rawjson.Object) rawjson.Object {
	ref := schema.Get("$ref").Text().String()
	if ref == "" {
		return schema
	}
	target := l.root
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for _, name := range strings.Split(ref, "/")[1:] {
		target = target.Object().Get(unescape.Replace(name))
	}
	l.inlined++
	if l.inlined > maxInlinedRefs || slices.Contains(l.inlining, ref) || ref[0] != '#' || target == nil {
		target = rawjson.Value(`{"type":"object"}`)
	}
	merged := target.Object()
	for _, m := range schema.With("$ref", nil) {
		merged = merged.With(m.Name, m.Value)
	}
	return merged
}

func (l *lowering) lower(raw rawjson.Value, depth int) rawjson.Value {
	typed := l.dialect != "" && l.dialect != IdentifierDialect
	if depth > maxSchemaDepth {
		return rawjson.Value(`{"type":"object"}`)
	}
	if raw.Kind() != '{' && !typed {
		return raw
	}
	schema := raw.Object()
	if typed {
		defer func(n int) { l.inlining = l.inlining[:n] }(len(l.inlining))
		for ref := schema.Get("$ref").Text(); len(ref) > 0; ref = schema.Get("$ref").Text() {
			schema = l.dereference(schema)
			l.inlining = append(l.inlining, ref.String())
		}
		schema = l.typeEverything(schema)
	} else {
		schema = l.modernize(schema)
	}
	var out rawjson.Object
	for _, m := range schema {
		m.Value = l.lowerKeyword(m, schema, depth)
		if m.Value != nil {
			out = append(out, m)
		}
	}
	return out.Value()
}

// modernize writes a draft-7 tuple as draft 2020-12 does, which is how providers read a
// schema with no $schema. Gemini ignores const, so there it becomes a choice of one.
func (l *lowering) modernize(schema rawjson.Object) rawjson.Object {
	if tuple := schema.Get("items"); tuple.Kind() == '[' {
		schema = schema.With("prefixItems", tuple).With("items", schema.Get("additionalItems")).With("additionalItems", nil)
	}
	if l.dialect == IdentifierDialect {
		return constAsEnum(schema)
	}
	return schema
}

// lowerKeyword returns the keyword's new value, or nil to drop it.
func (l *lowering) lowerKeyword(m rawjson.Member, schema rawjson.Object, depth int) rawjson.Value {
	if l.dialect == OpenAPIDialect && !openAPIAllows(m) || l.dialect == plainDialect && !plainAllows(m) {
		return nil
	}
	switch m.Name {
	case "encrypted", "$schema": // "encrypted" asks OpenAI's backend to encrypt the argument
		return nil
	case "required":
		return knownNames(m.Value, schema.Get("properties").Object())
	case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas":
		named := m.Value.Object()
		for i := range named {
			named[i].Value = l.lower(named[i].Value, depth+1)
		}
		return named.Value()
	case "items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties", "not", "if", "then", "else", "contains":
		if m.Value.Kind() == '{' {
			return l.lower(m.Value, depth+1)
		}
		if list := m.Value.Elements(); list != nil {
			for i := range list {
				list[i] = l.lower(list[i], depth+1)
			}
			return rawjson.Array(list)
		}
	}
	return m.Value
}

// knownNames keeps each required name once, if it is a property.
func knownNames(required rawjson.Value, properties rawjson.Object) rawjson.Value {
	if required.Kind() != '[' {
		return nil
	}
	if properties == nil {
		return required
	}
	unlisted := make(map[string]bool, len(properties))
	for _, p := range properties {
		unlisted[p.Name] = true
	}
	return rawjson.Array(slices.DeleteFunc(required.Elements(), func(v rawjson.Value) bool {
		name := v.Text().String()
		defer delete(unlisted, name)
		return !unlisted[name]
	}))
}
