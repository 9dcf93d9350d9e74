package chat

import (
	"bytes"
	"cmp"
	"slices"

	"opencodex/proxy/llm"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// Where reasoning came, if not in reasoning_content.
const (
	inReasoning = "reasoning"
	inTags      = "tags"
	inParts     = "parts"
)

// The tags in which reasoning goes back to a model that wrote it in any.
const (
	openTag  = "<think>"
	closeTag = "</think>"
)

// state is what a host wants back besides the text of its reasoning. It is
// stored in threads, so its names must never change.
type state struct {
	Field string `json:"field,omitzero"`
	// Details are OpenRouter's reasoning_details.
	Details []rawjson.Value `json:"details,omitempty"`
	// Extras holds each call's extra_content, where Gemini puts its signature.
	Extras []rawjson.Value `json:"extras,omitempty"`
	// Tools names the calls that Extras belong to.
	Tools []string `json:"tools,omitempty"`
}

// recall gathers the state and the reasoning of one assistant turn.
func recall(turn []llm.Block) (all state, reasoning rawjson.Text) {
	for i := range turn {
		if turn[i].Kind != llm.Reasoning {
			continue
		}
		if reasoning == nil {
			reasoning = turn[i].Text
		} else {
			reasoning = slices.Concat(reasoning, turn[i].Text)
		}
		var s state
		if data := turn[i].State.Data; len(data) > 0 && rawjson.Decode(data, &s) == nil {
			all.Field = cmp.Or(all.Field, s.Field)
			all.Details = append(all.Details, s.Details...)
			if len(s.Extras) > 0 && provider.CallsAre(turn, s.Tools) {
				all.Extras = s.Extras
			}
		}
	}
	return all, reasoning
}

// details puts the streamed fragments of reasoning_details back together.
type details []*detail

type detail struct {
	fields rawjson.Object
	// text grows apart from fields, to keep the work linear.
	textField string
	text      rawjson.Text
}

func (d *details) add(fragment rawjson.Value) {
	fields := rawjson.Value(bytes.Clone(fragment)).Object()
	textField := "text"
	if fields.Get("summary") != nil {
		textField = "summary"
	}
	if n := len(*d); n == 0 || !(*d)[n-1].continuedBy(fields) {
		*d = append(*d, &detail{textField: textField})
	}
	last := (*d)[len(*d)-1]
	for _, m := range fields {
		if m.Name == last.textField {
			last.text = append(last.text, m.Value.Text()...)
		}
		if last.fields.Get(m.Name) == nil || m.Value.Present() && string(m.Value) != `""` {
			last.fields = last.fields.With(m.Name, m.Value)
		}
	}
}

func (d *detail) continuedBy(next rawjson.Object) bool {
	return next.Get("data") == nil && len(d.fields.Get("signature").Text()) == 0 &&
		bytes.Equal(d.fields.Get("type"), next.Get("type")) && bytes.Equal(d.fields.Get("index"), next.Get("index"))
}

func (d details) values() []rawjson.Value {
	values := make([]rawjson.Value, len(d))
	for i, whole := range d {
		fields := whole.fields
		if len(whole.text) > 0 {
			fields = fields.With(whole.textField, rawjson.Encode(whole.text))
		}
		values[i] = fields.Value()
	}
	return values
}
