package google

import (
	"errors"
	"slices"
	"strings"

	"opencodex/proxy/effort"
	"opencodex/proxy/provider"
	"opencodex/proxy/rawjson"
)

// ParseModels reads a page of the model list.
func (Codec) ParseModels(page []byte) (models []provider.Model, cursor string, err error) {
	var list struct {
		Models []struct {
			Name     string        `json:"name"`
			Window   rawjson.Count `json:"inputTokenLimit"`
			Methods  []string      `json:"supportedGenerationMethods"`
			Thinking *bool         `json:"thinking"`
		} `json:"models"`
		Next string `json:"nextPageToken"`
	}
	if err := rawjson.Decode(page, &list); err != nil || list.Models == nil {
		return nil, "", errors.New("no list")
	}
	for _, listed := range list.Models {
		if listed.Methods != nil && !slices.Contains(listed.Methods, "generateContent") {
			continue
		}
		m := provider.Model{ID: strings.TrimPrefix(listed.Name, "models/"), ContextWindow: int(listed.Window)}
		if listed.Thinking != nil && !*listed.Thinking {
			m.Efforts = []effort.Level{}
		}
		models = append(models, m)
	}
	return models, list.Next, nil
}
