// Package rawjson reads and writes JSON without decoding its strings.
//
// Histories are megabytes of text that the proxy only moves from one document
// to another, so values here are slices of the document that they came from.
// They stay valid for as long as that document is left unchanged.
package rawjson

import (
	"bytes"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Text is the inside of a JSON string: still escaped, without its quotes.
// Two Texts can be joined by appending. Any other kind of JSON value decodes to
// a nil Text, so that a field which changes type never fails a whole document.
type Text []byte

// Escape returns s as Text. Invalid UTF-8 becomes U+FFFD.
func Escape[S ~string | ~[]byte](s S) Text {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+2), s) // the error only reports the replacement
	return quoted[1 : len(quoted)-1 : len(quoted)-1]
}

// Bytes returns the decoded text, which may share memory with t.
func (t Text) Bytes() []byte {
	if bytes.IndexByte(t, '\\') < 0 {
		return t
	}
	var short [256]byte // most texts that are decoded fit, and their quoted copy stays off the heap
	quoted := append(append(append(short[:0], '"'), t...), '"')
	decoded, _ := jsontext.AppendUnquote(nil, quoted) // the error only reports a replacement
	return decoded
}

// String returns the decoded text.
func (t Text) String() string { return string(t.Bytes()) }

// Is reports whether t is s, which must need no escaping.
func (t Text) Is(s string) bool { return string(t) == s }

// HasPrefix reports whether t starts with s, which must need no escaping.
func (t Text) HasPrefix(s string) bool { return len(t) >= len(s) && string(t[:len(s)]) == s }

// Contains reports whether t holds s, which must need no escaping.
func (t Text) Contains(s string) bool { return bytes.Contains(t, []byte(s)) }

// Blank reports whether t is empty or only white space.
func (t Text) Blank() bool {
	if len(t) > 0 && t[0] > ' ' && t[0] < utf8.RuneSelf && t[0] != '\\' {
		return false
	}
	const glance = 64
	if len(t) > glance && !t.Head(glance).Blank() {
		return false
	}
	return len(bytes.TrimSpace(t.Bytes())) == 0
}

// Head returns the longest start of t that has at most n bytes and splits no
// character or escape.
func (t Text) Head(n int) Text {
	if len(t) <= n {
		return t
	}
	end := 0
	for {
		_, size := utf8.DecodeRune(t[end:])
		if t[end] == '\\' {
			size = escapeSize(t[end:])
		}
		if end+size > n {
			return t[:end:end]
		}
		end += size
	}
}

func escapeSize(t Text) int {
	switch {
	case len(t) < 6 || t[1] != 'u':
		return 2
	case len(t) >= 12 && t[2]|0x20 == 'd' && bytes.IndexByte([]byte("89abAB"), t[3]) >= 0 && t[6] == '\\' && t[7] == 'u':
		return 12 // a surrogate pair
	}
	return 6
}

// WellFormed returns t with broken UTF-8 and unpaired surrogates replaced.
// Codex silently drops an item that holds either.
func (t Text) WellFormed() Text {
	if utf8.Valid(t) && !t.Contains(`\ud`) && !t.Contains(`\uD`) {
		return t
	}
	return Escape(t.Bytes())
}

// UnmarshalJSONFrom points t into the document being decoded.
func (t *Text) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	v, err := dec.ReadValue()
	*t = Value(v).Text()
	return err
}

// MarshalJSONTo writes t as a JSON string.
func (t Text) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteValue(append(append(append(enc.AvailableBuffer(), '"'), t...), '"'))
}
