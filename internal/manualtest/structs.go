package manualtest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// Struct is a type whose comments are written for the manual's readers too.
type Struct struct {
	fields []*ast.Field
	// siblings are the structs of its package.
	siblings map[string]Struct
}

// ReadStructs returns a package's exported structs, by name.
func ReadStructs(t *testing.T, dir string) map[string]Struct {
	t.Helper()
	structs := map[string]Struct{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go")) // the pattern is well formed
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				addStructs(structs, group)
			}
		}
	}
	return structs
}

func addStructs(structs map[string]Struct, group *ast.GenDecl) {
	for _, spec := range group.Specs {
		named := spec.(*ast.TypeSpec)
		if body, isStruct := named.Type.(*ast.StructType); isStruct && named.Name.IsExported() {
			structs[named.Name.Name] = Struct{body.Fields.List, structs}
		}
	}
}

// row is a comment, and the keys that it is about.
type row struct {
	keys    []string
	comment string
}

// Table returns a heading and a table of the JSON keys, or "" for a struct that has none.
func (s Struct) Table(title string) string {
	keys := s.keys()
	if len(keys) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "## %s\n\n| Key | Meaning |\n|---|---|\n", title)
	for _, r := range s.rows() {
		fmt.Fprintf(&text, "| %s | %s |\n", strings.Join(r.keys, ", "), inJSONNames(r.comment, keys))
	}
	return text.String() + "\n"
}

// keyOf returns a field's JSON name, which is empty for one that is embedded or not written.
func keyOf(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
	return strings.TrimPrefix(key, "-")
}

// keys has each field's JSON name by its Go name.
func (s Struct) keys() map[string]string {
	keys := map[string]string{}
	for _, field := range s.fields {
		if key := keyOf(field); key != "" {
			keys[field.Names[0].Name] = key
		}
	}
	return keys
}

// rows puts a field that has no comment with the comment above if that names it, and else with others that have none.
func (s Struct) rows() (rows []row) {
	for _, field := range s.fields {
		label := s.labelOf(field)
		if label == "" {
			continue
		}
		comment := field.Doc.Text()
		if last := len(rows) - 1; comment == "" && last >= 0 && rows[last].covers(field) {
			rows[last].keys = append(rows[last].keys, label)
		} else {
			rows = append(rows, row{[]string{label}, comment})
		}
	}
	return rows
}

func (r row) covers(field *ast.Field) bool {
	return r.comment == "" || len(field.Names) > 0 && strings.Contains(r.comment, field.Names[0].Name)
}

// labelOf returns a field's key, with its type if that has a table of its own. It is "" for a field that is not written.
func (s Struct) labelOf(field *ast.Field) string {
	typeName := strings.NewReplacer("*", "", "quota.", "").Replace(types.ExprString(field.Type))
	element := typeName[strings.LastIndexByte(typeName, ']')+1:]
	_, hasTable := s.siblings[element]
	hasTable = hasTable || element == "llm.Usage"
	key := keyOf(field)
	isEmbedded := len(field.Names) == 0 || field.Tag != nil && strings.Contains(field.Tag.Value, ",embed")
	switch {
	case isEmbedded && hasTable:
		return "all of " + element
	case key == "":
		return ""
	case hasTable:
		return fmt.Sprintf("`%s` (%s)", key, typeName)
	}
	return "`" + key + "`"
}

var goName = regexp.MustCompile(`\b[A-Z]\w*\b`)

func inJSONNames(comment string, keys map[string]string) string {
	comment = strings.ReplaceAll(strings.Join(strings.Fields(comment), " "), "|", `\|`)
	return goName.ReplaceAllStringFunc(comment, func(word string) string {
		if key := keys[word]; key != "" {
			return "`" + key + "`"
		}
		return word
	})
}
