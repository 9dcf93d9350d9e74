package rawjson

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Duplicate names are allowed because looking for them is slow.
var (
	strict  = jsontext.AllowDuplicateNames(true)
	lenient = json.JoinOptions(strict, jsontext.AllowInvalidUTF8(true))
)

// Decode validates data and fills v in one pass.
func Decode(data []byte, v any) error { return json.Unmarshal(data, v, strict) }

// DecodeLenient is Decode for stream chunks, which may end inside a character.
func DecodeLenient(data []byte, v any) error { return json.Unmarshal(data, v, lenient) }

// Value is one whole JSON value, as it was written.
type Value []byte

// String returns s as a JSON string.
func String(s string) Value {
	quoted, _ := jsontext.AppendQuote(nil, s) // the error only reports a replacement
	return quoted
}

// Encode returns the JSON form of v, whose type must be one that always encodes.
func Encode(v any) Value {
	data, err := json.Marshal(v, lenient, json.Deterministic(true))
	if err != nil {
		panic(fmt.Sprintf("encoding a %T: %v", v, err))
	}
	return data
}

// Kind returns the kind of v, which is zero for an absent value.
func (v Value) Kind() jsontext.Kind { return jsontext.Value(v).Kind() }

// Present reports whether v is neither absent nor null.
func (v Value) Present() bool { return len(v) > 0 && v.Kind() != 'n' }

// IsObject reports whether v is exactly one valid JSON object.
func (v Value) IsObject() bool { return v.Kind() == '{' && jsontext.Value(v).IsValid(strict) }

// Text returns the inside of v if it is a string, and otherwise nil.
func (v Value) Text() Text {
	if len(v) < 2 || v[0] != '"' {
		return nil
	}
	return Text(v[1 : len(v)-1 : len(v)-1])
}

// Object returns the members of v, or nil if it is not an object.
func (v Value) Object() Object {
	if v.Kind() != '{' {
		return nil // before o is made, which is on the heap
	}
	var o Object
	if DecodeLenient(v, &o) != nil {
		return nil
	}
	return o
}

// Elements returns the elements of v, or nil if it is not an array.
func (v Value) Elements() []Value {
	if v.Kind() != '[' {
		return nil
	}
	var list []Value
	if DecodeLenient(v, &list) != nil {
		return nil
	}
	return list
}

// UnmarshalJSONFrom points v into the document being decoded.
func (v *Value) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	raw, err := dec.ReadValue()
	*v = Value(slices.Clip(raw))
	return err
}

// MarshalJSONTo writes v, or null if it is absent.
func (v Value) MarshalJSONTo(enc *jsontext.Encoder) error {
	if len(v) == 0 {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteValue(jsontext.Value(v))
}

// Capture decodes the next value into v and also returns its bytes, in the same
// pass. The decoder must be one that Decode or DecodeLenient made.
func Capture(dec *jsontext.Decoder, v any) (Value, error) {
	rest := dec.UnreadBuffer()
	start := dec.InputOffset()
	if err := decodeInto(dec, v); err != nil {
		return nil, err
	}
	value := rest[:dec.InputOffset()-start]
	for value[0] <= ' ' || value[0] == ',' || value[0] == ':' {
		value = value[1:]
	}
	return slices.Clip(value), nil
}

// EachElement calls read for each element of the next value, which read must
// consume. A value that is not an array is skipped. More than limit elements
// are an error that names them as what.
func EachElement(dec *jsontext.Decoder, limit int, what string, read func() error) error {
	if dec.PeekKind() != '[' {
		return dec.SkipValue()
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for n := 0; dec.PeekKind() != ']'; n++ {
		if n == limit {
			return fmt.Errorf("more than %d %s", limit, what)
		}
		if err := read(); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}

// EachMember calls read with the name of each member of the next value, which
// must be an object. Read must consume the member's value.
func EachMember(dec *jsontext.Decoder, read func(name string) error) error {
	return eachMember(dec, func(name []byte) error { return read(string(name)) })
}

// eachMember does not copy the name, which is valid only until the value is read.
func eachMember(dec *jsontext.Decoder, read func(name []byte) error) error {
	open, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' {
		return fmt.Errorf("expected an object, found %v", open.Kind())
	}
	for dec.PeekKind() != '}' {
		name, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := read(Value(name).Text().Bytes()); err != nil {
			return err
		}
	}
	_, err = dec.ReadToken()
	return err
}
