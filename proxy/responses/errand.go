package responses

import (
	"strings"

	"opencodex/proxy/rawjson"
)

// The purposes of errands.
const (
	Search Purpose = "search"
	Vision Purpose = "vision"
)

// IsErrand reports whether the request is one that we make for an agent, and not one of Codex's.
func (p Purpose) IsErrand() bool { return p == Search || p == Vision }

// Errand is one question that we put to a model for an agent. It has nothing else of the agent's thread.
type Errand struct {
	Purpose      Purpose
	Instructions string
	Text         string
	// ImageURL and Tool may be nil.
	ImageURL rawjson.Text
	Tool     rawjson.Value
}

// Body returns the errand as a request to a model. The ChatGPT backend takes only
// one that has instructions, is streamed, is not stored and sets no output limit.
func (e Errand) Body(model string) []byte {
	var b rawjson.Builder
	b.Raw(`{"model":`).String(model).Key("instructions").String(e.Instructions)
	b.Raw(`,"stream":true,"store":false,"reasoning":{"effort":"low"}`)
	if e.Tool != nil {
		b.Raw(`,"tools":[`).Value(e.Tool).Raw("]")
	}
	b.Raw(`,"input":[{"type":"message","role":"user","content":[{"type":"input_text","text":`).String(e.Text).Raw("}")
	if e.ImageURL != nil {
		b.Raw(`,{"type":"input_image","image_url":`).Text(e.ImageURL).Raw("}")
	}
	return b.Raw("]}]}").Bytes()
}

// Said returns the text of an answer's messages.
func (items Items) Said() string {
	var messages []string
	for _, item := range items {
		if item.IsMessage() {
			messages = append(messages, joinText(item.Content).String())
		}
	}
	return strings.TrimSpace(strings.Join(messages, "\n\n"))
}
