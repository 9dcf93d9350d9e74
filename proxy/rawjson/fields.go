package rawjson

import (
	"bytes"
	"errors"
	"math"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Fields is a struct that names its members in code, and not by tags. For small
// objects that come in thousands, that is faster than reflection. Only Reader and DecodeFields
// know of it.
type Fields interface {
	// Field returns a pointer to where the named member goes, or nil to skip it.
	Field(name []byte) any
}

// DecodeFields reads the next value, an object or null, into object.
func DecodeFields(dec *jsontext.Decoder, object Fields) error {
	if dec.PeekKind() == 'n' {
		return dec.SkipValue()
	}
	return eachMember(dec, func(name []byte) error { return decodeInto(dec, object.Field(name)) })
}

// Reader decodes one document after another into Fields, as DecodeLenient does but with
// less to set up for each. The zero value is ready.
type Reader struct {
	source  bytes.Buffer
	decoder jsontext.Decoder
}

// Decode validates data and fills object.
func (r *Reader) Decode(data []byte, object Fields) error {
	r.source = *bytes.NewBuffer(data) // the decoder reads a Buffer in place
	r.decoder.Reset(&r.source, lenient)
	if err := DecodeFields(&r.decoder, object); err != nil {
		return err
	}
	if len(bytes.TrimLeft(r.decoder.UnreadBuffer(), " \t\r\n")) > 0 {
		return errors.New("there is more after the object")
	}
	return nil
}

func decodeInto(dec *jsontext.Decoder, target any) error {
	switch target := target.(type) {
	case nil:
		_, err := dec.ReadValue() // faster than SkipValue, which goes token by token
		return err
	case *Text: // by far the most common, and found sooner so
		return target.UnmarshalJSONFrom(dec)
	case json.UnmarshalerFrom:
		return target.UnmarshalJSONFrom(dec)
	case Fields:
		return DecodeFields(dec, target)
	}
	return json.UnmarshalDecode(dec, target)
}

// List is an array of Fields. Decoding replaces its elements, and keeps its memory.
type List[T any] []T

// UnmarshalJSONFrom reads an array or null.
func (l *List[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*l = (*l)[:0]
	if dec.PeekKind() != '[' {
		return json.UnmarshalDecode(dec, (*[]T)(l)) // null, or else an error
	}
	return EachElement(dec, math.MaxInt, "elements", func() error {
		var empty T
		*l = append(*l, empty)
		return decodeInto(dec, &(*l)[len(*l)-1])
	})
}
