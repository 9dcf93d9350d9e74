package responses

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"opencodex/proxy/rawjson"
)

// Item is one input item. It is never changed: an edit makes a new one. Fields
// that an item lacks, or has with an unexpected type, are empty.
type Item struct {
	// Raw is the whole item as it was written.
	Raw rawjson.Value

	Type      rawjson.Text
	ID        rawjson.Text
	Role      rawjson.Text
	Content   Parts
	CallID    rawjson.Text
	Name      rawjson.Text
	Arguments rawjson.Value
	Output    Parts
	*details
}

// details are the fields that most items lack. Such items share noDetails, which nearly halves a history's index.
type details struct {
	Phase     rawjson.Text
	Namespace rawjson.Text
	Input     rawjson.Text
	Summary   Parts
	Encrypted rawjson.Text
	Tools     Tools
	Reasoning rawjson.Value
}

var noDetails details

func newItem(raw rawjson.Value) *Item { return &Item{Raw: raw, details: &noDetails} }

// ownDetails returns details that may be written to.
func (item *Item) ownDetails() *details {
	if item.details == &noDetails {
		item.details = new(details)
	}
	return item.details
}

// Items is a request's input. A bare string is one user message.
type Items []*Item

// UnmarshalJSONFrom reads each item and keeps its bytes.
func (items *Items) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	*items = nil
	switch dec.PeekKind() {
	case '"':
		var text rawjson.Text
		err := text.UnmarshalJSONFrom(dec)
		*items = Items{NewMessage("user", text)}
		return err
	case '{', '0', 't', 'f':
		return errors.New(`"input" must be a list of items or a string`)
	}
	parts := 0
	return rawjson.EachElement(dec, MaxItems, "input items", func() (err error) {
		switch dec.PeekKind() {
		case '"', '[', '0', 't', 'f':
			return fmt.Errorf("/input/%d has the wrong type", len(*items))
		}
		item := newItem(nil)
		*items = append(*items, item)
		item.Raw, err = rawjson.Capture(dec, item)
		parts += len(item.Content) + len(item.Output) + len(item.Summary) + item.Tools.count()
		if parts > maxTotalParts {
			return fmt.Errorf("more than %d parts and tools in the input", maxTotalParts)
		}
		return err
	})
}

// ParseItem indexes one item that is known to be valid JSON.
func ParseItem(raw rawjson.Value) *Item {
	item := newItem(raw)
	_ = new(rawjson.Reader).Decode(raw, item) // what is not an object has no fields
	return item
}

// NewMessage returns a message of one text.
func NewMessage(role string, text rawjson.Text) *Item {
	raw := rawjson.Value(`{"type":"message","role":"` + role + `","content":[{"type":"input_text","text":"` + string(text) + `"}]}`)
	item := newItem(raw)
	item.Type = rawjson.Text("message")
	item.Role = rawjson.Text(role)
	item.Content = Parts{{Text: text}}
	return item
}

// With returns the item with one field replaced, or removed if v is nil.
func (item *Item) With(field string, v rawjson.Value) *Item {
	return ParseItem(item.Raw.Object().With(field, v).Value())
}

// Equal reports whether two items are written alike.
func (item *Item) Equal(other *Item) bool { return item == other || bytes.Equal(item.Raw, other.Raw) }

// IsCall reports whether the item asks Codex to run a tool.
func (item *Item) IsCall() bool {
	return item.Type.Is("function_call") || item.Type.Is("custom_tool_call") || item.Type.Is("tool_search_call")
}

// HasImage reports whether any item holds an image.
func (items Items) HasImage() bool {
	isImage := func(p Part) bool { return p.Type.Is("input_image") }
	return slices.ContainsFunc(items, func(item *Item) bool {
		return slices.ContainsFunc(item.Content, isImage) || slices.ContainsFunc(item.Output, isImage)
	})
}

// IsMessage reports whether the item is a message, whose type may be left out.
func (item *Item) IsMessage() bool {
	return item.Type.Is("message") || item.Type == nil && item.Role != nil
}

