package state

import (
	"reflect"

	"opencodex/proxy/catalog"
	"opencodex/proxy/provider"
)

// described is the models that one provider offers, with what their descriptions were made from.
// Working out thousands of models' traits takes long, so a view passes them on to the next.
type described struct {
	config provider.Config
	listed []provider.Model
	models []catalog.Routed
}

// describeOffered returns the models of p, which has that list. Last may be zero.
func describeOffered(p *provider.Provider, listed []provider.Model, last described) described {
	if last.models != nil && reflect.DeepEqual(last.config, p.Config) && reflect.DeepEqual(last.listed, listed) {
		return last
	}
	offered := p.Offered()
	next := described{config: p.Config, listed: listed, models: make([]catalog.Routed, len(offered))}
	for i, id := range offered {
		next.models[i] = describe(p, id)
	}
	return next
}

// describe returns what a provider's own settings and list say of a model.
func describe(p *provider.Provider, id string) catalog.Routed {
	target := p.Target(id)
	traits := target.Traits
	return catalog.Routed{
		Provider: p.Name, ID: id, Window: traits.ContextWindow, InputLimit: traits.MaxInputTokens,
		Efforts: traits.Ladder(), DefaultEffort: traits.DefaultEffort, Images: traits.Images,
		Assumed: !target.WindowStated, Searches: traits.WebSearch != nil, Sees: traits.Images,
	}
}

// withSettings adds what the other settings say of it.
func (v *View) withSettings(model catalog.Routed) catalog.Routed {
	model.Cap = v.Config.ContextCaps[model.Provider]
	// Codex sends images only to a model whose row takes them.
	model.Images = model.Images || v.Config.VisionModel != ""
	for _, custom := range v.Config.CustomModels {
		if custom.Provider == model.Provider && custom.ModelID == model.ID {
			model.DisplayName = custom.DisplayName
		}
	}
	return model
}
