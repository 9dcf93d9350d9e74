package rawjson

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Member is one name and value of an Object.
type Member struct {
	Name  string
	Value Value
}

// Object is a JSON object in its written order. Its methods never change the
// receiver, so an Object can be shared.
type Object []Member

// Get returns the value of name, or nil.
func (o Object) Get(name string) Value {
	for _, m := range slices.Backward(o) {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// With returns o with name set to v, in its old place if it had one. A nil v
// removes the member.
func (o Object) With(name string, v Value) Object {
	out := make(Object, 0, len(o)+1)
	for _, m := range o {
		if m.Name != name {
			out = append(out, m)
		} else if v != nil {
			out = append(out, Member{name, v})
			v = nil
		}
	}
	if v != nil {
		out = append(out, Member{name, v})
	}
	return out
}

// Only returns the members of o that have one of the names.
func (o Object) Only(names ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return !slices.Contains(names, m.Name) })
}

// Merge returns o with a merge patch applied (RFC 7386): objects are merged, null
// removes a member, and any other value replaces it.
func (o Object) Merge(patch Object) Object {
	for _, m := range patch {
		switch m.Value.Kind() {
		case 'n':
			o = o.With(m.Name, nil)
		case '{':
			o = o.With(m.Name, o.Get(m.Name).Object().Merge(m.Value.Object()).Value())
		default:
			o = o.With(m.Name, m.Value)
		}
	}
	return o
}

// Value returns o as JSON.
func (o Object) Value() Value {
	var b Builder
	b.Object(o)
	return b.Bytes()
}

// UnmarshalJSONFrom points o's values into the document being decoded.
func (o *Object) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*o = Object{}
	return EachMember(dec, func(name string) error {
		var v Value
		err := v.UnmarshalJSONFrom(dec)
		*o = append(*o, Member{name, v})
		return err
	})
}

// MarshalJSONTo writes o.
func (o Object) MarshalJSONTo(enc *jsontext.Encoder) error { return o.Value().MarshalJSONTo(enc) }

// Array returns the elements as a JSON array.
func Array(elements []Value) Value {
	var b Builder
	b.Raw("[")
	for _, e := range elements {
		b.Next().Value(e)
	}
	return b.Raw("]").Bytes()
}
