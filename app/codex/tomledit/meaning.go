package tomledit

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// SyntaxError says where and why a text is not TOML. It never quotes a value,
// which could be a secret.
type SyntaxError struct {
	Line  int // from 1
	Cause string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// tree is a decoded document, whose keys we cannot know.
type tree = map[string]any

func decode(text string) (tree, error) {
	decoded := tree{}
	err := toml.Unmarshal([]byte(text), &decoded)
	if err == nil {
		return decoded, nil
	}
	syntax := &SyntaxError{Line: 1, Cause: strings.TrimPrefix(err.Error(), "toml: ")}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		syntax.Line, _ = located.Position()
	}
	return nil, syntax
}

// compare fails unless two texts mean the same, the given keys aside.
func compare(before, after string, except []Key) error {
	was, err := decode(before)
	if err != nil {
		return err
	}
	now, err := decode(after)
	if err != nil {
		return fmt.Errorf("the edit would not parse: %w", err)
	}
	for _, key := range except {
		prune(was, key)
		prune(now, key)
	}
	if !equal(was, now) {
		return errors.New("the edit would change the meaning of other keys")
	}
	return nil
}

// prune removes a key, and the tables above it that are then empty.
func prune(table tree, key Key) {
	if len(key) == 1 {
		delete(table, key[0])
	} else if inner, ok := table[key[0]].(tree); ok {
		prune(inner, key[1:])
		if len(inner) == 0 {
			delete(table, key[0])
		}
	}
}

// equal is reflect.DeepEqual, except that nan equals nan.
func equal(a, b any) bool {
	switch a := a.(type) {
	case tree:
		b, ok := b.(tree)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case float64:
		b, ok := b.(float64)
		return ok && math.Float64bits(a) == math.Float64bits(b)
	}
	return reflect.DeepEqual(a, b)
}
