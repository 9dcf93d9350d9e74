package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Field is a member of a partial update. Absent, it keeps the setting; null
// clears it.
type Field[T any] struct {
	Present, Null bool
	Value         T
}

// Set returns a field that sets v.
func Set[T any](v T) Field[T] { return Field[T]{Present: true, Value: v} }

// Clear returns a field that clears its setting.
func Clear[T any]() Field[T] { return Field[T]{Present: true, Null: true} }

// Apply stores the value, or for null the zero value, if the field is present.
func (f Field[T]) Apply(setting *T) {
	if f.Present {
		*setting = f.Value
	}
}

// IsZero reports whether the field is left out.
func (f Field[T]) IsZero() bool { return !f.Present }

// MarshalJSONTo writes the value or null.
func (f Field[T]) MarshalJSONTo(enc *jsontext.Encoder) error {
	if f.Null {
		return enc.WriteToken(jsontext.Null)
	}
	return json.MarshalEncode(enc, f.Value)
}

// UnmarshalJSONFrom reads a value or null.
func (f *Field[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	f.Present = true
	f.Null = dec.PeekKind() == 'n'
	return json.UnmarshalDecode(dec, &f.Value)
}

// Nullable is a string that is null on the wire when it is empty.
type Nullable string

// MarshalJSONTo writes the string or null.
func (n Nullable) MarshalJSONTo(enc *jsontext.Encoder) error {
	if n == "" {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteToken(jsontext.String(string(n)))
}
