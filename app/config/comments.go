package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"opencodex/proxy/rawjson"
)

const (
	indentStep = "  "
	// maxBrackets keeps a file from nesting deeper than the parser's stack can follow.
	maxBrackets = 200_000
)

// parseWithComments reads JSON as people type it, with comments and trailing commas.
func parseWithComments(text []byte) (hujson.Value, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return hujson.Value{}, fmt.Errorf("line 1: it has more than %d objects and lists", maxBrackets)
	}
	// The parser wants a last comment to end in a line break too.
	text = append(bytes.Clone(bytes.TrimRight(text, "\n")), '\n')
	document, err := hujson.Parse(text)
	if err == nil {
		return document, nil
	}
	var line int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line)     // every error begins so
	cause, _, _ := strings.Cut(errors.Unwrap(err).Error(), ": ") // what follows may quote a key
	return document, fmt.Errorf("line %d: this is not valid JSON: %s", line, cause)
}

// edited returns the text of a file, with the differences between before and after
// made in it. All else stays: its order, the keys that we do not know, and its comments.
func edited(text []byte, before, after rawjson.Object) ([]byte, error) {
	document, err := parseWithComments(text)
	if err != nil {
		return nil, err
	}
	root, isObject := document.Value.(*hujson.Object)
	if !isObject {
		root = new(hujson.Object) // the file held null
		document.Value = root
	}
	before = renameProviders(root, before, after)
	editObject(root, before, after, "\n")
	if !document.IsStandard() {
		return document.Pack(), nil
	}
	plain := jsontext.Value(document.Pack())
	err = plain.Indent(jsontext.WithIndent(indentStep))
	return append(plain, '\n'), err
}

// renameProviders gives a provider its new name where it stands, as their order settles who gets
// a model's bare name. It returns before with the new names.
func renameProviders(root *hujson.Object, before, after rawjson.Object) rawjson.Object {
	const key = "providers"
	old := before.Get(key).Object()
	now := after.Get(key).Object()
	if len(old) == 0 || len(old) != len(now) || indexOf(root, key) < 0 {
		return before
	}
	written, isObject := root.Members[indexOf(root, key)].Value.Value.(*hujson.Object)
	if !isObject {
		return before
	}
	for i, provider := range now {
		at := indexOf(written, old[i].Name)
		if at >= 0 && now.Get(old[i].Name) == nil && old.Get(provider.Name) == nil {
			written.Members[at].Name.Value = hujson.String(provider.Name)
			old[i].Name = provider.Name
		}
	}
	return before.With(key, old.Value())
}

// editObject makes the changes in one object, whose closing brace follows margin.
func editObject(object *hujson.Object, before, after rawjson.Object, margin string) {
	inner := innerMargin(object, margin)
	for _, m := range before {
		if i := indexOf(object, m.Name); i >= 0 && after.Get(m.Name) == nil {
			removeMember(object, i)
		}
	}
	for _, m := range after {
		old := before.Get(m.Name)
		if bytes.Equal(old, m.Value) {
			continue
		}
		i := indexOf(object, m.Name)
		if i < 0 {
			appendMember(object, m.Name, laidOut(m.Value, inner), inner, margin)
			continue
		}
		member := &object.Members[i]
		if nested, isObject := member.Value.Value.(*hujson.Object); isObject && m.Value.Kind() == '{' {
			editObject(nested, old.Object(), m.Value.Object(), inner)
			continue
		}
		replacement := laidOut(m.Value, inner)
		member.Name.BeforeExtra = slices.Concat(member.Name.BeforeExtra, commentsIn(hujson.Value{Value: member.Value.Value}, inner))
		member.Value.Value = replacement
	}
}

// innerMargin returns the line break and the indent that come before the object's members.
func innerMargin(object *hujson.Object, margin string) string {
	for _, member := range object.Members {
		space := string(member.Name.BeforeExtra)
		if i := strings.LastIndexByte(space, '\n'); i >= 0 && strings.TrimSpace(space[i:]) == "" {
			if strings.HasSuffix(space[:i], "\r") {
				i--
			}
			return space[i:]
		}
	}
	return margin + indentStep
}

func indexOf(object *hujson.Object, name string) int {
	return slices.IndexFunc(object.Members, func(m hujson.ObjectMember) bool { return m.Name.Value.(hujson.Literal).String() == name })
}

// laidOut returns a value with each of its later lines after margin.
func laidOut(value rawjson.Value, margin string) hujson.ValueTrimmed {
	text := jsontext.Value(bytes.Clone(value))
	_ = text.Indent(jsontext.WithIndent(indentStep))                                // we encoded it
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(margin))) // likewise
	return parsed.Value
}

// appendMember adds a member below any comment that ends the object.
func appendMember(object *hujson.Object, name string, value hujson.ValueTrimmed, inner, margin string) {
	closing := bytes.TrimRight(object.AfterExtra, " \t\r\n")
	object.Members = append(object.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: slices.Concat(closing, []byte(inner)), Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: []byte(" "), Value: value},
	})
	if space := object.AfterExtra[len(closing):]; bytes.Contains(space, []byte("\n")) {
		object.AfterExtra = space
	} else {
		object.AfterExtra = []byte(margin)
	}
}

// removeMember hands the member's comments to whatever follows it.
func removeMember(object *hujson.Object, i int) {
	removed := object.Members[i]
	object.Members = slices.Delete(object.Members, i, i+1)
	next := &object.AfterExtra
	if i < len(object.Members) {
		next = &object.Members[i].Name.BeforeExtra
	}
	comments := slices.Concat(
		removed.Name.BeforeExtra,
		commentsIn(hujson.Value{Value: removed.Name.Value, AfterExtra: removed.Name.AfterExtra}, "\n"),
		commentsIn(removed.Value, "\n"),
	)
	comments = bytes.TrimRight(comments, " \t\r\n")
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
		comments = append(comments, '\n') // a line comment must end before what follows
	}
	*next = slices.Concat(comments, *next)
}

// commentsIn returns the comments in and around a value, each followed by margin.
func commentsIn(value hujson.Value, margin string) (comments []byte) {
	collect := func(extra hujson.Extra) {
		if text := bytes.TrimSpace(extra); len(text) > 0 {
			comments = slices.Concat(comments, text, []byte(margin))
		}
	}
	for part := range value.All() {
		collect(part.BeforeExtra)
		collect(part.AfterExtra)
		switch composite := part.Value.(type) {
		case *hujson.Object:
			collect(composite.AfterExtra)
		case *hujson.Array:
			collect(composite.AfterExtra)
		}
	}
	return comments
}
