// Package setting is the one table of opencodex's settings. Validation, the REST
// API, `ocx config`, the window's simple rows and the reference are all made from it.
//
// Each topic has a file, with a struct of its values and a Row for each of its keys.
// A new setting is one field and one row there.
package setting

import (
	"reflect"
	"slices"
	"sync"

	"opencodex/internal/suggest"
)

// Values has every plain setting, with the defaults filled in. It holds no provider
// and so no key.
type Values struct {
	Delegation
	Team
	Lending
	Limits
	Budgets
	Models
	Service
}

// Topic is a group of rows, under its heading in the reference.
type Topic struct {
	Title string
	Rows  []Row
}

// Topics returns the table.
func Topics() []Topic {
	return []Topic{
		{"Sub-agents", delegationRows},
		{"The team", teamRows},
		{"Search and sight", lendingRows},
		{"Limits", limitRows},
		{"Budgets", budgetRows},
		{"Models", modelRows},
		{"The service", serviceRows},
	}
}

// Rows returns every row of the table.
func Rows() (rows []Row) {
	for _, topic := range Topics() {
		rows = append(rows, topic.Rows...)
	}
	return rows
}

// Row describes one key of config.json.
type Row struct {
	// Key is its name, after its object's and a dot if it is inside one.
	Key  string
	Kind Kind
	// Default is a bool, an int or a string. Nil means none, or off.
	Default any
	// Min and Max bound a Number, and Max the length of a ModelList, if it is not 0.
	Min, Max int
	// Choices are what a Choice may be.
	Choices []string
	// Check, if set, judges a value that is text, and may give it its proper spelling.
	Check func(text string) (string, error)

	// Title and Help are shown to people. Those of a row with a Section are translated.
	Title, Help string
	// Section, if set, is where the window shows the row by itself.
	Section Section
}

// Kind is the type of a setting's value.
type Kind string

// The kinds.
const (
	Switch    Kind = "switch"
	Number    Kind = "number"
	Dollars   Kind = "dollars"
	Text      Kind = "text"
	Prose     Kind = "prose"
	Path      Kind = "path"
	Choice    Kind = "choice"
	Effort    Kind = "effort"
	Model     Kind = "model"
	ModelList Kind = "models"
	// Structure is an object or a list that has rules of its own.
	Structure Kind = "JSON"
)

// Section is a place in the window.
type Section string

// The sections.
const (
	InLimits   Section = "limits"
	InBudgets  Section = "budgets"
	InLending  Section = "lending"
	InAdvanced Section = "advanced"
	InNetwork  Section = "network"
)

// Find returns the row of a key.
func Find(key string) (Row, bool) {
	rows := Rows()
	i := slices.IndexFunc(rows, func(r Row) bool { return r.Key == key })
	if i < 0 {
		return Row{}, false
	}
	return rows[i], true
}

// Nearest returns the key that a mistyped one most likely stands for, or "".
func Nearest(key string) string {
	var keys []string
	for _, row := range Rows() {
		keys = append(keys, row.Key)
	}
	return suggest.Nearest(key, keys)
}

// Defaults returns the values of an empty config.json.
func Defaults() Values {
	var values Values
	for _, row := range Rows() {
		row.reset(&values)
	}
	return values
}

// Value returns the row's value, or nil for a key that Values does not hold.
func (r Row) Value(values *Values) any {
	field := r.field(values)
	if !field.IsValid() {
		return nil
	}
	if field.Kind() == reflect.String {
		return field.String()
	}
	return field.Interface()
}

// field returns the row's field, or an invalid one for a key that Values does not hold.
func (r Row) field(values *Values) reflect.Value {
	index, held := fieldIndexes()[r.Key]
	if !held {
		return reflect.Value{}
	}
	return reflect.ValueOf(values).Elem().FieldByIndex(index)
}

// fieldIndexes finds each field of Values by its key, which its JSON name gives.
var fieldIndexes = sync.OnceValue(func() map[string][]int {
	indexes := map[string][]int{}
	for _, outer := range reflect.VisibleFields(reflect.TypeFor[Values]()) {
		key := outer.Tag.Get("json")
		if outer.Type.Kind() != reflect.Struct {
			indexes[key] = outer.Index
		} else if !outer.Anonymous {
			for inner := range outer.Type.Fields() {
				indexes[key+"."+inner.Tag.Get("json")] = slices.Concat(outer.Index, inner.Index)
			}
		}
	}
	return indexes
})

func (r Row) reset(values *Values) {
	field := r.field(values)
	switch {
	case !field.IsValid():
	case r.Default == nil:
		field.SetZero()
	default:
		field.Set(reflect.ValueOf(r.Default).Convert(field.Type()))
	}
}

func (r Row) isDefault(values *Values) bool {
	field := r.field(values)
	switch {
	case !field.IsValid():
		return false
	case field.Kind() == reflect.Slice, field.Kind() == reflect.Map:
		return field.Len() == 0
	case r.Default == nil:
		return field.IsZero()
	}
	return r.Value(values) == r.Default
}
