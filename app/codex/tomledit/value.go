package tomledit

import (
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Value is a TOML value as it is written, quotes and all. The zero Value is none.
type Value string

// The two booleans, which have one spelling each.
const (
	True  Value = "true"
	False Value = "false"
)

// String spells text as a TOML 1.0 string on one line. Bytes that are not UTF-8
// become U+FFFD.
func String(text string) Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // it reports the bytes that it replaces
	// TOML has JSON's escapes, and needs one for DEL besides.
	return Value(strings.ReplaceAll(string(quoted), "\x7f", `\u007f`))
}

// Int spells a number.
func Int(n int) Value { return Value(strconv.Itoa(n)) }

// Bool spells a boolean.
func Bool(b bool) Value { return Value(strconv.FormatBool(b)) }

// Leading returns the value that starts a line which has at most a comment after it.
func Leading(line string) Value {
	value, _ := leading(line)
	return value
}

func leading(line string) (Value, entry) {
	text := "v = " + line
	entries, err := index(text)
	if err != nil {
		return "", entry{}
	}
	return Value(text[entries[0].value:entries[0].end]), entries[0]
}

// IsString reports whether v is a string, in any kind of quotes.
func (v Value) IsString() bool {
	return strings.HasPrefix(string(v), `"`) || strings.HasPrefix(string(v), "'")
}

// IsBool reports whether v is True or False.
func (v Value) IsBool() bool { return v == True || v == False }

// Text returns the content of a string, and "" for any other value.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	_, e := leading(string(v))
	return e.decoded
}

// Int returns an integer, and 0 for any other value.
func (v Value) Int() int {
	n, _ := strconv.ParseInt(string(v), 0, 0) // Go reads all of TOML's forms
	return int(n)
}

// Canonical spells a string as String does, so that equal strings compare equal.
// It leaves other values as they are.
func (v Value) Canonical() Value {
	if v.IsString() {
		return String(v.Text())
	}
	return v
}
