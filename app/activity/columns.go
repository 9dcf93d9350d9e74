package activity

import (
	"database/sql"
	"fmt"
	"strings"

	"opencodex/proxy/cost"
	"opencodex/proxy/llm"
)

// column ties a column of a table to a field of a row in memory. One list of them
// serves both reading and writing, so nothing depends on the order of a table.
type column struct {
	name string
	// field points at the value.
	field any
	// update is what a write does to a row that exists.
	update update
}

type update int

const (
	keep update = iota
	replace
	// add lets two processes count into one row.
	add
)

type columns []column

func tokenColumns(tokens *llm.Usage) columns {
	return columns{
		{"input", &tokens.Input, add},
		{"cached", &tokens.CachedInput, add},
		{"cache_write", &tokens.CacheWrite, add},
		{"output", &tokens.Output, add},
		{"reasoning", &tokens.Reasoning, add},
	}
}

func (list columns) names() string {
	names := make([]string, len(list))
	for i, c := range list {
		names[i] = c.name
	}
	return strings.Join(names, ", ")
}

func (list columns) fields() []any {
	fields := make([]any, len(list))
	for i, c := range list {
		fields[i] = c.field
	}
	return fields
}

// writer returns a writer of whatever the fields hold each time that it is called.
func (list columns) writer(tx *sql.Tx, table string) *rowWriter {
	var updates []string
	for _, c := range list {
		switch c.update {
		case replace:
			updates = append(updates, fmt.Sprintf("%[1]s = excluded.%[1]s", c.name))
		case add:
			updates = append(updates, fmt.Sprintf("%[1]s = %[1]s + excluded.%[1]s", c.name))
		case keep:
		}
	}
	places := "?" + strings.Repeat(", ?", len(list)-1)
	query := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO UPDATE SET %s",
		table, list.names(), places, strings.Join(updates, ", "))
	return &rowWriter{prepare(tx, query), list.fields()}
}

type rowWriter struct {
	*statement
	fields []any
}

// write returns the id of the row that it inserted.
func (w *rowWriter) write() int64 { return w.exec(w.fields...) }

// read fills the fields from each row that follows FROM, and calls visit after each.
func (list columns) read(tx *sql.Tx, visit func(), from string, args ...any) error {
	fields := list.fields()
	for i, field := range fields {
		switch field := field.(type) {
		case *int:
			fields[i] = integer[int]{field}
		case *cost.USD:
			fields[i] = integer[cost.USD]{field}
		}
	}
	return each(tx, fields, visit, "SELECT "+list.names()+" FROM "+from, args...)
}

// integer reads a whole number. Left to itself, database/sql prints each one and parses it again.
type integer[T int | cost.USD] struct{ field *T }

func (i integer[T]) Scan(stored any) error {
	value, ok := stored.(int64)
	if !ok {
		return fmt.Errorf("a %T is stored in place of a whole number", stored)
	}
	*i.field = T(value)
	return nil
}
