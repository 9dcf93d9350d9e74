package anthropic

import (
	"errors"

	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

type support struct {
	Supported *bool `json:"supported"`
}

func (s support) yes() bool { return s.Supported != nil && *s.Supported }

type listedModel struct {
	ID           string        `json:"id"`
	MaxInput     rawjson.Count `json:"max_input_tokens"`
	MaxOutput    rawjson.Count `json:"max_tokens"`
	Capabilities struct {
		Effort   rawjson.Value `json:"effort"`
		Images   support       `json:"image_input"`
		Schemas  support       `json:"structured_outputs"`
		Thinking struct {
			support
			Types struct {
				Adaptive support `json:"adaptive"`
				Budget   support `json:"enabled"`
			} `json:"types"`
		} `json:"thinking"`
	} `json:"capabilities"`
}

// ParseModels reads a page of the model list.
func (Codec) ParseModels(page []byte) (models []provider.Model, cursor string, err error) {
	if rawjson.Value(page).Object().Get("object").Text().Is("list") {
		return provider.OpenAIList{}.ParseModels(page) // a server of several protocols has one list for all
	}
	var list struct {
		Data    []listedModel `json:"data"`
		HasMore bool          `json:"has_more"`
	}
	if err := rawjson.Decode(page, &list); err != nil || list.Data == nil {
		return nil, "", errors.New("no list")
	}
	for _, listed := range list.Data {
		models = append(models, listed.model())
		if list.HasMore {
			cursor = listed.ID
		}
	}
	return models, cursor, nil
}

func (l listedModel) model() provider.Model {
	can := l.Capabilities
	m := provider.Model{
		ID:              l.ID,
		ContextWindow:   int(l.MaxInput),
		MaxOutputTokens: int(l.MaxOutput),
		Images:          can.Images.Supported,
		Schemas:         can.Schemas.Supported,
	}
	switch {
	case can.Thinking.Types.Adaptive.yes():
		m.Thinking = new(provider.Thinking(""))
		for _, level := range effort.UpTo(effort.Max) {
			if can.Effort.Object().Get(string(level)).Object().Get("supported").Kind() == 't' {
				m.Efforts = append(m.Efforts, level)
			}
		}
	case can.Thinking.Types.Budget.yes():
		m.Thinking = new(provider.Budget)
	case can.Thinking.Supported != nil && !can.Thinking.yes():
		m.Efforts = []effort.Level{}
	}
	return m
}
