package setting

import "opencodex/proxy/catalog"

// Models says which models Codex is offered. The providers, combos and custom models
// themselves have rows here, and their fields in the package config.
type Models struct {
	DefaultProvider  string   `json:"defaultProvider"`
	DisabledModels   []string `json:"disabledModels"`
	ModelPickerOrder []string `json:"modelPickerOrder"`
}

var modelRows = []Row{
	{
		Key: "providers", Kind: Structure,
		Help: "By name, in order of preference. `openai` is always there; only its `disabled` is read.",
	},
	{
		Key: "defaultProvider", Kind: Text, Default: catalog.NativeProvider,
		Help: "A routed one gets the names with no slash that nothing else claims.",
	},
	{Key: "combos", Kind: Structure, Help: "By id."},
	{
		Key: "customModels", Kind: Structure,
		Help: "`{provider, modelId, displayName, contextWindow, inputModalities, reasoningEfforts, defaultReasoningEffort}`.",
	},
	{Key: "disabledModels", Kind: ModelList, Help: "Slugs that are hidden. A request that names one still works."},
	{Key: "modelPickerOrder", Kind: ModelList, Help: "Routed slugs that come first among the routed."},
}
