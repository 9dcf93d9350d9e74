package state

import (
	"cmp"

	"opencodex/app/codex"
)

// Under returns the view of a thread that has a profile's or a project's settings over config.toml.
// The team stays as it is: the proxy is not told of layers, and a project must not add to it.
func (v *View) Under(layers []codex.Layer) *View {
	layered := *v
	c := &layered.Codex
	c.Layers = layers
	for _, layer := range layers {
		c.DefaultModel = cmp.Or(layer.Model, c.DefaultModel)
		c.Settings.Effort = cmp.Or(layer.Effort, c.Settings.Effort)
		c.Settings.WebSearch = cmp.Or(layer.WebSearch, c.Settings.WebSearch)
		if layer.V2Flag != nil {
			c.Settings.V2Flag = *layer.V2Flag
			c.FlagLayer = layer.Path
		}
		if layer.AgentsEnabled != nil {
			c.Settings.AgentsDisabled = !*layer.AgentsEnabled
		}
		if layer.ToolsInCode != nil {
			c.Settings.ToolsInCode = *layer.ToolsInCode
		}
		if layer.SubagentModel != "" {
			c.Settings.SubagentModel = layer.SubagentModel
			c.SubagentModel = ""
			c.DefaultsLayer = layer.Path
		}
		if layer.SubagentEffort != "" {
			c.Settings.SubagentEffort = layer.SubagentEffort
			c.SubagentEffort = ""
			c.DefaultsLayer = layer.Path
		}
		layered.takeOwnRoles(layer.Roles)
	}
	return &layered
}
