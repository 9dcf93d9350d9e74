package setting

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"opencodex/internal/suggest"
	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

const (
	// MaxTokens bounds a context window.
	MaxTokens = 1 << 30
	// A year, which no timeout needs and no arithmetic on one overflows.
	maxMilliseconds = 365 * 24 * 3600 * 1000
)

// EntryError is a bad entry of a list.
type EntryError struct {
	error
	Index int
	Value string
}

// Accept checks a new value, and returns it as it is to be stored. Null clears the
// setting. Errors call it by name, which is the key unless a route has its own word.
func (r Row) Accept(name string, value rawjson.Value) (rawjson.Value, error) {
	if !value.Present() || r.Kind == Structure {
		return value, nil
	}
	switch r.Kind {
	case Switch:
		_, err := decode[bool](name, value, "true or false")
		return value, err
	case Number:
		n, err := decode[int](name, value, "a whole number")
		if err != nil {
			return nil, err
		}
		return value, CheckRange(name, n, r.Min, r.Max)
	case Dollars:
		dollars, err := decode[float64](name, value, "a number of dollars")
		if err != nil {
			return nil, err
		}
		return value, checkDollars(name, dollars)
	case ModelList:
		return r.acceptModels(name, value)
	}
	text, err := decode[string](name, value, "a string")
	if err != nil || text == "" && r.Default == nil {
		return rawjson.Value("null"), err
	}
	text, err = r.checkText(name, text)
	return rawjson.String(text), err
}

func decode[T any](name string, value rawjson.Value, expected string) (decoded T, err error) {
	if json.Unmarshal(value, &decoded) != nil {
		return decoded, fmt.Errorf("%s must be %s", name, expected)
	}
	return decoded, nil
}

func (r Row) checkText(name, text string) (string, error) {
	switch {
	case r.Check != nil:
		spelled, err := r.Check(text)
		if err != nil {
			return text, fmt.Errorf("%s %w", name, err)
		}
		return spelled, nil
	case r.Kind == Model:
		text = strings.TrimSpace(text)
		return text, CheckModel(name, text)
	case r.Options() != nil && !slices.Contains(r.Options(), text):
		nearest := suggest.Question(text, r.Options())
		return text, fmt.Errorf("%s must be one of %s, not %q.%s", name, strings.Join(r.Options(), ", "), text, nearest)
	}
	return text, nil
}

// Options returns all that a Choice or an Effort may be, and nil for any other kind.
func (r Row) Options() []string {
	if r.Kind == Effort {
		return Efforts()
	}
	return r.Choices
}

// Efforts returns the ladder.
func Efforts() (names []string) {
	for _, level := range effort.Ladder() {
		names = append(names, string(level))
	}
	return names
}

func (r Row) acceptModels(name string, value rawjson.Value) (rawjson.Value, error) {
	list, err := decode[[]string](name, value, "a list of model names")
	if err != nil {
		return nil, err
	}
	if err := r.checkLength(name, list); err != nil {
		return nil, err
	}
	slugs, err := CleanModels(name, list)
	return rawjson.Encode(slugs), err
}

func (r Row) checkLength(name string, list []string) error {
	if r.Max > 0 && len(list) > r.Max {
		return fmt.Errorf("%s must name at most %d models, not %d", name, r.Max, len(list))
	}
	return nil
}

// CleanModels trims the names of a list, and refuses a bad or a repeated one with an *EntryError.
func CleanModels(name string, list []string) ([]string, error) {
	slugs := make([]string, len(list))
	seen := map[string]bool{}
	for i, entry := range list {
		slugs[i] = strings.TrimSpace(entry)
		if err := CheckModel(fmt.Sprintf("%s[%d]", name, i), slugs[i]); err != nil {
			return nil, &EntryError{err, i, entry}
		}
		if seen[slugs[i]] {
			return nil, &EntryError{fmt.Errorf("%s names %q twice", name, entry), i, entry}
		}
		seen[slugs[i]] = true
	}
	return slugs, nil
}

// CheckRange accepts a number from low to high.
func CheckRange(name string, n, low, high int) error {
	if n < low || n > high {
		return fmt.Errorf("%s must be from %d to %d, not %d", name, low, high, n)
	}
	return nil
}

// CheckModel accepts what can be the name of a model.
func CheckModel(name, slug string) error {
	if !provider.ValidModelID(slug) {
		return fmt.Errorf("%s must be the name of a model, such as anthropic/claude-sonnet-5, not %q", name, slug)
	}
	return nil
}
