package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"opencodex/internal/atomicfile"
	"opencodex/proxy/rawjson"
)

// MaxBytes bounds the file.
const MaxBytes = 8 << 20

var errTooLarge = fmt.Errorf("the settings would be over the limit of %d MiB", MaxBytes>>20)

// Load reads and validates the file. A missing one gives the defaults.
func Load(path string) (*Config, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Defaults(), nil
	case err == nil && (info.Size() > MaxBytes || !info.Mode().IsRegular()):
		return nil, fmt.Errorf("%s must be a file of at most %d MiB", path, MaxBytes>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; correct the file, which is left as it is", path, err)
	}
	c.stored = data
	return c, nil
}

// Parse reads and validates the text of the file, as any editor saves it.
func Parse(data []byte) (*Config, error) {
	text, err := asUTF8(data)
	if err != nil {
		return nil, err
	}
	// An editor that is saving leaves it empty for a moment, which is no wish for the defaults.
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("line 1: the file is empty, and must hold at least {}")
	}
	document, err := parseWithComments(text)
	if err != nil {
		return nil, err
	}
	document.Standardize() // comments become spaces, so the lines stay where they are
	text = document.Pack()
	c, offset, err := decode(text)
	if err != nil && offset >= 0 {
		return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(offset, len(text))], []byte("\n")), err)
	}
	return c, err
}

func asUTF8(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// decode reads and validates plain JSON. Offset is where an error lies, or -1.
func decode(text []byte) (c *Config, offset int, err error) {
	c = new(Config)
	if err := json.Unmarshal(text, c); err != nil {
		offset, cause := Explain(err)
		return nil, offset, errors.New(cause)
	}
	if err := c.Complete(rawjson.Value(bytes.TrimSpace(text)).Object()); err != nil {
		return nil, -1, err
	}
	return c, -1, c.Validate()
}

// Explain puts a JSON error in a user's words, and says where it is. It never
// quotes a value, which may be a key.
func Explain(err error) (offset int, cause string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return int(syntax.ByteOffset), fieldName(syntax.JSONPointer) + " appears twice"
		}
		return int(syntax.ByteOffset), fmt.Sprintf("this is not valid JSON: %v", syntax.Err)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return 0, err.Error()
	case errors.Is(err, json.ErrUnknownName):
		return int(semantic.ByteOffset), fieldName(semantic.JSONPointer) + " is not a known field"
	}
	return int(semantic.ByteOffset), fieldName(semantic.JSONPointer) + " must be " + describe(semantic.GoType)
}

func fieldName(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the whole"
	}
	return strings.ReplaceAll(string(pointer[1:]), "/", ".")
}

func describe(t reflect.Type) string {
	if t == nil || t == reflect.TypeFor[Providers]() {
		return "an object"
	}
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// fields returns the keys that a file with these settings must hold.
func (c *Config) fields() (rawjson.Object, error) {
	data, err := json.Marshal(c, json.Deterministic(true))
	if err == nil && len(data) >= MaxBytes {
		err = errTooLarge
	}
	return c.WithoutDefaults(rawjson.Value(data).Object()), err
}

// Clone returns a copy that shares nothing with c, which must be valid.
func (c *Config) Clone() (*Config, error) {
	clone := *c
	return &clone, clone.Apply(new(Patch))
}

// Equal reports whether two sets of settings are the same.
func (c *Config) Equal(other *Config) (bool, error) {
	own, err := c.fields()
	others, otherErr := other.fields()
	return bytes.Equal(own.Value(), others.Value()), cmp.Or(err, otherErr)
}

// AsWritten returns the keys of the file as it was loaded or saved, with those that no field holds.
func (c *Config) AsWritten() rawjson.Object {
	text, _ := asUTF8(c.stored) // it was read once before
	document, err := parseWithComments(text)
	if err != nil {
		return nil // there is no file yet
	}
	document.Minimize()
	return rawjson.Value(document.Pack()).Object()
}

// IsStoredAt reports whether the file is as it was when c was loaded or saved.
func (c *Config) IsStoredAt(path string) bool {
	data, err := os.ReadFile(path)
	return err == nil && bytes.Equal(data, c.stored)
}

// Replace saves c in place of old, and changes in the file only what differs. It
// fails with atomicfile.ErrChanged if the file has been edited since old was loaded or saved.
func (c *Config) Replace(path string, old *Config) error {
	data, err := c.textAfter(old)
	if err == nil {
		err = makePrivate(path)
	}
	if err == nil {
		err = atomicfile.Swap(path, old.stored, data)
	}
	if err != nil {
		return fmt.Errorf("the settings could not be saved, and are unchanged: %w; put that right and try again", err)
	}
	c.stored = data
	return nil
}

func (c *Config) textAfter(old *Config) ([]byte, error) {
	text, textErr := asUTF8(old.stored)
	before, oldErr := old.fields()
	after, err := c.fields()
	if err := cmp.Or(textErr, oldErr, err); err != nil {
		return nil, err
	}
	if len(text) == 0 {
		text = []byte("{}")
	}
	data, err := edited(text, before, after)
	if len(data) > MaxBytes {
		return nil, errTooLarge
	}
	return data, err
}

// makePrivate prepares the file to hold keys, unless the user has made it
// read-only. A missing one is created private.
func makePrivate(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().Perm()&0o200 == 0:
		return fmt.Errorf("%s is read-only", path)
	}
	return os.Chmod(path, 0o600)
}
