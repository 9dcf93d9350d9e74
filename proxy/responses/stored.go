package responses

import (
	"bytes"

	"opencodex/proxy/rawjson"
)

// IsOurs reports whether the item is reasoning or a summary that opencodex wrote.
func (item *Item) IsOurs() bool {
	return item.Encrypted.HasPrefix(anyReasoningMark) || item.Encrypted.HasPrefix(summaryMark)
}

// WithoutForeign is RemoveForeign for items that Codex has stored, and will send with store off.
func (items Items) WithoutForeign() Items {
	rewrite := Rewrite{fields: rawjson.Object{{Name: "store", Value: rawjson.Value("false")}}, Input: items}
	rewrite.RemoveForeign()
	return rewrite.Input
}

// WithoutPreface shortens a message that stands for our summary to the summary alone.
func (item *Item) WithoutPreface() *Item {
	if len(item.Content) != 1 {
		return item
	}
	summary, found := bytes.CutPrefix(item.Content[0].Text, rawjson.Escape(summaryPreface))
	if !found {
		return item
	}
	return NewMessage("user", summary)
}
