package provider

import (
	"cmp"
	"errors"
	"net/url"
	"slices"

	"opencodex/proxy/effort"
	"opencodex/proxy/rawjson"
)

// listedModel has the fields that hosts add to OpenAI's list, which has only ids.
type listedModel struct {
	ID   string       `json:"id"`
	Type rawjson.Text `json:"type"`

	ContextLength    rawjson.Count `json:"context_length"`
	ContextWindow    rawjson.Count `json:"context_window"`
	MaxModelLen      rawjson.Count `json:"max_model_len"`
	MaxContextLength rawjson.Count `json:"max_context_length"`
	MaxInputTokens   rawjson.Count `json:"max_input_tokens"`
	Meta             rawjson.Value `json:"meta"`
	Metadata         rawjson.Value `json:"metadata"`

	Architecture rawjson.Value `json:"architecture"`
	Capabilities rawjson.Value `json:"capabilities"`
	Reasoning    rawjson.Value `json:"reasoning"`
	Parameters   rawjson.Value `json:"supported_parameters"`
	Pricing      rawjson.Value `json:"pricing"`
}

// OpenAIList reads model lists in OpenAI's format. Codecs embed it.
type OpenAIList struct{}

// OpenAIListPage returns the address of a page of the list at address.
func OpenAIListPage(address, cursor string) string {
	if cursor == "" {
		return address
	}
	return address + "?after=" + url.QueryEscape(cursor)
}

// ParseModels reads a page, which some hosts send as a bare array.
func (OpenAIList) ParseModels(page []byte) (models []Model, cursor string, err error) {
	var list struct {
		Data    []listedModel `json:"data"`
		Object  rawjson.Text  `json:"object"`
		HasMore bool          `json:"has_more"`
		Local   rawjson.Value `json:"models"`
	}
	if rawjson.Value(page).Kind() == '[' {
		err = rawjson.Decode(page, &list.Data)
	} else {
		err = rawjson.Decode(page, &list)
		if list.Data == nil && !list.Object.Is("list") {
			err = errors.New("no list")
		}
	}
	for _, listed := range list.Data {
		if !slices.Contains([]string{"embedding", "embeddings", "image", "audio", "video", "moderation", "rerank"}, string(listed.Type)) {
			models = append(models, listed.model())
		}
		if list.HasMore {
			cursor = listed.ID
		}
	}
	useLocalCapabilities(models, list.Local)
	return models, cursor, err
}

// useLocalCapabilities reads the second list that llama.cpp sends, which tells whether a model has eyes.
func useLocalCapabilities(models []Model, local rawjson.Value) {
	for _, entry := range local.Elements() {
		fields := entry.Object()
		capabilities := rawjson.Text(fields.Get("capabilities"))
		i := slices.IndexFunc(models, func(m Model) bool { return fields.Get("model").Text().Is(m.ID) })
		if i >= 0 && capabilities.Contains(`"completion"`) {
			models[i].Images = new(capabilities.Contains(`"multimodal"`))
		}
	}
}

func (l listedModel) model() Model {
	m := Model{ID: l.ID, ContextWindow: int(cmp.Or(l.ContextLength, l.ContextWindow, l.MaxModelLen, l.MaxContextLength, l.MaxInputTokens,
		l.Meta.Object().Get("n_ctx").Count(), l.Metadata.Object().Get("context_length").Count()))}
	if modalities := l.Architecture.Object().Get("input_modalities"); modalities.Present() {
		m.Images = new(rawjson.Text(modalities).Contains(`"image"`))
	}
	if vision := l.Capabilities.Object().Get("vision"); vision.Present() {
		m.Images = new(vision.Kind() == 't')
	}
	if l.Parameters.Kind() == '[' && !rawjson.Text(l.Parameters).Contains(`"reasoning`) {
		m.Efforts = []effort.Level{}
	}
	for _, level := range l.Reasoning.Object().Get("supported_efforts").Elements() {
		m.Efforts = append(m.Efforts, effort.Level(level.Text().String()))
	}
	// OpenRouter and Mistral say so of a model that calls no tools.
	listsOthers := len(l.Parameters.Elements()) > 0 && !rawjson.Text(l.Parameters).Contains(`"tools"`)
	m.NoTools = listsOthers || l.Capabilities.Object().Get("function_calling").Kind() == 'f'
	if l.Pricing.Kind() == '{' {
		m.Cost = listedCost(l.Pricing.Object())
	}
	return m
}