// IsInstruction reports whether the item comes from the developer or the system.
func (item *Item) IsInstruction() bool { return item.Role.Is("developer") || item.Role.Is("system") }

// Edit returns the items with each replaced by what edit returns for it, where
// nil removes it. If nothing changes it returns items itself.
func (items Items) Edit(edit func(*Item) *Item) Items {
	var edited Items
	for i, item := range items {
		replacement := edit(item)
		if replacement != item && edited == nil {
			edited = append(make(Items, 0, len(items)), items[:i]...)
		}
		if edited != nil && replacement != nil {
			edited = append(edited, replacement)
		}
	}
	if edited == nil {
		return items
	}
	return edited
}

// Part is one part of a message or of a tool's output.
type Part struct {
	Type      rawjson.Text
	Text      rawjson.Text
	ImageURL  rawjson.Text
	Encrypted rawjson.Text
}

// Parts is a list of parts. A bare string is one text part with no Type.
type Parts []Part

// UnmarshalJSONFrom reads a list or a string.
func (parts *Parts) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		*parts = make(Parts, 1)
		return (*parts)[0].Text.UnmarshalJSONFrom(dec)
	}
	judge := func(p *Part) (keep bool, weight int) { return p.Type != nil || p.Text != nil, 1 }
	return decodeObjects(dec, parts, maxParts, "parts in one item", judge)
}

// Tool is a tool's declaration, or a namespace of them.
type Tool struct {
	Type        rawjson.Text
	Name        rawjson.Text
	Description rawjson.Text
	Parameters  rawjson.Value
	Format      rawjson.Value
	Tools       Tools
	LiveWeb     rawjson.Value
	Filters     rawjson.Value
}

// Tools is a list of declarations.
type Tools []Tool

// UnmarshalJSONFrom reads a list.
func (tools *Tools) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	// That is a namespace's list in an input item. Codex nests no further.
	const maxDepth = 5
	if dec.StackDepth() > maxDepth {
		return dec.SkipValue()
	}
	return decodeObjects(dec, tools, MaxTools, "tools", func(t *Tool) (keep bool, weight int) {
		return t.Type != nil, 1 + t.Tools.count()
	})
}

func (tools Tools) count() int {
	n := len(tools)
	for i := range tools {
		n += tools[i].Tools.count()
	}
	return n
}

// All yields each tool with its namespace, which is empty for a plain tool.
func (tools Tools) All() iter.Seq2[string, *Tool] {
	return func(yield func(string, *Tool) bool) {
		for i := range tools {
			namespace := ""
			members := tools[i : i+1]
			if tools[i].Type.Is("namespace") {
				namespace = namespaceName(tools[i].Name)
				members = tools[i].Tools
			}
			for j := range members {
				if !yield(namespace, &members[j]) {
					return
				}
			}
		}
	}
}

// namespaceName folds "functions", which to Codex is the same as none.
func namespaceName(name rawjson.Text) string {
	if name.Is("functions") {
		return ""
	}
	return name.String()
}

type decodable[T any] interface {
	*T
	rawjson.Fields
}

// decodeObjects reads the objects of a list, whose weights may add up to limit.
func decodeObjects[S ~[]T, T any, P decodable[T]](
	dec *jsontext.Decoder, list *S, limit int, what string, judge func(P) (keep bool, weight int),
) error {
	*list = nil
	total := 0
	return rawjson.EachElement(dec, limit, what, func() error {
		if dec.PeekKind() != '{' {
			return dec.SkipValue()
		}
		n := len(*list)
		if n == cap(*list) {
			*list = slices.Grow(*list, n) // append grows a long list in small steps, and copies it at each
		}
		*list = append(*list, *new(T))
		err := rawjson.DecodeFields(dec, P(&(*list)[n]))
		keep, weight := judge(&(*list)[n])
		if !keep {
			*list = (*list)[:n]
		}
		total += weight
		if total > limit {
			return fmt.Errorf("more than %d %s", limit, what)
		}
		return err
	})
}
