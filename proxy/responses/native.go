package responses

import (
	"slices"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// Rewrite is a request on its way to the native route. It starts as the
// request itself, and becomes a new document only if something is changed.
type Rewrite struct {
	request *Request
	fields  rawjson.Object
	edited  bool
	// Input may be replaced freely.
	Input Items
}

// Rewrite begins a rewrite, with input in place of the request's own.
func (r *Request) Rewrite(input Items) *Rewrite {
	return &Rewrite{request: r, fields: r.Fields, Input: input}
}

// Set replaces a top-level field, or removes it if v is nil.
func (w *Rewrite) Set(field string, v rawjson.Value) {
	if string(w.fields.Get(field)) != string(v) {
		w.fields = w.fields.With(field, v)
		w.edited = true
	}
}

// MapEffort changes every effort in the request. An empty result removes it.
func (w *Rewrite) MapEffort(change func(effort.Level) effort.Level) {
	rewrite := func(reasoning rawjson.Value) (rawjson.Value, bool) {
		old := effortOf(reasoning)
		if old == "" || change(old) == old {
			return reasoning, false
		}
		var v rawjson.Value
		if level := change(old); level != "" {
			v = rawjson.String(string(level))
		}
		return reasoning.Object().With("effort", v).Value(), true
	}
	if reasoning, changed := rewrite(w.fields.Get("reasoning")); changed {
		w.Set("reasoning", reasoning)
	}
	w.Input = w.Input.Edit(func(item *Item) *Item {
		if reasoning, changed := rewrite(item.Reasoning); changed && item.Type.Is("configuration_update") {
			return item.With("reasoning", reasoning)
		}
		return item
	})
}

// RemoveForeign takes out what another provider left, which OpenAI refuses.
func (w *Rewrite) RemoveForeign() {
	stateless := w.fields.Get("store").Kind() == 'f'
	w.Input = w.Input.Edit(func(item *Item) *Item {
		if item.Type.Is("reasoning") && (item.Encrypted.HasPrefix(anyReasoningMark) || stateless && isUnencrypted(item)) {
			return nil
		}
		if summary, ok := decodeSummary(item.Encrypted); ok && isCompaction(item) {
			return NewMessage("user", summary)
		}
		return withOpenAINames(item)
	})
}

// isUnencrypted reports whether OpenAI would look the reasoning up, or refuse its text.
func isUnencrypted(reasoning *Item) bool {
	return len(reasoning.Encrypted) == 0 && (len(reasoning.Content) > 0 || reasoning.ID != nil)
}

// RemoveEncrypted takes out everything encrypted, for when the backend says that
// it cannot read it, as after a change of account.
func (w *Rewrite) RemoveEncrypted() {
	w.Input = w.Input.Edit(func(item *Item) *Item {
		switch {
		case item.Type.Is("reasoning"):
			return nil
		case isCompaction(item):
			return NewMessage("user", rawjson.Escape(missingContext))
		}
		return item
	})
}

// Fork returns a copy that can be changed apart from w.
func (w *Rewrite) Fork() *Rewrite { return new(*w) }

// Document returns the body to send, and whether it is the original, byte for byte.
func (w *Rewrite) Document() (body *rawjson.Builder, original bool) {
	body = new(rawjson.Builder)
	sameInput := slices.EqualFunc(w.Input, w.request.Input, (*Item).Equal)
	if !w.edited && sameInput {
		return body.Value(w.request.Body), true
	}
	fields := w.fields
	if !sameInput && fields.Get("input") == nil {
		fields = fields.With("input", rawjson.Value("[]"))
	}
	body.Raw("{")
	for _, m := range fields {
		if m.Name != "input" || sameInput {
			body.Key(m.Name).Value(m.Value)
			continue
		}
		body.Key("input").Raw("[")
		for _, item := range w.Input {
			body.Next().Value(item.Raw)
		}
		body.Raw("]")
	}
	return body.Raw("}"), false
}
